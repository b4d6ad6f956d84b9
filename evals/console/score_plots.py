"""Lays out scores and their intervals, as percentages of an axis that fits them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from evals.console.plots import Mark, Plot, position
from evals.decisions.estimates import Period
from evals.decisions.measures import Figure, Measure
from evals.decisions.ranking import Ranking
from evals.decisions.versus import Versus

TICKS = 5


class Bar(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, numbers: Iterable[float], least: float, greatest: float) -> "Axis":
        """On round figures, and within the scale."""
        given = list(numbers) or [least, greatest]
        rough = max(max(given) - min(given), (greatest - least) / 50) / TICKS
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        low, high = math.ceil(min(given) / step - 1) * step, math.floor(max(given) / step + 1) * step
        return cls(max(least, low), min(greatest, high), step)

    def at(self, number: float) -> float:
        return position(number, self.low, self.high)

    @property
    def ticks(self) -> list[Mark]:
        steps = range(math.ceil(self.low / self.step - 1e-9), math.floor(self.high / self.step + 1e-9) + 1)
        return [Mark(self.at(each * self.step), text=f"{each * self.step:g}") for each in steps]

    def bar(self, figure: Figure | None) -> Bar | None:
        return Bar(self.at(figure["value"]), self.at(figure["low"]), self.at(figure["high"])) if figure else None


def _ends(figures: Iterable[Figure | None]) -> list[float]:
    return [end for figure in figures if figure for end in (figure["low"], figure["high"])]


def leaderboard(ranking: Ranking) -> dict[str, Any]:
    """For console/board.html, which needs nothing else."""
    rows = ranking["candidates"]
    by_judge = [row["judge"]["value"] for row in rows if row["judge"]]
    axis = Axis.around([*_ends(row["corrected"] or row["judge"] for row in rows), *by_judge], *ranking["scale"])
    return {
        **ranking,
        "ticks": axis.ticks,
        "rows": [{**row, "bar": axis.bar(row["corrected"]), "judge_bar": axis.bar(row["judge"])} for row in rows],
        "reasons": list(dict.fromkeys(row["refusal"] for row in rows if "refusal" in row)),
        "left_out_n": sum(row["left_out_n"] for row in rows),
    }


def differences(versus: Versus, span: float) -> dict[str, Any]:
    figures = {"Corrected": versus["difference"], "The judge alone": versus["judge_difference"]}
    axis = Axis.around([*_ends(figures.values()), 0, -versus["margin"]], -span, span)
    return {
        "ticks": axis.ticks,
        "zero": axis.at(0),
        "margin": axis.at(-versus["margin"]),
        "rows": [{"name": name, "figure": figure, "bar": axis.bar(figure)} for name, figure in figures.items()],
    }


@dataclass
class TrendPlot(Plot):
    judge_line: str = ""
    judge_dots: Sequence[Mark] = ()


def trend(periods: Sequence[Period], measure: Measure) -> TrendPlot | None:
    """A period with no corrected score leaves a gap in that line."""
    if not periods:
        return None
    numbers = [
        *_ends(each["corrected"] for each in periods),
        *(each["judge"]["value"] for each in periods if each["judge"]),
    ]
    axis = Axis.around(numbers, measure.least, measure.least + measure.span)
    plot = TrendPlot("The corrected score of each period with its 95% interval, and the judge's", axis.low, axis.high)
    plot.y_ticks = [Mark(y=100 - tick.x, text=tick.text) for tick in axis.ticks]
    days = [datetime.fromisoformat(each["start"]).toordinal() for each in periods]
    room = (days[-1] - days[0]) / 40 or 1
    placed = [(position(day, days[0] - room, days[-1] + room), each) for day, each in zip(days, periods, strict=True)]
    ends = [(placed[0], "start"), (placed[-1], "end")] if len(placed) > 1 else [(placed[0], "middle")]
    plot.x_ticks = [Mark(x, text=each["start"][:10], tone=anchor) for (x, each), anchor in ends]
    plot.judge_dots = [_dot(plot, x, each, figure) for x, each in placed if (figure := each["judge"])]
    plot.judge_line = _points(plot.judge_dots)
    for _, stretch in groupby(placed, lambda each: each[1]["corrected"] is None):
        known = [(x, each, figure) for x, each in stretch if (figure := each["corrected"])]
        dots = [_dot(plot, *each) for each in known]
        plot.dots += dots
        plot.lines += [_points(dots)] * (len(dots) > 1)
        plot.whiskers += [(x, plot.y(figure["low"]), plot.y(figure["high"])) for x, _, figure in known]
    return plot


def _dot(plot: Plot, x: float, period: Period, figure: Figure) -> Mark:
    text = f"{period['start'][:10]}: {figure['value']:.3f} ({figure['low']:.3f} to {figure['high']:.3f})"
    return Mark(x, plot.y(figure["value"]), text)


def _points(dots: Sequence[Mark]) -> str:
    return " ".join(f"{dot.x},{dot.y}" for dot in dots)
