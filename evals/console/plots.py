"""Lays out the plots that console/plot.html draws.

Positions are percentages of the plot, so that it fits any width while its text keeps its size.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from evals.stats.risk import RiskPoint
from evals.validation.promotion import Kind

MARKED = {Kind.PROMOTED.value: "good", Kind.REPROMOTED.value: "good", Kind.DEMOTED.value: "bad"}


class PlottedRun(NamedTuple):
    at: datetime
    record: Mapping[str, Any]
    kind: str


class Mark(NamedTuple):
    x: float = 0
    y: float = 0
    text: str = ""
    tone: str = ""


@dataclass
class Plot:
    description: str
    low: float
    high: float
    # The level that the line is held against.
    limit: Mark = field(default_factory=Mark)
    x_ticks: list[Mark] = field(default_factory=list)
    y_ticks: list[Mark] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    bands: list[str] = field(default_factory=list)
    whiskers: list[tuple[float, float, float]] = field(default_factory=list)
    dots: list[Mark] = field(default_factory=list)
    events: list[Mark] = field(default_factory=list)

    def y(self, value: float) -> float:
        return 100 - position(value, self.low, self.high)


def position(value: float, low: float = 0, high: float = 1) -> float:
    return round(100 * min(1, max(0, (value - low) / (high - low))), 2)


def kappa_history(runs: list[PlottedRun], floor: float) -> Plot | None:
    """Runs are evenly spaced, as they come in bursts. One that measured no κ leaves a gap."""
    lows = [run.record["kappa_ci"][0] for run in runs if _is_measured(run)]
    if not lows:
        return None
    plot = Plot("κ at each run, with its 95% interval", min(0, math.floor(min(lows) * 2) / 2), 1)
    plot.limit = Mark(y=plot.y(floor), text=f"floor {floor:g}")
    ticks = [-1, -0.5, 0, 0.5, 1] if plot.low else [0, 0.25, 0.5, 0.75, 1]
    plot.y_ticks = [Mark(y=plot.y(tick), text=f"{tick:g}") for tick in ticks if tick >= plot.low]
    placed = [(position(index + 0.5, 0, len(runs)), run) for index, run in enumerate(runs)]
    ends = [(0, runs[0], "start"), (100, runs[-1], "end")] if len(runs) > 1 else [(50, runs[0], "middle")]
    plot.x_ticks = [Mark(x, text=f"{run.at:%Y-%m-%d %H:%M}", tone=anchor) for x, run, anchor in ends]
    plot.events = [
        Mark(x, text=f"{run.kind}, {run.at:%Y-%m-%d %H:%M}", tone=MARKED[run.kind])
        for (x, run), before in zip(placed, [None, *runs], strict=False)
        # The timeline also notes a promoted subject's next pass, which changes nothing.
        if run.kind in MARKED and not (before and before.record.get("promoted") and run.record.get("promoted"))
    ]
    for is_measured, stretch in groupby(placed, lambda each: _is_measured(each[1])):
        if is_measured:
            _draw_stretch(plot, list(stretch))
    return plot


def _is_measured(run: PlottedRun) -> bool:
    return run.record.get("kappa") is not None and bool(run.record.get("kappa_ci"))


def _draw_stretch(plot: Plot, stretch: list[tuple[float, PlottedRun]]) -> None:
    dots, whiskers = [], []
    for x, run in stretch:
        kappa, (low, high) = run.record["kappa"], run.record["kappa_ci"]
        text = (
            f"κ {kappa:.2f} ({low:.2f} to {high:.2f}) on {run.record['validated_n']:,} items, {run.at:%Y-%m-%d %H:%M}"
        )
        dots.append(Mark(x, plot.y(kappa), text))
        whiskers.append((x, plot.y(low), plot.y(high)))
    plot.dots += dots
    plot.lines.append(" ".join(f"{dot.x},{dot.y}" for dot in dots))
    if len(stretch) == 1:  # A band would have no width.
        plot.whiskers += whiskers
    else:
        outline = [(x, low) for x, low, _ in whiskers] + [(x, high) for x, _, high in reversed(whiskers)]
        plot.bands.append(" ".join(f"{x},{y}" for x, y in outline))


def risk_and_coverage(curve: list[RiskPoint], region: Mapping[str, Any], max_risk: float) -> Plot | None:
    if not curve:
        return None
    # In whole steps of 20%, so that the four gridlines fall on round figures.
    high = min(1, math.ceil(5 * max(max_risk * 1.2, *(point["risk"] for point in curve))) / 5)
    plot = Plot("The share of accepted verdicts that are wrong, against the share that is accepted", 0, high)
    plot.limit = Mark(y=plot.y(max_risk), text=f"limit {max_risk:.0%}")
    plot.y_ticks = [Mark(y=100 - 25 * step, text=f"{high * step / 4:.0%}") for step in range(5)]
    anchors = {0: "start", 50: "middle", 100: "end"}
    plot.x_ticks = [Mark(x, text=f"{x}% accepted" if x == 50 else f"{x}%", tone=anchors[x]) for x in anchors]
    template = "Confidence from {threshold:.2f}: {coverage:.0%} accepted, {risk:.1%} of them wrong"
    plot.dots = [Mark(position(each["coverage"]), plot.y(each["risk"]), template.format(**each)) for each in curve]
    plot.lines = [" ".join(f"{dot.x},{dot.y}" for dot in plot.dots)]
    if "threshold" in region:
        plot.events = [Mark(position(region["coverage"]), text=f"threshold {region['threshold']:.2f}", tone="good")]
    return plot
