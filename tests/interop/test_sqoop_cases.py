"""Every case and every split recorded from Sqoop 1.4.7, replayed on the same kind of server.

An outcome must be Sqoop's, except in the items that a `@difference` test claims. That test says what is right
instead, and its title must be a row of the table in docs/sqoop.md.
"""

import csv
import functools
import json
import re
from collections import defaultdict
from datetime import UTC, date, datetime, time

import pytest
from conftest import ROOT, Workbench
from sqoop_fixtures import assert_refused, lines_in
from sqoop_replay import Replay, engine_of

pytest_plugins = ["sqoop_fixtures"]

RECORDINGS = ROOT.parent / "shared/reference/sqoop"
CASES = sorted(path.name for path in RECORDINGS.glob("cases/*"))
TITLES = set()
CLAIMED = defaultdict(set)
QUOTING = "--enclosed-by '\"' --escaped-by '\\\\'"
MARKER = "--null-string '\\\\N'"


def listed(title):
    TITLES.add(title)
    return title


def difference(title, number, items):
    """Claims items of one case's outcome, and gives the test that case as `case`."""
    listed(title)
    CLAIMED[number] |= set(items.split(", "))
    return pytest.mark.parametrize("case", [number], indirect=True)


@pytest.fixture(scope="session")
def replay(request, shared, tmp_path_factory):
    @functools.cache
    def run(number, faithful=False):
        (folder,) = RECORDINGS.glob(f"cases/{number:02}-*")
        engine = engine_of(folder)
        server = None if engine == "sqlite" else request.getfixturevalue(engine)
        return Replay(folder, Workbench(tmp_path_factory.mktemp(folder.name)), server, faithful)

    return run


@pytest.fixture
def case(request, replay):
    return replay(request.param)


def rerun(case, arguments):
    """Runs a further import on the case's database, and gives the folder's name."""
    done = case.run(
        f'sqoop import --connect "$CONNECT" -m 1 --delete-target-dir --target-dir $OUT/again {arguments}'
    )
    assert done.returncode == 0, done.stderr
    return "again"


def avro(outcome, folder):
    return outcome[folder]["part-m-00000.avro"]


def column(file, name):
    return [row[name] for row in file["rows"]]


def one_part(outcome, folder):
    return outcome[folder]["part-m-00000"]


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_sqoops_outcome_but_for_the_listed_differences(replay, name):
    case = replay(number := int(name[:2]))
    unclaimed = sorted(case.differences() - CLAIMED[number])
    errors = [done.stderr for done in case.done.values() if done.returncode]
    assert {item: case.ours.get(item) for item in unclaimed} == {
        item: case.theirs.get(item) for item in unclaimed
    }, errors
    assert not CLAIMED[number] - case.differences(), "these items no longer differ"


@pytest.mark.parametrize(
    ("number", "items"),
    [
        (4, "m4, exit 4"),
        (5, "m2, m4"),
        (15, "default, empty, exit 1, exit 4"),
        (17, None),
        (18, None),
        (19, None),
        (38, "inline, external, exit 1, exit 2"),
        (44, "table unmarked"),
        (45, "table parse_m1, exit 1, exit 2"),
        (46, "table ok, table ok_stg, table cleared, table dirty_stg, exit 3"),
        (47, "exit 2, exit 3"),
        (48, "text, gzip, exit 1, exit 3"),
    ],
)
def test_faithful_gives_sqoops_outcome(replay, number, items):
    case = replay(number, faithful=True)
    items = items.split(", ") if items else case.ours | case.theirs
    assert {item: case.ours.get(item) for item in items} == {item: case.theirs.get(item) for item in items}
    assert "--faithful" in case.done[1].stderr


def test_the_manual_lists_exactly_the_differences_that_are_allowed():
    section = (ROOT / "docs/sqoop.md").read_text().split("## Differences from Sqoop")[1]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]
    assert sorted(row[0] for row in rows) == sorted(TITLES)
    assert all(len(row) == 3 and all(row) for row in rows)


