"""The races over a log: our Flume agent against rsyslog."""

import re
import subprocess
import time
from functools import partial
from pathlib import Path

import agree
from measure import Contestant, Failed, Race, Sample, Target, ingestlab

BATCH = 10_000
STALL_SECONDS = 120

AGENT = """
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = TAILDIR
a1.sources.r1.channels = c1
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = {log}
a1.sources.r1.positionFile = {folder}/position.json
a1.sources.r1.batchSize = {batch}
a1.channels.c1.type = {channel}
a1.channels.c1.capacity = 100000
a1.channels.c1.transactionCapacity = {batch}
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = file://{folder}/out
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.hdfs.batchSize = {batch}
a1.sinks.k1.hdfs.rollCount = 0
a1.sinks.k1.hdfs.rollInterval = 0
a1.sinks.k1.hdfs.rollSize = 0
"""
RSYSLOG = """
global(workDirectory="{folder}")
main_queue({queue} queue.dequeueBatchSize="{batch}")
module(load="imfile")
template(name="line" type="string" string="%rawmsg%\\n")
input(type="imfile" file="{log}" tag="log" ruleset="RSYSLOG_DefaultRuleset")
if $inputname == "imfile" then
    action(type="omfile" file="{folder}/out.log" template="line" ioBufferSize="1m")
"""
QUEUES = {
    "memory": 'queue.type="FixedArray" queue.size="100000"',
    "file": 'queue.type="Disk" queue.filename="queue"',
}


def agent(log: Path, channel: str, folder: Path) -> Sample:
    (folder / "agent.conf").write_text(AGENT.format(log=log, folder=folder, channel=channel, batch=BATCH))
    return ingestlab("flume-ng", "agent", "-n", "a1", "-f", "agent.conf", "--until-idle")(folder)


def rsyslog(log: Path, channel: str, folder: Path) -> Sample:
    """rsyslog never exits by itself, so the clock stops when its output is as long as the log."""
    config, output = folder / "rsyslog.conf", folder / "out.log"
    config.write_text(RSYSLOG.format(log=log, folder=folder, queue=QUEUES[channel], batch=BATCH))
    size, wanted = 0, log.stat().st_size
    started = grew = time.perf_counter()
    with subprocess.Popen(["/usr/sbin/rsyslogd", "-n", "-f", config, "-i", folder / "pid"]) as daemon:
        try:
            while size < wanted:
                if daemon.poll() is not None or time.perf_counter() - grew > STALL_SECONDS:
                    raise Failed(f"it stopped after {size} of {wanted} bytes")
                time.sleep(0.002)
                if output.exists() and output.stat().st_size > size:
                    size, grew = output.stat().st_size, time.perf_counter()
            (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())
            return Sample(grew - started, int(peak) / 1024)
        finally:
            daemon.terminate()


def tail(channel: str, log: Path) -> Race:
    check = partial(agree.lines, log)
    return Race(
        Target(ratio=8 if channel == "memory" else 20, peak_mb=64),
        Contestant("ours", partial(agent, log, channel), check),
        [Contestant("rsyslog", partial(rsyslog, log, channel), check)],
    )
