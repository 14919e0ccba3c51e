"""Every run recorded from Flume 1.11.0, replayed.

An outcome must be Flume's, unless a `@difference` test claims the run. That test says what is right instead, and
its title must be a row of the table in docs/flume.md.
"""

import json
import re
from collections import Counter
from datetime import UTC, datetime

import pytest
from conftest import ROOT
from flume_agent import FULL, numbered
from flume_replay import SYNC_BYTES, Replay

pytest_plugins = ["flume_agent"]

RUNS = {
    f"{path.parent.name[:2]}/{run['name']}": (path.parent, run)
    for path in sorted(ROOT.parent.glob("shared/reference/flume/cases/*/expected.json"))
    for run in json.loads(path.read_text())["runs"]
}
TITLES, CLAIMED = set(), set()


def replays(*names):
    """Gives the test each of these runs as `run`, not yet played."""
    CLAIMED.update(names)
    return pytest.mark.parametrize("run", names, indirect=True)


def difference(title, *names):
    TITLES.add(title)
    return replays(*names)


@pytest.fixture
def run(request, shared, flume):
    return Replay(flume, *RUNS[request.param])


def played(run):
    return run.play().assert_succeeded()


def in_ticks(run, last, batch, tick_ms):
    """Lets the fixed clock pace the lines that the recording wrote as time went by."""
    run.conf += f"a1.sources.r1.batchSize = {batch}\n"
    run.steps = [["append_numbered", "${IN}/access.log", 1, last], ["start"], ["stop"]]
    run.tick_ms = tick_ms
    return played(run)


def recorded_but(run, *folders):
    return [file for file in run.recorded["files"] if file["dir"].split("/")[0] not in folders]


@replays("05/interval")
def test_roll_interval_runs_from_the_opening_of_a_file(run):
    in_ticks(run, last=9, batch=3, tick_ms=6000).assert_same_files()


@replays("19/one-broken")
def test_load_balancing_passes_over_a_broken_sink(run):
    run.blockers.add(run.flume.output / "k1")
    run.play().assert_same()


@replays("07/local-time")
def test_the_local_time_wins_over_the_header(run):
    played(run)
    header, local = run.recorded["files"]
    (folder,) = (run.flume.output / "local").iterdir()
    (file,) = folder.iterdir()
    # The year is the clock's, which also names the file.
    year = datetime.fromtimestamp(int(file.suffix[1:]) / 1000, UTC).year
    run.assert_same_files([header, local | {"dir": f"local/{year}"}])


@difference("Sync markers", "01/one-per-second", "01/one-per-five-seconds")
def test_a_trickle_differs_only_in_sync_markers(run):
    # At exactly 5 s the seventh event ties with the 30 s timer, and in the recording the event won.
    last, tick_ms = (61, 1000) if run.recorded["name"] == "one-per-second" else (19, 4999)
    in_ticks(run, last, 1, tick_ms).assert_same_files(ignoring=["bytes", "sequence_file"])
    for (ours, _), theirs in zip(run.files(), run.recorded["files"], strict=True):
        extra = ours["events"] - len(theirs["sequence_file"]["sync_marker_after_record"])
        assert ours["bytes"] == theirs["bytes"] + extra * SYNC_BYTES


@difference("Compressed sizes", "09/gzip", "10/avro-event")
def test_compressed_files_hold_the_same_in_about_the_same_size(run):
    played(run).assert_same_files(ignoring=["bytes"])
    for (ours, _), theirs in zip(run.files(), run.recorded["files"], strict=True):
        is_plain = theirs.get("avro", {}).get("codec") == "null"
        assert ours["bytes"] == pytest.approx(theirs["bytes"], rel=0 if is_plain else 0.1)


@difference("Invalid settings", "06/buckets")
def test_an_unknown_zone_is_refused(run):
    run.assert_refused(("= India", "Asia/Kolkata"))
    run.edit("= India", "= GMT")
    run.play().assert_same()


@difference("Invalid settings", "06/every-escape")
def test_an_unknown_round_unit_is_refused(run):
    run.assert_refused(("= minutes", "second or minute or hour"))
    run.edit("= minutes", "= minute")
    run.edit("k3.hdfs.round = true", "k3.hdfs.round = false")
    run.play().assert_same()


@difference("Invalid settings", "09/bad")
def test_bad_pairs_of_file_type_and_codec_are_refused(run):
    run.assert_refused(
        ("k1.hdfs.codeC", "CompressedStream"),
        ("k2.hdfs.fileType", "needs hdfs.codeC"),
        ("k3.hdfs.codeC", "zip"),
        ("k4.hdfs.fileType", "DataStream"),
    )
    run.edit("a1.sinks = k1 k2 k3 k4 k5", "a1.sinks = k5")
    run.edit("r1.channels = c1 c2 c3 c4 c5", "r1.channels = c5")
    run.play().assert_same()