@difference("NULL in the split column", 4, "m4, validated, exit 4")
def test_null_split_values_get_a_part_of_their_own(case):
    for folder in ["m4", "validated"]:
        nulls = {"part-m-00004": b"3,null,null\n6,null,null\n9,null,null\n"}
        assert case.ours[folder] == case.theirs[folder] | nulls
    assert case.ours["exit 4"] == 0


@difference("A floating-point split column", 5, "m2, m4")
def test_the_last_floating_point_range_is_imported(case):
    assert case.ids("m2") == case.ids("m4") == list(range(1, 91))


@difference("`-D` after other flags", 7, "flag-too-late, exit 4")
def test_a_property_may_come_late(case):
    assert (case.ours["exit 4"], case.ours["flag-too-late"]) == (0, case.theirs["allowed"])


@difference("A text split under a collation that ignores case", 8, "dup, rev, exit 2")
def test_a_collation_neither_doubles_nor_drops_rows(case):
    assert case.ids("dup") == list(range(1, 17))
    assert (case.ours["exit 2"], case.ids("rev")) == (0, [1, 2, 3, 4, 5])


@difference("A bare `OR` before `$CONDITIONS`", 13, "unbracketed-or")
def test_a_bare_or_repeats_no_row(case):
    assert case.ids("unbracketed-or") == [1, 89, 90]


@difference("`--where` with `--query`", 13, "where-with-query")
def test_where_filters_a_query(case):
    assert case.ids("where-with-query") == [1]


@difference("A null marker typed `'\\N'`", 15, "one-backslash, exit 3")
def test_one_backslash_means_what_two_do(case):
    assert (case.ours["exit 3"], case.ours["one-backslash"]) == (0, case.theirs["two-backslashes"])


EQUALS_MARKER = "A value that equals the null marker"
UNREADABLE = "Text that its delimiters cannot carry"
UNREADABLE_LINES = [
    (EQUALS_MARKER, 15, 1, "default", "id is 4, column s"),
    (EQUALS_MARKER, 15, 4, "empty", "id is 3, column s"),
    (UNREADABLE, 17, 1, "t", "id is 2, column s"),
    (UNREADABLE, 18, 1, "enclosed", "id is 4, column s"),
    (EQUALS_MARKER, 18, 2, "optional", "id is 9, column s"),
    (EQUALS_MARKER, 18, 3, "escaped", "id is 9, column s"),
    (EQUALS_MARKER, 18, 4, "enclosed-escaped", "id is 9, column s"),
    (EQUALS_MARKER, 18, 5, "optional-escaped", "id is 9, column s"),
    (UNREADABLE, 18, 6, "quote-escapes-quote", "id is 4, column s"),
    (EQUALS_MARKER, 18, 7, "mysql-delimiters", "id is 9, column s"),
    (UNREADABLE, 19, 1, "drop", "id is 2, column s"),
    (UNREADABLE, 19, 2, "replace", "id is 2, column s"),
    (UNREADABLE, 38, 1, "inline", "id is 1, column c"),
    (UNREADABLE, 38, 2, "external", "id is 1, column c"),
    (UNREADABLE, 40, 1, "t", "id is 1, column s"),
    (UNREADABLE, 48, 1, "text", "id is 1, column s"),
    (UNREADABLE, 48, 3, "gzip", "id is 1, column s"),
]
for title, number, line, folder, _ in UNREADABLE_LINES:
    difference(title, number, f"exit {line}, {folder}")


@pytest.mark.parametrize(("title", "number", "line", "folder", "place"), UNREADABLE_LINES)
def test_text_that_would_not_read_back_is_refused_by_row(replay, title, number, line, folder, place):
    case = replay(number)
    assert_refused(case.done[line], place, MARKER if title == EQUALS_MARKER else QUOTING)
    assert folder not in case.ours


@difference(UNREADABLE, 48, "exit 2, exit 4, table via_text, table via_gzip")
def test_with_the_suggested_flags_text_returns_the_table(case):
    assert_refused(case.done[2], "/out/text")
    assert_refused(case.done[4], "/out/gzip")
    for table, flags in [("via_text", ""), ("via_gzip", "-z")]:
        assert case.ours[f"table {table}"] == []
        folder = rerun(case, f"--table src {QUOTING} {MARKER} {flags}")
        case.run(f'sqoop export --connect "$CONNECT" --table {table} --export-dir $OUT/{folder}')
        assert case.table(table) == case.table("src")


