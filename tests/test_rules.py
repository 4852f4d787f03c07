import itertools
import json
import operator
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import mixed_table

import leafwise as lw

AWKWARD = ['say "hi"', "it's", "a, b", "AND", "#1", "x\ny", "back\\slash", "<5", "007", "é"]
LEARNERS = [
    lw.Tree(min_leaf=3),
    lw.Tree.cart(),
    lw.Tree.id3(),
    lw.Tree.c45(),
    lw.Tree(max_leaves=1),
]
CHURN = """# Retention desk
IF contract = monthly AND support_calls >= 3 THEN churned = yes
IF contract != monthly OR support_calls < 3 THEN churned = "No"   # the usual case
"""


def awkward_table(seed, classes):
    rng, table = np.random.default_rng(seed), mixed_table(seed, 120, classes)
    steps = rng.integers(0, 400, (3, 120)).tolist()
    return table.with_columns(
        pl.Series("IF (odd) `name`", rng.choice(AWKWARD, 120)),
        day=pl.Series([date(2024, 1, 1) + timedelta(n) for n in steps[0]]),
        moment=pl.Series([datetime(2024, 1, 1) + timedelta(seconds=7.5 * n) for n in steps[1]]),
        clock=pl.Series([time(n % 24, n % 60) for n in steps[2]]),
        tiny=rng.standard_normal(120) * 1e-9,
        flag=rng.integers(0, 2, 120),
    )


@given(st.integers(0, 10**6), st.sampled_from(LEARNERS), st.sampled_from([0, 2, 3]))
def test_any_trees_rules_read_back_to_its_segments_and_audit_clean(seed, learner, classes):
    table = awkward_table(
        seed,
        classes if learner.suits(lw.Tree().fit(mixed_table(0, 9, 0), "y").schema.target) else 2,
    )
    tree = learner.fit(table, "y")
    rules = lw.Rules(text := tree.to_rules()).fit(table, "y")
    new = awkward_table(seed + 1, 2).with_columns(pl.col("kind").replace("a", "unseen"))
    new = new.with_columns(pl.when(pl.int_range(120) % 7 > 0).then(pl.exclude("y")))
    for rows in (table, new):
        assert rules.predict(rows)["prediction", "segment"].equals(
            tree.predict(rows)["prediction", "segment"]
        )
    assert lw.audit(text).faults == ()
    assert lw.Rules(rules.to_rules()).fit(table, "y").predict(new).equals(rules.predict(new))


@given(st.integers(0, 10**6), st.sampled_from(["conflict", "redundant", "never fires", "gap"]))
def test_a_fault_planted_in_a_trees_rules_is_found(seed, kind):
    tree = lw.Tree.cart(max_leaves=12).fit(awkward_table(seed, 2), "y")
    lines = tree.to_rules().splitlines()[1:]
    at = seed % len(lines)
    test = lines[at].rpartition(" THEN ")[0]
    if kind == "gap":
        del lines[at]
    else:
        impossible = f"{test} AND other > 5 AND other <= 5 THEN y = z"
        lines.append(
            {"conflict": f"{test} THEN y = z", "redundant": lines[at]}.get(kind, impossible)
        )
    faults = lw.audit("\n".join(lines)).faults
    assert {fault.kind for fault in faults} == {kind}
    expected = {
        "conflict": (at + 1, len(lines)),
        "redundant": (len(lines), at + 1),
        "never fires": (len(lines),),
        "gap": (),
    }
    assert faults[0].lines == expected[kind]


SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
comparisons = st.one_of(
    st.tuples(st.sampled_from("xy"), st.sampled_from(list(SIGNS)), st.sampled_from([1, 2, 3])),
    st.tuples(st.just("k"), st.sampled_from(["=", "!="]), st.sampled_from("ab")),
    st.tuples(st.sampled_from("xyk"), st.just("IS"), st.just("BLANK")),
)
small_rules = st.lists(
    st.tuples(
        st.lists(st.lists(comparisons, min_size=1, max_size=3), min_size=1, max_size=2),
        st.sampled_from("pq"),
    ),
    min_size=1,
    max_size=7,
)


def fires(ands_of_ors, row):
    def passes(name, sign, value):
        return (
            row[name] is None
            if sign == "IS"
            else row[name] is not None and SIGNS[sign](row[name], value)
        )

    return all(any(passes(*test) for test in ors) for ors in ands_of_ors)


