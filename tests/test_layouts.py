"""The same table, laid out and encoded as people save it."""

import gzip

import pytest
from reference import TINY

import leafwise as lw

HEADER = "name,city,visits,spend\n"
BODY = 'Zoë,"Paris, TX",3,12.5\nBo,Malmö,4,7.25\nAl,Köln,5,1.5\nCy,Köln,6,2.25\n'
CLEAN = HEADER + BODY
ROWS = [
    ("Zoë", "Paris, TX", 3, 12.5),
    ("Bo", "Malmö", 4, 7.25),
    ("Al", "Köln", 5, 1.5),
    ("Cy", "Köln", 6, 2.25),
]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Paris{delimiter}", "Paris,")


FORMS = {
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "bars": delimited("|"),
    "decimal commas": delimited(";").replace(".", ","),
    "declared separator": "sep=;\n" + delimited(";"),
    "space after commas": delimited(", "),
    "space around commas": delimited(" , "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Customers, June\n\n" + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "export details": 'Report,12" screens\nExported,2024-06-01\n# by the CRM\n' + CLEAN,
    "leading blank lines": "\n\n" + CLEAN,
    "group names": "Who,,What,\n" + CLEAN,
    "units": HEADER + ",,(count),EUR\n" + BODY,
    "blank rows": CLEAN.replace("Bo", "\n  \n,,,\nBo") + "\n,,,\n\n",
    "totals": CLEAN + "Total,,18,23.5\n",
    "unnamed totals": CLEAN + ",,18,23.5\n",
    "totals and a footnote": CLEAN + "\nGrand Total,all,18,23.5\n\nFigures exclude tax\n",
    "totals and more": CLEAN + "Total (4 rows),,18,23.5\nAverage,,4.5,5.9\n\nConfidential\n",
    "subtotals": CLEAN.replace("Al", "A Total,,7,19.75\nAl")
    + "B Total,,11,3.75\nGrand Total,,18,23.5\n",
    "details with colons": "Report:,Sales,,\nRun by:,Bob,,\n" + CLEAN,
    "a rule under the header": HEADER + "----,----,--,--\n" + BODY,
    "row count": CLEAN + "(4 rows affected)\n",
    "repeated header": CLEAN.replace("Al", HEADER + "Al"),
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "rows longer than the header": HEADER + BODY.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file_does(file, form):
    frame = lw.read(file(FORMS[form])).frame
    assert (frame.columns, frame.rows()) == (HEADER.strip().split(","), ROWS)


@pytest.mark.parametrize("form", ["title", "units", "totals", "row count", "repeated header"])
def test_a_skipped_row_is_noted_and_can_be_kept(file, form):
    assert lw.read(file(FORMS[form])).notes[0].startswith("Skipped")
    if form != "title":
        assert len(lw.read(file(FORMS[form]), all_rows=True)) == 5


@pytest.mark.parametrize(
    "text",
    [
        "firm,kind,sales\nShell,oil,3\nBP,oil,4\nEni,gas,1\nTotal,oil,5\n",
        "firm,kind,sales\nShell,oil,3\nBP,oil,4\nEni,gas,1\nEsso,,\n",
        "a,b\n1,1\n2,2\n3,3\n6,6\n",
        "a,b,c\nw,1,2\nx,2,3\n\ny,unknown,unknown\nz,3,4\n",
        "amount\n1,5\n2,5\n3\n4,25\n",
        '"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n"3"\t1\t2\n"4"\t3\t4\n',
        "a,b\nx,oops\ny,2\nz,3\nw,4\n",
        "a,b\nx,1\n\ny,n/a\nz,3\nw,4\n",
        "a,b\n#x,1\n#y,2\nz,3\nw,4\n",
        "a,b,c,d\nx,,,\n,,,1\ny,2,3,4\nz,3,4,5\n",
        'a\nx\n"y z, w"\nz\nw\n',
        ",a\n0,x\n1,y\n2,x\n3,y\n",
        "country,2022,2023\nfr,1.5,2\nde,2.5,3\nit,1,1\nes,2,2\n",
        "0,1,2\n5,6,7\n6,6,1\n7,1,1\n8,2,2\n",
        "colour,size\nred,big\nblue,big\nred,small\nblue,small\n",
    ],
)
def test_real_rows_are_never_taken_for_decoration(file, text):
    table = lw.read(file(text))
    assert (len(table), table.layout.header) == (4, True)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "red,big\nblue,big\nred,small\nblue,small\n",
        "1,5;2,5\n" + "3,5;4,5\n" * 3,
        "5\n6\n7\n9\n",
    ],
)
def test_a_file_with_no_header(file, text):
    table = lw.read(file(text))
    assert (len(table), table.frame.columns[0]) == (4, "column_1")
    assert "no header" in table.notes[0]
    assert len(lw.read(file(text), header=True)) == 3