@difference("Digits of a double", 20, "dbl")
def test_a_double_has_the_fewest_digits_that_give_it_back(case):
    theirs = one_part(case.theirs, "dbl")
    for long, short in [(b"1.9999999999999998E23", b"2.0E23"), (b"4.9E-324", b"5.0E-324")]:
        assert float(long) == float(short)
        theirs = theirs.replace(long, short)
    assert one_part(case.ours, "dbl") == theirs


@difference("Fractions of a second in a TIME, as text", 20, "t")
def test_a_time_keeps_its_fraction(case):
    assert one_part(case.ours, "t") == one_part(case.theirs, "t").replace(b",00:00:00,", b",00:00:00.789,")


@difference("uuid, json and other types with no Java class", 20, "odd-refused, exit 4")
def test_other_types_arrive_as_text(case):
    assert (case.ours["exit 4"], case.ours["odd-refused"]) == (0, case.theirs["odd-mapped"])


@difference("`-Dsqoop.bigdecimal.format.string=false`", 20, "bigdecimal-tostring")
def test_decimals_stay_plain_and_a_note_says_so(case):
    assert case.lines("bigdecimal-tostring") == [
        "1,0.0000000001",
        "2,0.0000000000",
        "3,1.5000000000",
        "4,null",
    ]
    assert "sqoop.bigdecimal.format.string" in case.done[7].stderr


@difference("A MySQL TINYINT(1) that holds 5", 21, "t, exit 1")
def test_five_is_not_true(case):
    assert_refused(case.done[1], "id is 2, column t1", "tinyInt1isBit=false")
    assert "t" not in case.ours
    case.run('sqoop import --connect "$CONNECT&tinyInt1isBit=false" --table t -m 1 --target-dir $OUT/numbers')
    theirs = one_part(case.theirs, "t").decode().replace("1,true", "1,1").replace("2,true", "2,5")
    assert case.lines("numbers") == theirs.splitlines()


MICROSECONDS = "Times finer than a millisecond, in Avro"
OLD_DATES = "Dates before 1582, in Avro and SequenceFiles"
JULIAN_1500 = -14_830_992_000_000
GREGORIAN_1500 = (date(1500, 1, 1) - date(1970, 1, 1)).days * 86_400_000
MOMENT = datetime(2024, 2, 29, 13, 5, 9, 123456, UTC)


@difference(MICROSECONDS, 23, "default")
def test_avro_differs_only_in_microseconds_and_old_dates(case):
    ours, theirs = avro(case.ours, "default"), avro(case.theirs, "default")
    assert column(ours, "tm") == [time(13, 5, 9), time(0, 0, 0, 789000), time(23, 59, 59), None]
    before_1970 = datetime(1969, 12, 31, 23, 59, 59, 500000, UTC)
    assert column(ours, "ts") == [MOMENT.replace(microsecond=0), MOMENT, before_1970, None]
    assert column(ours, "dt") == [GREGORIAN_1500 if ms == JULIAN_1500 else ms for ms in column(theirs, "dt")]
    for our_field, field in zip(ours["schema"]["fields"], theirs["schema"]["fields"], strict=True):
        if field["name"] not in ["tm", "ts"]:
            assert our_field == field
        if field["name"] not in ["tm", "ts", "dt"]:
            assert column(ours, field["name"]) == column(theirs, field["name"])


@difference(MICROSECONDS, 48, "avro-ts, table tdst")
def test_microseconds_come_back_through_avro(case):
    assert column(avro(case.ours, "avro-ts"), "ts") == [MOMENT]
    assert case.ours["table tdst"] == case.table("tsrc")


@difference(OLD_DATES, 24, "types")
def test_a_sequence_file_differs_only_in_old_dates(case):
    header, (records,) = one_part(case.theirs, "types")
    julian, gregorian = (ms.to_bytes(8, "big", signed=True) for ms in [JULIAN_1500, GREGORIAN_1500])
    assert one_part(case.ours, "types") == (header, [records.replace(julian, gregorian)])


