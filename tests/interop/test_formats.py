"""Other readers get our files' exact values, bad files are refused cleanly, and `sql` adds up."""

import csv
import io
import json
import math
import os
import random
import re
import resource
import sqlite3
import struct
import time
import zlib
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from itertools import product
from uuid import UUID

import pytest

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
orc = pytest.importorskip("pyarrow.orc")
fastavro = pytest.importorskip("fastavro")

SAMPLE = "jdbc:sqlite::sample:"


def printed(ingestlab, *args):
    """The rows that `cat` or `sql` prints, with every digit of their numbers."""
    lines = ingestlab(*args, "--format", "jsonl").split("\n")[:-1]
    return [json.loads(line, parse_float=Decimal) for line in lines]


def naive(instant):
    return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant


def same(ours, theirs):
    """Whether a value that we printed as JSON stands for a peer's Python value."""
    if ours is None or theirs is None:
        return ours is theirs
    match theirs:
        case bool():
            return ours is theirs
        case float() if math.isnan(theirs):
            return ours == "NaN"
        case float():
            # Peers widen a 32-bit float to a double, and we print its own shortest digits.
            is_single = abs(theirs) < 3.5e38 and single(theirs) == theirs
            return float(ours) == theirs or (is_single and single(float(ours)) == theirs)
        case bytes() | bytearray():
            return ours == theirs.hex()
        case datetime():
            return naive(datetime.fromisoformat(ours)) == naive(theirs)
        case date() | time_of_day():
            return type(theirs).fromisoformat(ours) == theirs
        case UUID():
            return UUID(ours) == theirs
        case dict():
            names = [str(name) for name in theirs]
            return list(ours) == names and all(map(same, ours.values(), theirs.values()))
        case list() if isinstance(ours, dict):
            return same(ours, dict(theirs))
        case list():
            return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return ours == theirs


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def assert_same_rows(ours, theirs):
    assert len(ours) == len(theirs)
    for number, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True), 1):
        assert list(our_row) == list(their_row)
        for name, value in their_row.items():
            assert same(our_row[name], value), f"row {number}, {name}: {our_row[name]!r} is not {value!r}"


def peer_rows(path):
    if path.suffix == ".avro":
        with open(path, "rb") as file:
            return list(fastavro.reader(file))
    return (orc if path.suffix == ".orc" else pq).read_table(path).to_pylist()


def exact(values):
    """Values in a form whose equality tells -0.0 from 0.0 and 1.50 from 1.5, and holds for NaN."""
    return [repr(naive(value) if isinstance(value, datetime) else value) for value in values]


AWKWARD = {
    "flag": pa.array([True, False, None]),
    "int": pa.array([-(2**31), 2**31 - 1, 0, None], pa.int32()),
    "long": pa.array([-(2**63), 2**63 - 1, 2**53 + 1, 0, None]),
    "float": pa.array([0.1, -0.0, 3.4e38, math.nan, None], pa.float32()),
    "double": pa.array(
        [0.1 + 0.2, -0.0, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, math.nan, None]
    ),
    "money": pa.array(
        [Decimal("-0.01"), Decimal("99999999.90"), Decimal("0.00"), None], pa.decimal128(10, 2)
    ),
    "huge": pa.array([Decimal("9" * 38), Decimal("-" + "9" * 38), None], pa.decimal128(38, 0)),
    "text": pa.array(["", "null", " 007 ", 'a,"b"\r\nc\\', "విజయవాడ ₹ 🙂", "\0\x01", "x" * 70_000, None]),
    "bytes": pa.array([b"", bytes(range(256)), None]),
    "day": pa.array([date(1600, 1, 1), date(1969, 12, 31), date(9999, 12, 31), None]),
    "clock": pa.array([time_of_day(0), time_of_day(23, 59, 59, 999_999), None]),
    "moment": pa.array([datetime(1970, 1, 1), datetime(2025, 8, 1, 13, 5, 9, 120), None]),
    "early": pa.array([datetime(1969, 12, 31, 23, 59, 58, 500_000), datetime(1900, 1, 1, 0, 0, 0, 1), None]),
    "far": pa.array([datetime(1600, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999_999), None]),
}
# Our ORC writer has no such types.
NOT_IN_ORC = ["money", "huge", "clock"]
NESTED = [
    {"tags": ["a", None, ""], "buyer": {"name": "Asha", "scores": [1, 2]}},
    {"tags": [], "buyer": {"name": None, "scores": None}},
    {"tags": None, "buyer": None},
]