def test_the_layout_can_be_stated(file):
    assert lw.read(file(BODY), names=list("abcd")).frame.columns == list("abcd")
    assert lw.read(file(CLEAN), names=list("abcd")).frame.rows() == ROWS
    assert len(lw.read(file(CLEAN), header=False)) == 5
    assert lw.read(file("a,b,c,d\ne,f,g,h\n" + CLEAN), skip=2).frame.rows() == ROWS
    assert lw.read(file(delimited("~")), delimiter="~").frame.rows() == ROWS
    assert (
        lw.read(file("город\nЯлти\n".encode("cp1251")), encoding="cp1251").frame["город"][0]
        == "Ялти"
    )


def test_a_model_reads_one_new_row_as_it_read_training(file):
    model = TINY.fit(
        lw.read(file("red;big;yes\nblue;big;no\nred;small;yes\n"), names=["c", "s", "y"]), "y"
    )
    for text in (
        "blue;small;no\n",
        "blue;small\n",
        "s;c\nsmall;blue\n",
        "June\n\nc;s\nblue;small\n",
    ):
        assert model.predict(file(text))["prediction"].to_list() == ["no"]
    with pytest.raises(lw.InputError, match="no header"):
        model.predict(file("blue;small;no;4\n"))


def test_european_totals(file):
    table = lw.read(file("r;q\nN;1.200\nS;800\nE;950\nGesamt;2.950\n"), decimal=",")
    assert table.frame["q"].to_list() == [1200, 800, 950]


def test_quotes_that_enclose_rows_are_noted(file):
    assert "stray quote" in lw.read(file('n,note,p\nA,"big,3\nB,ok,4\nC,hi",5\nD,ok,6\n')).notes[0]


def test_blank_and_repeated_names(file):
    table = lw.read(file("a,,a, a_2 ,a\n1,2,3,4,5\n6,7,8,9,0\n"))
    assert table.frame.columns == ["a", "column_2", "a_3", "a_2", "a_4"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('5" pipe', '5" pipe'),
        ('"never closed', '"never closed'),
        ('"Big" Al', '"Big" Al'),
        ('"say ""hi"", Al"', 'say "hi", Al'),
        ('"the "Big" one, Al"', 'the "Big" one, Al'),
        ('"the "Big" Al"', 'the "Big" Al'),
        ('"two\nlines"', "two\nlines"),
    ],
)
@pytest.mark.parametrize("before", [0, 3000])
def test_quotes(file, cell, value, before):
    text = "n,item\n" + "0,plain\n" * before + f'1,{cell}\n2,"x, y"\n3,{cell}\n'
    assert lw.read(file(text)).raw["item"][before:].to_list() == [value, "x, y", value]


@pytest.mark.parametrize("before", [2, 3000])
def test_a_row_with_too_many_fields_is_refused_and_one_with_too_few_noted(file, before):
    start = "name,n\n" + "Al,1\n" * before
    with pytest.raises(lw.InputError, match=f"Row {before + 2:,} .* more than the 2 fields"):
        lw.read(file(start + "Li, Wu,2\nBo,3\n"))
    assert (
        f"too few fields, first row {before + 2:,}" in lw.read(file(start + "Li\nBo,3\n")).notes[0]
    )
    assert lw.read(file(start + "Li,\n\nBo,3\n")).notes == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n,,\n", "empty"),
        (bytes(range(256)) * 9, "not text"),
        (CLEAN.encode("ascii", "ignore").decode().encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        (b"PK\x03\x04 not really", "not a workbook"),
        (b"PAR1\0 not really", "damaged Parquet"),
        (b'{"a": 1}\n{"a": \n', "Line 2"),
    ],
)
def test_what_is_not_a_table_is_refused(file, content, message):
    with pytest.raises(lw.InputError, match=message):
        lw.read(file(content))


LARGE = "id,spend,kind\n" + "".join(f"{n % 7},{n % 90}.50,k{n % 3}\n" for n in range(30_000))


@pytest.mark.parametrize(
    "ending",
    [
        *(
            "",
            "3,,k1\n",
            "3,1.5,\n",
            "3,1.5\n",
            "\n\n",
            ",,\n3,1.5,k1\n",
            "3, 1.5 ,k1\n",
            "3,n/a,k1\n",
        ),
        *(
            "007,1.5,k1\n",
            '3,"1,234.5","k, 2"\n',
            "Total,1348350.0,\n",
            "id,spend,kind\n3,1.5,k1\n",
        ),
        *("(30000 rows)\n", "3,1.5,k1,\n", "3,1.5,k1,9\n", "3,NaN,k1\n", "3,  ,k1\n"),
    ],
)
@pytest.mark.parametrize("start", ["", "Title\n\n"])
def test_the_shortcut_for_large_files_changes_nothing(file, monkeypatch, start, ending):
    def outcome():
        try:
            table = lw.read(path)
        except lw.InputError as error:
            return str(error)
        assert bool(table.reread) or ending or not is_fast_path
        return table.frame.rows(), table.raw.rows(), table.notes, table.frame.schema

    path, is_fast_path = file(start + LARGE + ending), False
    plain = outcome()
    monkeypatch.setattr("leafwise.tables.sources.delimited._MIN_FAST_PATH_BYTES", 0)
    is_fast_path = True
    assert outcome() == plain
