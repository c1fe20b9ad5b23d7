import json
import math

import pytest

from siftstream.errors import UserError
from siftstream.rules import read_table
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
        ("a,b,d\n1,2,x\n1,2,y\n1,2\n", "line 4 ends early"),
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
        ('{"attributes": {}, "decision": 1}\n{"id": 1, "deleted": true}', "record 2"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        read_table(saved(text))