@difference("`--delete-target-dir` on an import that fails", 26, "deleted-then-failed")
def test_a_failed_import_keeps_the_old_folder(case):
    assert case.ids("deleted-then-failed") == list(range(1, 9))


@difference("`--last-value` above the column's maximum", 28, "beyond-max")
def test_a_last_value_never_moves_back(case):
    assert "beyond-max" not in case.ours
    assert "No new rows" in case.done[10].stderr
    assert "--last-value 12" not in case.done[10].stderr


OLD_ROWS = "`--merge-key` over old files with a comma or a custom null marker"


@difference(OLD_ROWS, 30, "comma, exit 1")
def test_a_merge_never_cuts_an_old_value(case, replay):
    assert_refused(case.done[1], "id is 1, column name", QUOTING)
    assert case.lines("comma") == ["2,2024-03-01 00:00:00.0,b"]
    ambiguous = replay(30, faithful=True)
    assert_refused(ambiguous.done[2], "line 1")
    assert "1,2024-01-01 00:00:00.0,Rao, K" in ambiguous.lines("comma")


@difference(OLD_ROWS, 30, "null-marker")
def test_a_merge_knows_the_old_null_marker(case):
    assert case.lines("null-marker") == ["1,2024-01-01 00:00:00.0,\\N", "2,2024-03-01 00:00:00.0,22"]


@difference("`job --show`", 31, "stdout 3, stdout 8, stdout 11")
def test_a_job_shows_its_own_settings_under_sqoops_names(case):
    for item in ["stdout 3", "stdout 8", "stdout 11"]:
        ours, theirs = case.ours[item].splitlines(), case.theirs[item].replace("$OUT", "/out").splitlines()
        assert ours[:4] == theirs[:4]
        assert any(line.startswith("incremental.last.value = ") for line in ours)
        unshared = {line.split(" = ")[0] for line in set(ours) - set(theirs)}
        assert unshared == {"db.connect.string", "db.require.password"}


def merged(case, new, old):
    target = f"{new}-onto-{old}"
    case.run(
        f"sqoop merge --new-data $IN/{new} --onto $IN/{old} --target-dir $OUT/{target} --merge-key column_1"
    )
    return case.lines(target)


@difference("`codegen`, and merging text that no import here wrote", 32, "exit 1, exit 2, merged, exit 4")
def test_foreign_text_is_merged_by_numbered_columns(case):
    assert_refused(case.done[1], "codegen is not supported")
    for line in [2, 4]:
        assert_refused(case.done[line], "--merge-key", "column_1")
    assert merged(case, "new", "old") == case.theirs["merged"]["part-r-00000"].decode().splitlines()


@difference("Equal keys within the new data of a merge", 32, "duplicate-keys")
def test_the_last_of_equal_keys_wins(case):
    assert merged(case, "dups", "old") == ["1,old", "10,old", "2,second", "3,old"]


@difference("Merging `d` onto `d_old`", 32, "exit 3, prefix-paths")
def test_a_folders_name_does_not_make_its_rows_new(case):
    assert merged(case, "d", "d_old") == ["1,new", "2,new", "3,new"]


@difference("A failed `--validate`", 35, "mismatch")
def test_an_invalid_import_is_not_published(case):
    assert_refused(case.done[2], "8 rows", "the files 4")
    assert "mismatch" not in case.ours


@difference("Large objects with `--append`", 37, "appended")
def test_appended_references_point_at_their_file(case):
    assert case.ours["appended"] == {
        name.replace("_lob-00000", "_lob"): data for name, data in case.theirs["appended"].items()
    }
    references = re.findall(r"externalLob\(lf,([^,]+),", "".join(case.lines("appended")))
    assert references and all((case.out / "appended" / name).is_file() for name in references)


@difference("A CLOB in Avro", 38, "avro, exit 3")
def test_a_clob_is_an_avro_string(case):
    assert column(avro(case.ours, "avro"), "c") == ["a,b", "Hello, LobFile é", None]


CARRIAGE_RETURN = "A carriage return under `--direct`"


