"""The outcome of a check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from ..core.model.errors import BadInput, Refused
from ..core.model.text import printable, some
from ..sonic.db.interface import DatabaseDown


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_APPLICABLE = "not-applicable"


@dataclass(frozen=True)
class Outcome:
    check: str
    result: Result
    message: str
    findings: tuple[str, ...] = ()


class NotApplicable(Exception):
    """There is nothing of this kind on the switch to check."""


Check = Callable[[], Iterable[str]]  # gives what is wrong


def outcome_of(name: str, claim: str, check: Check) -> Outcome:
    """A check that cannot be made fails."""
    try:
        findings = tuple(printable(finding, 300) for finding in check())
    except NotApplicable as why:
        return Outcome(name, Result.NOT_APPLICABLE, str(why))
    except (OSError, DatabaseDown, Refused, BadInput, ValueError, LookupError) as error:
        return Outcome(name, Result.FAIL, f"It could not be checked: {printable(str(error), 300)}")
    if findings:
        return Outcome(name, Result.FAIL, f"{some(list(findings), 3)}.", findings)
    return Outcome(name, Result.PASS, claim)
