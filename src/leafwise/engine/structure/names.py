"""What a column's name suggests about its role. Each pattern matches `normalize_name`'s words."""

import re

from leafwise.tables.identifiers import normalize_name

_ENTITY = (
    "customer|cust|client|user|member|subscriber|household|patient|person|employee|student|"
    "borrower|applicant|donor|visitor|player|participant|respondent"
)
_AMBIGUOUS_ENTITY = "account|acct|subject|lead|device|policy|loan|card|company"
"""With no suffix, these can name an amount or a category."""
_ID_SUFFIX = "id|no|nr|num|number|key|code|ref|name|hash|uuid|guid"


class NamePattern:
    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def matches(self, name: str) -> bool:
        return self._pattern.search(normalize_name(name)) is not None


ENTITY = NamePattern(
    rf"(^|_)({_ENTITY}|{_AMBIGUOUS_ENTITY})_?({_ID_SUFFIX})$|^id_({_ENTITY}|{_AMBIGUOUS_ENTITY})$"
    rf"|^({_ENTITY}|[ug]?u?id|full_name)$"
    r"|(^|_)(e_?mail(_address)?|phone(_number)?|msisdn|ssn)$"
)
PLACE_OR_TYPE = NamePattern(
    r"(^|_)(zip|zipcode|postal|postcode|city|town|county|state|country|region|district|"
    r"neighbou?rhood|category|type|brand|make|model|occupation|job|industry|diagnosis)(_|$)"
)
PERSONAL_ATTRIBUTE = NamePattern(r"(^|_)(sex|gender|age|birth\w*|dob)(_|$)")

SNAPSHOT_DATE = NamePattern(
    r"(^|_)(as_?(of|at)|snapshot|period|reporting|report|observation|extract|cutoff)(_|$)"
    r"|^(month|week|quarter)(_|$)"
)
EVENT_DATE = NamePattern(
    r"^(date|day|time|timestamp|datetime|dt|ts)$|(^|_)(order|ordered|transaction|txn|event|invoice|"
    r"sale|purchase|application|applied|booked|booking|visit|claim|payment|call|sent|issued?|"
    r"originat\w*|disburs\w*|funded)(_|$)"
)
PERIOD_CODE = NamePattern(
    r"(^|_)(yyyymm(dd)?|ym|year_?month|epoch|unix_?time|month_?(id|key))(_|$)"
)
UNIX_TIME = NamePattern(r"(^|_)(time|timestamp|ts|date|epoch|unixtime)(_|$)")
PERIOD_NUMBER = NamePattern(r"^(snapshot|as_?of)(_|$)|^(period|week|wave)(_(no|number|index))?$")
LATEST_EVENT_DATE = NamePattern(r"(^|_)(last|latest|recent)(_|$)")
BIRTH_DATE = NamePattern(r"birth|(^|_)(dob|born)(_|$)")
FUTURE_DATE = NamePattern(r"(^|_)(next|due|ends?|expir\w*|renew\w*|matur\w*|until)(_|$)")
FACT_DATE = NamePattern(
    r"(^|_)(last|latest|recent|previous|prev|first|since|sign_?up|signed|join\w*|hired?|open\w*|"
    r"regist\w*|enrol\w*|subscri\w*|activat\w*|acqui\w*|onboard\w*|built|founded|install\w*)(_|$)"
    r"|(^|_)start(ed)?(_(date|dt|on))?$"
)