@pytest.mark.parametrize("round_", range(3))
@given(small_rules)
def test_the_audit_equals_trying_every_case(round_, rules):
    def written(ands_of_ors):
        return " AND ".join(
            f"({' OR '.join(' '.join(map(str, t)) for t in ors)})" for ors in ands_of_ors
        )

    rules = rules[round_:] or rules
    audit = lw.audit("\n".join(f"IF {written(when)} THEN z = {says}" for when, says in rules))
    numbers = [None, *np.arange(0.5, 4, 0.5)]
    cases = [
        dict(zip("xyk", one, strict=True))
        for one in itertools.product(numbers, numbers, [None, *"abc"])
    ]
    covers = {
        n: {i for i, case in enumerate(cases) if fires(when, case)}
        for n, (when, _) in enumerate(rules, 1)
    }
    says = {n: outcome for n, (_, outcome) in enumerate(rules, 1)}
    found = {
        kind: [f for f in audit.faults if f.kind == kind]
        for kind in ("conflict", "never fires", "redundant", "gap")
    }
    pairs = itertools.combinations(covers, 2)
    assert {f.lines for f in found["conflict"]} == {
        (a, b) for a, b in pairs if says[a] != says[b] and covers[a] & covers[b]
    }
    assert [f.lines[0] for f in found["never fires"]] == [n for n in covers if not covers[n]]
    assert bool(found["gap"]) == (len(set().union(*covers.values())) < len(cases))
    kept = dict(covers)
    for n in reversed(covers):
        if covers[n] and covers[n] <= set().union(
            *(kept[m] for m in kept if m != n and says[m] == says[n])
        ):
            del kept[n]
    assert {f.lines[0] for f in found["redundant"]} == covers.keys() - kept.keys()
    for fault in found["conflict"] + found["gap"]:
        row = {"x": 2.0, "y": 2.0, "k": "a"}
        row |= {
            name: float(text) if text and text[-1].isdigit() else text
            for name, text in fault.example.items()
        }
        firing = {n for n, (when, _) in enumerate(rules, 1) if fires(when, row)}
        assert firing >= set(fault.lines) if fault.lines else not firing


def test_rules_predict_what_they_say_with_probabilities_from_the_data(cli, file):
    rules, table = file(CHURN, "r.txt"), lw.example()
    assert (
        cli("train", "example:churn", "--target", "churned", "--rules", rules, "--out", "m").code
        == 0
    )
    model = lw.load("m")
    hit = (table["contract"] == "monthly") & (table["support_calls"] >= 3)
    made, churned = model.predict(table), table["churned"] == "yes"
    assert ((made["prediction"] == "yes") == hit).all()
    assert made.filter(hit)["probability_yes"][0] == pytest.approx(
        churned.filter(hit).mean(), abs=0.002
    )
    blank = model.score({"contract": ["monthly"], "support_calls": [None]})
    assert blank["segment", "reason"].row(0) == (None, "no rule covers this row")
    assert (
        'IF contract = "monthly" AND support_calls >= 3 THEN churned = "yes"'
        in cli("show", "m", "--rules").out
    )


def test_a_rule_that_is_usually_wrong_is_still_followed_and_counted_wrong():
    table = lw.example()
    model = lw.Rules("IF age > 0 THEN churned = yes\nELSE churned = no").fit(table, "churned")
    right = ((table["churned"] == "yes") == table["age"].is_not_null()).mean()
    assert lw.evaluate(model, table).metrics["accuracy"] == pytest.approx(right)


def test_the_order_of_rules_changes_no_prediction():
    lines = [
        "IF age > 50 THEN churned = yes",
        "IF support_calls > 2 THEN churned = yes",
        "ELSE churned = no",
    ]
    one, other = (
        lw.Rules("\n".join(order)).fit("example:churn", "churned") for order in (lines, lines[::-1])
    )
    assert (
        one.score("example:churn")
        .drop("segment")
        .equals(other.score("example:churn").drop("segment"))
    )


def test_train_refuses_rules_that_disagree_and_audit_shows_them(cli, file):
    rules = file(CHURN + "IF age > 200 THEN churned = yes\n", "r.txt")
    done = cli("train", "example:churn", "--target", "churned", "--rules", rules, "--out", "m")
    assert (done.code, "lines 3 and 4" in done.err, "leafwise audit" in done.err) == (2, True, True)
    done = cli("audit", rules, "example:churn", "--target", "churned", "--json")
    result, table = json.loads(done.out), lw.example()
    assert (done.code, result["faults"][0]["lines"], result["faults"][0]["rows"]) == (3, [3, 4], 0)
    hit = table.filter(pl.col("support_calls") >= 3, contract="monthly")
    assert result["coverage"][0]["coverage"] == pytest.approx(len(hit) / 3000)
    assert result["coverage"][0]["precision"] == pytest.approx((hit["churned"] == "yes").mean())
    assert result["metrics"]["tree"]["auc"] > result["metrics"]["rules"]["auc"] > 0.5
    assert cli("audit", file(CHURN + "ELSE churned = no", "s.txt"), "--out", "a.html").code == 0


