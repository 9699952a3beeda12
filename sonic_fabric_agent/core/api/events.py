"""One line of a switch's history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    at: str  # by that switch's own clock
    switch: str
    chassis_id: str
    serial: int
    by: str | None  # set if it is an operator's command
    message: str
