"""A roll takes the switches in turn through a command that the client runs. Add a new field last.

The client calls BeginRoll, and then AdvanceRoll every few seconds, also while its command runs, until it has ended.
"""

from dataclasses import dataclass
from enum import StrEnum

from ..model.site import Turn
from .between_agents import SessionCount
from .requests import Command

AT_ONCE = 16
SETTLE = 10


@dataclass(frozen=True)
class BeginRoll(Command):
    """Or resume the one that has halted, on whichever switch that began."""

    token: int  # the client picks it at random
    command: str  # a digest, to tell one roll from another
    switches: tuple[str, ...] = ()  # none means all
    skip: tuple[str, ...] = ()
    no_drain: bool = False
    at_once: int = 0  # 16 if it is 0
    resume: bool = False  # although the command is another
    force: bool = False


@dataclass(frozen=True)
class AbortRoll(Command):
    pass


@dataclass(frozen=True)
class AdvanceRoll:
    token: int
    ran: tuple[str, ...] = ()  # the chassis ids for which the command has succeeded
    settle: int = 0  # for how many seconds a switch must be well
    halt: bool = False
    is_halting: bool = False  # no further switch is to be begun


class Stage(StrEnum):
    DRAINING = "draining"
    DUE = "due"  # for the command
    RETURNING = "returning"
    UNDRAINED = "undrained"


@dataclass(frozen=True)
class Visit:
    """A switch whose turn it is, with what it had before."""

    chassis_id: str
    name: str
    loopback: str
    stage: Stage
    was_drained: bool
    ports: tuple[str, ...]  # those that were up
    sessions: tuple[SessionCount, ...]


@dataclass(frozen=True)
class RollProgress:
    batch: tuple[Visit, ...]
    done: int
    left: int  # with the batch. At 0 the roll has ended
    waiting: tuple[str, ...]  # for what


@dataclass(frozen=True)
class Roll:
    """As the switch that runs it stores it."""

    version: int
    token: int  # 0 once it has halted
    command: str
    by: str
    drains: bool
    force: bool
    at_once: int
    left: tuple[str, ...]  # without the batch
    skipped: tuple[str, ...]
    exposed: tuple[Turn, ...]  # the ports of the servers that the preview said would be cut off
    batch: tuple[Visit, ...] = ()
    done: int = 0


@dataclass(frozen=True)
class GetRoll:
    """Only between agents."""

    give_up: bool = False  # the caller has taken it over, or aborts it


@dataclass(frozen=True)
class HeldRoll:
    roll: Roll | None
    silence: int  # for how many seconds its client has not called
