"""Runs Flume agents in a scratch folder, and reads what they land. The Flume tests load this as a plugin.

They import it first, too early for pytest to rewrite its assertions: PYTEST_DONT_REWRITE.
"""

import re
import signal
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import pytest

DEADLINE_SECONDS = 90
FULL = "ChannelFullException"
STUCK = "Its events stay in channel"


def numbered(first, last):
    return [b"line-%06d" % number for number in range(first, last + 1)]


def terminated(lines):
    return b"".join(line + b"\n" for line in lines)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def files_in(folder):
    """By folder, then in the order that a sink made them."""

    def order(path):
        return str(path.parent), [int(number) for number in re.findall(r"\d+", path.name)]

    return sorted((path for path in folder.rglob("*") if path.is_file()), key=order)


def wait_until(condition, explain):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while True:
        # A running agent renames files under the condition's feet.
        with suppress(FileNotFoundError):
            if found := condition():
                return found
        assert time.monotonic() < deadline, explain()
        time.sleep(0.01)


@dataclass
class Ended:
    code: int
    out: str
    log: str

    @property
    def counters(self):
        lines = re.findall(r"^((?:SOURCE|CHANNEL|SINK)\.\w+): (.*)$", self.log, re.MULTILINE)
        return {name: {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", rest)} for name, rest in lines}

    def assert_failed(self, *words):
        assert self.code == 1, self.log
        assert all(word in self.log for word in words), self.log
        assert "panicked" not in self.log


class Running:
    def __init__(self, command, out, log, **options):
        self.out, self.log = out, log
        with out.open("wb") as stdout, log.open("wb") as stderr:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, **options
            )

    def wait_until(self, condition):
        def holds():
            has_ended = self.process.poll() is not None
            found = condition()
            assert found or not has_ended, self.log.read_text()
            return found

        return wait_until(holds, self.log.read_text)

    def wait_for_log(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.log.read_text()))

    def connect(self):
        port = int(self.wait_for_log(r"Listening on 127\.0\.0\.1:(\d+)\n")[1])
        return socket.create_connection(("127.0.0.1", port), DEADLINE_SECONDS)

    def end(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return Ended(self.process.wait(DEADLINE_SECONDS), self.out.read_text(), self.log.read_text())


class Flume:
    """A config may name ${IN}, ${OUT} and ${STATE}, and ${PORT}, which has the system choose a free one."""

    def __init__(self, workbench):
        self.workbench = workbench
        self.input, self.output, self.state = (workbench.folder / name for name in ("in", "out", "state"))
        for folder in (self.input, self.output, self.state):
            folder.mkdir()
        self.access_log = self.input / "access.log"
        self.conf = workbench.folder / "agent.conf"
        workbench.env.update(IN=str(self.input), OUT=str(self.output), STATE=str(self.state), PORT="0")
        self.started = []

    def configure(self, source=None, channel=None, sink=None):
        """TAILDIR, a file channel and one text file, with these changes. A new type starts afresh."""
        rolls = {"hdfs.rollCount": 0, "hdfs.rollSize": 0, "hdfs.rollInterval": 0}
        taildir = {"filegroups": "f1", "filegroups.f1": "${IN}/access.log"}
        parts = [
            ("sources.r1", source, {"type": "TAILDIR", "positionFile": "${STATE}/pos.json", **taildir}),
            ("channels.c1", channel, {"type": "file", "dataDirs": "${STATE}/data"}),
            (
                "sinks.k1",
                sink,
                {"type": "hdfs", "hdfs.path": "file://${OUT}", "hdfs.fileType": "DataStream", **rolls},
            ),
        ]
        lines = ["sources = r1", "channels = c1", "sinks = k1"]
        lines += ["sources.r1.channels = c1", "sinks.k1.channel = c1"]
        for name, changes, usual in parts:
            settings = changes if "type" in (changes or {}) else usual | (changes or {})
            lines += [f"{name}.{key} = {value}" for key, value in settings.items()]
        self.conf.write_text("".join(f"a1.{line}\n" for line in lines))

    def feed(self, first, last):
        append(self.access_log, terminated(numbered(first, last)))

    def attempt(self, *args, command="agent", name="a1", **options):
        done = self.workbench.attempt("flume-ng", command, "-n", name, "-f", self.conf.name, *args, **options)
        return Ended(done.returncode, done.stdout, done.stderr)

    def run(self, *args):
        ended = self.attempt(*args or ["--until-idle"])
        assert ended.code == 0, ended.log
        return ended

    def spawn(self, *args):
        stem = self.workbench.folder / f"agent-{len(self.started)}"
        agent = Running(
            [self.workbench.binary, "flume-ng", "agent", "-n", "a1", "-f", self.conf.name, *args],
            stem.with_suffix(".out"),
            stem.with_suffix(".log"),
            env=self.workbench.env,
            cwd=self.workbench.folder,
        )
        self.started.append(agent)
        return agent

    def start(self):
        agent = self.spawn()
        agent.wait_for_log("Agent a1 started")
        return agent

    def landed(self, folder="."):
        return [line for path in files_in(self.output / folder) for line in path.read_bytes().splitlines()]

    def close(self):
        for agent in self.started:
            # Asked first, so that it ends an exec source's command too.
            agent.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                agent.process.wait(10)
            agent.process.kill()
            agent.process.wait()


@pytest.fixture
def flume(ingestlab):
    bench = Flume(ingestlab)
    yield bench
    bench.close()
