"""Calls between agents through the relay.

A call is sent again until it is answered, by whatever path there is, and is carried out only once. So a command may
close the very port that its answer was to leave by. Release 0.1 would carry out each copy, and is sent only one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from random import Random

from ..core.agent import Agent
from ..core.model.errors import Pending, Refused
from ..core.model.messages import Call, Packet, Reply
from .operations import Task

RESEND = 2.0
OUT_OF_REACH = 3.0  # how long a switch may be gone before its answer is given up on
REMEMBERED = 300.0  # longer than any caller waits


@dataclass
class _Answer:
    way_back: tuple[int, ...]
    forget_at: float
    response: bytes | None = None


class Calls:
    def __init__(self, rng: Random) -> None:
        self.now = 0.0
        self._rng = rng
        self._replies: dict[int, Reply | None] = {}
        self._answers: dict[int, _Answer] = {}

    def call(
        self,
        send: Callable[[Packet], None],
        name: str,
        find_path: Callable[[], tuple[int, ...]],
        request: bytes,
        timeout: float,
        *,
        again: bool,
    ) -> Task[bytes]:
        if not find_path():
            raise Refused(f"{name} cannot be reached.")
        call = Call(self._rng.getrandbits(63), request)
        self._replies[call.id] = None
        deadline, reached, sent = self.now + timeout, self.now, -inf
        sent_by: tuple[int, ...] = ()
        try:
            while (reply := self._replies[call.id]) is None:
                if path := find_path():
                    reached = self.now
                    if not sent_by or (again and (path != sent_by or self.now >= sent + RESEND)):
                        sent, sent_by = self.now, path
                        send(Packet(path, call))
                elif self.now >= reached + OUT_OF_REACH:
                    raise Pending(f"{name} went out of reach before it answered. It may have done what was asked.")
                if self.now >= deadline:
                    raise Pending(f"{name} did not answer within {timeout:g} s. It may have done what was asked.")
                yield
        finally:
            del self._replies[call.id]
        return reply.response

    def replied(self, reply: Reply) -> None:
        if reply.id in self._replies:
            self._replies[reply.id] = reply

    def is_new(self, agent: Agent, path: tuple[int, ...], call: Call) -> bool:
        """If it is a copy, it is answered again, or the answer takes its path when it comes."""
        self._answers = {key: answer for key, answer in self._answers.items() if answer.forget_at > self.now}
        if (answer := self._answers.get(call.id)) is None:
            self._answers[call.id] = _Answer(path[::-1], self.now + REMEMBERED)
            return True
        answer.way_back = path[::-1]
        if answer.response is not None:
            agent.send(Packet(answer.way_back, Reply(call.id, answer.response)))
        return False

    def answer(self, agent: Agent, call: Call, response: bytes, *, remember: bool) -> None:
        if (answer := self._answers.get(call.id)) is not None:
            answer.response = response
            agent.send(Packet(answer.way_back, Reply(call.id, response)))
            if not remember:
                del self._answers[call.id]