def write_awkward(ingestlab, column):
    table = pa.table({"n": range(len(AWKWARD[column])), column: AWKWARD[column]})
    pq.write_table(table, ingestlab.folder / "in.parquet")
    return table


def awkward_cases(*extensions):
    cases = product(extensions, AWKWARD)
    return [(extension, name) for extension, name in cases if extension != "orc" or name not in NOT_IN_ORC]


# pyarrow reads ORC timestamps as nanoseconds, which end in 2262, so the far ones are left to Spark.
@pytest.mark.parametrize(
    "extension, column",
    [case for case in awkward_cases("parquet", "avro", "orc") if case != ("orc", "far")],
)
def test_a_peer_reads_converted_awkward_values_exactly(ingestlab, extension, column):
    values = write_awkward(ingestlab, column)[column].to_pylist()
    ingestlab("convert", "in.parquet", f"out.{extension}")
    assert exact(row[column] for row in peer_rows(ingestlab.folder / f"out.{extension}")) == exact(values)


@pytest.mark.parametrize("extension, column", awkward_cases("parquet", "avro", "orc", "seq"))
def test_cat_prints_converted_awkward_values_exactly(ingestlab, extension, column):
    table = write_awkward(ingestlab, column)
    ingestlab("convert", "in.parquet", f"out.{extension}")
    assert_same_rows(printed(ingestlab, "cat", f"out.{extension}"), table.to_pylist())


REFUSED_BY_ORC = {
    **{name: AWKWARD[name] for name in NOT_IN_ORC},
    **{name: [row[name] for row in NESTED] for name in NESTED[0]},
    "julian_day": [date(1582, 10, 14)],
    "julian_moment": [datetime(1582, 10, 14, 23, 59, 59)],
    "end_of_1969": [datetime(1969, 12, 31, 23, 59, 59, 500_000)],
}


@pytest.mark.parametrize("column", REFUSED_BY_ORC)
def test_orc_refuses_by_name_a_column_that_it_cannot_hold(ingestlab, column):
    pq.write_table(pa.table({column: REFUSED_BY_ORC[column]}), ingestlab.folder / "in.parquet")
    assert_refused(ingestlab.attempt("convert", "in.parquet", "out.orc"), column)
    assert not (ingestlab.folder / "out.orc").exists()


def test_a_csv_goes_to_orc_with_money_as_doubles_and_times_and_long_decimals_as_text(ingestlab):
    (ingestlab.folder / "in.csv").write_text("price,at,long\n99.90,13:05:09,100000000000000000000.01\n")
    ingestlab("convert", "in.csv", "out.orc")
    rows = peer_rows(ingestlab.folder / "out.orc")
    assert rows == [{"price": 99.9, "at": "13:05:09", "long": "100000000000000000000.01"}]


def test_a_totals_row_is_kept_with_a_warning(ingestlab):
    (ingestlab.folder / "in.csv").write_text("store,qty\nGuntur,1\nHyderabad,2\nTotal,3\n")
    done = ingestlab.attempt("cat", "in.csv", "--format=csv")
    assert done.stdout.endswith("Total,3\n")
    assert "warning" in done.stderr and "Total" in done.stderr


def test_a_note_names_the_value_that_made_a_column_of_numbers_text(ingestlab):
    (ingestlab.folder / "in.csv").write_text("n,qty\n" + "1,2\n" * 30 + "1,many\n")
    done = ingestlab.attempt("convert", "in.csv", "out.parquet")
    assert "column qty is read as text" in done.stderr and "many" in done.stderr


