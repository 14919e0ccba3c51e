"""Runs a case recorded from real Sqoop, and says in what the outcome differs.

An outcome is a dictionary of items: `exit 3` and `stdout 3` for the third command, `table t` for a table's
rows, and the name of each folder under $OUT. Only random bytes are taken out before comparing.
"""

import bz2
import gzip
import io
import json
import re
import shutil
import zlib
from unittest import mock

import fastavro
import pyarrow
import servers
from sqoop_fixtures import Sqlite, lines_in, shell

LOB_TASK = re.compile(rb"large_obj_\w+\.lob")


def engine_of(case):
    """SQLite stands in for Derby, as the only one of the three with a CLOB type."""
    first_line = (case / "setup.sql").read_text().splitlines()[0]
    return "postgresql" if "PostgreSQL" in first_line else "mysql" if "MariaDB" in first_line else "sqlite"


def without_task(value):
    return LOB_TASK.sub(b"large_obj.lob", value) if isinstance(value, bytes) else value


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (varint(stream) << 7)


def snappy_block(stream):
    """fastavro wants another package for Snappy, and pyarrow has the codec already."""
    block = stream.read(varint(stream) >> 1)
    data = pyarrow.decompress(block[:-4], varint(io.BytesIO(block)), codec="snappy", asbytes=True)
    assert zlib.crc32(data).to_bytes(4, "big") == block[-4:]
    return io.BytesIO(data)


def comparable(path):
    data = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.decompress(data)
    if path.suffix == ".bz2":
        return bz2.decompress(data)
    if path.suffix == ".avro":
        with mock.patch.dict(fastavro.read.BLOCK_READERS, snappy=snappy_block):
            reader = fastavro.reader(io.BytesIO(data))
            rows = [{name: without_task(value) for name, value in row.items()} for row in reader]
        return {"codec": reader.codec, "schema": json.loads(reader.metadata["avro.schema"]), "rows": rows}
    if data.startswith(b"LOB"):
        return data.replace(data[4:20], b"MARK")
    if data.startswith(b"SEQ"):
        return sequence_file(data)
    return without_task(data)


def sequence_file(data):
    """The header and the records, or the header and the four unpacked buffers of each block."""
    stream = io.BytesIO(data)

    def counted():
        length = stream.read(1)[0]
        return stream.read(length if length < 0x80 else int.from_bytes(stream.read(0x90 - length), "big"))

    header = [stream.read(4), counted(), counted(), flags := stream.read(2)]
    header += [counted() if flags[0] else None, stream.read(4)]
    sync = b"\xff" * 4 + stream.read(16)
    pieces = stream.read().split(sync)
    if not flags[1]:
        return header, pieces
    blocks = []
    for piece in filter(None, pieces):
        stream = io.BytesIO(piece)
        blocks.append([stream.read(1), *(gzip.decompress(counted()) for _ in range(4))])
    return header, blocks


def folder_contents(folder):
    notes = ("schema.json", ".avro.jsonl")
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.endswith(notes))
    return {without_task(bytes(path.relative_to(folder))).decode(): comparable(path) for path in files}


def parse_csv(text):
    """Sorted rows below the header, with None for a bare empty field."""
    rows, row = [], []
    for quoted, bare, end in re.findall(r'(?:("(?:[^"]|"")*")|([^,\n]*))([,\n])', text):
        row.append(quoted[1:-1].replace('""', '"') if quoted else bare or None)
        if end == "\n":
            rows.append(tuple(row))
            row = []
    return sorted(rows[1:], key=repr)


class Replay:
    def __init__(self, case, ingestlab, server, faithful=False):
        self.case, self.ingestlab, self.engine = case, ingestlab, engine_of(case)
        self.out = ingestlab.hdfs / "out"
        self.database = server.create_database() if server else Sqlite(ingestlab.folder / "source.db")
        self.database.sql((case / "setup.sql").read_bytes().decode())
        if (case / "in").is_dir():
            shutil.copytree(case / "in", ingestlab.folder / "in")
        self.done = {
            number: self.run(
                re.sub(r"^sqoop (import|export) .*", r"\g<0> --faithful", line) if faithful else line
            )
            for number, line in enumerate((case / "cmd").read_text().splitlines(), 1)
        }
        self.theirs = self.recorded()
        self.ours = self.observed()

    def run(self, line):
        folder = self.ingestlab.folder
        # A saved job keeps no password, and asks for it on each run.
        line = f'{line} <<< "$DBPASS"'
        return shell(
            self.ingestlab,
            line,
            CONNECT=self.database.url(),
            DBUSER=servers.USER,
            DBPASS=servers.PASSWORD,
            OUT="/out",
            IN=f"file://{folder}/in",
            TMP=str(folder),
        )

    def recorded(self):
        results = map(json.loads, (self.case / "result.jsonl").read_text().splitlines())
        items = {f"exit {result['line']}": result["exit"] for result in results}
        for path in (self.case / "expected").glob("*"):
            if path.name == "tables":
                items |= {
                    f"table {file.stem}": parse_csv(file.read_bytes().decode()) for file in path.iterdir()
                }
            elif path.is_dir():
                items[path.name] = folder_contents(path)
            else:
                items[path.stem.replace("-", " ")] = path.read_text()
        return items

    def observed(self):
        items = {f"exit {number}": done.returncode for number, done in self.done.items()}
        items |= {path.name: folder_contents(path) for path in self.out.glob("*")}
        for kind, _, name in (item.partition(" ") for item in self.theirs):
            if kind == "table":
                items[f"table {name}"] = self.table(name)
            elif kind == "stdout":
                items[f"stdout {name}"] = self.done[int(name)].stdout
        return items

    def differences(self):
        return {item for item in self.ours | self.theirs if self.ours.get(item) != self.theirs.get(item)}

    def table(self, name):
        if self.engine == "postgresql":
            return parse_csv(self.database.sql(f"COPY {name} TO STDOUT (FORMAT csv, HEADER)"))
        rows = (line.split("\t") for line in self.database.sql(f"SELECT * FROM {name}").splitlines())
        return sorted((tuple(None if value == "NULL" else value for value in row) for row in rows), key=repr)

    def lines(self, folder):
        return lines_in(self.out / folder)

    def ids(self, folder):
        """The first field of every line, sorted."""
        return sorted(int(line.split(",")[0]) for line in self.lines(folder))
