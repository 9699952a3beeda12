"""Calls to other agents through the relay, and the waiting for their replies."""

from random import Random

from ..core.agent import Agent
from ..core.model.errors import Refused
from ..core.model.messages import Call, Packet, Reply
from .operations import Task

CALL_TIMEOUT = 10.0


class Calls:
    def __init__(self, rng: Random) -> None:
        self.now = 0.0
        self._rng = rng
        self._replies: dict[int, Reply | None] = {}

    def call(self, agent: Agent, name: str, path: tuple[int, ...], request: bytes) -> Task[bytes]:
        """Ask the switch at the end of `path`."""
        if not path:
            raise Refused(f"{name} cannot be reached.")
        call_id, deadline = self._rng.getrandbits(63), self.now + CALL_TIMEOUT
        self._replies[call_id] = None
        try:
            agent.send(Packet(path, Call(call_id, request)))
            while (reply := self._replies[call_id]) is None:
                if self.now >= deadline:
                    raise Refused(f"{name} did not answer within {CALL_TIMEOUT:g} s.")
                yield
        finally:
            del self._replies[call_id]
        return reply.response

    def replied(self, reply: Reply) -> None:
        if reply.id in self._replies:
            self._replies[reply.id] = reply
