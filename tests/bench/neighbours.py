"""The verbs and formats that have no target. Each runs beside a peer, or beside its nearest neighbour of ours."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import agree
from batch import writing
from data import Table, cached
from databases import Servers
from measure import Contestant, Failed, Race, Sample, Target, ingestlab, outputs, python

GROUPED = "SELECT id % 100 AS bucket, count(*) AS n, sum(id) AS total FROM {} GROUP BY 1 ORDER BY 1"


def converting(table: Table, name: str, source: Path, output: str, *flags: str) -> Contestant:
    """DuckDB, which does the checking, reads neither ORC nor SequenceFile. So each output is converted once more."""

    def check(folder: Path) -> None:
        back = folder / "back"
        back.mkdir()
        ingestlab("convert", *outputs(folder), "out.parquet")(back)
        agree.files(table, back)

    return Contestant(name, ingestlab("convert", source, output, *flags), check)


def stored_as(table: Table, extension: str) -> Path:
    """From the Avro rows, whose prices are doubles: our ORC writer holds no decimals."""

    def make(path: Path) -> None:
        folder = table.folder / "making"
        folder.mkdir(exist_ok=True)
        ingestlab("convert", table.avro(), path)(folder)
        shutil.rmtree(folder)

    return cached(table.folder / f"ours.{extension}", make)


def write(extension: str, codec: str, table: Table, _: Servers) -> Race:
    """Against Parquet with the same kind of codec, since deflating takes longer than any format's own work."""
    source, is_deflated = stored_as(table, "parquet"), codec != "none"
    name, like = ("our gzip Parquet", "gzip") if is_deflated else ("our Parquet", "snappy")
    return Race(
        Target(),
        converting(table, "ours", source, f"out.{extension}", "--codec", codec),
        [converting(table, name, source, "out.parquet", "--codec", like)],
    )


def read(extension: str, table: Table, _: Servers) -> Race:
    def reading(name: str, source: Path) -> Contestant:
        return writing(table, name, ingestlab("convert", source, "out.parquet"))

    source = stored_as(table, extension)
    if extension == "jsonl":
        peer = writing(table, "DuckDB", python("duckdb_convert", [source, "out.parquet"]))
    else:
        peer = reading("our CSV", table.csv())
    return Race(Target(), reading("ours", source), [peer])


def print_table(table: Table, _: Servers) -> Race:
    def check(folder: Path) -> None:
        with (folder / "out.txt").open() as lines:
            ids = sum(int(first) for line in lines if (first := line.split(maxsplit=1)[0]).isdigit())
        if ids != table.rows * (table.rows + 1) // 2:
            raise Failed("wrong output: its ids are not those of the table")

    as_csv = ingestlab("cat", table.parquet(), "--format", "csv", stdout="out.csv")
    ours = Contestant("ours", ingestlab("cat", table.parquet(), stdout="out.txt"), check)
    return Race(Target(), ours, [writing(table, "our CSV", as_csv)])


def query(source: str, table: Table, _: Servers) -> Race:
    sql = GROUPED.format(source)

    def check(folder: Path) -> None:
        buckets = (range(bucket or 100, table.rows + 1, 100) for bucket in range(100))
        rows = [f"{bucket},{len(ids)},{sum(ids)}" for bucket, ids in enumerate(buckets) if ids]
        if (folder / "out.csv").read_text().splitlines()[1:] != rows:
            raise Failed("wrong output: its groups are not those of the table")

    ours = ingestlab("sql", sql, "--table", f"t={table.parquet()}", "--format", "csv", stdout="out.csv")
    peer = Contestant("DuckDB", python("duckdb_query", [table.parquet(), sql]), check)
    return Race(Target(), Contestant("ours", ours, check), [peer])


def merge(table: Table, _: Servers) -> Race:
    """Every row is replaced by its own copy, so twice the table is read and sorted."""
    source = table.parquet()

    def run(folder: Path) -> Sample:
        sides = ["--new-data", f"file://{source}", "--onto", f"file://{source}"]
        target = f"file://{folder}/out"
        return ingestlab("sqoop", "merge", *sides, "--target-dir", target, "--merge-key", "id")(folder)

    peer = writing(table, "DuckDB", python("duckdb_merge", [source]))
    return Race(Target(), writing(table, "ours", run), [peer])


def export_sqlite(table: Table, _: Servers) -> Race:
    def loading(name: str, load: Callable[[Path], Sample]) -> Contestant:
        def run(folder: Path) -> Sample:
            with closing(sqlite3.connect(folder / "out.db")) as db:
                db.execute(table.shape.create("exported", key=False))
            return load(folder)

        return Contestant(name, run, partial(agree.sqlite_table, table, "exported"))

    source = table.parquet()
    args = ["--connect", "jdbc:sqlite:out.db", "--table", "exported", "--export-dir", f"file://{source}"]
    peer = loading("DuckDB", python("duckdb_export", [source]))
    return Race(Target(), loading("ours", ingestlab("sqoop", "export", *args)), [peer])


WORKS: dict[str, Callable[[Table, Servers], Race]] = {
    **{f"write-{form}": partial(write, form, "none") for form in ("csv", "jsonl", "avro", "seq")},
    "write-csv-gzip": partial(write, "csv.gz", "gzip"),
    **{f"write-{form}-deflate": partial(write, form, "deflate") for form in ("avro", "orc")},
    **{f"read-{form}": partial(read, form) for form in ("jsonl", "seq", "orc")},
    "cat-table": print_table,
    "sql-group": partial(query, "t"),
    "sql-join": partial(query, "t JOIN t AS other USING (id)"),
    "merge": merge,
    "export-sqlite": export_sqlite,
}
