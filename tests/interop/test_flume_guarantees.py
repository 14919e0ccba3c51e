"""What an agent promises when it is killed, stopped, starved of disk or misconfigured."""

import ctypes
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from flume_agent import DEADLINE_SECONDS, STUCK, append, files_in, numbered, terminated

pytest_plugins = ["flume_agent"]

SOURCE_BATCH, SINK_BATCH = 7, 11
BATCHES = {"source": {"batchSize": SOURCE_BATCH}, "sink": {"hdfs.batchSize": SINK_BATCH}}
NETCAT = {"type": "netcat", "bind": "127.0.0.1", "port": "${PORT}"}
MEMORY = {"type": "memory", "capacity": 10_000}
BODY_AS_HEADER = {
    "interceptors": "i",
    "interceptors.i.type": "regex_extractor",
    "interceptors.i.regex": "(.+)",
    "interceptors.i.serializers": "s",
    "interceptors.i.serializers.s.name": "to",
}
NAMES = pytest.mark.parametrize("name", ["access.log", "access.log.*"], ids=["exact", "pattern"])


def rotated(flume):
    return sorted(flume.input.glob("access.log.*"), key=lambda path: -int(path.suffix[1:]))


def shift(flume):
    """Frees the name access.log.1, as logrotate does."""
    for path in rotated(flume):
        path.rename(path.with_suffix(f".{int(path.suffix[1:]) + 1}"))
    return flume.input / "access.log.1"


def collect(flume):
    """Takes away what has landed, all of which must be closed and end in a whole line."""
    lines = flume.landed()
    for path in files_in(flume.output):
        assert path.suffix != ".tmp"
        assert path.read_bytes().endswith(b"\n")
        path.unlink()
    return lines


def leave_backlog(flume):
    flume.attempt("--sink-every", 0).assert_failed("kept for the next start")


def has_read(flume):
    return f'"pos":{flume.access_log.stat().st_size},' in (flume.state / "pos.json").read_text()


@NAMES
def test_200_kills_amid_rotation_lose_and_tear_nothing(flume, name):
    flume.configure(
        source=BATCHES["source"] | {"filegroups.f1": "${IN}/" + name},
        sink=BATCHES["sink"] | {"hdfs.rollCount": 150},
    )
    flume.access_log.touch()
    flume.run()
    chance, checked, written, kills = random.Random(name), 0, 0, 0
    for kill in range(1, 201):
        agent = flume.spawn() if chance.random() < 0.25 else None
        for _ in range(chance.randint(1, 4)):
            count = chance.randint(1, 120)
            data = terminated(numbered(written + 1, written + count))
            cut, written = chance.randrange(len(data)), written + count
            append(flume.access_log, data[:cut])
            # Most kills wait for the start, so that they fall in mid-flow however slow the machine.
            agent = agent or flume.start()
            time.sleep(chance.random() * 0.01)
            append(flume.access_log, data[cut:])
            if chance.random() < 0.3:
                flume.access_log.rename(shift(flume))
                flume.access_log.touch()
        time.sleep(chance.random() * 0.02)
        ended = agent.end(signal.SIGKILL)
        assert ended.code == -signal.SIGKILL, ended.log
        kills += 1
        # Clean runs in between hold each kill, or short string of kills, to its own bound.
        if kill == 200 or chance.random() < 0.4:
            flume.run()
            lines, wanted = collect(flume), set(numbered(checked + 1, written))
            assert not sorted(wanted - set(lines)), f"lost by kill {kill}"
            assert not sorted(set(lines) - wanted), f"torn or read again by kill {kill}"
            assert len(lines) - len(wanted) <= kills * (SOURCE_BATCH + SINK_BATCH), f"kill {kill}"
            checked, kills = written, 0
            # New logs then get the inodes of old ones.
            for path in rotated(flume)[:-2]:
                path.unlink()


def test_kills_while_files_are_being_opened_leave_no_tmp(flume):
    flume.configure(
        source={"type": "seq", "batchSize": 100}, channel={"type": "memory"}, sink={"hdfs.rollCount": 1}
    )
    chance = random.Random(1)
    for _ in range(30):
        agent = flume.start()
        time.sleep(chance.random() * 0.02)
        agent.end(signal.SIGKILL)
    flume.configure()
    flume.run()
    assert not list(flume.output.glob("*.tmp"))


