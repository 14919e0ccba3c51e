"""Each table in each form that a work starts from, made once and kept in the cache."""

import hashlib
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duck
import fastavro
from duck import literal
from shapes import REAL, Shape, select_log

AVRO_TYPES: dict[str, object] = {
    "INTEGER": "int",
    "BIGINT": "long",
    REAL: "double",
    "TEXT": "string",
    # DuckDB reads an Avro decimal as bare bytes, which would put it out of the race.
    "DECIMAL(10,2)": "double",
    "TIMESTAMP": {"type": "long", "logicalType": "timestamp-micros"},
}


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"_{path.name}")
        unfinished.unlink(missing_ok=True)
        make(unfinished)
        unfinished.rename(path)
    return path


def copy(select: str, path: Path, options: str) -> Path:
    return cached(path, lambda to: duck.connect().execute(f"COPY ({select}) TO {literal(to)} ({options})"))


def version(select: str) -> str:
    """Part of each cached name, so that a changed definition never meets old data."""
    return hashlib.sha256(select.encode()).hexdigest()[:6]


def log(cache: Path, lines: int) -> Path:
    select = select_log(lines)
    path = cache / f"log_{lines}_{version(select)}" / "access.log"
    return copy(select, path, "FORMAT csv, HEADER false, QUOTE ''")


@dataclass(frozen=True)
class Table:
    cache: Path
    shape: Shape
    rows: int

    @property
    def name(self) -> str:
        return f"{self.shape.name}_{self.rows}_{version(self.shape.select(self.rows))}"

    @property
    def folder(self) -> Path:
        return self.cache / self.name

    def parquet(self) -> Path:
        return copy(self.shape.select(self.rows), self.folder / "rows.parquet", "FORMAT parquet")

    def csv(self) -> Path:
        return copy(f"FROM {literal(self.parquet())}", self.folder / "rows.csv", "FORMAT csv")

    def text(self) -> Path:
        """As an import leaves it, alone in its folder."""
        path = self.folder / "text" / "part-m-00000"
        return copy(f"FROM {literal(self.parquet())}", path, "FORMAT csv, HEADER false, NULLSTR 'null'")

    def avro(self) -> Path:
        fields = [{"name": c.name, "type": ["null", AVRO_TYPES[c.type]]} for c in self.shape.columns]
        names = [column.name for column in self.shape.columns]

        def make(path: Path) -> None:
            tuples = self.tuples({"TIMESTAMP": "epoch_us({})", "DECIMAL(10,2)": "{}::DOUBLE"})
            rows = (dict(zip(names, row, strict=True)) for row in tuples)
            with path.open("wb") as file:
                fastavro.writer(file, {"type": "record", "name": "Row", "fields": fields}, rows)

        return cached(self.folder / "rows.avro", make)

    def sqlite(self) -> Path:
        def make(path: Path) -> None:
            rows = self.tuples({"TIMESTAMP": "{}::TEXT", "DECIMAL(10,2)": "{}::DOUBLE"})
            marks = ", ".join("?" * len(self.shape.columns))
            with closing(sqlite3.connect(path)) as db, db:
                db.execute(self.shape.create(self.name))
                db.executemany(f"INSERT INTO {self.name} VALUES ({marks})", rows)

        return cached(self.folder / "rows.db", make)

    def tuples(self, casts: dict[str, str]) -> Iterator[tuple[Any, ...]]:
        cells = ", ".join(casts.get(column.type, "{}").format(column.name) for column in self.shape.columns)
        result = duck.connect().execute(f"SELECT {cells} FROM {literal(self.parquet())}")
        while rows := result.fetchmany(10_000):
            yield from rows