REFUSALS = {
    "07/missing": ("hdfs.path", "useLocalTimeStamp"),
    "20/glob-not-regex": ("filegroups.f1", "regular expression"),
    "24/pipe-without-shell": ("command", "shell = /bin/sh -c"),
    "28/sink-batch-too-big": ("batchSize", "transactionCapacity"),
    "28/source-batch-too-big": ("batchSize", "transactionCapacity"),
    "28/capacity-below-transaction": ("capacity", "transactionCapacity"),
}
TRAPS = {
    "30/comment-after-number": ("# never", "not a comment"),
    "30/comment-after-path": ("# landing", "not a comment"),
    "30/comment-after-type": ("# fast", "not a comment"),
    "30/comment-after-capacity": ("# big", "not a comment"),
    "30/comment-after-boolean": ("# drop", "not a comment"),
    "30/single-backslash": (r"\d", r"Write \\d"),
    "30/single-backslash-filter": (r"\d", r"Write \\d"),
    "30/source-channel-singular": ("r1.channel ", "Write channels"),
    "30/sink-channels-plural": ("k1.channels", "Write channel"),
    "30/size-with-unit": ("128MB", "whole number"),
    "30/comma-list": ("c1, c2", "comma"),
    "30/unknown-type": ("= tail", "TAILDIR"),
}


@difference("Invalid settings", *REFUSALS)
def test_a_setting_that_cannot_work_is_refused(run, request):
    run.assert_refused(REFUSALS[request.node.callspec.params["run"]])


@difference("Slips in the properties file", *TRAPS)
def test_a_slip_is_refused_by_agent_and_by_check_with_its_line(run, request):
    text, advice = TRAPS[request.node.callspec.params["run"]]
    run.assert_refused((text, advice))
    checked = run.flume.attempt(command="check")
    assert checked.code == 1
    assert re.search(rf"agent\.conf:{run.line_of(text)}: error: .*{re.escape(advice)}", checked.out)


@difference("Wrong agent name", "30/wrong-agent-name")
def test_a_wrong_agent_name_is_refused_with_the_right_one(run):
    for ended in (run.play().ends[0], run.flume.attempt(command="check", name="agent1")):
        ended.assert_failed("agent.conf", "No configuration found", "agent1", "a1")


@difference("Non-ASCII values", "30/non-ascii-value")
def test_a_config_is_read_as_utf8(run):
    assert played(run).bodies() == ["{cur=₹} x".encode()]


@difference("An event with no usable time", "07/one-line-without-time")
def test_an_event_with_no_time_is_set_aside(run):
    lines = played(run).flume.access_log.read_bytes().splitlines()
    assert run.bodies("2025-08-12") == lines[:3] + lines[4:]
    (rejected,) = run.flume.output.glob("_rejected.*")
    assert rejected.read_bytes().endswith(lines[3] + b"\n")
    assert run.ends[0].counters["SINK.k1"]["Rejected"] == 1


@difference("An unparsable date", "14/unparsable-date")
def test_an_unparsable_date_adds_no_header(run):
    headers, bodies = zip(*(body.split(b" ", 1) for body in played(run).bodies()), strict=True)
    assert list(bodies) == run.input("bad-date.log").splitlines()
    assert [header == b"{}" for header in headers] == [b"not a date" in body for body in bodies]


@difference("Empty files", "11/empty-files")
def test_file_roll_makes_no_empty_files(run):
    played(run).assert_same_files([file for file in run.recorded["files"] if file["bytes"]])


@difference("A missing folder", "11/missing-directory")
def test_file_roll_makes_its_folder(run):
    assert played(run).bodies("nope") == run.input("access.log").splitlines()


@difference("Bytes that are not UTF-8", "15/search-replace-latin1")
def test_search_replace_keeps_other_bytes(run):
    assert played(run).bodies() == [b"caf\xe9 x"]


@difference("Bytes that are not UTF-8", "23/not-utf8")
def test_spooldir_keeps_any_bytes(run):
    assert played(run).bodies() == run.input("latin1.log").splitlines()


@difference("Line breaks", "24/odd-lines")
def test_exec_splits_only_at_a_newline(run):
    assert played(run).bodies() == [b"crlf", b"lone\rcr", b"caf\xe9"]


@difference("Line breaks", "23/long-lines")
def test_spooldir_keeps_long_lines_whole(run):
    assert played(run).bodies() == run.input("odd.log").split(b"\n")


@difference("Line breaks", "22/partial-after-idle")
def test_taildir_holds_half_a_line_past_its_idle_timeout(run):
    assert played(run).bodies() == [b"whole", b"partial"]


@difference("Empty files", "23/empty-file")
def test_an_empty_spooled_file_gives_no_event(run):
    played(run).assert_same_observations()
    assert not run.files()


@difference("A spooled name used twice", "23/name-reuse")
def test_spooldir_takes_a_name_again(run):
    assert played(run).bodies() == numbered(1, 10)
    names = {path.name for path in run.flume.input.iterdir()}
    assert names == {"access.log.COMPLETED", "access.log.1.COMPLETED", "other.log.COMPLETED"}


