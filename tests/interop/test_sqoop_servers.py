"""Sqoop against live PostgreSQL and MariaDB: the course's commands, types, TLS, passwords, names and faults."""

import re
import shlex
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from datetime import date
from decimal import Decimal

import pyarrow.parquet
import pytest
from servers import HOST, PASSWORD, USER
from sqoop_fixtures import assert_refused, lines_in, shell

pytest_plugins = ["sqoop_fixtures"]

SAFE_TEXT = ["--enclosed-by", '"', "--escaped-by", "\\\\", "--null-string", "\\\\N"]
FORMATS = {
    "text": SAFE_TEXT,
    "avro": ["--as-avrodatafile"],
    "parquet": ["--as-parquetfile"],
    "sequencefile": ["--as-sequencefile"],
}


def importing(url, *flags, table="t"):
    return ["sqoop", "import", "--connect", url, "--table", table, "--target-dir", "/t", *flags]


def exporting(url, *flags, table="copy"):
    return ["sqoop", "export", "--connect", url, "--table", table, "--export-dir", "/t", *flags]


def fill(database, rows):
    """Makes the table `t`, with ids from 1, and an empty `copy`."""
    numbers = (
        f"generate_series(1, {rows}) AS seq" if database.server.scheme == "postgresql" else f"seq_1_to_{rows}"
    )
    for table in ["t", "copy"]:
        database.sql(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, n INTEGER, s VARCHAR(100))")
    database.sql(f"INSERT INTO t SELECT seq, 0, REPEAT('x', 100) FROM {numbers}")


def put(ingestlab, path, text):
    file = ingestlab.hdfs / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


# The course's commands


def course_command(shared, text, start):
    """The command as the course prints it, from its first words to the next blank line."""
    page = (shared / "unit/texts" / text).read_text()
    return page[page.index(start) :].split("\n\n")[0]


def test_the_nightly_parquet_import_of_the_course_runs(ingestlab, shared, mysql):
    database = mysql.create_database("app")
    database.sql(
        "CREATE TABLE events (event_id BIGINT AUTO_INCREMENT PRIMARY KEY, note TEXT);"
        "INSERT INTO events (note) SELECT IF(seq % 2, 'odd', NULL) FROM seq_1_to_100"
    )
    put(ingestlab, "user/etl/.pw", PASSWORD + "\n")
    command = course_command(shared, "unit-4.txt", "sqoop import --connect jdbc:mysql://db:3306/app")
    # The command names no user, so the host brings one.
    done = shell(ingestlab, command.replace("db:3306", f"{USER}@{HOST}:{mysql.port}"))
    assert done.returncode == 0, done.stderr
    parts = [
        pyarrow.parquet.ParquetFile(path) for path in sorted(ingestlab.hdfs.glob("raw/events/*.parquet"))
    ]
    assert [part.metadata.row_group(0).column(0).compression for part in parts] == ["SNAPPY"] * 8
    rows = [row for part in parts for row in part.read().to_pylist()]
    assert rows == [{"event_id": n, "note": "odd" if n % 2 else None} for n in range(1, 101)]


@pytest.fixture
def course_export(ingestlab, shared, postgresql):
    """The command as printed, with its blanks filled in, and a function that says whether it has loaded."""
    database = postgresql.create_database()
    database.sql("CREATE SCHEMA lab; CREATE TABLE lab.notes (text_column TEXT, id INTEGER)")
    put(ingestlab, "apps/hive/warehouse/shop/notes/000000_0", '1,"two\nlines"\n2,\\N\n3,plain\n')
    (ingestlab.folder / ".password").write_text(PASSWORD)
    command = course_command(shared, "loading-postgresql.txt", "sqoop export\\\n")
    blanks = {
        "<postgres_host>": f"{HOST}:{postgresql.port}",
        "<postgres_db>": database.name,
        "<postgres_user>": USER,
        "/home/$USER": str(ingestlab.folder),
        "<my_db>/<my_csv_table>": "shop/notes",
        "<my_postgres_table>": "notes",
        "<my_schema>": "lab",
    }
    for blank, value in blanks.items():
        command = command.replace(blank, value)
    query = "SELECT id, COALESCE(text_column, 'is null') FROM lab.notes ORDER BY id"
    return command, lambda: database.sql(query) == "1\ttwo\nlines\n2\tis null\n3\tplain\n"


