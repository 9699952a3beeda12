"""The table of operations: all that the agent can be asked, by operators and by other agents.

A handler is a function of its request, and a generator if it must wait. `@operation` enters it in the table, and takes
the types of request and reply from its annotations. The gRPC service and `proto/admin.proto` follow from the table.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ..core.api.requests import Command, Report
from ..core.model.entries import LedgerEntry

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Any])
Task = Generator[None, None, T]  # work that yields while it waits


class RunsOn(Enum):
    ASKED = auto()  # the switch that is asked
    NAMED = auto()  # the one in the request's `switch`, with no need of a quorum
    LEADER = auto()  # the allocator's. The handler returns a Proposal


@dataclass(frozen=True)
class Proposal:
    entry: LedgerEntry | None  # committed unless this is a dry run
    lines: list[str]


@dataclass(frozen=True)
class Operation:
    handler: Callable[..., Any]
    reply: type
    runs_on: RunsOn
    changes: bool
    public: bool  # operators may ask for it, and not only agents
    level: int  # from which agents have it


OPERATIONS: dict[type, Operation] = {}


def operation(
    runs_on: RunsOn, *, changes: bool = False, public: bool = True, level: int = 1
) -> Callable[[Handler], Handler]:
    """Every Command changes something; `changes` is for any other request that does."""

    def enter(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        request, reply = hints["request"], hints["return"]
        reply = get_args(reply)[-1] if get_origin(reply) is Generator else Report if reply is Proposal else reply
        OPERATIONS[request] = Operation(handler, reply, runs_on, changes or issubclass(request, Command), public, level)
        return handler

    return enter