@pytest.mark.parametrize(
    "name, text, rows",
    [
        ("in.log", "a,b\nc,d\n", [{"line": "a,b"}, {"line": "c,d"}]),
        ("in.csv", "a,b\nc,d\n", [{"a": "c", "b": "d"}]),
        ("in.log", "a,b\nc,1\n", [{"a": "c", "b": 1}]),
    ],
)
def test_text_is_a_table_only_by_its_name_or_its_numbers(ingestlab, name, text, rows):
    (ingestlab.folder / name).write_text(text)
    assert printed(ingestlab, "cat", name) == rows


def test_pythons_csv_reader_gets_awkward_text_back(ingestlab):
    texts = write_awkward(ingestlab, "text")["text"].to_pylist()
    ingestlab("convert", "in.parquet", "out.csv")
    with open(ingestlab.folder / "out.csv", newline="", encoding="utf-8") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [text or "" for text in texts]


@pytest.mark.parametrize("extension", ["parquet", "avro"])
def test_a_peer_reads_converted_nested_values(ingestlab, extension):
    pq.write_table(pa.Table.from_pylist(NESTED), ingestlab.folder / "in.parquet")
    ingestlab("convert", "in.parquet", f"out.{extension}")
    assert peer_rows(ingestlab.folder / f"out.{extension}") == NESTED


def write_sales(ingestlab, count=2_000):
    seeded = random.Random(1)
    rows = [
        {
            "id": n,
            "store": seeded.choice(["Guntur", "Hyderabad", "Vijayawada"]),
            "qty": seeded.randrange(1, 50),
            "amount": Decimal(seeded.randrange(-500, 10**7)).scaleb(-2),
        }
        for n in range(count)
    ]
    with open(ingestlab.folder / "sales.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return rows


@pytest.mark.parametrize(
    "extension, codec",
    [("parquet", codec) for codec in ["none", "snappy", "gzip", "zstd"]]
    + [("orc", codec) for codec in ["none", "snappy", "deflate", "zstd"]]
    + [("avro", codec) for codec in ["none", "snappy", "deflate", "bzip2", "zstd"]],
)
def test_a_peer_reads_each_codec(ingestlab, extension, codec):
    rows = [{"id": row["id"], "store": row["store"]} for row in write_sales(ingestlab, 20_000)]
    ingestlab("convert", "sales.csv", f"out.{extension}", "--codec", codec, "--columns", "id,store")
    assert peer_rows(ingestlab.folder / f"out.{extension}") == rows


@pytest.mark.parametrize("group_rows", [1, 5_000, 8_192, 20_000])
def test_row_groups_hold_the_rows_asked_for_wherever_a_batch_ends(ingestlab, group_rows):
    rows = [{"id": n, "tags": [n] * (n % 3), "at": {"x": n, "y": str(n)}} for n in range(20_000)]
    pq.write_table(pa.Table.from_pylist(rows), ingestlab.folder / "in.parquet")
    ingestlab("convert", "in.parquet", "out.parquet", "--row-group-rows", group_rows)
    footer = pq.read_metadata(ingestlab.folder / "out.parquet")
    sizes = [footer.row_group(n).num_rows for n in range(footer.num_row_groups)]
    assert sizes == [min(group_rows, 20_000 - start) for start in range(0, 20_000, group_rows)]
    assert peer_rows(ingestlab.folder / "out.parquet") == rows


def test_convert_writes_the_same_parquet_on_one_core_as_on_many(ingestlab):
    cores = os.sched_getaffinity(0)
    write_sales(ingestlab, 50_000)
    ingestlab("convert", "sales.csv", "many.parquet")
    ingestlab("convert", "sales.csv", "one.parquet", preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))
    assert (ingestlab.folder / "one.parquet").read_bytes() == (ingestlab.folder / "many.parquet").read_bytes()


def test_pyarrow_reads_a_partitioned_folder_with_awkward_names(ingestlab):
    keys = ["a/b", "a=b", "50%", "two words", "విజయవాడ", "..", None]
    rows = [{"n": n, "store": key} for n, key in enumerate(keys)]
    pq.write_table(pa.Table.from_pylist(rows), ingestlab.folder / "in.parquet")
    ingestlab("convert", "in.parquet", "out", "--partition-by", "store")
    table = pytest.importorskip("pyarrow.dataset").dataset(ingestlab.folder / "out", partitioning="hive")
    assert table.to_table().sort_by("n").to_pylist() == rows


