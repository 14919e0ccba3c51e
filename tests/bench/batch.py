"""The races over tables: import, export, convert and cat."""

from functools import partial
from pathlib import Path

import agree
import databases
import servers
from data import Table
from databases import Servers, Source
from measure import Contestant, Race, Runner, Sample, Target, command, ingestlab, python

SMALL_ROWS = 90
IMPORT_FLAGS = {
    "parquet": ["--as-parquetfile", "--compression-codec", "snappy"],
    "avro": ["--as-avrodatafile"],
    "text": [],
}


def writing(table: Table, name: str, run: Runner) -> Contestant:
    return Contestant(name, run, partial(agree.files, table))


def source_of(engine: str, table: Table, running: Servers) -> Source:
    return {"sqlite": databases.sqlite, "postgres": running.postgres, "mysql": running.mysql}[engine](table)


def our_import(table: Table, source: Source, form: str, name: str = "ours") -> Contestant:
    def run(folder: Path) -> Sample:
        args = ["--connect", source.jdbc, "--table", table.name, "--target-dir", f"file://{folder}/out"]
        return ingestlab("sqoop", "import", *args, "-m", 2, *IMPORT_FLAGS[form])(folder)

    return writing(table, name, run)


def import_target(table: Table, when_large: Target) -> Target:
    return Target(seconds=0.03) if table.rows <= SMALL_ROWS else when_large


def import_parquet(engine: str, table: Table, running: Servers) -> Race:
    source = source_of(engine, table, running)
    peers = [
        writing(table, "DuckDB", python("duckdb_import", [engine, source.duckdb, table.name])),
        writing(table, "ConnectorX", python("connectorx_import", [source.uri, table.name])),
    ]
    if engine != "mysql":
        peers.append(writing(table, "ADBC", python("adbc_import", [source.uri, table.name])))
    target = Target(ratio=2, no_larger=True) if engine == "sqlite" else Target(ratio=1.25)
    return Race(import_target(table, target), our_import(table, source, "parquet"), peers)


def import_rows(engine: str, form: str, table: Table, running: Servers) -> Race:
    source = source_of(engine, table, running)
    parquet = our_import(table, source, "parquet", name="our Parquet")
    return Race(import_target(table, Target(ratio=1)), our_import(table, source, form), [parquet])


def export(table: Table, running: Servers) -> Race:
    database, text = running.database(servers.Postgres), table.text()
    source = databases.source(database)

    def loading(name: str, load: Runner) -> Contestant:
        def run(folder: Path) -> Sample:
            create = table.shape.create("exported", key=False)
            database.sql(f"DROP TABLE IF EXISTS exported; {create}; CHECKPOINT;")
            return load(folder)

        return Contestant(name, run, lambda _: agree.postgres_table(table, source, "exported"))

    args = ["--connect", source.jdbc, "--table", "exported", "--export-dir", f"file://{text.parent}", "-m", 2]
    psql = command(*database.server.client(database.name), "-c", databases.psql_copy("exported", text))
    return Race(
        Target(ratio=1), loading("ours", ingestlab("sqoop", "export", *args)), [loading("psql", psql)]
    )


def rewrite(table: Table, ours: Runner, path: Path, output: str) -> Race:
    names = ["DuckDB", "Polars"] if path.suffix == ".avro" else ["DuckDB", "Polars", "pyarrow"]
    peers = [writing(table, name, python(f"{name.lower()}_convert", [path, output])) for name in names]
    return Race(Target(ratio=1, peak_mb=300), writing(table, "ours", ours), peers)


def convert(form: str, table: Table, _: Servers) -> Race:
    path = table.avro() if form == "avro" else table.csv()
    return rewrite(table, ingestlab("convert", path, "out.parquet"), path, "out.parquet")


def cat(table: Table, _: Servers) -> Race:
    path = table.parquet()
    return rewrite(table, ingestlab("cat", path, "--format", "csv", stdout="out.csv"), path, "out.csv")
