import json
import math
from datetime import date, timedelta

import pandas
import pytest

from siftstream.errors import UserError
from siftstream.records.options import TableReading
from siftstream.rules import RuleList, mine, read_table
from siftstream.rules.sending import keyed_records

CLEAN = "size,colour,class\n1200.5,red,yes\n?,blue,no\n3,?,yes\n0.25,red,no\n"
CELLS = {"size": [1200.5, None, 3, 0.25], "colour": ["red", "blue", None, "red"]}
RECORDS = [
    {"attributes": {"size": 1200.5, "colour": "red"}, "decision": "yes"},
    {"attributes": {"colour": "blue"}, "decision": "no"},
    {"attributes": {"size": 3}, "decision": "yes"},
    {"attributes": {"size": 0.25, "colour": "red"}, "decision": "no"},
]
SEMICOLONS = CLEAN.replace(",", ";")
SAVED_AS = {
    **{f"{gap!r} for missing": CLEAN.replace("?", gap) for gap in ("?", "*", "NA", "", "#N/A")},
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands commas": SEMICOLONS.replace("1200", "1,200"),
    "spaces and capitals": CLEAN.replace("1200.5,red", "1200.5, ＲED ").replace(
        "blue,no", "blue,No."
    ),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.split())),
    "header twice": CLEAN.replace("3,", "size,colour,class\n3,"),
    "a row without a decision": CLEAN + "7,green\n",
    "records": "\n".join(map(json.dumps, RECORDS)),
    "array of rows": json.dumps([r["attributes"] | {"decision": r["decision"]} for r in RECORDS]),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return save


def cells(column):
    values = [None, *(column.numbers[1:] if column.is_numeric() else column.values)]
    return [values[code] for code in column.codes]


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_is_the_same_however_it_was_saved(saved, text):
    table, decision = read_table(saved(text)).decided()
    assert {column.name: cells(column) for column in table.attributes} == CELLS
    assert cells(decision) == ["yes", "no", "yes", "no"]
    sent = [json.loads(value) for _, value in keyed_records(saved(text))]
    assert [{name: each[name] for name in ("attributes", "decision")} for each in sent] == RECORDS


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(("late", "read"), [([], []), (["about 3", "9 000"], [math.nan, 9000])])
def test_long_numeric_columns_read_like_short_ones(saved, mark, late, read):
    numbers = [n / 8 for n in range(3000)]
    text = "".join(f"{n};a\n".replace(".", mark) for n in [*numbers, "?", "1", "NaN", *late])
    [column] = read_table(saved("x;d\n" + text)).attributes
    assert cells(column) == pytest.approx([*numbers, None, 1, None, *read], nan_ok=True)
    assert len(column.values) == 3000 + len(late)


def test_columns_are_chosen_by_name_in_any_case(saved):
    table = read_table(saved("Ref,x,y,ID\nr,1,2,3\n"), "X", id_column="ref", ignore=["id"])
    assert (table.decision.name, list(table.columns()), table.ids) == ("x", ["x", "y"], ["r"])


