"""What an operation may use."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.agent import Agent
from ...core.disk import Disk
from ...core.errors import Refused
from ...core.ledger import Ledger
from ...core.model import SwitchRecord
from ...core.quorum import find_leader
from ...core.relay import Task
from ...core.requests import Request, Result
from ..applier import Applier
from ..files import OperatorFiles


@dataclass(frozen=True)
class Context:
    agent: Agent
    applier: Applier
    files: OperatorFiles
    disk: Disk

    @property
    def ledger(self) -> Ledger:
        if self.agent.gossip.ledger is None:
            raise Refused("This switch is not in a fabric yet; `fabricctl status` says why.")
        return self.agent.gossip.ledger

    @property
    def leader(self) -> SwitchRecord | None:
        return find_leader(self.agent.gossip.table, self.agent.graph, self.ledger)

    def call(self, switch: SwitchRecord, request: Request) -> Task[Result]:
        return self.agent.relay.call(switch.name, self.agent.graph.path(switch.boot), request)

    def wait(self, condition: Callable[[], object], seconds: float, otherwise: str) -> Task[None]:
        deadline = self.agent.relay.now + seconds
        while not condition():
            if self.agent.relay.now >= deadline:
                raise Refused(otherwise)
            yield