@difference("One of two channels full", "16/required-full")
def test_a_full_channel_doubles_nothing_in_the_other(run):
    run.blockers.add(run.flume.output / "stalled")
    run.play().ends[0].assert_failed(FULL, "10 events left in channel c2", "unread")
    assert run.bodies() == numbered(1, 20)


@difference("Failover from an hdfs sink", "18/hdfs-io-error")
def test_an_hdfs_sink_fails_over(run):
    assert played(run).bodies("backup") == run.input("access.log").splitlines()


@difference("A damaged position file", "20/empty-position-file")
def test_an_empty_position_file_is_refused(run):
    run.play().ends[1].assert_failed("pos.json is damaged", "delete it")
    assert run.bodies() == numbered(1, 10)


@difference("Rotation by rename", "21/rename-exact-name", "21/rename-wildcard", "21/rename-while-stopped")
def test_a_renamed_log_is_read_once(run):
    assert sorted(played(run).bodies()) == numbered(1, 20)


@difference("Rotation by copytruncate", "21/copytruncate-shorter", "21/copytruncate-regrown")
def test_a_truncated_log_is_reported_and_read_once(run):
    is_regrown = run.recorded["name"] == "copytruncate-regrown"
    assert sorted(played(run).bodies()) == ([b"head", *numbered(1, 10)] if is_regrown else numbered(1, 15))
    assert "truncated" in run.ends[0].log


@difference("netcat's odd lines", "25/lines")
def test_netcat_keeps_an_unterminated_line_and_what_follows_a_long_one(run):
    sent = [
        line for step in run.steps if step[0] == "netcat" for line in step[1].removesuffix("\n").split("\n")
    ]
    assert played(run).bodies() == [line.encode() for line in sent if len(line) < 512]
    refusal = "FAILED: Event exceeds the maximum length (512 chars, including newline)\n"
    replies = "".join(seen["reply"] for seen in run.seen.values())
    assert replies == "".join("OK\n" if len(line) < 512 else refusal for line in sent)


@difference("netcat's odd lines", "25/max-10-no-ack")
def test_netcat_counts_the_line_that_it_refuses(run):
    played(run).assert_same_observations()
    assert run.bodies() == [b"123456789", b"next"]
    assert run.ends[0].counters["SOURCE.r1"]["DroppedTooLong"] == 1


@difference("A full channel", "27/exec", "27/file-channel-exec", "27/netcat", "27/exec-healthy-sink-asleep")
def test_a_source_waits_for_room(run):
    # The log starts empty, so this changes nothing but that tail cannot start too late to see it all.
    run.conf = run.conf.replace("tail -F", "tail -n +1 -F")
    assert played(run).bodies() == numbered(1, run.recorded["accounting"]["produced"])
    assert all(seen["reply"] == "OK\n" * 13 for seen in run.seen.values())


@difference("Stopping with a backlog", "29/memory-backlog-stop")
def test_a_stop_counts_what_a_memory_channel_loses(run):
    run.play().ends[0].assert_failed("1,000 events left in channel c1", "lost")


@difference("Stopping with a backlog", "29/file-backlog-stop")
def test_a_stop_counts_what_a_file_channel_keeps(run):
    run.play().ends[0].assert_failed("1,000 events left in channel c1", "kept")
    run.assert_same_files()


@difference("Empty files", "29/memory-backlog-kill9")
def test_a_kill_loses_a_memory_backlog_and_leaves_no_file(run):
    assert not played(run).files()


@difference(
    "Repeats after a kill", "29/memory-kill9-before-position-write", "29/file-kill9-before-position-write"
)
def test_a_kill_repeats_at_most_a_batch_of_each_side(run):
    bodies = played(run).bodies()
    assert sorted(set(bodies)) == numbered(1, 1200)
    # Flume repeats 1001 to 1200. Only the last batch can still be under way here.
    assert {body for body, count in Counter(bodies).items() if count > 1} <= set(numbered(1101, 1200))


@difference(
    "Open files after a kill",
    "29/memory-kill9-mid-flow",
    "29/file-kill9-mid-flow",
    "29/committed-then-kill9-checksummed-fs",
    "29/committed-then-kill9-raw-fs",
)
def test_a_restart_finishes_the_files_of_a_killed_run(run):
    bodies, produced = played(run).bodies(), set(numbered(1, run.recorded["accounting"]["produced"]))
    assert {facts["name"] for facts, _ in run.files()} == {"FlumeData.<MS>"}
    assert set(bodies) <= produced
    assert len(bodies) - len(set(bodies)) <= 200
    assert len(produced - set(bodies)) <= (10_000 if "type = memory" in run.conf else 0)


@pytest.mark.parametrize("run", [name for name in RUNS if name not in CLAIMED], indirect=True)
def test_the_outcome_is_flumes(run):
    run.play().assert_same()


def test_the_manual_lists_exactly_these_differences():
    table = (ROOT / "docs/flume.md").read_text().split("## Differences from Flume")[1]
    assert set(re.findall(r"^\| (.+?) \|", table, re.MULTILINE)[1:]) == TITLES