def test_a_value_that_the_writer_schema_cannot_hold_is_refused(ingestlab):
    write_awkward(ingestlab, "long")
    schema = {"type": "record", "name": "R", "fields": [{"name": "long", "type": ["null", "int"]}]}
    (ingestlab.folder / "r.avsc").write_text(json.dumps(schema))
    done = ingestlab.attempt("convert", "in.parquet", "out.avro", "--columns=long", "--writer-schema=r.avsc")
    assert done.returncode == 1 and "long" in done.stderr
    assert not (ingestlab.folder / "out.avro").exists()


def imported(ingestlab, table, extension):
    flag = {"parquet": "--as-parquetfile", "avro": "--as-avrodatafile"}[extension]
    ingestlab("sqoop", "import", "--connect", SAMPLE, "--table", table, "--autoreset-to-one-mapper", flag)
    parts = sorted((ingestlab.hdfs / "user" / "student" / table).glob(f"*.{extension}"))
    return [row for part in parts for row in peer_rows(part)]


def sample_rows(ingestlab, table):
    (path,) = ingestlab.home.rglob("sample*.db")
    with sqlite3.connect(path) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(f"SELECT * FROM {table}")]


@pytest.mark.parametrize("table", ["orders", "customers", "feedback", "documents"])
@pytest.mark.parametrize("extension", ["parquet", "avro"])
def test_a_peer_reads_an_imported_table_as_sqlite_holds_it(ingestlab, extension, table):
    assert imported(ingestlab, table, extension) == sample_rows(ingestlab, table)


@pytest.mark.parametrize("extension", ["parquet", "avro"])
def test_an_import_keeps_all_38_digits(ingestlab, extension):
    numbers = [str(row["account_no"]) for row in imported(ingestlab, "accounts", extension)]
    assert numbers == [f"1234567890123456789012345678901234567{n}" for n in range(1, 6)]


def test_an_import_to_parquet_has_real_decimals_and_timestamps(ingestlab):
    values = [(row["amount"], naive(row["happened_at"])) for row in imported(ingestlab, "events", "parquet")]
    start = datetime(2025, 8, 1)
    assert values == [(n * Decimal("12.25"), start + timedelta(minutes=90 * n)) for n in range(1, 101)]


def test_an_import_to_avro_has_sqoops_strings_and_milliseconds(ingestlab):
    values = [(row["amount"], row["happened_at"]) for row in imported(ingestlab, "events", "avro")]
    start = int(datetime(2025, 8, 1, tzinfo=UTC).timestamp()) * 1000
    assert values == [(str(n * Decimal("12.25")), start + 5_400_000 * n) for n in range(1, 101)]


def assert_refused(done, name):
    assert done.returncode == 1, done.stderr
    assert name in done.stderr
    assert "panicked" not in done.stderr


def zero_the_middle(data):
    middle = len(data) // 2
    return data[: middle - 500] + bytes(1000) + data[middle + 500 :]