@pytest.mark.parametrize("kind", ["TAILDIR", "spooldir"])
@pytest.mark.parametrize(("point", "doubled"), [("put", 7), ("written", 7), ("delivered", 0)])
def test_a_kill_doubles_only_the_batch_under_way(flume, kind, point, doubled):
    spooldir = {"type": "spooldir", "spoolDir": "${IN}"} if kind == "spooldir" else {}
    flume.configure(source=BATCHES["source"] | spooldir, sink=BATCHES["sink"])
    flume.feed(1, 40)
    flume.run("--kill-at", point)
    flume.run()
    assert Counter(collect(flume)) == Counter(numbered(1, 40) + numbered(1, doubled))


def test_a_restart_cuts_half_a_record_from_an_open_file(flume):
    flume.configure(**BATCHES)
    flume.feed(1, 40)
    flume.run("--kill-at", "delivered")
    (left,) = flume.output.glob("*.tmp")
    append(left, b"line-00")
    flume.run()
    assert sorted(collect(flume)) == numbered(1, 40)


@NAMES
@pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])
def test_copytruncate_loses_and_doubles_nothing(flume, name, is_running):
    flume.configure(source={"filegroups.f1": "${IN}/" + name})
    flume.feed(1, 30)
    agent = flume.start() if is_running else None
    for first in range(31, 331, 60):
        if agent:
            agent.wait_until(lambda first=first: len(set(flume.landed())) >= first - 1)
        else:
            flume.run()
        flume.feed(first, first + 9)
        shutil.copyfile(flume.access_log, shift(flume))
        os.truncate(flume.access_log, 0)
        flume.feed(first + 10, first + 59)
    if agent:
        assert agent.end().code == 0
    flume.run()
    assert sorted(flume.landed()) == numbered(1, 330)


def test_a_copy_seen_before_the_truncation_doubles_nothing(flume):
    flume.configure()
    flume.access_log.touch()
    flume.run()
    flume.feed(1, 10)
    shutil.copyfile(flume.access_log, copy := shift(flume))
    # File times are coarse, and this one must be after the first start.
    os.utime(copy, (time.time(),) * 2)
    flume.run()
    os.truncate(flume.access_log, 0)
    flume.feed(11, 15)
    flume.run()
    assert sorted(flume.landed()) == numbered(1, 15)


def test_a_spooled_file_replaced_while_it_is_read_is_not_marked_done_unread(flume):
    flume.configure(source={"type": "spooldir", "spoolDir": "${IN}", "pollDelay": 2000})
    flume.feed(1, 5)
    agent = flume.start()
    agent.wait_until(lambda: flume.landed() == numbered(1, 5))
    append(flume.state / "next", terminated(numbered(6, 8)))
    (flume.state / "next").rename(flume.access_log)
    agent.wait_until(lambda: not flume.access_log.exists())
    assert agent.end().code == 0
    assert flume.landed() == numbered(1, 8)


def test_a_backup_sink_gets_nothing_while_the_primary_is_healthy(flume):
    flume.configure(source={"type": "seq", "totalEvents": 50_000}, channel=MEMORY, sink={"type": "null"})
    group = [
        "sinks = k1 k2",
        "processor.type = failover",
        "processor.priority.k1 = 9",
        "processor.priority.k2 = 1",
    ]
    lines = ["sinks = k1 k2", "sinks.k2.type = null", "sinks.k2.channel = c1", "sinkgroups = g"]
    lines += [f"sinkgroups.g.{line}" for line in group]
    append(flume.conf, "".join(f"a1.{line}\n" for line in lines).encode())
    assert flume.run().counters["SINK.k2"]["EventDrainSuccessCount"] == 0


@pytest.mark.parametrize("tail", ["header", "payload", "zeros"])
def test_a_torn_log_tail_is_reported_and_cut(flume, tail):
    flume.configure()
    flume.feed(1, 250)
    leave_backlog(flume)
    log = flume.state / "data/log-1"
    record = log.read_bytes()[8:]
    append(log, {"header": record[:9], "payload": record[:200], "zeros": bytes(4096)}[tail])
    flume.feed(251, 300)
    assert "log-1 has a torn tail" in flume.run().log
    assert flume.landed() == numbered(1, 300)


def test_damage_before_committed_events_is_refused_and_left_alone(flume):
    flume.configure()
    flume.feed(1, 250)
    leave_backlog(flume)
    log = flume.state / "data/log-1"
    damaged = log.read_bytes().replace(b"line-000050", b"line-999999")
    log.write_bytes(damaged)
    flume.attempt("--until-idle").assert_failed("log-1 is damaged")
    assert log.read_bytes() == damaged


def on_a_full_disk(flume, limit):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    return flume.attempt("--until-idle", preexec_fn=fill)