@difference(CARRIAGE_RETURN, 39, "t")
def test_direct_import_keeps_a_carriage_return(case):
    assert case.ours.get("t") == {
        "part-m-00000": one_part(case.theirs, "t").replace(b"cr\nhere", b"cr\rhere")
    }


@difference("`--direct` with a binary format", 39, "avro")
def test_direct_import_obeys_the_format(case):
    files = [file for name, file in case.ours["avro"].items() if name.endswith(".avro")]
    assert [number for file in files for number in column(file, "id")] == list(range(1, 17))


@difference("`--direct` import from MySQL", 40, "t")
def test_direct_import_from_mysql_is_an_ordinary_import(case):
    lines = case.lines(rerun(case, "--table t --direct --fields-terminated-by '|'"))
    assert lines == ["1|a,b|2800.0|48 65 6c 6c 6f 0a 00", "2|null|null|null"]


@difference(
    "Export of a line with too many or too few fields", 41, "exit 5, exit 6, table extra, table short"
)
def test_a_wrong_field_count_is_refused(case):
    assert_refused(case.done[5], "line 1", "4 fields", "Quote the values")
    assert_refused(case.done[6], "line 1", "2 fields", "Check the delimiter")
    assert case.ours["table extra"] == case.ours["table short"] == []


@difference("Export of a value that does not fit its column", 41, "exit 8, table typed")
def test_a_value_that_does_not_fit_is_refused(case):
    assert_refused(case.done[8], "line 1", "column de", "1.005")
    for name, value in [("b", "banana"), ("dt", "2024-02-31"), ("ts", "2024-01-01 25:00:00")]:
        (case.ingestlab.folder / "in/one").write_text(f"1,{value}\n")
        done = case.run(
            f'sqoop export --connect "$CONNECT" --table typed --columns id,{name} --export-dir $IN/one'
        )
        assert_refused(done, "line 1", f"column {name}", value)
    assert case.table("typed") == []


UPSERTED = [("1", "old", "1"), ("2", "new", "20"), ("3", "new", "30")]


@difference("`allowinsert` on PostgreSQL", 42, "exit 2, table upsert")
def test_allowinsert_works_on_postgresql(case):
    assert (case.ours["exit 2"], case.ours["table upsert"]) == (0, UPSERTED)


@difference("`allowinsert` on a MySQL table with no unique key", 43, "table nokey")
def test_allowinsert_needs_no_unique_key(case):
    assert case.ours["table nokey"] == UPSERTED


@difference("`--null-string` on export", 44, "exit 4, table wrongflag")
def test_an_output_marker_stands_in_for_the_input_one(case):
    assert (case.ours["exit 4"], case.ours["table wrongflag"]) == (0, case.theirs["table marked"])


FAILED_EXPORT = "An export that fails"


@difference(FAILED_EXPORT, 44, "table unmarked")
def test_an_unknown_marker_loads_nothing(case):
    assert_refused(case.done[3], "line 2", "column n")
    assert case.ours["table unmarked"] == []


@difference(FAILED_EXPORT, 45, "table parse_m1, table parse_m4, table dup_m4, table dup_small_txn")
def test_a_bad_row_loads_nothing(case):
    for line, place in enumerate(["line 12", "line 12", "(11)", "(11)", "(11)"], 1):
        assert_refused(case.done[line], place, "the table is as it was")
    assert not any(rows for item, rows in case.ours.items() if item.startswith("table "))


@difference(FAILED_EXPORT, 46, "table bad_stg")
def test_a_bad_row_leaves_staging_empty_too(case):
    assert_refused(case.done[2], "line 12")
    assert case.ours["table bad_stg"] == []


@difference("Export of quoted text with newlines", 47, "exit 2, exit 3, table direct_m4, table jdbc_m1")
def test_quoted_newlines_load_with_any_mappers(case):
    assert case.ours["exit 2"] == case.ours["exit 3"] == 0
    assert case.ours["table direct_m4"] == case.ours["table jdbc_m1"] == case.theirs["table direct_m1"]


@difference(CARRIAGE_RETURN, 47, "table cr")
def test_direct_export_keeps_a_carriage_return(case):
    assert case.ours["table cr"] == [("1", "a\r\nb"), ("2", "c\rd")]