DAMAGE = {
    "cut_in_the_header": lambda data: data[:20],
    "cut_in_half": lambda data: data[: len(data) // 2],
    "last_byte_lost": lambda data: data[:-1],
    "middle_zeroed": zero_the_middle,
    "end_overwritten": lambda data: data[:-60] + b"\xff" * 60,
}
# A checksum or a framing must be there to break: nothing can tell changed plain values from real ones.
COMPRESSED = {"parquet": "gzip", "avro": "snappy", "orc": "zstd", "seq": "deflate"}


def write_damaged(ingestlab, extension, damage):
    write_sales(ingestlab)
    path = ingestlab.folder / f"bad.{extension}"
    ingestlab("convert", "sales.csv", path.name, "--codec", COMPRESSED[extension])
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    return path.name


# ORC has no checksum, and its middle is doubles, which read whatever their bytes are.
@pytest.mark.parametrize(
    "extension, damage", [case for case in product(COMPRESSED, DAMAGE) if case != ("orc", "middle_zeroed")]
)
def test_converting_a_damaged_file_names_it_and_leaves_nothing(ingestlab, extension, damage):
    name = write_damaged(ingestlab, extension, damage)
    (ingestlab.folder / "out").mkdir()
    assert_refused(ingestlab.attempt("convert", name, "out/rows.parquet"), name)
    assert list((ingestlab.folder / "out").iterdir()) == []


@pytest.mark.parametrize("verb", ["inspect", "cat", "sql"])
@pytest.mark.parametrize("extension", COMPRESSED)
def test_each_verb_names_a_truncated_file(ingestlab, extension, verb):
    name = write_damaged(ingestlab, extension, "cut_in_half")
    args = ["SELECT sum(qty) FROM t", f"--table=t={name}"] if verb == "sql" else [name]
    assert_refused(ingestlab.attempt(verb, *args), name)


@pytest.mark.parametrize(
    "name, text",
    [("bad.csv", 'a,b\n1,x\n2,"cut sho'), ("bad.csv", "a,b\n1,x\n2,y\n3"), ("bad.jsonl", '{"a":1}\n{"a":')],
)
def test_truncated_text_leaves_the_earlier_output_as_it_was(ingestlab, name, text):
    (ingestlab.folder / name).write_text(text)
    (ingestlab.folder / "good.csv").write_text("a,b\n1,x\n")
    ingestlab("convert", "good.csv", "out.avro")
    assert_refused(ingestlab.attempt("convert", name, "out.avro"), name)
    assert peer_rows(ingestlab.folder / "out.avro") == [{"a": 1, "b": "x"}]


HUGE = 2**31 - 1
SYNC = bytes(range(16))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number):
    return varint(number * 2)


def avro_file(rows, body, length=None, kind="string", codec="null"):
    file = io.BytesIO()
    schema = {"type": "record", "name": "R", "fields": [{"name": "a", "type": kind}]}
    fastavro.writer(file, schema, [], codec=codec, sync_marker=SYNC)
    return file.getvalue() + zigzag(rows) + zigzag(length or len(body)) + body + SYNC


def sequence_file(body, mode=b"\0\0"):
    names = ["Text", "Text"], ["compress.DefaultCodec"] * mode[0]
    classes, codec = (
        b"".join(bytes([len(name) + 21]) + b"org.apache.hadoop.io." + name.encode() for name in group)
        for group in names
    )
    return b"SEQ\x06" + classes + mode + codec + bytes(4) + SYNC + body


def hadoop_vint(number):
    return b"\x8c" + struct.pack(">i", number)


def small_parquet(**options):
    file = io.BytesIO()
    pq.write_table(pa.table({"a": ["x" * 1000]}), file, write_statistics=False, **options)
    return file.getvalue()


def parquet_with_header_field(field, **options):
    """Makes a number of the first page header huge: 1 its full size, 2 its stored size, 3 its values."""
    data = small_parquet(**options)
    numbers = list(re.finditer(rb"\x15([\x80-\xff]*[\x00-\x7f])", data))
    start, end = numbers[field].span(1)
    # The footer gives the column's length, which grows with the header.
    length = pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_compressed_size
    grown = length + len(zigzag(HUGE)) - (end - start)
    rest = data[end:].replace(b"\x16" + zigzag(length), b"\x16" + zigzag(grown))
    return data[:start] + zigzag(HUGE) + rest


def orc_file(postscript, body=bytes(64)):
    postscript += b"\x22\x02\x00\x0c\x28\x00\x82\xf4\x03\x03ORC"
    return b"ORC" + body + postscript + bytes([len(postscript)])


def orc_with_snappy_footer():
    chunk = varint(HUGE) + bytes(8)
    footer = (len(chunk) * 2).to_bytes(3, "little") + chunk
    return orc_file(b"\x08" + varint(len(footer)) + b"\x10\x02\x18" + varint(1 << 18), footer)


def parquet_with_footer(footer):
    return b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1"