def test_a_full_disk_under_the_channel_is_reported_and_loses_nothing(flume):
    flume.configure()
    flume.feed(1, 5000)
    on_a_full_disk(flume, 20_000).assert_failed("channel c1 cannot be written", "make room")
    flume.run()
    assert collect(flume) == numbered(1, 5000)


def test_a_full_disk_under_the_sink_is_reported_and_loses_nothing(flume):
    flume.configure()
    flume.feed(1, 5000)
    leave_backlog(flume)
    on_a_full_disk(flume, 20_000).assert_failed("sink k1", "cannot write", "left in channel c1")
    flume.run()
    assert collect(flume) == numbered(1, 5000)


def test_a_disk_that_is_full_at_the_start_is_reported_and_loses_nothing(flume):
    flume.configure()
    flume.feed(1, 500)
    on_a_full_disk(flume, 0).assert_failed("cannot", str(flume.state))
    flume.run()
    assert collect(flume) == numbered(1, 500)


def obey_permissions():
    """Takes from root its right to write anywhere. Other users never had it, and for them the call fails."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


@pytest.mark.parametrize("obstacle", ["file", "permissions"])
def test_an_unwritable_sink_folder_is_reported_and_loses_nothing(flume, obstacle):
    flume.configure(sink={"hdfs.path": "file://${OUT}/logs"})
    flume.feed(1, 50)
    folder = flume.output / "logs"
    folder.touch() if obstacle == "file" else folder.mkdir(0o555)
    ended = flume.attempt("--until-idle", preexec_fn=obey_permissions)
    ended.assert_failed(str(folder), "50 events left in channel c1")
    folder.unlink() if obstacle == "file" else folder.chmod(0o755)
    flume.run()
    assert collect(flume) == numbered(1, 50)


def test_a_second_agent_on_one_file_channel_is_refused(flume):
    flume.configure()
    first = flume.start()
    flume.attempt("--until-idle").assert_failed("another agent", str(flume.state / "data"))
    flume.feed(1, 10)
    first.wait_until(lambda: flume.landed() == numbered(1, 10))


def test_the_log_reclaims_its_space(flume):
    flume.configure(sink={"type": "null"})
    flume.access_log.write_bytes((b"x" * 9999 + b"\n") * 4000)

    def used():
        return sum(path.stat().st_size for path in files_in(flume.state / "data"))

    leave_backlog(flume)
    assert used() > 39_000_000
    assert flume.run().counters["SINK.k1"]["EventDrainSuccessCount"] == 4000
    assert used() < 10_000_000


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_a_stop_drains_a_memory_channel(flume, how):
    flume.configure(channel=MEMORY, sink={"hdfs.path": "file://${OUT}/logs"})
    flume.feed(1, 5000)
    (flume.output / "logs").touch()
    agent = flume.start()
    agent.wait_for_log(STUCK)
    agent.wait_until(lambda: has_read(flume))
    (flume.output / "logs").unlink()
    assert agent.end(how).code == 0
    assert collect(flume) == numbered(1, 5000)


def test_ctrl_c_with_a_stuck_sink_exits_1_with_the_count(flume):
    flume.configure(channel=MEMORY, sink={"hdfs.path": "file://${OUT}/logs"})
    flume.feed(1, 250)
    (flume.output / "logs").touch()
    agent = flume.start()
    agent.wait_until(lambda: has_read(flume))
    agent.end().assert_failed("250 events left in channel c1", "sink k1")


def test_an_idle_agent_uses_under_a_hundredth_of_a_core(flume):
    spool = flume.input / "spool"
    spool.mkdir()
    flume.access_log.touch()
    sources = {
        "TAILDIR": {},
        "netcat": NETCAT,
        "spooldir": {"type": "spooldir", "spoolDir": spool},
        "exec": {"type": "exec", "command": "sleep 600"},
    }
    agents = {}
    for kind, source in sources.items():
        flume.configure(source=source, channel={"dataDirs": "${STATE}/" + kind})
        agents[kind] = flume.start()

    def cpu_seconds(agent):
        fields = Path(f"/proc/{agent.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    # This is CPU time, to which other work on the machine does not add.
    began, before = time.monotonic(), {kind: cpu_seconds(agent) for kind, agent in agents.items()}
    time.sleep(6)
    used = {kind: cpu_seconds(agent) - before[kind] for kind, agent in agents.items()}
    assert max(used.values()) < (time.monotonic() - began) / 100, used


def test_a_netcat_line_shows_in_the_logger_with_nothing_to_push_it(flume):
    flume.configure(source=NETCAT, channel=MEMORY, sink={"type": "logger"})
    agent = flume.start()
    with agent.connect() as client:
        for word in ("hello", "again"):
            client.sendall(f"{word}\n".encode())
            agent.wait_until(lambda word=word: agent.out.read_text().endswith(f" {word} }}\n"))


@pytest.mark.parametrize(
    "sink",
    [
        {"hdfs.path": "file://${OUT}/a/b/%{to}"},
        {"hdfs.path": "file://${OUT}/a/b/x%{to}/y"},
        {"hdfs.path": "file://${OUT}/a/b/.%{to}"},
        {"hdfs.path": "file://${OUT}/a/b", "hdfs.filePrefix": "%{to}"},
    ],
    ids=["folder", "infix", "after-dot", "prefix"],
)
def test_a_header_cannot_lead_out_of_the_sinks_folder(flume, sink):
    flume.configure(source=BODY_AS_HEADER, sink=sink)
    values = ["good", "..", ".", "../up", "/../../up", "./up", f"{flume.output}/whole", "..\\up", "a\0b"]
    flume.access_log.write_text("".join(f"{value}\n" for value in values))
    counters = flume.run().counters
    assert all(path.is_relative_to(flume.output / "a/b") for path in files_in(flume.output))
    assert len(flume.landed()) == len(values)
    assert counters["SINK.k1"]["Rejected"] > 0


def test_a_header_too_long_for_a_name_blocks_no_other_event(flume):
    flume.configure(source=BODY_AS_HEADER, sink={"hdfs.path": "file://${OUT}", "hdfs.filePrefix": "%{to}"})
    flume.access_log.write_bytes(terminated([b"before", b"x" * 245, b"x" * 300, b"y/" * 3000, b"after"]))
    flume.run()
    assert len(flume.landed()) == 5


@pytest.mark.parametrize(
    "source", [{}, {"type": "spooldir", "spoolDir": "${IN}"}], ids=["TAILDIR", "spooldir"]
)
def test_faithful_drops_nothing_that_flume_keeps(flume, source):
    flume.configure(source=source, channel={"type": "memory"})
    flume.feed(1, 500)
    flume.run("--faithful", "--sink-every", 3)
    assert flume.landed() == numbered(1, 500)


def test_faithful_netcat_does_not_acknowledge_a_dropped_line(flume):
    channel = {"type": "memory", "capacity": 1, "transactionCapacity": 1, "keep-alive": 0}
    flume.configure(NETCAT, channel, {"hdfs.path": "file://${OUT}/logs", "hdfs.batchSize": 1})
    (flume.output / "logs").touch()
    with flume.spawn("--faithful").connect() as client, client.makefile("rb") as replies:
        client.sendall(b"kept\ndropped\n")
        assert replies.readline() == b"OK\n"
        assert replies.readline().startswith(b"FAILED")


def test_a_closed_pipe_under_the_logger_is_no_error(flume):
    flume.configure(source={"type": "seq", "totalEvents": 20_000}, channel=MEMORY, sink={"type": "logger"})
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", "ingestlab flume-ng agent -f agent.conf --until-idle | head -1"],
        env=flume.workbench.env,
        cwd=flume.workbench.folder,
        timeout=DEADLINE_SECONDS,
        check=False,
    )
    assert done.returncode == 0


# The traps that are errors are checked on their recordings, in test_flume_cases.py.
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("sinks.k1.hdfs.rollcount = 0", "Did you mean hdfs.rollCount"),
        ("sinks.k1.rollSize = 0", "Did you mean hdfs.rollSize"),
        ("sinks.k1.hdfs.serializer = text", "Did you mean serializer"),
        ("channels.c1.transactioncapacity = 100", "Did you mean transactionCapacity"),
        ("sinks.k1.hdfs.bogus = 1", "unknown"),
        ("sinks.k1.hdfs.rollCount : 20", "later value wins"),
        ("sinks.k1.hdfs.filePrefix =", "default applies"),
        ("sinks.k1.hdfs.filePrefix = ₹", "Latin-1"),
        ("sources.r1.interceptors.i.regex = GET ", "spaces at the end"),
    ],
)
def test_check_reports_a_harmless_trap_with_its_line(flume, line, said):
    flume.configure(source={"interceptors": "i", "interceptors.i.type": "regex_filter"})
    append(flume.conf, f"a1.{line}\n".encode())
    checked = flume.attempt(command="check")
    assert checked.code == 0, checked.out
    number = len(flume.conf.read_text().splitlines())
    assert re.search(rf"^agent\.conf:{number}: (warning|note): .*{said}", checked.out, re.MULTILINE)
