"""The binary on a pseudo-terminal, as a student sees it: prompts, Ctrl-C, colour and width."""

import json
import signal
import sqlite3
import time
from contextlib import closing

import pexpect
import pytest


def on_terminal(ingestlab, line, columns=80, **env):
    inherited = {
        key: value for key, value in ingestlab.env.items() if "COLOR" not in key and key != "COLUMNS"
    }
    return pexpect.spawn(
        str(ingestlab.binary),
        line.split(),
        cwd=ingestlab.folder,
        env={**inherited, "TERM": "xterm", **env},
        dimensions=(24, columns),
        encoding="utf-8",
        timeout=120,
        # A background job inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_viva_stopped_by_ctrl_c_resumes_with_the_missed_question(ingestlab):
    def misses():
        questions = json.loads((ingestlab.home / "viva/progress.json").read_text())["questions"]
        return [record["wrong"] for record in questions.values()]

    first = on_terminal(ingestlab, "viva --lab 2 --marks 2")
    first.sendline()
    first.expect(r"(?s)Question 2 .*> $")
    first.sendintr()
    first.expect(pexpect.EOF)
    assert misses() == [1]

    second = on_terminal(ingestlab, "viva --marks 2 --count 1")
    second.sendline()
    second.expect("0 of 2 marks")
    second.expect(pexpect.EOF)
    assert misses() == [2]


IMPORT = "sqoop import --connect jdbc:sqlite:own.db --table t --delete-target-dir --target-dir"


@pytest.mark.parametrize(
    "line",
    [
        f"{IMPORT} /out.avro",
        "convert hdfs:///all hdfs:///out.avro",
        "sqoop merge --new-data /all --onto /all --merge-key id --target-dir /out.avro",
    ],
    ids=["import", "convert", "merge"],
)
def test_ctrl_c_leaves_a_whole_output_or_none(ingestlab, line):
    rows = 300_000
    with closing(sqlite3.connect(ingestlab.folder / "own.db")) as db, db:
        db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, s TEXT)")
        db.executemany("INSERT INTO t VALUES (?, ?)", ((n, f"row {n}") for n in range(rows)))
    ingestlab(*IMPORT.split(), "/all")
    for milliseconds in (0, 5, 10, 20, 40, 80, 160):
        running = on_terminal(ingestlab, line)
        time.sleep(milliseconds / 1000)
        running.sendintr()
        running.expect(pexpect.EOF)
        running.close()
        ingestlab("home")
        if (ingestlab.hdfs / "out.avro").exists():
            assert json.loads(ingestlab("inspect", "hdfs:///out.avro", "--format", "json"))["rows"] == rows
        ingestlab("hdfs", "dfs", "-rm", "-r", "-f", "/out.avro")
        assert not [path for path in ingestlab.hdfs.rglob("*") if "staging" in path.name]


def test_no_color_turns_colour_off(ingestlab):
    assert "\x1b[" in on_terminal(ingestlab, "--help").read()
    assert "\x1b[" not in on_terminal(ingestlab, "--help", NO_COLOR="1").read()


def test_a_lab_fits_a_narrow_terminal(ingestlab):
    lines = on_terminal(ingestlab, "lab 1", columns=60, NO_COLOR="1").read().splitlines()
    assert 50 < max(map(len, lines)) <= 60