DIRECT_FLAGS = "`--columns` and null markers in a `--direct` export"


@difference(DIRECT_FLAGS, 47, "table nulls_blog, table nulls_null_string")
def test_direct_export_obeys_the_null_marker(case):
    assert case.ours["table nulls_blog"] == case.theirs["table nulls_property"]
    assert case.ours["table nulls_null_string"] == case.theirs["table nulls_property"]


@difference(DIRECT_FLAGS, 47, "table swapped")
def test_direct_export_obeys_columns(case):
    assert case.ours["table swapped"] == [("for-a", "for-b")]


SQL_TYPES = {"integer": "BIGINT", "decimal": "NUMERIC", "double": "DOUBLE PRECISION"}
# `right_ranges` allows these three, and the floating-point difference above.
listed("An integer range wider than 2^63")
listed("An apostrophe in a text split column")
listed("Very small decimal bounds in the log")


def recorded_splits():
    if not RECORDINGS.is_dir():
        return []
    with (RECORDINGS / "splits.tsv").open() as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


@pytest.fixture(scope="module")
def split_database(postgresql):
    return postgresql.create_database()


def split(ingestlab, database, row, *flags):
    """Imports a table that holds the row's two bounds, and gives the run and its ranges."""
    kind, low, high, mappers, limit, _ = row
    low, high = (end if end == "NULL" else "'{}'".format(end.replace("'", "''")) for end in [low, high])
    database.sql(
        f"DROP TABLE IF EXISTS t; CREATE TABLE t (id INTEGER, c {SQL_TYPES.get(kind, kind)});"
        f"INSERT INTO t VALUES (1, {low}), (2, {high})"
    )
    done = ingestlab.attempt(
        *[
            "sqoop",
            "import",
            "-Dorg.apache.sqoop.splitter.allow_text_splitter=true",
            "--connect",
            database.url(),
        ],
        *[
            "--table",
            "t",
            "--columns",
            "id",
            "--split-by",
            "c",
            "-m",
            mappers,
            "--target-dir",
            "/t",
            "--verbose",
        ],
        *(["--split-limit", limit] if limit else []),
        *flags,
    )
    return done, re.findall(r"^Mapper \d+: (.*): \d+ rows?$", done.stderr.replace('"c"', "c"), re.MULTILINE)


def right_ranges(row):
    """Sqoop's ranges, with the listed differences applied."""
    kind, low, high, mappers, _, recorded = row
    ranges = json.loads(recorded)
    if kind == "integer" and (width := int(high) - int(low)) >= 2**63:
        step, spare = divmod(width, int(mappers))
        cuts = [int(low) + index * step + min(index, spare) for index in range(int(mappers))]
        ends = [*(f"< {cut}" for cut in cuts[1:]), f"<= {high}"]
        return [f"( c >= {cut} ) AND ( c {end} )" for cut, end in zip(cuts, ends, strict=True)]
    if kind == "double" and len(ranges) > 1:
        ranges[-1] = re.sub(r">= \S+", ">= " + ranges[-2].split()[-2], ranges[-1])
    if kind == "decimal":
        return [re.sub(r"(\d)E-7", r"0.000000\1", text) for text in ranges]
    return [text.replace("O'", "O''") for text in ranges]


@pytest.mark.parametrize("row", recorded_splits(), ids=lambda row: " ".join(row[:5]))
def test_a_range_is_cut_where_sqoop_cuts_it(ingestlab, split_database, row):
    done, ranges = split(ingestlab, split_database, row)
    if "error" in json.loads(row[-1]):
        return assert_refused(done, "--split-limit")
    assert ranges == right_ranges(row), done.stderr
    assert sorted(lines_in(ingestlab.hdfs / "t")) == ["1", "2"]


@pytest.mark.parametrize(
    "row", [row for row in recorded_splits() if row[0] == "double"], ids=lambda row: " ".join(row[:5])
)
def test_faithful_starts_the_last_floating_point_range_too_high(ingestlab, split_database, row):
    assert split(ingestlab, split_database, row, "--faithful")[1] == json.loads(row[-1])
