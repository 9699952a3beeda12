"""What an operation may use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.agent import Agent
from ..core.api.requests import Command
from ..core.decision.cycle import Cycle, PortContext
from ..core.decision.view import AgentView
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger
from ..core.model.levels import level_of
from ..core.model.local_state import Amendment
from ..core.model.messages import Hello
from ..core.model.observation import Port
from ..core.model.records import SwitchRecord
from ..runtime.installer import Installer
from ..runtime.runtime import Runtime
from ..sonic.counters import read_counters
from ..sonic.db.interface import Database, Db, Table
from ..sonic.frr import BgpService
from ..sonic.kernel import Kernel
from ..wire.admin import decode_response, encode_request
from .calls import Calls
from .operations import OPERATIONS, T, Task
from .status import ViewBuilder

CALL_TIMEOUT = 10.0
COMMAND_TIMEOUT = 240.0  # it may wait its turn, and then for its effect


@dataclass
class Lock:
    """This switch's part in the fabric's lock. See `admin/lock.py`."""

    is_taken: bool = False  # by a command of this switch, which may still be waiting for the others
    claim: str | None = None  # the command that others are told of


class Context:
    def __init__(self, runtime: Runtime, agent: Agent, calls: Calls, lock: Lock) -> None:
        self.lock = lock
        self.agent = agent
        self.reconciler = runtime.reconciler
        self.cache = runtime.cache
        self.files = runtime.files
        self.events = runtime.events
        self.auto_drains = runtime.auto_drains
        self.probes = runtime.probes
        self.roll_file = runtime.roll_file
        self.rng = runtime.platform.rng
        self._platform = runtime.platform
        self._calls = calls
        self._runtime = runtime

    @property
    def now(self) -> float:
        return self._calls.now

    @property
    def view(self) -> AgentView:
        return self.agent.view

    @property
    def cycle(self) -> Cycle:
        if (cycle := self.view.cycle) is None:
            raise Refused("The agent is still starting.")
        return cycle

    @property
    def ledger(self) -> Ledger:
        if (ledger := self.view.ledger) is None:
            raise Refused("This switch is not in a fabric yet; `fabricctl status` says why.")
        return ledger

    @property
    def key(self) -> bytes:
        """The one that this switch presents."""
        if not self.files.keys:
            raise Refused("This switch has no fabric key to replace. Run `fabricctl key install`.")
        return self.files.keys[0]

    def views(self) -> ViewBuilder:
        return ViewBuilder(self.view)

    def require_member(self) -> None:
        if (cycle := self.view.cycle) and cycle.is_removed(self.view.record.chassis_id):
            raise Refused("This switch was removed from the fabric, and has no say in it. Run this on a member.")

    def require_current(self) -> None:
        """For whatever an agent must not do with a ledger or a state that it does not understand."""
        if self.cycle.outdated:
            raise Refused(f"The agent on {self.view.record.name} is too old for this fabric. Upgrade it first.")

    def port(self, name: str) -> PortContext:
        """A name wins over an alias: on some switches, one port's alias is another's name."""
        ports = self.cycle.ports
        found = [port for port in ports if port.name.lower() == name.lower()]
        found = found or [port for port in ports if port.observed.alias.lower() == name.lower()]
        if len(found) != 1:
            raise BadInput(f"{name} is not one port of {self.view.record.name}. `fabricctl switch` lists them.")
        return found[0]

    def cage(self, name: str) -> dict[str, Port]:
        port = self.port(name).observed
        return {p.name: p for p in self.cycle.observed.ports if p == port or (p.cage and p.cage == port.cage)}

    def read_state(self, table: str) -> Table:
        """One of STATE_DB that the agent does not follow. Raises DatabaseDown."""
        return self._platform.database.read(Db.STATE, [table])[table]

    def read_counters(self, port: str) -> dict[str, float]:
        """Raises DatabaseDown."""
        return read_counters(self._platform.database, [port]).get(port, {})

    def read_file(self, name: str) -> bytes | None:
        try:
            return self._platform.disk.read(name)
        except OSError as error:
            raise Refused(f"{name} cannot be read on {self.view.record.name}: {error.strerror}.") from None

    def replace_file(self, name: str, data: bytes) -> None:
        try:
            self._platform.disk.replace(name, data)
        except OSError as error:
            raise Refused(f"{name} cannot be written on {self.view.record.name}: {error.strerror}.") from None
        self.files.reload()
        self.agent.wake()

    def erase(self) -> None:
        """Raises OSError."""
        self._runtime.erase(self.now)

    def run_cycle(self, *amendments: Amendment) -> Task[None]:
        """Let the agent act."""
        before = self.view.cycle
        for amendment in amendments:
            self.agent.amend(amendment)
        self.agent.wake()
        yield from self.wait(lambda: self.view.cycle is not before, 5, "The agent did not act on it.")

    def call(self, switch: SwitchRecord, request: object) -> Task[Any]:
        return self._call(switch.name, switch.level, lambda: self.view.graph.path(switch.boot), request)

    def call_neighbour(self, hello: Hello, request: object, *, to_removed: bool = False) -> Task[Any]:
        """It need not be in this fabric."""
        return self._call(hello.name, hello.level, lambda: (self.view.record.boot, hello.boot), request, to_removed)

    def _call(
        self, name: str, level: int, find_path: Callable[[], tuple[int, ...]], request: object, to_removed: bool = False
    ) -> Task[Any]:
        operation = OPERATIONS[type(request)]
        # Release 0.1 would drop a field, and go on without it.
        if find_path() and level < (needed := max(operation.level, level_of(request))):
            others = f" Upgrade these switches first: {old}." if (old := self.views().below(needed)) else " Upgrade it."
            raise Refused(f"The agent on {name} is too old for this request.{others}")
        timeout = COMMAND_TIMEOUT if isinstance(request, Command) and level > 1 else CALL_TIMEOUT
        data = encode_request(request)
        send = partial(self.agent.send, to_removed=to_removed)
        response = yield from self._calls.call(send, name, find_path, data, timeout, again=level > 1)
        try:
            return decode_response(response, operation.reply)
        except ValueError as error:
            raise Refused(f"The answer of {name} cannot be read here: {error}. Ask on that switch.") from None

    def ask_frr(self, question: Callable[[BgpService], T]) -> Task[T]:
        return self._ask("FRR", partial(question, self._platform.bgp))

    def ask_kernel(self, question: Callable[[Kernel, Database], T]) -> Task[T]:
        return self._ask("The kernel", partial(question, self._platform.kernel, self._platform.database))

    def _ask(self, who: str, question: Callable[[], T]) -> Task[T]:
        job = self._platform.submit(question)
        yield from self.wait(job.done, CALL_TIMEOUT, f"{who} on {self.view.record.name} does not answer.")
        try:
            return job.result()
        except OSError as error:
            raise Refused(f"{who} on {self.view.record.name} cannot be asked: {error}.") from None

    def ask_installer(self, question: Callable[[Installer], T], place: str) -> Task[T]:
        """It keeps time itself."""
        job = self._platform.submit(lambda: question(self._platform.installer()))
        while not job.done():
            yield
        try:
            return job.result()
        except (Refused, BadInput) as refusal:  # a broken file over there is no mistake in the request
            raise Refused(f"{place}: {refusal}") from None
        except OSError as error:
            raise Refused(f"{self.view.record.name} cannot hold the package: {error.strerror}.") from None

    def sleep(self, seconds: float) -> Task[None]:
        end = self.now + seconds
        while self.now < end:
            yield

    def wait(self, condition: Callable[[], object], seconds: float, otherwise: str | Refused) -> Task[None]:
        deadline = self.now + seconds
        while not condition():
            if self.now >= deadline:
                raise Refused(otherwise) if isinstance(otherwise, str) else otherwise
            yield
