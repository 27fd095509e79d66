"""The suite's table and chart."""

import statistics
from dataclasses import dataclass
from pathlib import Path

OURS = "pk2cpp"
BY_HAND = "by_hand"


@dataclass
class Row:
    name: str
    seconds: dict[str, float]  # Of each contender.
    limit: float  # The seconds that the machine's measured rates allow.
    is_streaming: bool

    def ratio(self, contender: str) -> float:
        return self.seconds[OURS] / self.seconds[contender]

    def fastest_peer(self) -> str | None:
        peers = self.seconds.keys() - {OURS, BY_HAND}
        return min(peers, key=self.seconds.__getitem__, default=None)


HEADING = """\
| Workload | pk2cpp, ms | By hand, ms | Ratio | Fastest peer, ms | Ratio | Of the limit |
| --- | --- | --- | --- | --- | --- | --- |"""


def line_of(row: Row) -> str:
    ms = {name: f"{1000 * seconds:#.3g}".rstrip(".") for name, seconds in row.seconds.items()}
    peer = row.fastest_peer()
    cells = [row.name, ms[OURS], ms[BY_HAND], f"{row.ratio(BY_HAND):.2f}"]
    cells += [f"{ms[peer]} ({peer})", f"{row.ratio(peer):.2f}"] if peer else ["", ""]
    cells.append(f"{row.limit / row.seconds[OURS]:.0%}")
    return f"| {' | '.join(cells)} |"


def summary_of(rows: list[Row]) -> str:
    def worst(ratios: dict[str, float]) -> str:
        name = max(ratios, key=ratios.__getitem__)
        return f"at most {ratios[name]:.2f} ({name})"

    by_hand = {row.name: row.ratio(BY_HAND) for row in rows}
    mean = statistics.geometric_mean(by_hand.values())
    lines = [f"- Against Kokkos by hand: a geometric mean of {mean:.2f}, and {worst(by_hand)}."]
    if peers := {row.name: row.ratio(peer) for row in rows if (peer := row.fastest_peer())}:
        lines.append(f"- Against the fastest peer: {worst(peers)}.")
    if shares := {row.name: row.limit / row.seconds[OURS] for row in rows if row.is_streaming}:
        name = min(shares, key=shares.__getitem__)
        lines.append(f"- Streaming: at least {shares[name]:.0%} of the copy's bandwidth ({name}).")
    return "\n".join(lines)


def draw(rows: list[Row], title: str, path: Path) -> None:
    # Figure draws without a display, which pyplot would look for.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.5 + 0.34 * len(rows)), layout="constrained")
    axes = figure.subplots()
    series = {
        "pk2cpp": [row.seconds[OURS] for row in rows],
        "Fastest peer": [row.seconds.get(row.fastest_peer() or "", float("nan")) for row in rows],
    }
    places = range(len(rows))

    def speed_ups(times: list[float]) -> list[float]:
        return [row.seconds[BY_HAND] / seconds for row, seconds in zip(rows, times, strict=True)]

    for shift, colour, (label, times) in zip(
        (-0.2, 0.2), ("#1565c0", "#b0b7bd"), series.items(), strict=True
    ):
        widths = [speed - 1 for speed in speed_ups(times)]
        axes.barh([place + shift for place in places], widths, 0.4, 1, color=colour, label=label)
    limits = speed_ups([row.limit for row in rows])
    axes.scatter(limits, places, marker="|", color="#c62828", s=160, label="Measured limit")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(places, [row.name for row in rows])
    axes.invert_yaxis()
    axes.set_xlabel("Speed, as a multiple of hand-tuned Kokkos")
    axes.set_title(title, fontsize="medium")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None})
