"""Servers and databases for the Sqoop tests, which load this file as a pytest plugin.

They import it first, too early for pytest to rewrite its assertions: PYTEST_DONT_REWRITE.
"""

import sqlite3
import subprocess
from contextlib import closing

import pytest
import servers


class Sqlite:
    """A database file, with the two methods that a server's database has."""

    def __init__(self, path):
        self.path = path

    def url(self):
        return f"jdbc:sqlite:{self.path}"

    def sql(self, statements):
        with closing(sqlite3.connect(self.path)) as connection:
            if not statements.startswith("SELECT"):
                connection.executescript(statements)
                return ""
            return "".join("\t".join(map(str, row)) + "\n" for row in connection.execute(statements))


def serve(start, **options):
    try:
        with start(**options) as server:
            yield server
    except servers.NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def postgresql():
    yield from serve(servers.postgres)


@pytest.fixture(scope="session")
def mysql():
    yield from serve(servers.mariadb)


@pytest.fixture(scope="session")
def postgresql_tls():
    yield from serve(servers.postgres, tls=True)


@pytest.fixture(scope="session")
def mysql_tls():
    yield from serve(servers.mariadb, tls=True)


@pytest.fixture(params=["postgresql", "mysql"])
def engine(request):
    return request.param


@pytest.fixture
def database(request, engine, tmp_path):
    """An empty database of each engine in turn."""
    if engine == "sqlite":
        return Sqlite(tmp_path / "source.db")
    return request.getfixturevalue(engine).create_database()


def shell(ingestlab, script, **variables):
    """Runs a script as it would be pasted, with `sqoop` standing for `ingestlab sqoop`."""
    return subprocess.run(
        ["bash", "-c", f'sqoop() {{ "$BINARY" sqoop "$@"; }}\n{script}'],
        env={**ingestlab.env, "BINARY": str(ingestlab.binary), **variables},
        cwd=ingestlab.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def lines_in(folder):
    """The lines of every part file, in file order."""
    return b"".join(part.read_bytes() for part in sorted(folder.glob("part-*"))).decode().split("\n")[:-1]


def assert_refused(done, *phrases):
    assert done.returncode == 1, done.stderr
    for phrase in phrases:
        assert phrase in done.stderr, f"{phrase!r} is not in: {done.stderr}"
