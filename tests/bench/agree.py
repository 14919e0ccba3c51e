"""Checks that an output holds exactly the rows that went in, whatever types its writer chose."""

import hashlib
import json
from pathlib import Path

import duck
import duckdb
from data import Table, cached
from databases import Source
from duck import literal
from measure import Failed, outputs


def fingerprint(db: duck.Connection, table: Table, relation: str) -> str:
    """The count of the rows and the sum of their hashes, which no order changes."""
    stored = {row[0]: row[1] for row in db.execute(f"DESCRIBE FROM {relation}").fetchall()}
    if list(stored) != [column.name for column in table.shape.columns]:
        raise Failed(f"wrong output: its columns are {', '.join(stored)}")
    cells = [
        # Sqoop's Avro holds a timestamp as bare milliseconds.
        f"epoch_ms({column.name})"
        if (column.type, stored[column.name]) == ("TIMESTAMP", "BIGINT")
        else f"CAST({column.name} AS {column.type})"
        for column in table.shape.columns
    ]
    return json.dumps(
        db.execute(f"SELECT count(*), sum(hash({', '.join(cells)})) FROM {relation}").fetchone()
    )


def compare(db: duck.Connection, table: Table, relation: str) -> None:
    def make(path: Path) -> None:
        path.write_text(fingerprint(db, table, literal(table.parquet())))

    expected = cached(table.folder / "fingerprint", make).read_text()
    try:
        found = fingerprint(db, table, relation)
    except duckdb.Error as error:
        raise Failed(f"wrong output: {str(error).splitlines()[0]}") from error
    if found != expected:
        raise Failed(f"wrong output: its count and hash are {found}, not {expected}")


def files(table: Table, folder: Path) -> None:
    paths = outputs(folder)
    if not paths:
        raise Failed("wrong output: no file")
    listed = f"[{', '.join(map(literal, paths))}]"
    columns = dict.fromkeys((column.name for column in table.shape.columns), "TEXT")
    relation = {
        ".parquet": f"read_parquet({listed})",
        ".avro": f"read_avro({listed})",
        ".csv": f"read_csv({listed}, header = true, all_varchar = true)",
        "": f"read_csv({listed}, auto_detect = false, header = false, nullstr = 'null', columns = {columns})",
    }[paths[0].suffix]
    compare(duck.connect("avro"), table, relation)


def postgres_table(table: Table, source: Source, name: str) -> None:
    db = duck.connect("postgres_scanner")
    db.execute(f"ATTACH {literal(source.duckdb)} AS target (TYPE postgres, READ_ONLY)")
    compare(db, table, f"target.{name}")


def sqlite_table(table: Table, name: str, folder: Path) -> None:
    db = duck.connect("sqlite_scanner")
    compare(db, table, f"sqlite_scan({literal(folder / 'out.db')}, {literal(name)})")


def lines(log: Path, folder: Path) -> None:
    def digest(paths: list[Path]) -> bytes:
        total = hashlib.sha256()
        for path in paths:
            with path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    total.update(chunk)
        return total.digest()

    if digest(outputs(folder)) != digest([log]):
        raise Failed("wrong output: it is not the log, byte for byte")
