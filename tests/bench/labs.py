"""The races over the labs, which bring their own data."""

import json
from pathlib import Path

from measure import Contestant, Failed, Race, Target, ingestlab, python


def printed_something(folder: Path) -> None:
    if not (folder / "stdout").read_text().strip():
        raise Failed("wrong output: nothing was printed")


def compression() -> Race:
    shown: list[str] = []

    def keep(folder: Path) -> None:
        printed_something(folder)
        shown.append((folder / "stdout").read_text().replace(",", ""))

    def agrees(folder: Path) -> None:
        """Only CSV has the same size from every writer."""
        sizes = json.loads((folder / "stdout").read_text())["result"]
        for name in ("nine", "repetitive", "varied", "distinct"):
            if shown and str(sizes[name]["csv"]) not in shown[0]:
                raise Failed(f"wrong output: the lab does not show {sizes[name]['csv']} bytes of {name} CSV")

    peer = Contestant("pyarrow and fastavro", python("compression_lab"), agrees)
    return Race(Target(ratio=5), Contestant("ours", ingestlab("lab", 13), keep), [peer])


def every_lab() -> Race:
    return Race(Target(seconds=2), Contestant("ours", ingestlab("lab", "all"), printed_something), [])
