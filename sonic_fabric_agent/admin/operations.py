"""The table of operations: all that the agent can be asked, by operators and by other agents.

A handler is a function of its request, and a generator if it must wait. That of a command returns a Change.
`@operation` enters it in the table, and takes the types of request and reply from its annotations. The gRPC service
and `proto/admin.proto` follow from the table.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ..core.api.requests import Command, Report
from ..core.decision.forecast import Forecast
from ..core.model.errors import Refused
from ..core.model.records import SwitchRecord
from ..core.topology.service import Client

K = TypeVar("K")
T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Any])
Task = Generator[None, None, T]  # work that yields while it waits


class RunsOn(Enum):
    ASKED = auto()  # the switch that is asked
    NAMED = auto()  # the one in the request's `switch`, with no need of a quorum
    LEADER = auto()  # the allocator's


Finder = Callable[[Any, Any], SwitchRecord]  # or the one that this picks, given the request and the context


@dataclass(frozen=True)
class Change:
    """What a command would do. Its handler only works that out; `admin/commands.py` previews it, or carries it out."""

    lines: Sequence[str]  # the first sums it up
    commit: Callable[[], Task[Sequence[str]]] | None = None  # gives further lines to report
    # Waits until it is in effect, or raises Pending. It gives whatever is known to take effect only later.
    confirm: Callable[[], Task[Sequence[str]]] | None = None
    forecast: Forecast | None = None
    details: Sequence[str] = ()  # shown after the links that change
    intended: Callable[[Client], bool] = lambda client: False  # a loss that is the command's very purpose


@dataclass(frozen=True)
class Operation:
    handler: Callable[..., Any]
    reply: type
    runs_on: RunsOn | Finder
    changes: bool
    exclusive: bool  # it may take a path away, so only one such runs in the fabric at a time
    public: bool  # operators may ask for it, and not only agents
    level: int  # from which agents have it
    even_if_removed: bool  # a leader that was removed still does it for a member


OPERATIONS: dict[type, Operation] = {}


def operation(
    runs_on: RunsOn | Finder,
    *,
    changes: bool = False,
    exclusive: bool = False,
    public: bool = True,
    level: int = 1,
    even_if_removed: bool = False,
) -> Callable[[Handler], Handler]:
    """Every Command changes something; `changes` is for any other request that does."""

    def enter(handler: Handler) -> Handler:
        hints = get_type_hints(handler)
        request, reply = hints["request"], hints["return"]
        reply = get_args(reply)[-1] if get_origin(reply) is Generator else reply
        writes = changes or issubclass(request, Command)
        OPERATIONS[request] = Operation(
            handler, Report if reply is Change else reply, runs_on, writes, exclusive, public, level, even_if_removed
        )
        return handler

    return enter


def run(operation: Operation, request: object, context: object) -> Task[Any]:
    result = operation.handler(request, context)
    return (yield from result) if isinstance(result, Generator) else result


def gather(tasks: Mapping[K, Task[T]]) -> Task[dict[K, T | Refused]]:
    """Runs them all at once. The results keep their order, so that no preview depends on who answered first."""
    results: dict[K, T | Refused] = {}
    while waiting := [key for key in tasks if key not in results]:
        for key in waiting:
            try:
                next(tasks[key])
            except StopIteration as ended:
                results[key] = ended.value
            except Refused as refusal:
                results[key] = refusal
        if len(results) < len(tasks):
            yield
    return {key: results[key] for key in tasks}