def test_the_export_of_the_course_runs_with_a_space_before_each_backslash(ingestlab, course_export):
    command, has_loaded = course_export
    done = shell(ingestlab, command.replace("\\\n", " \\\n"))
    assert done.returncode == 0 and has_loaded(), done.stderr


def test_the_export_as_printed_is_diagnosed_and_its_repair_runs(ingestlab, course_export):
    command, has_loaded = course_export
    broken = shell(ingestlab, command)
    assert_refused(broken, "broken line continuation")
    done = shell(ingestlab, broken.stderr[broken.stderr.index("ingestlab sqoop") :])
    assert done.returncode == 0 and has_loaded(), done.stderr


# Types

AWKWARD = "'a,\"b\" it''s\n\r\ttext తెలుగు 😀'"
COMMON_TYPES = {
    "SMALLINT": ["-32768", "32767"],
    "INTEGER": ["-2147483648", "2147483647"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "DOUBLE PRECISION": ["0.30000000000000004", "-1.7976931348623157e308"],
    "DECIMAL(12,2)": ["-0.05", "9999999999.99"],
    "DECIMAL(38,0)": ["-" + "9" * 38, "1" + "0" * 37],
    "DECIMAL(38,30)": ["0." + "0" * 29 + "1", "-12345678.5"],
    "DECIMAL(60,10)": ["1" * 50 + ".0000000001", "0"],
    "BOOLEAN": ["TRUE", "FALSE"],
    "CHAR(4)": ["'ab'", "''"],
    "VARCHAR(40)": [AWKWARD, "'null'"],
    "TEXT": ["''", "' pad '"],
    "DATE": ["'1000-01-01'", "'9999-12-31'"],
    "TIME(0)": ["'00:00:00'", "'23:59:59'"],
    "TIME(6)": ["'00:00:00.001'", "'23:59:59.999'"],
    "JSON": ["'{\"a\": [1, null]}'", "'[]'"],
    "UUID": ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "NULL"],
}
TYPES = {
    "postgresql": COMMON_TYPES
    | {
        "REAL": ["1.1", "3.4028235e38"],
        "FLOAT8": ["'NaN'", "'-Infinity'"],
        "NUMERIC": ["1.500", "1e45"],
        "TIMESTAMP": ["'1969-12-31 23:59:59.999999'", "'9999-12-31 23:59:59.000001'"],
        "TIMESTAMP(3)": ["'1969-12-31 23:59:59.5'", "'2024-02-29 13:05:09.123'"],
        "TIMESTAMPTZ": ["'2024-01-01 05:30:00.123456+05:30'", "'1900-01-01 00:00:00+00'"],
        "BYTEA": ["'\\x00ff0a2c5c'", "''"],
        "JSONB": ["'{\"a\": 1}'", "'null'"],
        "INTEGER[]": ["'{1,NULL}'", "'{}'"],
        "INTERVAL": ["'1 year 2 days 00:00:03.5'", "'0'"],
    },
    "mysql": COMMON_TYPES
    | {
        "TINYINT": ["-128", "127"],
        "TINYINT UNSIGNED": ["0", "255"],
        "MEDIUMINT UNSIGNED": ["0", "16777215"],
        "INT UNSIGNED": ["0", "4294967295"],
        "BIGINT UNSIGNED": ["0", "18446744073709551615"],
        "FLOAT": ["1.1", "16777215"],
        "YEAR": ["1901", "2155"],
        "BIT(1)": ["0", "1"],
        "BIT(12)": ["0", "4095"],
        "DATETIME": ["'1000-01-01 00:00:00'", "'9999-12-31 23:59:59'"],
        "DATETIME(6)": ["'1969-12-31 23:59:59.999999'", "'2024-02-29 13:05:09.000001'"],
        "TIMESTAMP(3) NULL": ["'1970-01-01 00:00:01.001'", "'2038-01-19 03:14:07'"],
        "VARBINARY(8)": ["x'00ff0a2c5c'", "''"],
        "LONGBLOB": ["x'00ff0a2c5c'", "''"],
        "ENUM('a','b')": ["'a'", "'b'"],
        "SET('a','b')": ["'a,b'", "''"],
    },
}