def parquet_with_row_groups():
    """A version, a schema of one empty group, no rows, and then a list of a huge number of row groups."""
    return parquet_with_footer(
        b"\x15\x02\x19\x1c\x48\x01r\x15\x00\x00\x16\x00\x19\xfc" + varint(HUGE) + b"\0"
    )


def parquet_with_groups_in_schema(levels, children):
    group = b"\x35\x00\x18\x01g\x15" + zigzag(children) + b"\0"
    return parquet_with_footer(b"\x15\x02\x19\xfc" + varint(levels) + group * levels + b"\x16\x00\x19\x0c\0")


def orc_with_huge_length(value):
    """The lengths of three strings or lists, which are one run of 16-bit numbers, become a run of huge ones."""
    file = io.BytesIO()
    orc.write_table(pa.table({"a": [value * length for length in (0x1234, 0x2345, 0x1357)]}), file)
    lengths = b"\x5e\x02\x12\x34\x23\x45\x13\x57"
    assert file.getvalue().count(lengths) == 1
    # One run that repeats a number of seven bytes.
    return file.getvalue().replace(lengths, b"\x30" + (HUGE // 4).to_bytes(7, "big"))


def orc_with_type_inside_itself():
    footer = b"\x22\x08\x08\x0c\x12\x01\x00\x1a\x01a"
    return orc_file(b"\x08" + varint(len(footer)) + b"\x10\x00", footer)


CLAIMS = {
    "header.avro": lambda: b"Obj\x01" + zigzag(1) + zigzag(HUGE) + bytes(64),
    "block.avro": lambda: avro_file(1, b"\x02x", length=HUGE),
    "rows.avro": lambda: avro_file(HUGE, b"\x02x"),
    "string.avro": lambda: avro_file(1, zigzag(HUGE) + b"x"),
    "array.avro": lambda: avro_file(1, zigzag(HUGE) + b"\x02\0", kind={"type": "array", "items": "long"}),
    "snappy.avro": lambda: avro_file(1, varint(HUGE) + bytes(12), codec="snappy"),
    "record.seq": lambda: sequence_file(struct.pack(">ii", HUGE, 2) + b"\x01k\x01v"),
    "text.seq": lambda: sequence_file(struct.pack(">ii", 8, 2) + b"\x01k" + hadoop_vint(HUGE) + b"v"),
    "block.seq": lambda: sequence_file(b"\xff" * 4 + SYNC + b"\x01" + hadoop_vint(HUGE), b"\1\1"),
    "rows.seq": lambda: sequence_file(
        b"\xff" * 4 + SYNC + hadoop_vint(HUGE) + (b"\x09" + zlib.compress(b"\0")) * 4, b"\1\1"
    ),
    "footer.parquet": lambda: small_parquet()[:-8] + struct.pack("<I", HUGE) + b"PAR1",
    "inflated-page.parquet": lambda: parquet_with_header_field(1, use_dictionary=False),
    "stored-page.parquet": lambda: parquet_with_header_field(2, use_dictionary=False),
    "dictionary.parquet": lambda: parquet_with_header_field(3, compression="none"),
    "row-groups.parquet": parquet_with_row_groups,
    "columns.parquet": lambda: parquet_with_groups_in_schema(1, HUGE),
    "deep.parquet": lambda: parquet_with_groups_in_schema(100_000, 1),
    "fixed.avro": lambda: avro_file(1, b"\0", kind=["null", {"type": "fixed", "name": "F", "size": HUGE}]),
    "strings.orc": lambda: orc_with_huge_length("x"),
    "lists.orc": lambda: orc_with_huge_length([0]),
    "block-size.orc": lambda: orc_file(b"\x08\x08\x10\x04\x18" + varint(HUGE)),
    "types.orc": orc_with_type_inside_itself,
    "footer.orc": lambda: orc_file(b"\x08" + varint(HUGE) + b"\x10\x00"),
    "snappy.orc": orc_with_snappy_footer,
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_small_file_that_claims_a_huge_size_is_refused_at_once_in_little_memory(ingestlab, name):
    (ingestlab.folder / name).write_bytes(CLAIMS[name]())
    started = time.monotonic()
    done = ingestlab.attempt(
        "cat", name, timeout=10, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    )
    assert_refused(done, name)
    assert time.monotonic() - started < 1


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "avro", "seq"])
def test_sql_sums_decimals_by_group_exactly(ingestlab, extension):
    totals = defaultdict(Decimal)
    for row in write_sales(ingestlab):
        totals[row["store"]] += row["amount"]
    ingestlab("convert", "sales.csv", f"t.{extension}")
    query = "SELECT store, sum(amount) AS total FROM t GROUP BY store"
    rows = printed(ingestlab, "sql", query, f"--table=t=t.{extension}")
    assert {row["store"]: row["total"] for row in rows} == totals


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "avro", "orc", "seq"])
def test_sql_compares_converted_decimals_by_value(ingestlab, extension):
    expected = sum(row["amount"] > 5000 for row in write_sales(ingestlab))
    ingestlab("convert", "sales.csv", f"t.{extension}")
    query = "SELECT count(*) AS n FROM t WHERE amount > 5000"
    assert printed(ingestlab, "sql", query, f"--table=t=t.{extension}") == [{"n": expected}]


