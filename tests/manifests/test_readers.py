import csv
import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_manifests.readers import parse_number, read_json_rows, read_table
from earmark_schemas.errors import InputError

ROWS = [{"id": "a", "text": "Well, é"}, {"id": "b", "text": "no"}]
WANTED = {"id": ["id"], "text": ["text", "sentence"]}
CSV = 'id,text\na,"Well, é"\nb,no\n'
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def cells(path, *args, **options):
    return [row.cells for row in read_table(path, *args, **options)]


@pytest.fixture
def save(tmp_path):
    def write(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


SAVED = {
    "clean.csv": CSV,
    "excel.CSV": "\ufeffsep=;\r\nMy corpus;;\r\n\r\nid;text;\r\na;Well, é;\r\n;;\r\nb; no ;\r\n",
    "title.csv": f"My corpus\n{CSV}",
    "joined.csv": '\ufeffid,text\na,"Well, é"\n\ufeffid,text\nb,no',
    "pandas.csv": ',id,text\n0,a,"Well, é"\n1,b,no\n',
    "mac.tsv": "id\ttext\ra\tWell, é\rb\tno\r",
    "bars.txt": "id|text\na|Well, é\nb|no\n",
    "marked.csv": CSV.encode("utf-16"),
    "unmarked.csv": CSV.encode("utf-16-be"),
    "wide.csv": CSV.encode("utf-32"),
    "lines.jsonl": JSON_LINES,
    "nemo.json": JSON_LINES,
    "misnamed.csv": JSON_LINES,
    "dos.jsonl": f"\n{JSON_LINES}\x1a",
    "lhotse.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "jq.jsonl": "".join(json.dumps(row, indent=2) for row in ROWS),
}


@pytest.mark.parametrize("columns", [None, WANTED])
@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_rows(save, name, columns):
    assert cells(save(SAVED[name], name), columns) == ROWS


@pytest.mark.parametrize("columns", [None, WANTED])
@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("t.csv", "id,text\na,b\nc\n", ":3: has fewer cells than the header's 2"),
        ("t.csv", "Title\nid,text\na,b\nc,d\ne\n", ":5: has fewer cells"),
        ("t.csv", "id,text\na,1,25\n", ":2: has more cells"),
        ("t.csv", "id,text,\na,1,25\n", ":2: has more cells"),
        ("t.csv", "id,text,text\na,b,c\n", ":1: two columns are named 'text'"),
        ("t.csv", 'id,text\na,"b\nc,d\n', ":2: is not valid CSV"),
        ("t.csv", "id,text\na,é\n".encode("cp1252"), ":2: is not UTF-8"),
        ("t.csv", b"PK\x03\x04", "a spreadsheet"),
        ("t.jsonl", '\n{"id": "a", "id": "b"}', ":2: .*same key twice"),
        ("t.jsonl", f'{JSON_LINES}{{"id": \n{JSON_LINES}', ":3: is not valid JSON"),
        ("t.jsonl", f"{JSON_LINES}7", ":3: is not a JSON object"),
        ("t.json", '[\n{"id": "a"},\n{"id" "b"}]', ":3: is not valid JSON"),
        ("t.jsonl", '{"a":' * 100_000, ":1: is nested too deeply"),
        ("t.jsonl.gz", gzip.compress(JSON_LINES.encode())[:-9], "is not whole gzip"),
        ("t.jsonl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("t.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line(save, name, content, said, columns):
    with pytest.raises(InputError, match=said):
        cells(save(content, name), columns)


def test_wanted_columns_go_by_any_name_and_may_be_optional(save):
    path = save("A corpus, with a comma\nSentence,ID,notes\nno,b\n")
    assert cells(path, WANTED | {"age": ["age"]}, optional=["age"]) == ROWS[1:]
    with pytest.raises(InputError, match=":2: no column for age"):
        cells(path, WANTED | {"age": ["age"]})


def test_one_column_is_not_taken_for_a_title(save):
    assert cells(save("text\nWell; no\nyes\n")) == [{"text": "Well; no"}, {"text": "yes"}]


def test_a_file_without_header_or_quoting(save):
    path = save('a|"Well, é"\n')
    found = cells(path, header=["id", "text"], delimiter="|", quoted=False)
    assert found == [{"id": "a", "text": '"Well, é"'}]


@pytest.mark.parametrize(
    ("name", "content", "good", "bad"),
    [
        ("t.csv", 'id,text\na,"b\nc,d\n', [3], [2]),
        ("t.tsv", 'id\ttext\na\t"b\nc\td"\n', [3], [2]),
        ("t.csv", "id,text\na\nb,c\nd,e,f\ng,h\n", [3, 5], [2, 4]),
        ("t.jsonl", '{"id": \n{"id": 1}\n{"id": 2}\n7\n{"id": "x\n{"id": 3}', [2, 3, 6], [1, 4, 5]),
    ],
)
def test_reading_can_go_on_past_bad_rows(save, name, content, good, bad):
    faults = []
    assert [row.line for row in read_table(save(content, name), on_error=faults.append)] == good
    assert [fault.line for fault in faults] == bad


@given(
    st.lists(st.tuples(*[st.text('a "', min_size=1).map(lambda t: t + "a") | st.just('a"')] * 3)),
    st.sampled_from("\t|"),
)
def test_no_quotation_mark_hides_a_row_of_an_unquoted_table(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "plain.tsv"
    path.write_text("\n".join(map(delimiter.join, [("x", "y", "z"), *rows])))
    try:
        outcome = [row.line for row in read_table(path)]
    except InputError as error:
        outcome = error.reason.partition(":")[0]
    assert outcome in (list(range(2, len(rows) + 2)), "has two readings")
    assert len(cells(path, quoted=False)) == len(rows)


def test_an_open_quotation_mark_is_text_unless_a_later_one_closes_it(save):
    start = 'id\ttext\na\t"Wait.\nb\t"No," I said.\n'
    assert [row["text"] for row in cells(save(start))] == ['"Wait.', '"No," I said.']
    with pytest.raises(InputError, match=r":2: has two readings.* line 4"):
        cells(save('id\ttext\na\t"Wait.\nb\tNo.\nc\tGo."\n'))


@given(st.lists(st.tuples(*[st.text('a,;"\n é').map("x{}x".format)] * 3)), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, delimiter):
    content, path = io.StringIO(), tmp_path_factory.getbasetemp() / "quoted.csv"
    csv.writer(content, delimiter=delimiter).writerows([("a", "b", "c"), *rows])
    path.write_bytes(content.getvalue().encode())
    assert [tuple(row.values()) for row in cells(path)] == rows


@given(st.lists(st.dictionaries(st.text(), st.text() | st.lists(st.integers()))), st.booleans())
def test_each_json_row_has_the_line_where_it_starts(tmp_path_factory, rows, indented):
    texts = [json.dumps(row, indent=1 if indented else None) + "\n" for row in rows]
    path = tmp_path_factory.getbasetemp() / "rows.jsonl"
    path.write_text("".join(texts))
    starts = [1 + "".join(texts[:n]).count("\n") for n in range(len(rows))]
    assert list(read_json_rows(path)) == list(zip(starts, rows, strict=True))


@given(st.text('ab,;\t"\n{}[]:1\ufeff'), st.sampled_from([None, {"a": ["a"]}]))
def test_any_text_gives_rows_or_a_message(tmp_path_factory, text, columns):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        outcome = len(cells(path, columns)) <= len(text)
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


def test_rows_are_streamed_and_gzip_cannot_pass_the_limit(save):
    path = save(gzip.compress(b"id,text\n" + (b"a," + b"x" * 500 + b"\n") * 10_000), "t.csv.gz")
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_table(path)) == 10_000
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
    with pytest.raises(InputError, match="limit of 100,000 bytes"):
        cells(path, max_bytes=100_000)


def test_a_number_has_one_reading():
    assert [*map(parse_number, ["1,25", "0,250", "\u22121e2", " .5"])] == [1.25, 0.25, -100, 0.5]
    for text in ("1,250", "-1,250", "nan", "1e999", "1_0", "0:01", ""):
        with pytest.raises(ValueError, match=r"two readings|plain number"):
            parse_number(text)
