"""The Python peers, one process a run: `peers.py FUNCTION ARGUMENT...`.

Each function does its imports and set-up, and returns the work to be timed. Every peer gets the fastest settings
that its own manual gives. In particular, none has to keep the rows in order.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

Work = Callable[[], object]
PARQUET = "out.parquet"
CSV = "out.csv"


def write_batches(batches: Any) -> None:
    """Streams Arrow batches into row groups of a useful size."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetWriter(PARQUET, batches.schema, compression="snappy") as writer:
        held, size = [], 0
        for batch in batches:
            held.append(batch)
            size += batch.nbytes
            if size > 64 << 20:
                writer.write_table(pa.Table.from_batches(held))
                held, size = [], 0
        if held:
            writer.write_table(pa.Table.from_batches(held))


def fast_duckdb(*extensions: str) -> Any:
    import duck

    db = duck.connect(*extensions)
    # While it must keep the order, DuckDB reads a SQLite table on one thread.
    db.execute("SET preserve_insertion_order = false")
    return db


def duckdb_import(engine: str, address: str, table: str) -> Work:
    import duck

    db = fast_duckdb(f"{engine}_scanner")
    attach = f"ATTACH {duck.literal(address)} AS source (TYPE {engine}, READ_ONLY)"
    # A file for each thread, as our mappers write.
    return lambda: db.execute(f"{attach}; COPY source.{table} TO 'out' (FORMAT parquet, PER_THREAD_OUTPUT)")


def connectorx_import(uri: str, table: str) -> Work:
    import connectorx
    import pyarrow.parquet as pq

    def work() -> None:
        query = f"SELECT * FROM {table}"
        rows = connectorx.read_sql(uri, query, return_type="arrow", partition_on="id", partition_num=2)
        pq.write_table(rows, PARQUET, compression="snappy")

    return work


def adbc_import(uri: str, table: str) -> Work:
    scheme, path = uri.split("://")
    driver = importlib.import_module(f"adbc_driver_{scheme}.dbapi")
    importlib.import_module("pyarrow.parquet")

    def work() -> None:
        with driver.connect(path if scheme == "sqlite" else uri) as db, db.cursor() as cursor:
            if scheme == "sqlite":
                cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "65536"})
            cursor.execute(f"SELECT * FROM {table}")
            write_batches(cursor.fetch_record_batch())

    return work


def duckdb_convert(path: str, output: str) -> Work:
    import duck

    extension = path.rsplit(".", 1)[1]
    db = fast_duckdb("avro") if extension == "avro" else fast_duckdb()
    reader = "json" if extension == "jsonl" else extension
    return lambda: db.execute(f"COPY (FROM read_{reader}({duck.literal(path)})) TO '{output}'")


def duckdb_query(path: str, query: str) -> Work:
    import duck

    db = fast_duckdb()
    return lambda: db.execute(f"COPY (WITH t AS (FROM {duck.literal(path)}) {query}) TO '{CSV}'")


def duckdb_merge(path: str) -> Work:
    import duck

    db, rows = fast_duckdb(), duck.literal(path)
    latest = f"FROM {rows} UNION ALL FROM {rows} ANTI JOIN {rows} AS newer USING (id)"
    return lambda: db.execute(f"COPY (FROM ({latest}) ORDER BY id::TEXT) TO '{PARQUET}'")


def duckdb_export(path: str) -> Work:
    import duck

    db = fast_duckdb("sqlite_scanner")
    attach = "ATTACH 'out.db' AS target (TYPE sqlite)"
    return lambda: db.execute(f"{attach}; INSERT INTO target.exported FROM {duck.literal(path)}")


def polars_convert(path: str, output: str) -> Work:
    import polars as pl

    if output == CSV:
        return lambda: pl.scan_parquet(path).sink_csv(CSV, maintain_order=False)
    if path.endswith(".avro"):
        return lambda: pl.read_avro(path).write_parquet(PARQUET, compression="snappy")
    rows = pl.scan_csv(path, try_parse_dates=True)
    return lambda: rows.sink_parquet(PARQUET, compression="snappy", maintain_order=False)


def pyarrow_convert(path: str, output: str) -> Work:
    import pyarrow.parquet as pq
    from pyarrow import csv

    # Only the readers of a whole file use every core.
    if output == CSV:
        return lambda: csv.write_csv(pq.read_table(path), CSV, csv.WriteOptions(batch_size=65_536))
    options = csv.ConvertOptions(strings_can_be_null=True)
    return lambda: pq.write_table(csv.read_csv(path, convert_options=options), PARQUET, compression="snappy")


def compression_lab() -> Work:
    from compression_lab import measure

    return measure


if __name__ == "__main__":
    timed: Work = globals()[sys.argv[1]](*sys.argv[2:])
    started = time.perf_counter()
    result = timed()
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "result": result if isinstance(result, dict) else None}))
