"""The labs give the unit's figures, leave files that other programs agree with, and run on real servers."""

# ruff: noqa: F811 (a test takes the imported fixture by its name)

import csv
import json
from collections import Counter
from contextlib import ExitStack

import pytest
import servers
from conftest import ROOT, Workbench
from spark_session import spark  # noqa: F401

FIGURES_TSV = ROOT.parent / "shared" / "unit" / "figures.tsv"
COPIES = 12_000
NUMBERS = {"qty": int, "revenue": float, "profit": float}


def read_csv(path, **dialect):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def read_sales(path):
    return [{name: NUMBERS.get(name, str)(text) for name, text in row.items()} for row in read_csv(path)]


def unit_figures():
    return read_csv(FIGURES_TSV, delimiter="\t", quoting=csv.QUOTE_NONE) if FIGURES_TSV.exists() else []


SALES = read_sales(ROOT / "labs" / "data" / "sales.csv")


def total(rows, column="revenue"):
    return sum(row[column] for row in rows)


def peer_rows(*paths):
    rows = []
    for path in paths:
        if path.suffix == ".avro":
            with open(path, "rb") as file:
                rows += pytest.importorskip("fastavro").reader(file)
        elif path.suffix == ".parquet":
            rows += pytest.importorskip("pyarrow.parquet").read_table(path).to_pylist()
        else:
            rows += read_sales(path)
    return rows


@pytest.fixture(scope="module")
def workbench(tmp_path_factory):
    return Workbench(tmp_path_factory.mktemp("labs"))


@pytest.fixture(scope="module")
def figures(workbench):
    return {figure["id"]: figure for figure in json.loads(workbench("figures", "--format", "json"))}


@pytest.fixture(scope="module")
def measured(figures):
    return {name: figure["value"] for name, figure in figures.items()}


@pytest.fixture(scope="module")
def labs(workbench, figures):
    """The folder in which measuring the figures left each lab's files."""
    return workbench.hdfs / "labs"


@pytest.mark.parametrize("row", unit_figures(), ids=lambda row: row["id"])
def test_a_figure_of_the_unit_has_its_right_value_and_verdict(shared, figures, row):
    figure = figures[row["id"]]
    assert (figure["lab"], figure["verdict"]) == (int(row["lab"]), row["verdict"])
    assert figure["published"] == json.loads(row["published"] or "null")
    # The unit's table leaves the right value open where it depends on the writer.
    if row["right_value"]:
        assert figure["value"] == json.loads(row["right_value"])


def test_the_labs_sales_rows_are_the_units(shared):
    assert SALES == read_sales(shared / "unit" / "data" / "sales.csv")


@pytest.mark.parametrize("extension", ["avro", "parquet"])
def test_lab_3_imports_ten_copies_of_the_sales_rows(labs, measured, extension):
    rows = peer_rows(*sorted((labs / "03" / "out" / extension).glob("part-*")))
    kept = ["store", "region", "product", "category", "qty", "revenue"]
    assert rows == [
        {"order_id": n, **{name: sale[name] for name in kept}} for n, sale in enumerate(SALES * 10, 1)
    ]
    assert (len(rows), total(rows)) == (measured["import.rows"], measured["import.revenue"])


@pytest.mark.parametrize(
    "name",
    ["11/sales.avro", "12/now.parquet", "12/statistics.parquet", "12/one-each.parquet"]
    + ["13/nine.avro", "13/nine.parquet"],
)
def test_a_peer_reads_the_nine_rows_from_a_labs_file(labs, name):
    assert peer_rows(labs / name) == SALES


def test_fastavro_resolves_lab_11s_new_field_as_the_lab_does(labs):
    schema = json.loads((labs / "11" / "sale-v2.avsc").read_text())
    with open(labs / "11" / "sales.avro", "rb") as file:
        rows = list(pytest.importorskip("fastavro").reader(file, schema))
    assert rows == [{**sale, "channel": None} for sale in SALES]
    assert rows == [json.loads(line) for line in (labs / "11" / "evolved.jsonl").read_text().splitlines()]


def test_pyarrow_counts_lab_12s_column_bytes_as_the_lab_does(labs, measured):
    group = pytest.importorskip("pyarrow.parquet").read_metadata(labs / "12" / "now.parquet").row_group(0)
    sizes = [group.column(index).total_compressed_size for index in range(group.num_columns)]
    assert sum(sizes) == measured["parquet.written.all_column_bytes"]


