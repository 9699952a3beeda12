"""What an operation may use."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.agent import Agent
from ...core.disk import Disk
from ...core.errors import BadInput, Refused
from ...core.facts import Memory, Port
from ...core.ledger import Ledger
from ...core.model import SwitchRecord
from ...core.quorum import find_leader
from ...core.relay import Task
from ...core.requests import Answer, Question, Request, Result
from ...core.steps.turn import PortTurn, Turn
from ...sonic.database import Database
from ...sonic.mirror import Mirror
from ...wire.convert import decode, encode
from ..applier import Applier
from ..events import EventLog
from ..files import OperatorFiles


@dataclass(frozen=True)
class Context:
    agent: Agent
    applier: Applier
    files: OperatorFiles
    events: EventLog
    mirror: Mirror
    disk: Disk
    database: Database

    @property
    def turn(self) -> Turn:
        if self.agent.last_turn is None:
            raise Refused("The agent is still starting.")
        return self.agent.last_turn

    @property
    def ledger(self) -> Ledger:
        if self.agent.gossip.ledger is None:
            raise Refused("This switch is not in a fabric yet; `fabricctl status` says why.")
        return self.agent.gossip.ledger

    @property
    def leader(self) -> SwitchRecord | None:
        return find_leader(self.agent.gossip.table, self.agent.graph, self.ledger)

    def port(self, name: str) -> PortTurn:
        """A name wins over an alias: on some switches, one port's alias is another's name."""
        ports = self.turn.ports
        found = [at for at in ports if at.port.name.lower() == name.lower()]
        found = found or [at for at in ports if at.port.alias.lower() == name.lower()]
        if len(found) != 1:
            raise BadInput(f"{name} is not one port of {self.agent.record.name}. `fabricctl switch` lists them.")
        return found[0]

    def cage(self, name: str) -> dict[str, Port]:
        port = self.port(name).port
        return {p.name: p for p in self.turn.seen.ports if p == port or (p.cage and p.cage == port.cage)}

    def replace_file(self, name: str, data: bytes) -> None:
        try:
            self.disk.replace(name, data)
        except OSError as error:
            raise Refused(f"{name} cannot be written: {error.strerror}.") from None
        self.files.reload()
        self.agent.wake()

    def take_turn(self, amend: Callable[[Memory], Memory] | None = None) -> Task[None]:
        """Let the agent act, on an amended memory if need be."""
        agent, before = self.agent, self.agent.last_turn
        agent.amendments += [amend] if amend else []
        agent.wake()
        yield from self.wait(lambda: agent.last_turn is not before, 5, "The agent did not take a turn.")
        if amend and self.applier.disk_error:
            raise Refused(self.applier.disk_error.message)

    def call(self, switch: SwitchRecord, request: Request) -> Task[Result]:
        return self.call_along(switch.name, self.agent.graph.path(switch.boot), request)

    def call_along(self, name: str, path: tuple[int, ...], request: Request) -> Task[Result]:
        reply = yield from self.agent.relay.call(name, path, encode(Question(request)))
        try:
            answer = decode(Answer, reply)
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
