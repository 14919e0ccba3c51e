"""Times ingestlab and its peers in turn, checks every output, and prints a Markdown table.

Times are medians, with peak memory in brackets. The ratio is the fastest peer's time over ours. Python
peers are timed without their start-up and imports, but their memory includes the interpreter's.
Exits 1 if a contestant failed or gave a wrong output. A missed target only shows in the table.
"""

import argparse
import os
import platform
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import batch
import data
import neighbours
import streaming
import table
from databases import Servers
from measure import OUT_OF_THE_RUNNING, SLOW_SECONDS, Race
from shapes import LARGE_LOG_LINES, SHAPES

import labs

TABLE_WORKS: dict[str, Callable[[data.Table, Servers], Race]] = {
    "sqlite-parquet": partial(batch.import_parquet, "sqlite"),
    "sqlite-text": partial(batch.import_rows, "sqlite", "text"),
    "sqlite-avro": partial(batch.import_rows, "sqlite", "avro"),
    "postgres-parquet": partial(batch.import_parquet, "postgres"),
    "postgres-text": partial(batch.import_rows, "postgres", "text"),
    "postgres-avro": partial(batch.import_rows, "postgres", "avro"),
    "mysql-parquet": partial(batch.import_parquet, "mysql"),
    "export-postgres": batch.export,
    "convert-csv": partial(batch.convert, "csv"),
    "convert-avro": partial(batch.convert, "avro"),
    "cat-csv": batch.cat,
    **neighbours.WORKS,
}
LOG_WORKS = {f"flume-{channel}": partial(streaming.tail, channel) for channel in ("memory", "file")}
LAB_WORKS = {"lab-13": labs.compression, "lab-all": labs.every_lab}
WORKS = [*TABLE_WORKS, *LOG_WORKS, *LAB_WORKS]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    add = parser.add_argument
    add("--work", nargs="+", choices=WORKS, default=WORKS, metavar="WORK", help=", ".join(WORKS))
    add("--shape", nargs="+", choices=SHAPES, default=["mixed"], help="default: mixed")
    add(
        "--size",
        nargs="+",
        choices=["small", "large", "huge"],
        default=["small", "large"],
        help="90 rows; 3 million (2 million nullable rows, 300,000 wide rows, 1 million log lines); "
        "ten times that. Default: small large",
    )
    add("--rows", type=int, help="this many rows and log lines, in place of --size")
    add("--repeats", type=int, default=3, help="default: 3")
    add(
        "--repeat-all",
        action="store_true",
        help=f"also repeat peers that take over {SLOW_SECONDS} s or are {OUT_OF_THE_RUNNING}x behind the fastest",
    )
    add(
        "--cache",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "target" / "bench",
        help="for data and databases. Under root, the servers' accounts must reach it. Default: target/bench",
    )
    return parser.parse_args()


def races(options: argparse.Namespace, running: Servers) -> Iterator[tuple[str, str, Race]]:
    def counts(large: int) -> list[int]:
        sizes = {"small": batch.SMALL_ROWS, "large": large, "huge": 10 * large}
        return [options.rows] if options.rows else [sizes[size] for size in options.size]

    for work in options.work:
        if work in TABLE_WORKS:
            for shape in (SHAPES[name] for name in options.shape):
                for rows in counts(shape.large_rows):
                    race = TABLE_WORKS[work](data.Table(running.cache, shape, rows), running)
                    yield work, f"{rows:,} {shape.name} rows", race
        elif work in LOG_WORKS:
            for lines in counts(LARGE_LOG_LINES):
                yield work, f"{lines:,} log lines", LOG_WORKS[work](data.log(running.cache, lines))
        else:
            yield work, "the labs' own", LAB_WORKS[work]()


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {model}, {memory:.0f} GB"


def main() -> int:
    options, failures = parse(), []
    print(f"Median of {options.repeats} on {hardware()}. Peak memory is in brackets.\n\n{table.HEADER}")
    with Servers(options.cache.resolve()) as running:
        for work, rows, race in races(options, running):
            race.run(running.cache / "scratch", options.repeats, options.repeat_all)
            print(table.row(work, rows, race), flush=True)
            failed = [contestant for contestant in (race.ours, *race.peers) if contestant.failure]
            failures += [f"- {work}, {rows}, {it.name}: {it.failure}" for it in failed]
    if failures:
        print("\nNot measured:\n", *failures, sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