def make_typed_tables(database, engine, without=()):
    """Makes `t` and an empty `copy`. Gives each column's name by its type."""
    names = {kind: f"c{index}" for index, kind in enumerate(TYPES[engine]) if kind not in without}
    columns = ", ".join(f"{name} {kind}" for kind, name in names.items())
    rows = [*zip(*(TYPES[engine][kind] for kind in names), strict=True), ["NULL"] * len(names)]
    values = ", ".join(f"({index}, {', '.join(row)})" for index, row in enumerate(rows))
    database.sql("".join(f"CREATE TABLE {table} (id INT PRIMARY KEY, {columns});" for table in ["t", "copy"]))
    database.sql(f"INSERT INTO t VALUES {values}")
    return names


def typed_rows(database, engine, names, table):
    def spelt(kind, name):
        if engine == "postgresql":
            return f"encode(convert_to(quote_nullable({name}), 'UTF8'), 'hex')"
        return f"HEX(CONCAT({name}{' + 0e0' if kind == 'FLOAT' else ''}))"

    selected = ", ".join(spelt(kind, name) for kind, name in names.items())
    lines = database.sql(f"SELECT {selected} FROM {table} ORDER BY id").splitlines()
    return [dict(zip(names, line.split("\t"), strict=True)) for line in lines]


@pytest.mark.parametrize("export_flags", [[], ["--direct"]], ids=["insert", "direct"])
@pytest.mark.parametrize("form", FORMATS)
def test_every_usual_type_returns_exactly(ingestlab, database, engine, form, export_flags):
    names = make_typed_tables(database, engine)
    ingestlab(*importing(database.url(), "-m", 2, *FORMATS[form]))
    ingestlab(*exporting(database.url(), *export_flags))
    assert typed_rows(database, engine, names, "copy") == typed_rows(database, engine, names, "t")


@pytest.mark.parametrize("form", FORMATS)
def test_a_time_keeps_its_microseconds_or_is_refused(ingestlab, database, form):
    database.sql("CREATE TABLE t (c TIME(6)); CREATE TABLE copy (c TIME(6))")
    database.sql("INSERT INTO t VALUES ('23:59:59.999999')")
    done = ingestlab.attempt(*importing(database.url(), "-m", 1, *FORMATS[form]))
    if form == "sequencefile":
        return assert_refused(done, "23:59:59.999999", "--as-avrodatafile")
    ingestlab(*exporting(database.url()))
    assert database.sql("SELECT c FROM copy") == "23:59:59.999999\n"


def test_another_reader_finds_the_exact_values_in_parquet(ingestlab, database, engine):
    names = make_typed_tables(database, engine)
    ingestlab(*importing(database.url(), "-m", 1, "--as-parquetfile"))
    table = pyarrow.parquet.read_table(ingestlab.hdfs / "t").to_pydict()
    readers = {"BIGINT": int, "DOUBLE PRECISION": float, "DECIMAL(38,0)": Decimal, "DECIMAL(38,30)": Decimal}
    readers |= {"DATE": date.fromisoformat, "VARCHAR(40)": lambda text: text.replace("''", "'")}
    for kind, read in readers.items():
        assert table[names[kind]] == [*(read(value.strip("'")) for value in TYPES[engine][kind]), None]


# TLS


def is_encrypted(ingestlab, engine, url):
    query = {
        "postgresql": "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "mysql": "SHOW SESSION STATUS LIKE 'Ssl_version'",
    }[engine]
    return "TLSv1" in ingestlab("sqoop", "eval", "--connect", url, "--query", query)


def listing(ingestlab, url):
    return ingestlab.attempt("sqoop", "list-tables", "--connect", url)


@pytest.fixture
def secure(request, engine):
    """A database on a server whose certificate is for `localhost`."""
    return request.getfixturevalue(f"{engine}_tls").create_database()


