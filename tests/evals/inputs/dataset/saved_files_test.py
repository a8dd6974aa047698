"""Files as people save them read the same as clean ones."""

import csv
import io
import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from agentme_tools.evals.inputs.dataset import check_dataset, load_dataset
from agentme_tools.evals.inputs.dataset.row_files import read_records
from agentme_tools.evals.inputs.dataset.tables import Headings
from agentme_tools.evals.model.faults import InvalidFilesError
from tests.support.files import write_tree, write_workbook

HEADER = ["id", "input", "expected"]
ROWS = [["007", "Café, “late”; 5 €", "refund"], ["008", 'Two\nlines, and a "quote"', "010"], ["009", "a|b\tc", "NA"]]
JSONL = "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in ROWS)


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


ANY_FILE = {
    "clean": lambda text: text.encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-le"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CRLF twice converted": lambda text: text.replace("\n", "\r\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n", 1) + "\n\t\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
TABLES = {
    "Windows-1252": table().encode("cp1252"),
    "semicolons": table(delimiter=";").encode(),
    "tabs": table(delimiter="\t").encode("utf-16"),
    "all quoted": table(quoting=csv.QUOTE_ALL).encode(),
    "sep line": f"sep=;\n{table(delimiter=';')}".encode("utf-8-sig"),
    "quoted sep line": f'"sep=~"\n{table(delimiter="~")}'.encode(),
    "title": f"Support cases\n\n{table()}".encode(),
    "title with a comma": f"Support cases, December\n{table(delimiter=';')}".encode(),
    "padded title": table([["Cases", "", ""], ["Exported", "today", ""], ["", "", ""], HEADER, *ROWS]).encode(),
    "header's case and spaces": table([[" ID", " Input ", "EXPECTED "], *ROWS]).encode(),
    "empty rows": table([HEADER, ["", "", ""], *ROWS, ["", " ", ""], []]).encode(),
    "empty columns": table([["", *row, "", ""] for row in (HEADER, *ROWS)]).encode(),
    "typed by hand": "".join(
        " , ".join(table([[cell]]).strip() for cell in row) + "\n" for row in (HEADER, *ROWS)
    ).encode(),
    "two files joined": table([HEADER, ROWS[0]]).encode() + table([HEADER, *ROWS[1:]]).encode("utf-8-sig"),
}
SAVED = {
    **{f"{name}.jsonl": save(JSONL) for name, save in ANY_FILE.items()},
    **{f"{name}.csv": save(table()) for name, save in ANY_FILE.items()},
    **{f"{name}.csv": content for name, content in TABLES.items()},
}


def saved(folder, name, content, schema=True):
    content = content if isinstance(content, bytes) else content.encode()
    return write_tree(folder, {name: content, "dataset.schema.json": json.dumps(schema)})


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_reads_as_the_clean_one(name, tmp_path):
    clean = load_dataset(saved(tmp_path / "clean", "a.jsonl", JSONL))
    found = load_dataset(saved(tmp_path / "saved", name, SAVED[name]))
    assert [[row.id, row.input, row.expected] for row in found.rows] == ROWS
    assert found.digest == clean.digest


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_its_own_column_names_is_read_too(name, tmp_path):
    encoding = "utf-16" if name == "tabs" else "latin-1"
    text = TABLES[name].decode(encoding).replace("expected", "answer").replace("EXPECTED", "ANSWER")
    records = read_records(saved(tmp_path, "a.csv", text.encode(encoding)) / "a.csv", Headings(answers=["answer"]), [])
    assert [record.fields for record in records] == [
        dict(zip(["id", "input", "answer"], row, strict=True)) for row in ROWS
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_unicode_line_separators_stay_inside_a_text(name, tmp_path):
    text = "a\u2028b\u2029c\x85d"
    content = f"input,expected\n{text},x" if name == "a.csv" else f'{{"input": "{text}", "expected": "x"}}'
    assert [row.input for row in load_dataset(saved(tmp_path, name, content)).rows] == [text]


@given(
    rows=st.lists(st.lists(st.text(',;\t|" \na0é', min_size=1).filter(str.strip), min_size=2, max_size=2), min_size=1),
    separator=st.sampled_from(",;\t|"),
)
def test_whatever_a_spreadsheet_writes_comes_back(rows, separator, tmp_path):
    found = load_dataset(saved(tmp_path, "a.csv", table([["input", "expected"], *rows], delimiter=separator)))
    assert [[row.input, row.expected] for row in found.rows] == rows


def test_a_cell_is_text_unless_the_schema_asks_for_another_type(tmp_path):
    types = {"input": "object", "expected": ["number", "null"], "isUrgent": "boolean", "zip": ["string", "integer"]}
    schema = {"properties": {key: {"type": kind} for key, kind in types.items()}}
    content = 'Input,Expected Output,Is Urgent,zip,Expected Tools\n"{""a"": 1}",1.5,TRUE,12,a; b\n{},,,,[]\n'
    first, second = load_dataset(saved(tmp_path, "a.csv", content, schema)).rows
    assert (first.input, first.expected, first.expected_tools) == ({"a": 1}, 1.5, ("a", "b"))
    assert first.fields == {"isUrgent": True, "zip": "12"}
    assert (second.expected, second.fields, second.expected_tools) == (None, {}, ())


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('Title\ninput,expected\n"a\nb",c\nlate, again,refund\n', 5, "has 3 cells, but the header has 2"),
        ('input,expected\na,b\n"open,c\nd,e\n', 3, "isn't closed"),
        ("input,expected\na,b\nTotal: 1\n", 3, "no `expected`"),
        ("input,expected\na,\n", 2, "no `expected`"),
        ("input,expected,Input\na,b,c\n", 1, "2 columns that are read as `input`"),
        ("question,answer\na,b\n", 1, "needs the columns"),
        ("a,b;c\n1,2;3\n", 1, "sep=;"),
        ("input,expected\né,b\n".encode("utf-8-sig") + "é,b\n".encode("cp1252"), 3, "isn't valid UTF-8"),
        (b"input,expected\n\x81,b\n", 2, "isn't Windows-1252"),
        ("input,expected\n" + "x" * 1_000_001 + ",b", 2, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_table_gets_its_cause(content, line, cause, tmp_path):
    [fault] = check_dataset(saved(tmp_path, "a.csv", content))[1]
    assert fault.line == line and cause in fault.message


def test_a_number_in_a_local_spelling_is_not_guessed(tmp_path):
    schema = {"properties": {"expected": {"type": "number"}}}
    found = check_dataset(saved(tmp_path, "a.csv", "input;expected\na;1,5\nb;007\n", schema))[1]
    assert [fault.line for fault in found] == [2, 3]


def test_any_one_file_can_be_read_as_records(tmp_path):
    write_tree(tmp_path, {"a.json": '[\n{"q": 1},\n\n{"q": [2]}]', "a.pdf": "", "a.xlsx": "", "b.jsonl": ""})
    assert read_records(tmp_path / "a.json", Headings(), []) == [(2, {"q": 1}), (4, {"q": [2]})]
    causes = {"a.pdf": "Save it as", "a.xlsx": "as a workbook", "b.jsonl": "no rows", "gone.csv": "can't be read"}
    for name, cause in causes.items():
        with pytest.raises(InvalidFilesError, match=cause):
            read_records(tmp_path / name, Headings(), [])


@pytest.mark.parametrize("header", ["question,answer", "ticket,category", "Support cases\n\nticket,category"])
def test_rows_that_are_wider_than_their_header_do_not_replace_it(header, tmp_path):
    write_tree(tmp_path, {"a.csv": f"{header}\nlate, again,refund\nsmall, blue,exchange\ntorn, wet,refund\n"})
    with pytest.raises(InvalidFilesError) as raised:
        read_records(tmp_path / "a.csv", Headings(["question"], ["answer"]), [])
    assert ["has 3 cells, but the header has 2" in fault.message for fault in raised.value.faults] == [True] * 3


def test_a_file_that_is_not_unicode_says_what_was_assumed(tmp_path):
    [notice] = load_dataset(saved(tmp_path, "a.csv", "input,expected\na,b\nЖди,c\n".encode("cp1251"))).notices
    assert notice.line == 3
    assert all(words in notice.message for words in ("Windows-1252 was assumed", "Æäè", "--encoding"))
    assert load_dataset(saved(tmp_path, "a.csv", "input,expected\nЖди,c\n")).notices == ()


def test_a_stray_value_in_a_sheets_far_corner_is_refused_but_a_style_is_not(tmp_path):
    workbook = Workbook()
    for row in (HEADER, *ROWS):
        workbook.active.append(row)
    workbook.active["XFD1048576"].style = "Good"
    workbook.save(tmp_path / "a.xlsx")
    assert len(read_records(tmp_path / "a.xlsx", Headings(), [])) == len(ROWS)
    workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InvalidFilesError, match="column XFD and row 1,048,576"):
        read_records(tmp_path / "a.xlsx", Headings(), [])


def test_a_workbook_reads_as_its_csv_export(tmp_path):
    cells = [[7, datetime(2026, 1, 2), 0.1 + 0.2], [8, "two\nlines", True], ["009", 48210377123, " é "]]
    write_workbook(
        tmp_path / "a.xlsx", Notes=[["Read me"]], Cases=[["Cases"], [], HEADER, *cells[:2]], More=[HEADER, cells[2]]
    )
    found = load_dataset(saved(tmp_path, "README.md", ""))
    assert [(row.line, row.id, row.input, row.expected) for row in found.rows] == [
        (4, "7", "2026-01-02", "0.3"),
        (5, "8", "two\nlines", "true"),
        (2, "009", "48210377123", " é "),
    ]
    assert ['not ["Notes"]' in notice.message for notice in found.notices] == [True]
