"""Plays the steps of a run recorded from Flume, and describes the outcome in the recording's terms.

An agent whose input is all there before it starts runs on the fixed clock. Any other runs live, and each of the
recording's pauses becomes a wait for what the pause was for.
"""

import gzip
import hashlib
import io
import json
import os
import re
import shutil
import signal
import socket
import struct
import time
import zlib
from itertools import takewhile
from pathlib import Path

import fastavro
from flume_agent import FULL, STUCK, append, files_in, numbered, terminated

LOOKS = {"settle", "sleep", "wait_counter", "snapshot", "metrics", "alive", "ls", "cat"}
SYNC_BYTES = 20


def read_vint(stream):
    (first,) = struct.unpack("b", stream.read(1))
    return first if first >= -112 else int.from_bytes(stream.read(-112 - first), "big")


def read_text(stream):
    return stream.read(read_vint(stream))


def read_sequence_file(data):
    stream = io.BytesIO(data[4:])
    facts = {"version": data[3], "key_class": read_text(stream).decode()}
    facts["value_class"] = read_text(stream).decode()
    facts["compressed"], facts["block"] = map(bool, stream.read(2))
    if facts["compressed"]:
        facts["codec"] = read_text(stream).decode()
    stream.read(4)
    sync = stream.read(16)
    facts["header_bytes"] = stream.tell() + 4
    keys, values, markers = [], [], []
    while word := stream.read(4):
        if word != b"\xff" * 4:
            keys.append(int.from_bytes(stream.read(12)[4:], "big"))
            values.append(stream.read(int.from_bytes(word, "big") - 8))
            continue
        assert stream.read(16) == sync
        markers.append(len(values))
        if facts["block"] and stream.tell() + 4 < len(data):
            count = read_vint(stream)
            facts.setdefault("first_block_records", count)
            *_, lengths, block = (io.BytesIO(zlib.decompress(read_text(stream))) for _ in range(4))
            values += [block.read(read_vint(lengths)) for _ in range(count)]
    if not facts["block"]:
        facts |= {"keys": keys, "sync_marker_after_record": markers}
    is_text = facts["value_class"].endswith("Text")
    return facts, [read_text(io.BytesIO(value)) if is_text else value[4:] for value in values]


def describe(path, root):
    """The facts that a recording keeps of a file, and its bodies."""
    data = path.read_bytes()
    facts = {"dir": str(path.parent.relative_to(root)), "name": re.sub(r"\d{13}", "<MS>", path.name)}
    facts["bytes"] = len(data)
    if data.startswith(b"SEQ"):
        facts["sequence_file"], bodies = read_sequence_file(data)
    elif data.startswith(b"Obj\x01"):
        reader = fastavro.reader(io.BytesIO(data))
        records = list(reader)
        bodies = [record["body"] for record in records]
        facts["avro"] = {
            "schema": json.loads(reader.metadata["avro.schema"]),
            "codec": reader.codec,
            "first_headers": records[0]["headers"],
            "block_counts": [block.num_records for block in fastavro.block_reader(io.BytesIO(data))],
        }
    else:
        if data.startswith(b"\x1f\x8b"):
            members, rest, data = 0, data, gzip.decompress(data)
            while rest:
                member = zlib.decompressobj(wbits=31)
                member.decompress(rest)
                members, rest = members + 1, member.unused_data
            facts["gzip"] = {"members": members, "plain_bytes": len(data)}
        bodies = data.removesuffix(b"\n").split(b"\n") if data else []
    facts["events"] = len(bodies)
    facts["bodies_sha256"] = hashlib.sha256(terminated(bodies)).hexdigest()
    return facts, bodies