@pytest.mark.parametrize(("mode", "encrypted"), [("require", True), ("prefer", True), ("disable", False)])
def test_sslmode_decides_on_encryption(ingestlab, engine, secure, mode, encrypted):
    assert is_encrypted(ingestlab, engine, secure.url(sslmode=mode)) == encrypted


@pytest.mark.parametrize(("mode", "host"), [("verify-full", "localhost"), ("verify-ca", HOST)])
def test_a_trusted_certificate_is_accepted(ingestlab, engine, secure, mode, host):
    assert is_encrypted(ingestlab, engine, secure.url(host, sslmode=mode, sslrootcert=secure.server.issuer))


@pytest.mark.parametrize("mode", ["verify-full", "verify-ca"])
def test_an_unknown_issuer_is_refused(ingestlab, secure, mode):
    assert_refused(listing(ingestlab, secure.url("localhost", sslmode=mode)), "certificate")


def test_a_certificate_for_another_name_is_refused(ingestlab, secure):
    url = secure.url(HOST, sslmode="verify-full", sslrootcert=secure.server.issuer)
    assert_refused(listing(ingestlab, url), "certificate")


@pytest.mark.parametrize(
    "parameter", ["sslmode=require", "sslMode=VERIFY_CA", "ssl=true", "useSSL=true", "requireSSL=true"]
)
def test_a_server_without_tls_is_refused_when_the_url_asks_for_it(ingestlab, database, parameter):
    assert_refused(listing(ingestlab, f"{database.url()}&{parameter}"), "TLS")


# Passwords

LOGINS = {
    "flag": "--connect {bare} --username {user} --password {password}",
    "joined flag": "--connect {bare} --username {user} --password={password}",
    "URL parameter": "--connect '{bare}?user={user}&password={password}'",
    "joined URL": "'--connect={bare}?user={user}&password={password}'",
    "URL login": "--connect jdbc:{scheme}://{user}:{password}@{address}",
}


def login(database, form, password=PASSWORD, port=None):
    scheme, address = database.server.scheme, f"{HOST}:{port or database.server.port}/{database.name}"
    return form.format(
        bare=f"jdbc:{scheme}://{address}", scheme=scheme, address=address, user=USER, password=password
    )


def assert_no_password(ingestlab, *runs):
    for done in runs:
        assert PASSWORD not in done.stdout + done.stderr
    for path in filter(lambda path: path.is_file(), ingestlab.home.rglob("*")):
        assert PASSWORD.encode() not in path.read_bytes(), path


@pytest.fixture(scope="module")
def small(postgresql):
    database = postgresql.create_database()
    fill(database, 3)
    return database


@pytest.mark.parametrize("form", LOGINS)
def test_a_saved_job_neither_keeps_nor_shows_its_password(ingestlab, database, form):
    fill(database, 3)
    flags = "--table t --hive-import --incremental append --check-column id --verbose"
    commands = [
        f"--create j -- import {login(database, LOGINS[form])} {flags}",
        "--exec j <<< $SECRET",
        "--show j",
    ]
    runs = [shell(ingestlab, f"sqoop job {command}", SECRET=PASSWORD) for command in commands]
    assert [done.returncode for done in runs] == [0, 0, 0], runs
    assert "incremental.last.value = 3" in runs[-1].stdout
    assert_no_password(ingestlab, *runs)


@pytest.mark.parametrize("form", LOGINS)
def test_a_rejected_password_is_not_shown(ingestlab, database, form):
    done = shell(ingestlab, f"sqoop list-tables {login(database, LOGINS[form], PASSWORD + 'x')}")
    assert_refused(done, USER)
    assert_no_password(ingestlab, done)


@pytest.mark.parametrize("form", LOGINS)
def test_the_command_offered_when_no_server_answers_has_no_password(ingestlab, small, form):
    with socket.socket() as silent:
        silent.bind((HOST, 0))
        done = shell(
            ingestlab, f"sqoop import {login(small, LOGINS[form], port=silent.getsockname()[1])} --table t"
        )
    assert_refused(done, "jdbc:sqlite::sample:")
    assert_no_password(ingestlab, done)


