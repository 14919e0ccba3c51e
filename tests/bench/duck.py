"""DuckDB with the extensions that pip installed. It is a peer, the data's maker and the outputs' judge."""

from importlib.resources import files
from typing import TypeAlias

import duckdb

Connection: TypeAlias = duckdb.DuckDBPyConnection


def connect(*extensions: str) -> Connection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    for name in extensions:
        folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        db.execute(f"LOAD {literal(folder / f'{name}.duckdb_extension')}")
    return db


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
