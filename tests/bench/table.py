"""Races as rows of a Markdown table."""

from measure import Contestant, Race

HEADINGS = ["Work", "Data", "Ours", "Peers", "Ratio", "Target", "Met"]
HEADER = f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def result(contestant: Contestant) -> str:
    if not contestant.samples:
        return "not measured"
    once = ", one run" if len(contestant.samples) == 1 else ""
    return f"{duration(contestant.seconds)} ({contestant.peak_mb:,.0f} MB{once})"


def conditions(race: Race) -> dict[str, bool | None]:
    """Each part of the target and whether it holds, or None if that was not measured."""
    target, ours, peer = race.target, race.ours, race.fastest_peer()
    ran = bool(ours.samples)
    found: dict[str, bool | None] = {}
    if target.ratio:
        found[f"{target.ratio:g}x"] = peer.seconds / ours.seconds >= target.ratio if ran and peer else None
    if target.seconds:
        found[f"under {duration(target.seconds)}"] = ours.seconds < target.seconds if ran else None
    if target.peak_mb:
        found[f"under {target.peak_mb:g} MB"] = ours.peak_mb < target.peak_mb if ran else None
    if target.no_larger and ran and peer:
        share = ours.output_bytes / peer.output_bytes
        found[f"files no larger (ours are {share:.0%} of {peer.name}'s)"] = share <= 1
    return found


def row(work: str, data: str, race: Race) -> str:
    peer, holds = race.fastest_peer(), conditions(race)
    # Rounded down, so that a near miss does not print as its target.
    ratio = f"{100 * peer.seconds // race.ours.seconds / 100:.2f}x" if peer and race.ours.samples else ""
    met = "not measured" if None in holds.values() else "yes" if all(holds.values()) else "**no**"
    met = met if holds else ""
    peers = "; ".join(f"{peer.name} {result(peer)}" for peer in race.peers)
    return f"| {' | '.join([work, data, result(race.ours), peers, ratio, ', '.join(holds), met])} |"
