"""What an operation may use."""

from collections.abc import Callable
from dataclasses import dataclass

from ..config.loader import OperatorFiles
from ..core.agent import Agent
from ..core.allocator.membership import find_leader
from ..core.api.requests import RelayedRequest, RelayedResponse, Request, Result
from ..core.decision.cycle import Cycle, PortContext
from ..core.gossip.relay import Task
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger
from ..core.model.local_state import LocalState
from ..core.model.observation import Port
from ..core.model.records import SwitchRecord
from ..core.model.storage import Disk
from ..runtime.event_log import EventLog
from ..runtime.reconciler import Reconciler
from ..sonic.cache import DbCache
from ..sonic.db.interface import Database
from ..wire.convert import decode, encode


@dataclass(frozen=True)
class Context:
    agent: Agent
    reconciler: Reconciler
    files: OperatorFiles
    events: EventLog
    cache: DbCache
    disk: Disk
    database: Database

    @property
    def cycle(self) -> Cycle:
        if self.agent.last_cycle is None:
            raise Refused("The agent is still starting.")
        return self.agent.last_cycle

    @property
    def ledger(self) -> Ledger:
        if self.agent.gossip.ledger is None:
            raise Refused("This switch is not in a fabric yet; `fabricctl status` says why.")
        return self.agent.gossip.ledger

    @property
    def leader(self) -> SwitchRecord | None:
        return find_leader(self.agent.gossip.table, self.agent.graph, self.ledger)

    def port(self, name: str) -> PortContext:
        """A name wins over an alias: on some switches, one port's alias is another's name."""
        ports = self.cycle.ports
        found = [port for port in ports if port.name.lower() == name.lower()]
        found = found or [port for port in ports if port.observed.alias.lower() == name.lower()]
        if len(found) != 1:
            raise BadInput(f"{name} is not one port of {self.agent.record.name}. `fabricctl switch` lists them.")
        return found[0]

    def cage(self, name: str) -> dict[str, Port]:
        port = self.port(name).observed
        return {p.name: p for p in self.cycle.observed.ports if p == port or (p.cage and p.cage == port.cage)}

    def replace_file(self, name: str, data: bytes) -> None:
        try:
            self.disk.replace(name, data)
        except OSError as error:
            raise Refused(f"{name} cannot be written: {error.strerror}.") from None
        self.files.reload()
        self.agent.wake()

    def run_cycle(self, amend: Callable[[LocalState], LocalState] | None = None) -> Task[None]:
        """Let the agent act, on an amended memory if need be."""
        agent, before = self.agent, self.agent.last_cycle
        agent.amendments += [amend] if amend else []
        agent.wake()
        yield from self.wait(lambda: agent.last_cycle is not before, 5, "The agent did not take a cycle.")
        if amend and self.reconciler.disk_error:
            raise Refused(self.reconciler.disk_error.message)

    def call(self, switch: SwitchRecord, request: Request) -> Task[Result]:
        return self.call_along(switch.name, self.agent.graph.path(switch.boot), request)

    def call_along(self, name: str, path: tuple[int, ...], request: Request) -> Task[Result]:
        reply = yield from self.agent.relay.call(name, path, encode(RelayedRequest(request)))
        try:
            answer = decode(RelayedResponse, reply)
        except ValueError as error:
            raise Refused(f"The answer of {name} cannot be read: {error}.") from None
        if answer.result is None:
            refusal = answer.refusal or f"This agent is too old for the answer of {name}. Ask on that switch."
            raise (BadInput if answer.bad_input else Refused)(refusal)
        return answer.result

    def wait(self, condition: Callable[[], object], seconds: float, otherwise: str) -> Task[None]:
        deadline = self.agent.relay.now + seconds
        while not condition():
            if self.agent.relay.now >= deadline:
                raise Refused(otherwise)
            yield
