"""The interop tests' servers, with their data kept in the cache so that a table is loaded only once."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import servers
from data import Table
from duck import literal

DATABASE = "bench"


@dataclass(frozen=True)
class Source:
    """One database, as each kind of client names it."""

    engine: str
    jdbc: str
    uri: str
    duckdb: str


def sqlite(table: Table) -> Source:
    path = table.sqlite()
    return Source("sqlite", f"jdbc:sqlite:{path}", f"sqlite://{path}", str(path))


def source(database: servers.Database) -> Source:
    server = database.server
    uri = f"{server.scheme}://{servers.USER}:{servers.PASSWORD}@{servers.HOST}:{server.port}/{database.name}"
    return Source("mysql" if server.scheme == "mysql" else "postgres", database.url(), uri, uri)


def psql_copy(table: str, text: Path) -> str:
    return f"\\copy {table} FROM {literal(text)} (DELIMITER ',', NULL 'null')"


class Servers(ExitStack):
    """Starts each server when it is first needed, and stops them all at the end."""

    def __init__(self, cache: Path):
        super().__init__()
        self.cache = cache
        self.started: dict[type[servers.Server], servers.Database] = {}

    def database(self, kind: type[servers.Server]) -> servers.Database:
        if kind not in self.started:
            kept = self.cache / kind.scheme
            kept.mkdir(parents=True, exist_ok=True)

            def prepare(server: servers.Server) -> tuple[list[str], list[str]]:
                create, serve = kind.prepare(server)
                (server.folder / "data").symlink_to(kept)
                return ["true"] if any(kept.iterdir()) else create, serve

            server = self.enter_context(servers.running(type(kind.__name__, (kind,), {"prepare": prepare})))
            listing = "SHOW DATABASES" if kind is servers.MariaDb else "SELECT datname FROM pg_database"
            if DATABASE not in servers.Database(server, kind.first_database).sql(listing).split():
                server.create_database(DATABASE)
            self.started[kind] = servers.Database(server, DATABASE)
        return self.started[kind]

    def postgres(self, table: Table) -> Source:
        steps = f"{psql_copy('loading', table.text())}\nVACUUM (FREEZE, ANALYZE) loading; CHECKPOINT"
        return self.load(servers.Postgres, table, f"{table.shape.create('loading')};\n{steps}")

    def mysql(self, table: Table) -> Source:
        names = [column.name for column in table.shape.columns]
        steps = f"""
            {table.shape.create("loading", timestamp="DATETIME")};
            LOAD DATA LOCAL INFILE {literal(table.text())} INTO TABLE loading FIELDS TERMINATED BY ','
            ({", ".join(f"@{name}" for name in names)})
            SET {", ".join(f"{name} = NULLIF(@{name}, 'null')" for name in names)};
            ANALYZE TABLE loading
        """
        return self.load(servers.MariaDb, table, steps)

    def load(self, kind: type[servers.Server], table: Table, steps: str) -> Source:
        database = self.database(kind)
        if table.name not in database.sql("SELECT table_name FROM information_schema.tables").split():
            print(f"loading {table.name} into {kind.scheme}", file=sys.stderr)
            rename = f"ALTER TABLE loading RENAME TO {table.name}"
            database.sql(f"DROP TABLE IF EXISTS loading;\n{steps};\n{rename};")
        return source(database)
