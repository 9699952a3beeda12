"""Checking the cabling, by the fabric's own rules and against a plan."""

from collections.abc import Sequence
from pathlib import Path

import click

from ...cabling.faults import Fault, find_faults
from ...cabling.observed import seen_cables
from ...cabling.plans import read_plan
from ...cabling.plans.compare import Comparison
from ...core.api.paths import Advice, GetAdvice
from ...core.api.views import Finding
from ...core.model.errors import Refused
from ..client import Client, TooOld
from ..output import fault_lines, findings, output_option, paragraph, show
from ..target import Target


@click.command()
@click.option(
    "--cabling",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also compare with the intended cabling: CSV, DOT, containerlab, NetBox or Hedgehog.",
)
@click.option(
    "--ports",
    type=click.Choice(["names", "aliases"]),
    help="What the file means where one port's alias is another's name.",
)
@output_option
@click.pass_obj
def check(target: Target, cabling: Path | None, ports: str | None, output: str) -> None:
    """Find wrong, bad and missing cables. Exits 1 if there are any, or if the fabric is unhealthy."""
    if ports and not cabling:
        raise click.UsageError("--ports describes a file. Name it with --cabling.")
    plan = read_plan(cabling) if cabling else None
    with target.connect() as client:
        switches, status = client.fabric().switches, client.status()
        advice, gaps = _advice(client)
    cables = list(seen_cables(switches))
    faults, notes, not_checked = find_faults(switches, cables), [], []
    if plan:
        comparison = Comparison(plan, switches, cables, ports)
        faults, notes, not_checked = faults + comparison.faults, comparison.notes, comparison.not_checked
    notes = [*notes, *gaps]
    problems = _others(status.problems, faults)

    def text() -> str:
        count = {0: "no faults", 1: "1 fault"}.get(len(faults), f"{len(faults)} faults")
        checked = f"{len(cables)} cable{'s' * (len(cables) != 1)}{' against the plan' if plan else ''}"
        summary = f"Checked {checked}: {count}."
        details = [*fault_lines(faults), *findings("Other problems", problems), *paragraph("Not checked", notes)]
        details += paragraph("Single points of failure", [each.message for each in advice])
        return "\n\n".join([summary, *details])

    passed = status.healthy and not faults
    result = {"passed": passed, "cables": len(cables), "faults": faults, "problems": problems, "notes": notes}
    show(result | {"not_checked": not_checked, "advice": advice}, output, text)
    raise SystemExit(0 if passed else 1)


def _advice(client: Client) -> tuple[Sequence[Finding], Sequence[str]]:
    """With why there is none. The check stands without it."""
    try:
        return client.ask(GetAdvice(), Advice).advice, ()
    except TooOld:
        return (), ()
    except Refused as refusal:
        return (), [f"Single points of failure are not known. {refusal}"]


def _others(problems: Sequence[Finding], faults: Sequence[Fault]) -> list[Finding]:
    """`status` has a faulty cable at one of its ends."""
    told = {(end.name, end.port, fault.code) for fault in faults for end in fault.ends}
    return [problem for problem in problems if (problem.switch, problem.port, problem.code) not in told]