@pytest.mark.parametrize("slip", [" –table t", "\\\n--table t", " \\ --table t", " --tabel t"])
@pytest.mark.parametrize("form", LOGINS)
def test_a_typing_diagnosis_has_no_password(ingestlab, small, form, slip):
    done = shell(ingestlab, f"sqoop import {login(small, LOGINS[form])}{slip}")
    assert_refused(done)
    assert_no_password(ingestlab, done)


@pytest.mark.parametrize("form", LOGINS)
def test_a_repaired_command_is_whole_without_its_password(ingestlab, small, form):
    error = shell(ingestlab, f"sqoop import {login(small, LOGINS[form])} –table t").stderr
    words = shlex.split(error[error.index("ingestlab sqoop") :].replace("\\\n", ""))
    assert words[-2:] == ["--table", "t"]


@pytest.mark.parametrize(
    "command",
    [
        "import '{bare}?user={user}&password={password}' --table t",
        "import jdbc:{scheme}://{user}:{password}@{address} --table t",
        "import --connect '{bare};user={user};password={password}' --table t",
        "job --create j -- import --connect '{bare};user={user};password={password}' --table t",
        "job --create j -- import --connect 'jdbc:{scheme}://{user}:{password}?@{address}' --table t",
        "job --create j -- import --connect {bare} --table t -- --password {password}",
        "import --connect {bare} --table t -p{password}",
        "import --connect {bare} --table t --pasword={password}",
    ],
)
def test_a_misplaced_password_is_neither_shown_nor_saved(ingestlab, small, command):
    done = shell(ingestlab, f"sqoop {login(small, command)}")
    assert_no_password(ingestlab, done)


# Names


@pytest.mark.parametrize("engine", ["sqlite", "postgresql", "mysql"])
@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("table", ["order", 'my "odd" `it\'s` table', "అమ్మకాలు"])
def test_awkward_names_go_out_and_back(ingestlab, database, engine, table, form):
    mark = "`" if engine == "mysql" else '"'
    source, copy, key, *others = (
        mark + name.replace(mark, mark * 2) + mark
        for name in [table, f"{table} 2", "row key", "select", 'a"b`c', "it's?", "ధర", "పేరు"]
    )
    columns = f"({key} INTEGER PRIMARY KEY, {', '.join(f'{name} VARCHAR(9)' for name in others)})"
    database.sql(f"CREATE TABLE {source} {columns}; CREATE TABLE {copy} {columns}")
    database.sql(f"INSERT INTO {source} VALUES (1, 'a', 'b', 'c', 'd', 'e'), (9, 'f', 'g', 'h', 'i', 'రావు')")
    ingestlab(*importing(database.url(), "-m", 2, "--validate", *FORMATS[form], table=table))
    upsert = ["--update-key", "row key", "--update-mode", "allowinsert"]
    ingestlab(*exporting(database.url(), *(upsert if form == "text" else []), table=f"{table} 2"))
    assert database.sql(f"SELECT * FROM {copy} ORDER BY 1") == database.sql(
        f"SELECT * FROM {source} ORDER BY 1"
    )


# Transactions


def test_a_table_that_cannot_roll_back_is_refused(ingestlab, mysql):
    database = mysql.create_database()
    database.sql("CREATE TABLE copy (id INTEGER) ENGINE = MyISAM")
    put(ingestlab, "t/part-m-00000", "1\n")
    assert_refused(ingestlab.attempt(*exporting(database.url())), "MyISAM", "InnoDB")
    assert database.sql("SELECT COUNT(*) FROM copy") == "0\n"


@contextmanager
def relayed(database, should_cut):
    """A URL that reaches the database through a relay, which drops a connection when `should_cut` says so.

    `should_cut` gets each chunk and the bytes that have gone its way so far. Chunks pass in the clear.
    """

    def pump(source, sink):
        total = 0
        with suppress(OSError):
            while (chunk := source.recv(65536)) and not should_cut(chunk, total := total + len(chunk)):
                sink.sendall(chunk)
        for end in [source, sink]:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.create_connection((HOST, database.server.port))
                for ends in [(client, server), (server, client)]:
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield database.url().replace(f":{database.server.port}/", f":{listener.getsockname()[1]}/")
        listener.shutdown(socket.SHUT_RDWR)


