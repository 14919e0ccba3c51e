"""Throwaway PostgreSQL and MariaDB servers, each on a free loopback port with its data in a temporary folder.

with servers.postgres() as server:
    database = server.create_database()
    database.sql("CREATE TABLE t (id INTEGER PRIMARY KEY)")
    subprocess.run(["ingestlab", "sqoop", "list-tables", "--connect", database.url()])
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

HOST = "127.0.0.1"
USER = "student"
PASSWORD = "pw-7Qx-throwaway"
PATIENCE_SECONDS = 60


class NotInstalled(Exception):
    """A program that the server needs is missing."""


def program(name: str) -> str:
    """Debian keeps the servers' programs off an ordinary user's PATH."""
    postgres_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*map(str, postgres_folders), "/usr/sbin"]))
    found = found or shutil.which(name)
    if not found:
        raise NotInstalled(f"{name} is not installed; tests/interop/run installs it")
    return found


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((HOST, 0))
        return int(listener.getsockname()[1])


def run(command: Sequence[str | Path], **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, check=False, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {(done.stderr or done.stdout).decode(errors='replace')}")
    return str(done.stdout.decode())


def make_certificates(folder: Path) -> Path:
    """Writes server.crt and server.key, valid for `localhost` only, and returns their issuer's certificate."""
    request = [program("openssl"), "req", "-x509", "-days", "2", "-nodes"]
    request += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    run([*request, "-subj", "/CN=Throwaway issuer", "-keyout", "ca.key", "-out", "ca.crt"], cwd=folder)
    request += ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=critical,CA:FALSE"]
    request += ["-CA", "ca.crt", "-CAkey", "ca.key"]
    run([*request, "-subj", "/CN=localhost", "-keyout", "server.key", "-out", "server.crt"], cwd=folder)
    return folder / "ca.crt"


class Server(ABC):
    """A running server, on which USER may do everything."""

    scheme: str
    account: str
    first_database: str
    stop_signal: int

    def __init__(self, folder: Path, tls: bool):
        self.folder = folder
        self.port = free_port()
        self.issuer = make_certificates(folder) if tls else None
        self._numbers = itertools.count(1)

    @abstractmethod
    def prepare(self) -> tuple[list[str], list[str]]:
        """The command that makes the data folder, and the one that serves it."""

    @abstractmethod
    def client(self, database: str) -> list[str]:
        """A command that runs the SQL on its input, and prints bare rows with tabs between the fields."""

    def create_database(self, name: str | None = None) -> "Database":
        name = name or f"db{next(self._numbers)}"
        Database(self, self.first_database).sql(f"CREATE DATABASE {name}")
        return Database(self, name)

    def answers(self) -> bool:
        try:
            return Database(self, self.first_database).sql("SELECT 1") == "1\n"
        except RuntimeError:
            return False


class Postgres(Server):
    scheme = "postgresql"
    account = "postgres"
    first_database = "postgres"
    stop_signal = signal.SIGINT

    def prepare(self) -> tuple[list[str], list[str]]:
        (self.folder / "password").write_text(PASSWORD)
        create = [program("initdb"), "--pgdata=data", f"--username={USER}", "--pwfile=password", "--no-sync"]
        create += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        serve = [program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port), "-k", ""]
        serve += ["--fsync=off", "--timezone=UTC"]
        if self.issuer:
            serve += ["--ssl=on", f"--ssl_cert_file={self.folder}/server.crt"]
            serve += [f"--ssl_key_file={self.folder}/server.key"]
        return create, serve

    def client(self, database: str) -> list[str]:
        address = f"postgresql://{USER}:{PASSWORD}@{HOST}:{self.port}/{database}?client_encoding=UTF8"
        return [program("psql"), "-XqAt", "--field-separator=\t", "--set=ON_ERROR_STOP=1", address]


class MariaDb(Server):
    scheme = "mysql"
    account = "mysql"
    first_database = "mysql"
    stop_signal = signal.SIGTERM

    def prepare(self) -> tuple[list[str], list[str]]:
        (self.folder / "init.sql").write_text(
            f"CREATE USER {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER}@'{HOST}' WITH GRANT OPTION;\n"
        )
        both = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-flush-log-at-trx-commit=0"]
        create = [program("mariadb-install-db"), *both, "--skip-test-db", "--skip-name-resolve"]
        serve = [program("mariadbd"), *both, f"--bind-address={HOST}", f"--port={self.port}"]
        serve += [f"--socket={self.folder}/socket", f"--init-file={self.folder}/init.sql"]
        serve += ["--skip-name-resolve", "--character-set-server=utf8mb4", "--default-time-zone=+00:00"]
        if self.issuer:
            serve += [f"--ssl-cert={self.folder}/server.crt", f"--ssl-key={self.folder}/server.key"]
        return create, serve

    def client(self, database: str) -> list[str]:
        command = [program("mariadb"), "--no-defaults", f"--host={HOST}", f"--port={self.port}"]
        command += [f"--user={USER}", f"--password={PASSWORD}", "--default-character-set=utf8mb4"]
        return [*command, "--batch", "--raw", "--unbuffered", "--skip-column-names", database]


@dataclass(frozen=True)
class Database:
    server: Server
    name: str

    def url(self, host: str = HOST, login: bool = True, **parameters: object) -> str:
        """A JDBC URL, which holds the user and the password unless `login` is false."""
        query = urlencode({**({"user": USER, "password": PASSWORD} if login else {}), **parameters})
        return f"jdbc:{self.server.scheme}://{host}:{self.server.port}/{self.name}?{query}".rstrip("?")

    def sql(self, statements: str) -> str:
        """Runs statements through the server's own client, and returns what it prints."""
        return run(self.server.client(self.name), input=statements.encode())


@contextmanager
def running(kind: type[Server], tls: bool = False) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix=f"ingestlab-{kind.scheme}-") as name:
        folder = Path(name)
        server = kind(folder, tls)
        create, serve = server.prepare()
        options: dict[str, Any] = {"cwd": folder}
        # Neither server runs as root, so root lends the folder to the account that the package made.
        if os.geteuid() == 0:
            options |= {"user": kind.account, "group": kind.account, "extra_groups": []}
            for path in [folder, *folder.iterdir()]:
                shutil.chown(path, kind.account, kind.account)
        run(create, **options)
        log = folder / "log"
        with log.open("wb") as output:
            process = subprocess.Popen(serve, stdout=output, stderr=output, **options)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not server.answers():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{serve[0]} did not start: {log.read_text(errors='replace')}")
                time.sleep(0.1)
            yield server
        finally:
            process.send_signal(kind.stop_signal)
            try:
                process.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def postgres(tls: bool = False) -> AbstractContextManager[Server]:
    return running(Postgres, tls)


def mariadb(tls: bool = False) -> AbstractContextManager[Server]:
    return running(MariaDb, tls)