def test_data_tells_the_audit_that_a_column_is_whole():
    text = "IF age <= 17 OR age IS BLANK THEN churned = no\nIF age >= 18 THEN churned = yes"
    assert lw.audit(text).faults[0].example == {"age": "17.5"}
    assert lw.audit(text, "example:churn").verdict == "clean"


def test_past_the_work_limit_the_answer_is_undecided():
    tree = lw.Tree.cart(max_leaves=40).fit(mixed_table(0, 300), "y")
    assert lw.audit(tree.to_rules(), work_limit=100).verdict == "undecided"
    many_ors = " AND ".join(f"(a{n} > 1 OR b{n} > 1)" for n in range(30))
    assert lw.audit(f"IF {many_ors} THEN y = 1").verdict == "undecided"


@pytest.mark.parametrize(
    "content",
    [
        CHURN.encode("utf-16"),
        CHURN.replace("\n", "\r\n").encode("utf-8-sig"),
        CHURN.replace('"No"', "“No”").encode("cp1252"),
        CHURN.lower().replace(">=", "≥").replace(" ", "\u00a0\t").encode(),
        CHURN.replace("support_calls", "Support Calls").encode(),
    ],
)
def test_rules_as_people_save_them_read_the_same(file, content):
    plain, saved = (lw.Rules(one).fit("example:churn", "churned") for one in (CHURN, file(content)))
    assert saved.to_rules() == plain.to_rules()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("IF age > THEN churned = yes", "line 2, column 10: the rule needs a value"),
        (
            "IF age IN (1,000, 2) THEN churned = yes",
            "column 12: the rule needs quotes around 1,000",
        ),
        ("IF age = NULL THEN churned = yes", "write IS BLANK"),
        ("IF age > 3", "line 2, column 11: the rule needs AND, OR or THEN"),
        ('IF plan = "basic THEN churned = yes', "column 11: the rule needs a closing quote"),
        ("IF (age > 3 THEN churned = yes", r"column 13: the rule needs AND, OR or \)"),
        ("WHEN age > 3 THEN churned = yes", "column 1: the rule needs IF or ELSE"),
        ("IF age > old THEN churned = yes", "column 10: 'old' is not a number"),
        ("IF plan > 3 THEN churned = yes", "column 4: plan holds categories"),
        ("IF agee > 3 THEN churned = yes", "Did you mean 'age'"),
        ("IF age > 3 THEN churned = maybe", "column 27: .* no class 'maybe'"),
        ("IF age > 3 THEN plan = basic", "column 17: every rule must be about churned"),
        ("ELSE churned = yes", "only one ELSE"),
        ("IF __import__('os').getcwd() THEN churned = yes", "column 14"),
    ],
)
def test_mistakes_give_their_line_and_column(line, message):
    with pytest.raises(lw.InputError, match=message):
        lw.Rules(f"ELSE churned = no\n{line}").fit("example:churn", "churned")


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('IF d <= "9999-12-31" OR d IS BLANK THEN y = a', []),
        ('IF d <= "2300-01-01" OR d IS BLANK THEN y = a\nIF d >= "2300-01-02" THEN y = b', []),
        ("IF d > 20% THEN y = $1,000\nIF e > $1,000 THEN y = 1000\nELSE y = 0", []),
        ("IF d IN (100,200) THEN y = a\nIF d = 200 THEN y = b\nELSE y = a", ["conflict"]),
        ('IF "Age" > 5 AND "age" < 2 THEN y = a\nELSE y = b', []),
        ("IF Age > 5 AND age < 2 THEN y = a\nELSE y = b", ["never fires"]),
    ],
)
def test_the_audit_reads_values_as_a_table_would(text, kinds):
    assert [fault.kind for fault in lw.audit(text).faults] == kinds


def test_thousands_of_rules_and_values_stay_within_the_work_limit():
    lines = [f"IF x = k{n} THEN y = {n % 2}" for n in range(9000)]
    assert lw.audit("\n".join([*lines, "ELSE y = 0"])).verdict == "clean"


def test_data_shows_up_a_misspelling_and_a_leak():
    table = lw.example().with_columns(gone=pl.col("churned") == "yes")
    audit = lw.audit(
        "IF region = nroth OR gone = true THEN churned = yes\nELSE churned = no", table
    )
    assert [fault.kind for fault in audit.faults] == ["misspelt"]
    assert "Kept gone, though it may be known only afterwards" in str(audit)
