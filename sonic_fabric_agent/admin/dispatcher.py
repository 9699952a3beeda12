"""Where requests are taken, from operators and from other agents, and worked on until each has its answer."""

import logging
from collections.abc import Sequence

from ..core.agent import Agent
from ..core.api.requests import Command, Report
from ..core.model.errors import BadInput, Failed, Pending, Refused, TooNew
from ..core.model.messages import Call, Packet, Reply
from ..core.model.text import printable
from ..runtime.runtime import Done, Runtime
from ..wire.admin import decode_request, encode_response
from .calls import Calls
from .context import Context, Lock
from .operations import OPERATIONS, Task
from .relaying import perform

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._calls = Calls(runtime.platform.rng)
        self._lock = Lock()
        self._tasks: list[tuple[Task[object], Done]] = []

    def ask(self, request: object, done: Done) -> None:
        if agent := self._runtime.agent:
            self._tasks.append((self._for_operator(request, agent), done))
        else:
            why = self._runtime.cache.observed.busy or "DEVICE_METADATA has no valid mac"
            done(Refused(f"The agent has not started: {why}."))

    def work(self, packets: Sequence[Packet], now: float) -> bool:
        self._calls.now, agent = now, self._runtime.agent
        for packet in packets:
            if isinstance(packet.payload, Reply):
                self._calls.replied(packet.payload)
            elif isinstance(call := packet.payload, Call) and agent and self._calls.is_new(agent, packet.path, call):
                self._tasks.append((self._for_agent(call, packet.path[0], agent), lambda _: None))
        tasks, self._tasks = self._tasks, []
        for task, done in tasks:
            try:
                next(task)
            except StopIteration as finished:
                done(finished.value)
            except (BadInput, Refused) as error:
                done(error)
            except Exception as error:  # a bug in an operation must not cost the switch its agent
                done(failure(error))
            else:
                self._tasks.append((task, done))
        return bool(self._tasks)

    def _for_operator(self, request: object, agent: Agent) -> Task[object]:
        """A command that is carried out is recorded here, where it was given."""

        def record(line: str) -> None:
            if isinstance(request, Command) and not request.dry_run:
                self._runtime.events.add_command(request.by or "an unnamed client", line)
                agent.wake()

        try:
            result = yield from perform(request, Context(self._runtime, agent, self._calls, self._lock))
        except Pending as pending:
            record(f"{type(request).__name__}: {pending}")
            raise
        if isinstance(result, Report):
            record(result.lines[0])
        return result

    def _for_agent(self, call: Call, source: int, agent: Agent) -> Task[None]:
        view, changes = agent.view, False
        try:
            try:
                request = decode_request(call.request, {cls.__name__: cls for cls in OPERATIONS})
            except ValueError as error:
                raise unreadable(error, f"The agent on {view.record.name}") from None
            # A neighbour on release 0.1 still relays for it.
            caller = view.table.by_boot.get(source) if source != view.record.boot else None
            if caller and view.ledger and caller.chassis_id in view.ledger.removed:
                raise Refused(f"{caller.name} was removed from the fabric, and has no say in it.")
            changes = OPERATIONS[type(request)].changes
            context = Context(self._runtime, agent, self._calls, self._lock)
            response = encode_response((yield from perform(request, context, for_member=caller is not None)))
        except (BadInput, Refused) as error:
            response = encode_response(error)
        except Exception as error:
            response = encode_response(failure(error))
        self._calls.answer(agent, call, response, remember=changes)


def unreadable(error: ValueError, who: str) -> Exception:
    """The answer to a request that cannot be decoded."""
    if isinstance(error, TooNew):
        return Refused(f"{who} is too old for this request: {error}. Upgrade it.")
    return BadInput(f"The request is malformed: {error}.")


def failure(error: Exception) -> Failed:
    log.error("A request failed unexpectedly.", exc_info=error)
    cause = printable(f"{type(error).__name__}: {error}")
    return Failed(f"The request failed unexpectedly ({cause}). The agent goes on, and its log has the details.")
