"""Where requests are taken, from operators and from other agents, and worked on until each has its answer."""

from functools import partial
from typing import Any

from ..core.agent import Agent
from ..core.api.requests import Command, RelayedRequest, RelayedResponse, Report
from ..core.gossip.relay import Task
from ..core.model.errors import BadInput, Refused
from ..core.model.messages import Packet, Reply
from ..runtime.runtime import Done, Runtime
from ..wire.convert import decode, encode
from .context import Context
from .operations import perform


class Dispatcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._tasks: list[tuple[Task[object], Done]] = []

    def ask(self, request: object, done: Done) -> None:
        """Start on an operator's request. A command that is carried out is recorded here, where it was given."""
        runtime = self._runtime

        def record(answer: object) -> None:
            if isinstance(request, Command) and not request.dry_run and isinstance(answer, Report) and runtime.agent:
                runtime.events.add_command(request.by or "an unnamed client", answer.lines[0])
                runtime.agent.wake()
            done(answer)

        self._start(request, record)

    def work(self, agent: Agent) -> bool:
        """Take up the relay's calls, and go on with every task. Says whether any is left."""
        calls, agent.relay.calls = agent.relay.calls, []
        for way_back, call in calls:
            self._take(call.question, agent.record.name, partial(_reply, agent, way_back, call.id))
        tasks, self._tasks = self._tasks, []
        for task, done in tasks:
            try:
                next(task)
            except StopIteration as finished:
                done(finished.value)
            except (BadInput, Refused) as error:
                done(error)
            else:
                self._tasks.append((task, done))
        return bool(self._tasks)

    def _take(self, question: bytes, name: str, done: Done) -> None:
        try:
            request = decode(RelayedRequest, question).request
        except ValueError as error:
            return done(BadInput(f"The request is malformed: {error}."))
        if request is None:
            return done(Refused(f"The agent on {name} is too old for this request. Upgrade it."))
        return self._start(request, done)

    def _start(self, request: object, done: Done) -> None:
        runtime = self._runtime
        if runtime.agent is None:
            done(
                Refused(
                    f"The agent has not started: {runtime.cache.observed.busy or 'DEVICE_METADATA has no valid mac'}."
                )
            )
        else:
            context = Context(
                runtime.agent,
                runtime.reconciler,
                runtime.files,
                runtime.events,
                runtime.cache,
                runtime.platform.disk,
                runtime.platform.database,
            )
            self._tasks.append((perform(request, context), done))


def _reply(agent: Agent, way_back: tuple[int, ...], call_id: int, result: Any) -> None:
    refused = isinstance(result, Exception)
    answer = RelayedResponse(None, str(result), isinstance(result, BadInput)) if refused else RelayedResponse(result)
    agent.relay.route(Packet(way_back, Reply(call_id, encode(answer))))