def test_lab_12_compares_large_files_that_hold_the_same_rows(labs):
    names = ["large.avro", "large.parquet", "sorted.parquet", "shuffled.parquet"]
    first, *others = (Counter(tuple(row.values()) for row in peer_rows(labs / "12" / name)) for name in names)
    assert first.total() == len(SALES) * COPIES
    assert all(other == first for other in others)


def varied(index, sale):
    return {
        "store": f"{sale['store']}-{index % 500}",
        "qty": sale["qty"] + index % 97,
        "revenue": sale["revenue"] + index % 8191 / 4,
    }


CHANGES = {
    "repetitive": lambda index, sale: {},
    "varied": varied,
    "distinct": lambda index, sale: {"store": f"{sale['store']}-{index}", "revenue": 600 + index / 4},
}


@pytest.mark.parametrize(
    "name",
    [f"{table}.{extension}" for table in CHANGES for extension in ["csv", "avro", "parquet"]]
    + [f"varied-{codec}.{extension}" for codec in ["snappy", "zstd"] for extension in ["avro", "parquet"]],
)
def test_lab_13s_large_tables_follow_from_the_sales_rows(labs, name):
    (change,) = (change for table, change in CHANGES.items() if name.startswith(table))
    assert peer_rows(labs / "13" / name) == [sale | change(n, sale) for n, sale in enumerate(SALES * COPIES)]


@pytest.mark.parametrize("extension", ["avro", "parquet"])
def test_lab_13s_realistic_table_is_the_same_in_each_format(labs, extension):
    assert peer_rows(labs / "13" / f"realistic.{extension}") == peer_rows(labs / "13" / "realistic.csv")


@pytest.fixture
def both_legs(labs, spark):
    out = labs / "15" / "out"
    return spark.read.parquet(str(out / "orders")), spark.read.text(str(out / "events"))


def test_spark_falls_into_lab_15s_fan_trap_by_the_same_amount(both_legs, measured):
    orders, events = both_legs
    joined = tuple(events.join(orders, "host").selectExpr("count(*)", "sum(revenue)").first())
    assert joined == (measured["fan_trap.joined_events"], measured["fan_trap.joined_revenue"])


def test_spark_gets_lab_15s_true_totals_by_aggregating_first(both_legs, measured):
    orders, events = both_legs
    hosts = orders.groupBy("host").sum("revenue").join(events.groupBy("host").count(), "host")
    _, revenues, counts = zip(*hosts.orderBy("host").collect(), strict=True)
    assert list(revenues) == measured["fan_trap.revenue_by_host"]
    assert (sum(counts), sum(revenues)) == (measured["fan_trap.ingested_events"], total(SALES))


def test_spark_gets_lab_17s_totals_from_the_warehouse(labs, spark, measured):
    sales = spark.read.parquet(str(labs / "17" / "out" / "sales"))
    totals = sales.selectExpr("count(*)", "sum(revenue)", "count_if(channel IS NULL)").first()
    assert list(totals) == [
        measured[f"pipeline.{name}"] for name in ["sales", "revenue", "rows_without_channel"]
    ]


def test_spark_gets_lab_17s_daily_summary_from_the_warehouse(labs, spark):
    sales = spark.read.parquet(str(labs / "17" / "out" / "sales"))
    days = sales.groupBy("day").agg({"*": "count"}).join(sales.groupBy("day").sum("revenue"), "day").collect()
    summary = map(json.loads, (labs / "17" / "out" / "daily.jsonl").read_text().splitlines())
    assert {str(day): (count, revenue) for day, count, revenue in days} == {
        row["day"]: (row["sales"], row["revenue"]) for row in summary
    }


def test_lab_17s_revenue_is_the_tills_and_the_invoices_together(labs, measured):
    tills = [
        json.loads(line) for log in (labs / "17").glob("pos-*.log") for line in log.read_text().splitlines()
    ]
    assert measured["pipeline.revenue"] == total(tills) + total(SALES * 10)


class LogicalPostgres(servers.Postgres):
    def prepare(self):
        create, serve = super().prepare()
        return create, [*serve, "--wal_level=logical"]


@pytest.fixture(scope="module")
def new_database():
    """Gives an empty database on a server of the given kind, which starts when it is first wanted."""
    with ExitStack() as stack:
        started = {}

        def create(kind):
            if kind not in started:
                try:
                    started[kind] = stack.enter_context(servers.running(kind))
                except servers.NotInstalled as missing:
                    pytest.skip(str(missing))
            return started[kind].create_database()

        yield create


