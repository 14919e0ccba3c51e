"""Runs the contestants of one race in turn, each in an empty folder, and keeps their times."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SLOW_SECONDS = 10
OUT_OF_THE_RUNNING = 1.5


class Failed(Exception):
    """A contestant did not finish, or gave a wrong output."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float


Runner = Callable[[Path], Sample]


@dataclass
class Contestant:
    name: str
    run: Runner
    check: Callable[[Path], None]
    samples: list[Sample] = field(default_factory=list)
    output_bytes: int = 0
    failure: str | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)

    @property
    def peak_mb(self) -> float:
        return max(sample.peak_mb for sample in self.samples)


@dataclass(frozen=True)
class Target:
    ratio: float | None = None
    """The fastest peer's time over ours."""
    seconds: float | None = None
    peak_mb: float | None = None
    no_larger: bool = False


@dataclass
class Race:
    target: Target
    ours: Contestant
    peers: list[Contestant]

    def fastest_peer(self) -> Contestant | None:
        return min((peer for peer in self.peers if peer.samples), key=lambda peer: peer.seconds, default=None)

    def is_worth_repeating(self, peer: Contestant) -> bool:
        fastest = self.fastest_peer()
        if fastest is None or not peer.samples:
            return False
        return peer.seconds <= min(SLOW_SECONDS, OUT_OF_THE_RUNNING * fastest.seconds)

    def run(self, folder: Path, repeats: int, repeat_all: bool) -> None:
        for turn in range(repeats):
            peers = [peer for peer in self.peers if turn == 0 or repeat_all or self.is_worth_repeating(peer)]
            for contestant in [self.ours, *peers]:
                if not contestant.failure:
                    take_turn(contestant, folder)


def take_turn(contestant: Contestant, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Nobody should wait on the writes that the last contestant left unsynced.
    os.sync()
    try:
        sample = contestant.run(folder)
        if not contestant.samples:
            contestant.check(folder)
            contestant.output_bytes = sum(path.stat().st_size for path in outputs(folder))
        contestant.samples.append(sample)
    except Failed as failure:
        contestant.failure, contestant.samples = str(failure), []
    shutil.rmtree(folder)


def outputs(folder: Path) -> list[Path]:
    """A contestant writes the file `out.EXTENSION`, or files in the folder `out`."""
    paths = [*folder.glob("out.*"), *folder.glob("out/*")]
    return sorted(path for path in paths if path.is_file() and not path.name.startswith(("_", ".")))


def command(*args: object, stdout: str = "stdout") -> Runner:
    """A whole process, start-up included."""

    def run(folder: Path) -> Sample:
        # A child of this process would inherit our own peak memory. A child of GNU time does not.
        timed = ["/usr/bin/time", "--format=%M", "--output=peak", *map(str, args)]
        env = {**os.environ, "INGESTLAB_HOME": str(folder / "home"), "TZ": "UTC"}
        with (folder / stdout).open("wb") as output:
            started = time.perf_counter()
            done = subprocess.run(
                timed, cwd=folder, env=env, stdout=output, stderr=subprocess.PIPE, check=False
            )
            seconds = time.perf_counter() - started
        if done.returncode != 0:
            raise Failed(f"exit {done.returncode}: {' '.join(done.stderr.decode().split())[-300:]}")
        return Sample(seconds, int((folder / "peak").read_text()) / 1024)

    return run


def ingestlab(*args: object, stdout: str = "stdout") -> Runner:
    return command(os.environ["INGESTLAB"], *args, stdout=stdout)


def python(peer: str, args: Sequence[object] = ()) -> Runner:
    """A function of peers.py, which times itself once its imports are done."""

    def run(folder: Path) -> Sample:
        whole = command(sys.executable, Path(__file__).with_name("peers.py"), peer, *args)(folder)
        return Sample(json.loads((folder / "stdout").read_text())["seconds"], whole.peak_mb)

    return run
