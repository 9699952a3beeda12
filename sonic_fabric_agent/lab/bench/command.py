"""`fabric-lab bench`: which measures to take, and their medians and spread."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from ...cabling.limits import MAX_LAB_NODES, check_size
from ...cli.output import show, table
from ..lab import Lab
from ..progress import Ticker
from . import bgp_restart, dhcp, footprint, growth, lossy_link, silent_link
from .fabric import Figures, Run

SMALL_LABS = {
    "dhcp": (dhcp.measure, "a server that asks for its address"),
    "bgp-restart": (bgp_restart.measure, "the sessions of servers after a restart of BGP"),
    "silent-link": (silent_link.measure, "a link that drops everything, without BFD and with it"),
    "lossy-link": (lossy_link.measure, "a link that loses 10% of its packets, and one that loses 2%"),
}


@dataclass(frozen=True)
class Bench:
    spines: int
    leaves: int
    timing: str
    runs: int
    only: str | None
    neighbours: int
    watch: float
    churn: float
    bgp: str | None = None

    def __post_init__(self) -> None:
        # Two more leaves join the running fabric.
        check_size("this benchmark's lab", self.spines + self.leaves + 2, "nodes", MAX_LAB_NODES)

    def in_namespaces(self, lab: Lab) -> dict[str, Any]:
        ticker, report = Ticker(), dict[str, Any](cores=os.cpu_count())
        if self.only in (None, "cold-start", "fabric"):
            runs = []
            for run in range(self.runs):
                ticker.say(f"run {run + 1} of {self.runs}: {self.spines} spines, {self.leaves} leaves")
                watch = 0 if self.only == "cold-start" else self.watch
                runs.append(Run(lab, self.spines, self.leaves, self.timing, watch, self.bgp).measure())
            report |= {"spines": self.spines, "leaves": self.leaves, "timing": self.timing, "runs": self.runs}
            report |= summarise(runs)
        for name, (measure, what) in SMALL_LABS.items():
            if self.only in (None, name):
                ticker.say(what)
                report |= summarise([measure(lab, self.timing) for _ in range(self.runs)])
        if self.only in (None, "idle-agent"):
            ticker.say(f"one agent with {self.neighbours} neighbours")
            report |= footprint.measure(lab, self.neighbours, self.watch, self.churn)
        return report


def in_simulator(sizes: Sequence[int], servers: int) -> dict[str, Any]:
    """The smallest first, since the peak of memory is the whole process's."""
    ticker, fabrics = Ticker(), []
    for size in sorted(sizes):
        ticker.say(f"three tiers of {size} switches or more")
        fabrics.append(growth.measure(size, servers))
    return {"fabrics": fabrics}


def summarise(runs: Sequence[Figures]) -> dict[str, Any]:
    """The median of each figure, and its least and greatest. The ratio is that of the medians."""
    summary: dict[str, Any] = {}
    for measure, figures in runs[0].items():
        samples = {name: [run[measure][name] for run in runs] for name in figures}
        medians = {name: median(values) for name, values in samples.items()}
        if "baseline_seconds" in medians:
            medians["ratio"] = medians["seconds"] / medians["baseline_seconds"]
        summary[measure] = medians | {"spread": {name: [min(values), max(values)] for name, values in samples.items()}}
    return summary


def show_report(report: Mapping[str, Any], output: str) -> None:
    show(_rounded(report), output, lambda: table(("MEASURE", "FIGURE", "MEDIAN", "SPREAD"), _rows(_rounded(report))))


def _rows(report: Mapping[str, Any]) -> Iterator[tuple[object, ...]]:
    measures = {f"{fabric['switches']} switches": fabric for fabric in report.get("fabrics", ())} or report
    for measure, figures in measures.items():
        for name, value in figures.items() if isinstance(figures, dict) else ():
            if name != "spread":
                spread = figures.get("spread", {}).get(name)
                yield measure, name, value, " to ".join(map(str, spread)) if spread else None


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value