class Replay:
    def __init__(self, flume, folder, recorded):
        self.flume, self.folder, self.recorded = flume, folder, recorded
        self.conf = (folder / recorded["conf"]).read_text()
        self.steps = [step["do"] for step in recorded["steps"]]
        self.tick_ms = 0
        self.agent, self.last_line = None, None
        self.ends, self.seen, self.unread = [], {}, []
        # Flume's sinks were stalled by a missing folder. Ours makes its folder, so a file stands in the way.
        self.blockers = {self.path(step[1]) for step in self.steps if step[0] == "mkdir"}

    def path(self, text):
        return Path(re.sub(r"\$\{(\w+)\}", lambda name: self.flume.workbench.env[name[1]], text))

    def edit(self, old, new):
        assert old in self.conf
        self.conf = self.conf.replace(old, new)

    def input(self, name):
        return (self.folder / "in" / name).read_bytes()

    def play(self):
        self.flume.conf.write_text(self.conf)
        self.ends.clear()
        for blocker in self.blockers:
            blocker.touch()
        for index, (verb, *args) in enumerate(self.steps):
            self.index = index
            getattr(self, f"do_{verb}")(*args)
        return self

    def clear(self):
        for folder in (self.flume.input, self.flume.output, self.flume.state):
            shutil.rmtree(folder)
            folder.mkdir()

    def do_copy_input(self, name, target):
        self.write(target, self.input(name))

    def do_append(self, target, text):
        self.write(target, text.encode())

    def do_append_numbered(self, target, first, last):
        self.write(target, terminated(numbered(first, last)))

    def write(self, target, data):
        path = self.path(target)
        append(path, data)
        if b"\n" in data:
            self.last_line = path.read_bytes().split(b"\n")[-2]

    def do_rename(self, old, new):
        self.path(old).rename(self.path(new))

    def do_copy(self, old, new):
        shutil.copyfile(self.path(old), self.path(new))

    def do_truncate(self, target):
        os.truncate(self.path(target), 0)

    def do_mkdir(self, target):
        self.path(target).unlink()
        self.blockers.remove(self.path(target))
        self.path(target).mkdir()

    def do_start(self, name="a1"):
        verbs = [step[0] for step in self.steps[self.index + 1 :]]
        is_unattended = verbs[len(list(takewhile(LOOKS.__contains__, verbs)))] == "stop"
        if is_unattended and not self.blockers and "= tail " not in self.conf:
            self.ends.append(self.flume.attempt("--tick-ms", self.tick_ms, name=name))
        else:
            self.agent = self.flume.start()

    def do_stop(self, how=signal.SIGTERM):
        if self.agent:
            self.ends.append(self.agent.end(how))
        self.agent = None

    def do_kill9(self):
        self.do_stop(signal.SIGKILL)

    def do_netcat(self, text):
        client = self.agent.connect()
        client.sendall(text.encode())
        client.shutdown(socket.SHUT_WR)
        if self.blockers:
            self.agent.wait_for_log(FULL)
            self.last_line = text.encode().splitlines()[-1]
        self.unread.append((self.index, client))
        if not self.blockers:
            self.read_replies()

    def read_replies(self):
        while self.unread:
            index, client = self.unread.pop()
            with client, client.makefile("rb") as replies:
                self.seen[index] = {"reply": replies.read().decode()}

    def is_all_read(self):
        saved = json.loads((self.flume.state / "pos.json").read_text())
        return saved and saved[0]["pos"] == self.flume.access_log.stat().st_size

    def wait_for_line(self, line):
        self.agent.wait_until(
            lambda: any(line + b"\n" in path.read_bytes() for path in files_in(self.flume.output))
        )

    def do_settle(self):
        if not self.agent:
            return
        if self.blockers:
            self.agent.wait_for_log(STUCK)
        if self.blockers and "capacity = 10\n" in self.conf and "optional" not in self.conf:
            self.agent.wait_for_log(FULL)
        elif self.blockers and "sinkgroups" not in self.conf:
            self.agent.wait_until(self.is_all_read)
        elif self.last_line:
            self.wait_for_line(self.last_line)
        if "spooldir" in self.conf and not self.blockers:
            self.agent.wait_until(
                lambda: all(path.suffix == ".COMPLETED" for path in self.flume.input.iterdir())
            )
        if not self.blockers:
            self.read_replies()

    def do_wait_counter(self, counter, count):
        if self.agent and counter == "EventDrainSuccessCount" and not self.blockers:
            self.wait_for_line(*numbered(count, count))
        else:
            self.do_settle()

    def do_sleep(self, seconds):
        if not self.agent:
            # Only a pause before the start matters: it makes the files so far older than those to come.
            for path in self.flume.input.iterdir() if not self.ends else []:
                os.utime(path, (path.stat().st_mtime - seconds,) * 2)
        elif self.blockers:
            self.do_settle()
        elif penalty := re.search(r"maxpenalty = (\d+)", self.conf):
            # Nothing shows that a failed sink's rest is over, and a longer wait does no harm.
            time.sleep(int(penalty[1]) / 1000 + 0.1)
        elif "r1.idleTimeout" in self.conf:
            handles = Path(f"/proc/{self.agent.process.pid}/fd")
            self.do_settle()
            self.agent.wait_until(lambda: self.flume.access_log not in map(Path.readlink, handles.iterdir()))

    def do_snapshot(self):
        if self.agent:
            closed = [file for file in self.observed if not file["name"].endswith(".tmp")]
            self.agent.wait_until(
                lambda: sum(path.suffix != ".tmp" for path in files_in(self.flume.output)) >= len(closed)
            )

    def do_cat(self, target):
        is_final = ["settle"] not in self.steps[self.index :][:2]
        if is_final and not self.agent and self.path(target).exists():
            self.seen[self.index] = self.masked(self.path(target).read_text())

    def do_ls(self, target):
        if not self.agent and target == "${IN}":
            self.seen[self.index] = sorted(os.listdir(self.path(target)))

    def do_alive(self):
        assert not self.agent or self.agent.process.poll() is None

    def do_metrics(self, *_):
        """There are no live counters. The last that were recorded are compared with the summary."""

    @property
    def observed(self):
        return self.recorded["steps"][self.index]["observed"]

    def masked(self, text):
        return re.sub(r'"inode":\d+', '"inode":<INODE>', text).replace(str(self.flume.input), "${IN}")

    def files(self):
        obstacles = {*self.blockers, self.flume.output / "blocker"}
        paths = [path for path in files_in(self.flume.output) if path not in obstacles]
        return sorted((describe(path, self.flume.output) for path in paths), key=lambda file: file[0]["dir"])

    def bodies(self, folder=None):
        return [body for facts, bodies in self.files() if folder in (None, facts["dir"]) for body in bodies]

    def assert_same_files(self, wanted=None, ignoring=()):
        wanted, files = self.recorded["files"] if wanted is None else wanted, self.files()
        names = [(facts["dir"], facts["name"]) for facts, _ in files]
        assert names == [(facts["dir"], facts["name"]) for facts in wanted], names
        for (ours, bodies), theirs in zip(files, wanted, strict=True):
            skipped = {"bytes"} if theirs.get("bytes_depend_on_path") else set()
            if re.search(r"<MS>|\$\{IN\}", "".join(theirs.get("bodies", []))):
                skipped.add("bodies_sha256")
                assert [re.sub(r"\d{13}", "<MS>", self.masked(b.decode())) for b in bodies] == theirs[
                    "bodies"
                ]
            if isinstance(theirs.get("sequence_file", {}).get("keys"), str):
                ours["sequence_file"]["keys"] = theirs["sequence_file"]["keys"]
            for key in ours.keys() & theirs.keys() - skipped - set(ignoring):
                assert ours[key] == theirs[key], (theirs["dir"], key, ours[key], theirs[key])

    def assert_same_observations(self):
        for index, ours in self.seen.items():
            theirs = self.recorded["steps"][index]["observed"]
            if isinstance(theirs, list):
                theirs = [name for name in theirs if not name.startswith(".flumespool")]
            assert ours == theirs, (ours, theirs)
        assert self.ends[-1].out.splitlines() == self.recorded.get("logger_sink", [])

    def assert_same_counters(self):
        """Only counters read once the agent had settled for the last time are final."""
        tail = list(takewhile(lambda step: step["do"][0] in LOOKS, self.recorded["steps"][-2::-1]))
        for step in (step for step in tail if step["do"][0] == "metrics"):
            for component, counters in step["observed"].items():
                ours = self.ends[-1].counters[component]
                # Flume's Received counts a batch again at each retry, and its Closed leaves out an open file.
                for name in ours.keys() & counters.keys() - {
                    "EventReceivedCount",
                    "ChannelWriteFail",
                    "ConnectionClosedCount",
                }:
                    assert ours[name] == int(counters[name]), f"{component} {name}"

    def assert_succeeded(self):
        assert all(ended.code in (0, -signal.SIGKILL) for ended in self.ends), self.ends
        return self

    def assert_same(self):
        self.assert_succeeded()
        self.assert_same_files()
        self.assert_same_observations()
        self.assert_same_counters()

    def line_of(self, text):
        return max(number for number, line in enumerate(self.conf.splitlines(), 1) if text in line)

    def assert_refused(self, *faults):
        """Each fault is some text of the line to blame, and some of what is said about it."""
        self.play().ends[0].assert_failed()
        for text, advice in faults:
            said = rf"agent\.conf:{self.line_of(text)}: error: .*{re.escape(advice)}"
            assert re.search(said, self.ends[0].log), self.ends[0].log
        assert not self.files()
        self.clear()