def test_sql_joins_files_of_different_formats(ingestlab):
    regions, expected = {"Guntur": "South", "Vijayawada": "South"}, defaultdict(int)
    for row in write_sales(ingestlab):
        expected[regions.get(row["store"])] += row["qty"]
    ingestlab("convert", "sales.csv", "sales.avro")
    stores = pa.table({"store": list(regions), "region": list(regions.values())})
    pq.write_table(stores, ingestlab.folder / "stores.parquet")
    query = "SELECT region, sum(qty) AS qty FROM s LEFT JOIN r USING (store) GROUP BY region"
    rows = printed(ingestlab, "sql", query, "--table=s=sales.avro", "--table=r=stores.parquet")
    assert {row["region"]: row["qty"] for row in rows} == expected


JOIN_KEYS = {
    "INTEGER": [1, None, 0, 2**60, 2**60 + 1, 1, -7],
    "REAL": [1.0, -0.0, None, 2.5, 2.0**60, 2.5],
    "TEXT": [
        "1",
        "1.0",
        " 1",
        "01",
        "2.5",
        "a",
        "A",
        "",
        None,
        "NULL",
        "1",
        str(2**60 + 1),
        "9" * 30,
        "9" * 29 + "8",
    ],
    "BOOLEAN": [True, False, None, True],
}


@pytest.mark.parametrize("outer, inner", list(product(JOIN_KEYS, repeat=2)))
def test_sql_pairs_keys_of_any_two_types_as_sqlite_does(ingestlab, outer, inner):
    db = sqlite3.connect(":memory:")
    for name, kind in [("a", outer), ("b", inner)]:
        keys = JOIN_KEYS[kind]
        pq.write_table(pa.table({"n": range(len(keys)), "k": keys}), ingestlab.folder / f"{name}.parquet")
        db.execute(f"CREATE TABLE {name} (n INTEGER, k {kind})")
        db.executemany(f"INSERT INTO {name} VALUES (?, ?)", enumerate(keys))
    query = "SELECT a.n AS i, b.n AS j FROM a CROSS JOIN b ON a.k = b.k ORDER BY 1, 2"
    ours = printed(ingestlab, "sql", query, "--table", "a=a.parquet", "--table", "b=b.parquet")
    assert [(row["i"], row["j"]) for row in ours] == db.execute(query).fetchall() != []


def test_sql_joins_repeated_keys_across_batches(ingestlab):
    keys = [f"{10**30 + n % 7_000}" for n in range(21_000)]
    pq.write_table(pa.table({"n": range(len(keys)), "k": keys}), ingestlab.folder / "t.parquet")
    query = "SELECT count(*) AS pairs, sum(b.n) AS total FROM t a JOIN t b USING (k)"
    assert printed(ingestlab, "sql", query, "--table", "t=t.parquet") == [
        {"pairs": 63_000, "total": 3 * sum(range(21_000))}
    ]