def midway(_, total):
    return total > 500_000


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("flags", [[], ["--direct"]], ids=["mappers", "direct"])
def test_a_connection_dropped_in_an_import_leaves_the_old_folder(ingestlab, database, flags):
    fill(database, 20_000)
    ingestlab(*importing(database.url(), "--where", "id < 5"))
    before = files_under(ingestlab.hdfs)
    with relayed(database, midway) as url:
        done = ingestlab.attempt(*importing(url, "-m", 2, "--delete-target-dir", *flags))
    assert_refused(done, "connection", "as it was")
    assert files_under(ingestlab.hdfs) == before


def test_a_connection_dropped_in_a_job_leaves_its_last_value(ingestlab, database):
    fill(database, 20_000)
    flags = ["-m", 2, "--incremental", "append", "--check-column", "id", "--last-value", 7]
    with relayed(database, midway) as url:
        ingestlab("sqoop", "job", "--create", "j", "--", *importing(url, *flags)[1:])
        assert_refused(ingestlab.attempt("sqoop", "job", "--exec", "j", input=PASSWORD), "connection")
    assert "incremental.last.value = 7\n" in ingestlab("sqoop", "job", "--show", "j")
    assert not (ingestlab.hdfs / "t").exists()


@pytest.mark.parametrize("flags", [[], ["--direct"]], ids=["insert", "direct"])
def test_a_connection_dropped_in_an_export_leaves_the_old_rows(ingestlab, database, flags):
    fill(database, 20_000)
    database.sql("INSERT INTO copy VALUES (0, 0, 'old')")
    ingestlab(*importing(database.url()))
    with relayed(database, midway) as url:
        assert_refused(ingestlab.attempt(*exporting(url, *flags)), "connection", "the table is as it was")
    assert database.sql("SELECT * FROM copy") == "0\t0\told\n"


def test_a_connection_dropped_at_commit_is_an_unknown_outcome(ingestlab, database):
    fill(database, 3)
    ingestlab(*importing(database.url()))
    with relayed(database, lambda chunk, _: b"COMMIT" in chunk) as url:
        assert_refused(ingestlab.attempt(*exporting(url)), "the outcome is unknown")


@contextmanager
def writer(database, statement):
    """Repeats a statement on one connection of the server's own client."""
    stop = threading.Event()
    client = subprocess.Popen(
        database.server.client(database.name), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )

    def repeat():
        while not stop.is_set():
            client.stdin.write(f"{statement}; SELECT 1;\n".encode())
            client.stdin.flush()
            client.stdout.readline()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        client.communicate()


def test_mappers_share_a_snapshot_while_a_writer_runs(ingestlab, database):
    fill(database, 200)
    versions = []
    # More mappers than connections, so that some start well after the others.
    command = importing(database.url(), "-m", 40, "--delete-target-dir")
    with writer(database, "UPDATE t SET n = n + 1"):
        while database.sql("SELECT MIN(n) FROM t") == "0\n":
            time.sleep(0.05)
        for _ in range(3):
            ingestlab(*command)
            lines = lines_in(ingestlab.hdfs / "t")
            assert len(lines) == 200
            versions.append({line.split(",")[1] for line in lines})
    assert [len(seen) for seen in versions] == [1, 1, 1]
    assert versions[0] != versions[-1], "the writer was not running"


# export --direct


def test_direct_export_is_one_copy(ingestlab, postgresql):
    database = postgresql.create_database()
    fill(database, 1000)
    ingestlab(*importing(database.url()))
    sent = []
    with relayed(database, lambda chunk, _: sent.append(chunk)) as url:
        ingestlab(*exporting(url, "--direct"))
    assert re.findall(rb'(COPY|INSERT INTO) "copy"', b"".join(sent)) == [b"COPY"]
    assert database.sql("SELECT COUNT(*) FROM copy JOIN t USING (id, n, s)") == "1000\n"


