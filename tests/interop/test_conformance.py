"""Public test files of each format give the rows, columns and values that their own readers give."""

import csv
import io
import json
import struct
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
from spark_session import spark  # noqa: F401
from test_formats import assert_same_rows, orc, pa, peer_rows, pq, printed

EXPECTED = Path(__file__).resolve().parents[3] / "shared" / "conformance" / "expected.tsv"
INT96 = "parquet/int96_from_spark.parquet"
LARGE = "orc/demo-12-zlib.orc"


def cases(reader="", leave_out=()):
    if not EXPECTED.exists():
        return []
    rows = csv.DictReader(EXPECTED.read_text().splitlines(), delimiter="\t")
    chosen = [row for row in rows if row["read_by"].startswith(reader) and row["file"] not in leave_out]
    return [pytest.param(row, id=row["file"]) for row in chosen]


@pytest.fixture
def path(shared, case):
    return shared / "conformance" / case["file"]


@pytest.mark.parametrize("case", cases())
def test_inspect_counts_the_rows_and_columns(ingestlab, case, path):
    facts = json.loads(ingestlab("inspect", path, "--format", "json"))
    assert (facts["rows"], len(facts["columns"])) == (int(case["rows"]), int(case["columns"]))


@pytest.mark.parametrize("case", cases())
def test_cat_prints_every_row_and_column(ingestlab, case, path):
    rows = csv.reader(io.StringIO(ingestlab("cat", path, "--format", "csv")))
    assert (len(next(rows)), sum(1 for _ in rows)) == (int(case["columns"]), int(case["rows"]))


@pytest.mark.parametrize("case", cases("pyarrow", leave_out=[INT96, LARGE]))
def test_values_are_pyarrows(ingestlab, path):
    if path.suffix == ".orc":
        table = orc.read_table(path)
    else:
        table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    assert_same_rows(printed(ingestlab, "cat", path), table.to_pylist())


def test_values_of_two_million_rows_are_pyarrows(ingestlab, shared):
    path = shared / "conformance" / LARGE
    theirs, arrow_csv = orc.read_table(path), pytest.importorskip("pyarrow.csv")
    text = pa.BufferReader(ingestlab("cat", path, "--format", "csv", text=False))
    ours = arrow_csv.read_csv(text, convert_options=arrow_csv.ConvertOptions(column_types=theirs.schema))
    assert ours.equals(theirs)


@pytest.mark.parametrize("case", cases("fastavro"))
def test_values_are_fastavros(ingestlab, path):
    theirs = peer_rows(path)
    # fastavro leaves a nanosecond timestamp as its number.
    for row in theirs:
        for name in row.keys() & {"ts_nanos", "local_ts_nanos"}:
            row[name] = datetime(1970, 1, 1) + timedelta(microseconds=row[name] / 1000)
    assert_same_rows(printed(ingestlab, "cat", path), theirs)


@pytest.mark.parametrize("case", cases("avro "))
def test_values_are_apache_avros(ingestlab, path):
    datafile, avro_io = pytest.importorskip("avro.datafile"), pytest.importorskip("avro.io")
    with datafile.DataFileReader(open(path, "rb"), avro_io.DatumReader()) as reader:
        assert_same_rows(printed(ingestlab, "cat", path), list(reader))


def micros(text):
    """Microseconds since 1970, also past Python's year 9999: the calendar repeats every 400 years."""
    day, clock = text.split(" ")
    year, month, day = map(int, day.rsplit("-", 2))
    days = (date(2000 + year % 400, month, day) - date(1970, 1, 1)).days + (year // 400 - 5) * 146_097
    clock, _, fraction = clock.partition(".")
    hours, minutes, seconds = map(int, clock.split(":"))
    return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 10**6 + int(fraction.ljust(6, "0"))


def test_int96_timestamps_are_sparks(ingestlab, shared, spark):  # noqa: F811
    path = shared / "conformance" / INT96
    theirs = [row[0] for row in spark.read.parquet(str(path)).selectExpr("unix_micros(a)").collect()]
    assert [row["a"] and micros(row["a"]) for row in printed(ingestlab, "cat", path)] == theirs


@pytest.mark.parametrize("case", cases("hadoop"))
def test_values_are_hadoops(ingestlab, path, spark):  # noqa: F811
    pairs = spark.sparkContext.sequenceFile(str(path), minSplits=1).collect()
    assert_same_rows(printed(ingestlab, "cat", path), [{"key": key, "value": value} for key, value in pairs])


@pytest.mark.parametrize("case", cases("own walk"))
def test_values_of_an_unknown_class_are_the_bytes_of_its_records(ingestlab, path):
    data, pairs = path.read_bytes(), []
    escape = data.index(b"\xff" * 4)
    sync = data[escape + 4 : escape + 20]
    records = io.BytesIO(data.split(sync, 1)[1].replace(b"\xff" * 4 + sync, b""))
    while lengths := records.read(8):
        length, key_length = struct.unpack(">ii", lengths)
        pairs.append(
            {"key": records.read(key_length)[1:].decode(), "value": records.read(length - key_length)}
        )
    assert_same_rows(printed(ingestlab, "cat", path), pairs)