def test_sql_joins_a_file_to_the_sample_database(ingestlab):
    sales = write_sales(ingestlab, 200)
    query = "SELECT sum(s.qty * orders.qty) AS n FROM s JOIN orders ON s.id = order_id"
    rows = printed(ingestlab, "sql", query, "--table=s=sales.csv")
    orders = sample_rows(ingestlab, "orders")
    assert rows == [{"n": sum(order["qty"] * sales[order["order_id"]]["qty"] for order in orders)}]


LONG_DECIMALS = [Decimal(f"{whole}.01") for whole in (10**20 + 1, 10**20, -(10**19), 9, 10)]


@pytest.mark.parametrize(
    "query, expected",
    [
        ("SELECT sum(x) AS x FROM t", [sum(LONG_DECIMALS)]),
        ("SELECT x FROM t ORDER BY x", sorted(LONG_DECIMALS)),
        ("SELECT max(x) AS x FROM t", [max(LONG_DECIMALS)]),
        ("SELECT x FROM t WHERE x > '100000000000000000000.01'", [max(LONG_DECIMALS)]),
        ("SELECT x FROM t WHERE x = 9.01", [Decimal("9.01")]),
    ],
)
def test_sql_keeps_decimals_that_no_double_can_hold(ingestlab, query, expected):
    pq.write_table(pa.table({"x": LONG_DECIMALS}), ingestlab.folder / "t.parquet")
    assert [Decimal(row["x"]) for row in printed(ingestlab, "sql", query, "--table=t=t.parquet")] == expected


@pytest.mark.parametrize(
    "name, text", [("out.csv", "n,store\n1,Guntur\n"), ("out.jsonl", '{"n":1,"store":"Guntur"}\n')]
)
def test_sql_out_writes_the_result_to_a_file_instead(ingestlab, name, text):
    assert ingestlab("sql", "SELECT 1 AS n, 'Guntur' AS store", "--out", name) == ""
    assert (ingestlab.folder / name).read_text() == text


def test_sql_takes_nan_for_null(ingestlab):
    pq.write_table(pa.table({"x": [1.5, math.nan, None]}), ingestlab.folder / "t.parquet")
    query = "SELECT count(*) AS n FROM t WHERE x IS NULL"
    assert printed(ingestlab, "sql", query, "--table=t=t.parquet") == [{"n": 2}]


def with_stats(ingestlab, query, path):
    """The one value that a query gives, and what it says it read."""
    done = ingestlab.attempt("sql", query, f"--table=t={path}", "--stats", "--format=csv")
    assert done.returncode == 0, done.stderr
    return Decimal(done.stdout.split()[1]), done.stderr


def test_sql_opens_only_the_partitions_that_match(ingestlab):
    expected = sum(row["amount"] for row in write_sales(ingestlab) if row["store"] == "Guntur")
    ingestlab("convert", "sales.csv", "stores", "--partition-by", "store")
    total, stats = with_stats(ingestlab, "SELECT sum(amount) FROM t WHERE store = 'Guntur'", "stores")
    assert total == expected
    assert "Files: 1 read, 2 skipped" in stats


def test_sql_reads_only_the_row_groups_that_match(ingestlab):
    expected = sum(row["qty"] for row in write_sales(ingestlab) if row["id"] >= 1499)
    ingestlab("convert", "sales.csv", "t.parquet", "--row-group-rows", 500)
    total, stats = with_stats(ingestlab, "SELECT sum(qty) FROM t WHERE id >= 1499", "t.parquet")
    assert total == expected
    assert "Row groups: 2 read, 2 skipped" in stats


def test_sql_reads_the_bytes_of_just_the_column_that_it_needs(ingestlab):
    write_sales(ingestlab)
    ingestlab("convert", "sales.csv", "t.parquet")
    column = pq.read_metadata(ingestlab.folder / "t.parquet").row_group(0).column(2)
    _, stats = with_stats(ingestlab, "SELECT sum(qty) FROM t", "t.parquet")
    assert f": {column.total_compressed_size:,} of data" in stats