def lab_on(ingestlab, database, lab, *options):
    return json.loads(ingestlab("lab", lab, "--connect", database.url(), "--format", "json", *options))


def rows_by_label(report, table):
    (rows,) = (found["rows"] for found in report["tables"] if found["id"] == table)
    return {label: cells for label, *cells in rows}


def with_parcels(database):
    """A table whose id is even, and whose weight crowds into one end of its range."""
    values = ", ".join(f"({1000 if n == 40 else n % 3}, {n})" for n in range(1, 41))
    database.sql(
        f"CREATE TABLE parcels (weight INT, id INT PRIMARY KEY); INSERT INTO parcels VALUES {values};"
    )
    return database


BOTH_SERVERS = pytest.mark.parametrize(
    "kind", [LogicalPostgres, servers.MariaDb], ids=["postgres", "mariadb"]
)
ON_A_SERVER = pytest.mark.parametrize("lab", ["2 --table parcels", "4", "6"])


@BOTH_SERVERS
def test_lab_2_ranks_the_even_column_of_a_servers_table_first(ingestlab, new_database, kind):
    report = lab_on(ingestlab, with_parcels(new_database(kind)), 2, "--table", "parcels")
    ranking = [(name, cells[1]) for name, cells in rows_by_label(report, "splits-ranking").items()]
    assert ranking == [("id", "10/10/10/10"), ("weight", "39/0/0/1")]


def test_lab_4_catches_all_three_changes_by_logical_decoding(ingestlab, new_database):
    caught = rows_by_label(lab_on(ingestlab, new_database(LogicalPostgres), 4), "incremental-caught")
    assert caught["CDC: logical decoding"][:4] == ["3", "yes", "yes", "yes"]


def test_lab_4_names_the_setting_that_logical_decoding_needs(ingestlab, new_database):
    done = ingestlab.attempt("lab", 4, "--connect", new_database(servers.Postgres).url())
    assert done.returncode == 1 and "wal_level = logical" in done.stderr


def test_lab_6_loads_every_order_by_one_copy(ingestlab, new_database):
    costs = rows_by_label(lab_on(ingestlab, new_database(LogicalPostgres), 6), "export-cost")
    assert costs["COPY (--direct)"][1:] == ["1", "90"]


@BOTH_SERVERS
def test_lab_6_shows_the_same_failures_on_a_server_as_on_sqlite(ingestlab, new_database, kind):
    on_sqlite = rows_by_label(json.loads(ingestlab("lab", 6, "--format", "json")), "export-faults")
    assert rows_by_label(lab_on(ingestlab, new_database(kind), 6), "export-faults") == on_sqlite


@pytest.mark.parametrize("lab", [4, 6])
def test_a_lab_leaves_no_table_on_the_server(ingestlab, new_database, lab):
    database = new_database(LogicalPostgres)
    lab_on(ingestlab, database, lab)
    assert database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == ""


@ON_A_SERVER
def test_a_lab_logs_in_with_a_password_file(ingestlab, new_database, lab):
    url, file = with_parcels(new_database(LogicalPostgres)).url(login=False), ingestlab.folder / "password"
    file.write_text(servers.PASSWORD)
    login = ["--username", servers.USER, "--password-file", file.as_uri()]
    assert servers.PASSWORD not in ingestlab("lab", *lab.split(), "--connect", url, *login)


@ON_A_SERVER
@pytest.mark.parametrize("spelling", ["text", "json", "markdown", "html"])
def test_a_password_in_the_url_is_neither_printed_nor_stored(ingestlab, new_database, lab, spelling):
    url = with_parcels(new_database(LogicalPostgres)).url()
    done = ingestlab.attempt("lab", *lab.split(), "--connect", url, "--timed", "--format", spelling)
    assert done.returncode == 0, done.stderr
    assert servers.PASSWORD not in done.stdout + done.stderr
    files = [path for path in ingestlab.home.rglob("*") if path.is_file()]
    assert [path for path in files if servers.PASSWORD.encode() in path.read_bytes()] == []


@ON_A_SERVER
def test_a_wrong_password_is_refused_without_being_printed(ingestlab, new_database, lab):
    url = new_database(LogicalPostgres).url(password="not-the-one")
    done = ingestlab.attempt("lab", *lab.split(), "--connect", url)
    assert done.returncode == 1
    assert "not-the-one" not in done.stdout + done.stderr