def test_short_codes_keep_their_case_and_their_zeros(saved):
    path = saved("type,zip,d\nAa,007,x\naa,7,y\n")
    assert read_table(path).attributes[0].values == ["Aa", "aa"]
    assert [json.loads(value)["attributes"]["zip"] for _, value in keyed_records(path)] == [
        "007",
        7,
    ]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("1,a,x\n5,a,y\n2,b,x\n", "no header"),
        ("n,d\n12.000,x\n3,y\n", "12.000 is read as 12;"),
        ("n;d\n1,500;x\n3;y\n", "1,500 is read as 1500;"),
        ("a,b,d\n1,2,x\n1,2,y\n1,2\n", "line 4: the row ends early"),
        ("a,d,remark\n1,x,seen\n2,y,seen\n", "'remark', has one value"),
        ("Class,a\nx,1\ny,2\n", "'a', is predicted, and not 'Class'"),
        ("d,age\n" + "".join(f"x,{n}\n" for n in range(31)), "'age', has 31 different values"),
    ],
)
def test_what_the_reader_decides_is_noted(saved, caplog, text, note):
    assert note in " ".join([*read_table(saved(text)).notes, caplog.text])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,d\n", "has no rows"),
        ('// rows\n{"a": 1, "d": }\n', "line 2"),
        ("a,a,d\n1,2,x\n", "two columns named 'a'"),
        ("a,d\n1,x\n2,y\n3,y,z\n", "line 4: 3 cells, but the header has 2"),
        ("a d\n1 x\n", "needs a column beside the decision"),
        ('{"attributes": {}, "decision": 1}\n{"id": 1, "deleted": true}', "line 2: a table is one"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        read_table(saved(text))


AMOUNTS = [100 * n + 50 for n in range(30)]
OUTCOMES = ["failed" if amount > 1400 else "delivered" for amount in AMOUNTS]


def premise(path, **flags):
    mined = mine(read_table(path, **flags), otherwise="delivered")
    assert RuleList.from_json(json.dumps(mined.to_dict())).rules == mined.rules
    assert [p.decision for p in mined.predict(read_table(path, **flags))] == OUTCOMES
    return mined.rules[0].premise()


def table_of(name, values):
    return f"{name};outcome\n" + "".join(
        f"{v};{o}\n" for v, o in zip(values, OUTCOMES, strict=True)
    )


@pytest.mark.parametrize("form", ["${:,.2f}", "{} €", "USD {}", "{}kg", "{} %"])
def test_amounts_are_numbers(saved, form):
    assert premise(saved(table_of("amount", map(form.format, AMOUNTS)))) == "amount > 1400"


def test_mixed_units_are_not_compared(saved):
    table = read_table(saved(table_of("mass", (f"{n} {'k' * (n % 2)}g" for n in range(30)))))
    assert not table.attributes[0].is_numeric()
    assert "mixes units" in table.notes[0]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y"])
def test_dates_are_ordered(saved, form):
    days = (f"{date(2026, 1, 17) + timedelta(n):{form}}" for n in range(30))
    assert premise(saved(table_of("date", days))) == "date > 2026-01-30"


def test_a_spreadsheets_serial_numbers_are_dates_under_that_name(saved, caplog):
    assert premise(saved(table_of("updates", range(46039, 46069)))) == "updates > 46052"
    assert premise(saved(table_of("due date", range(46039, 46069)))) == "due date > 2026-01-30"
    assert "a spreadsheet's dates" in caplog.text


def test_dates_with_two_readings_need_a_flag(saved):
    path = saved(table_of("date", (f"{n % 7 + 1}/{n // 7 + 1}/2026" for n in range(30))))
    assert "--dates" in read_table(path).notes[0]
    assert premise(path, dates="dmy").startswith("date > 2026-02-")


def test_na_among_codes_is_a_code_unless_the_flag_says_otherwise(saved):
    path = saved(table_of("region", ["EU", ""] * 7 + ["NA"] * 16))
    mined = mine(read_table(path), otherwise="delivered")
    assert (mined.rules[0].premise(), "--missing" in mined.notes[0]) == ("region = NA", True)
    assert mined.predict_one({"region": "NA"}).decision == "failed"
    assert read_table(path, missing="NA").attributes[0].values == ["EU"]


def test_arff(saved):
    head = "% orders\n@relation orders\n@attribute 'order amount' numeric\n"
    rows = table_of("", AMOUNTS).replace(";", ",").partition("\n")[2]
    path = saved(f"{head}@attribute outcome {{failed,delivered}}\n@data\n{rows}")
    assert premise(path) == "order amount > 1400"


def test_a_workbook_gives_its_largest_sheet_or_the_named_one(tmp_path, caplog):
    with pandas.ExcelWriter(path := tmp_path / "orders.xlsx") as book:
        pandas.DataFrame({"a": [1], "b": ["x"]}).to_excel(book, sheet_name="Notes", index=False)
        orders = pandas.DataFrame({"amount": AMOUNTS, "outcome": OUTCOMES})
        orders.to_excel(book, sheet_name="Orders", index=False, startrow=2, startcol=1)
    assert premise(path) == "amount > 1400"
    assert "--sheet" in caplog.text
    assert read_table(path, sheet="Notes").size == 1


def test_a_stray_cell_far_away_is_refused_before_it_takes_all_memory(tmp_path):
    with pandas.ExcelWriter(path := tmp_path / "far.xlsx") as book:
        pandas.DataFrame({"a": [1]}).to_excel(book)
        book.sheets["Sheet1"]["XFD1048576"] = 1
    with pytest.raises(UserError, match="stray cell"):
        read_table(path)


@pytest.mark.parametrize("numbered", [False, True])
def test_sent_rows_keep_their_repeats_and_never_collide(saved, numbered):
    def ids(rows):
        lines = [f"{n or ''}," * numbered + row for n, row in enumerate(["a,d", *rows])]
        return {key for key, _ in keyed_records(saved("\n".join(lines)), TableReading())}

    monday, tuesday = ["x,no"] * 3 + ["y,yes"], ["x,no"] * 3 + ["z,yes"]
    assert ids(monday) == ids(monday)
    assert len(ids(monday) | ids(tuesday)) == 8


def test_flags_name_columns_in_any_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("Ref No,is_late,order amount,size\na,no,1,2\nb,yes,3,4\n")
    table = read_table(tmp_path / "a.csv", "Is Late", id_column="ref_no", ignore=["order-amount"])
    assert (list(table.columns()), table.ids) == (["is_late", "size"], ["a", "b"])