def test_direct_export_of_a_row_that_the_server_rejects_loads_nothing(ingestlab, postgresql):
    database = postgresql.create_database()
    fill(database, 1)
    put(ingestlab, "t/part-m-00000", "".join(f"{n},0,x\n" for n in [1, 2, 2, *range(3, 50_000)]))
    assert_refused(ingestlab.attempt(*exporting(database.url(), "--direct")), "duplicate key", "line 3")
    assert database.sql("SELECT COUNT(*) FROM copy") == "0\n"


@pytest.mark.parametrize("marker", [[], ["--null-string", "\\\\N"]], ids=["default", "marker"])
def test_direct_import_then_direct_export_returns_every_type(ingestlab, postgresql, marker):
    database = postgresql.create_database()
    names = make_typed_tables(database, "postgresql")
    ingestlab(*importing(database.url(), "--direct", *marker))
    ingestlab(*exporting(database.url(), "--direct"))
    assert typed_rows(database, "postgresql", names, "copy") == typed_rows(database, "postgresql", names, "t")


# binary COPY

HELD_AS_TEXT = ["DECIMAL(60,10)", "NUMERIC", "JSON", "JSONB", "UUID", "INTEGER[]", "INTERVAL"]


def test_a_binary_export_returns_every_type_that_it_takes(ingestlab, postgresql):
    database = postgresql.create_database()
    names = make_typed_tables(database, "postgresql", without=HELD_AS_TEXT)
    ingestlab(*importing(database.url(), "--as-parquetfile"))
    sent = []
    with relayed(database, lambda chunk, _: sent.append(chunk)) as url:
        ingestlab(*exporting(url))
    assert b"PGCOPY" in b"".join(sent)
    assert typed_rows(database, "postgresql", names, "copy") == typed_rows(database, "postgresql", names, "t")


def test_a_binary_export_gives_the_server_decimals_of_every_scale(ingestlab, postgresql):
    database, digits = postgresql.create_database(), "1000020003000400005"
    columns = ", ".join(f"c{scale} DECIMAL(38,{scale})" for scale in range(20))
    database.sql(f"CREATE TABLE copy (id INT, {columns})")
    rows = [
        [str(size), *(f"{Decimal(sign + digits[:size]).scaleb(-scale):f}" for scale in range(20))]
        for size in range(1, 20)
        for sign in ["-" if size % 2 else ""]
    ]
    put(ingestlab, "t/part-m-00000", "".join(",".join(row) + "\n" for row in rows))
    ingestlab(*exporting(database.url()))
    assert [line.split("\t") for line in database.sql("SELECT * FROM copy ORDER BY id").splitlines()] == rows


def test_a_binary_export_goes_through_domains_and_their_checks(ingestlab, postgresql):
    database = postgresql.create_database()
    database.sql("CREATE DOMAIN grade SMALLINT CHECK (VALUE < 11); CREATE TABLE copy (g grade, s VARCHAR(2))")
    for row, words in [("11,a", "grade_check"), ("40000,a", "40000 is out of range"), ("1,abc", "too long")]:
        put(ingestlab, "t/part-m-00000", f"1,a\n{row}\n")
        assert_refused(ingestlab.attempt(*exporting(database.url())), words)
    put(ingestlab, "t/part-m-00000", "10,ab\n")
    ingestlab(*exporting(database.url()))
    assert database.sql("SELECT * FROM copy") == "10\tab\n"


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP"])
def test_a_binary_export_takes_the_year_1_and_refuses_the_year_0(ingestlab, postgresql, kind):
    database = postgresql.create_database()
    database.sql(f"CREATE TABLE copy (day {kind})")
    put(ingestlab, "t/part-m-00000", "0000-12-31\n")
    assert_refused(ingestlab.attempt(*exporting(database.url())), "0000-12-31", "out of range")
    put(ingestlab, "t/part-m-00000", "0001-01-01\n")
    ingestlab(*exporting(database.url()))
    assert database.sql("SELECT day::DATE FROM copy") == "0001-01-01\n"
