"""The client's side of a roll: it keeps the agent going, and runs the command for each switch that is due."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..core.api.roll import AdvanceRoll, RollProgress, Stage, Visit
from ..core.model.errors import Refused

POLL = 0.5
_SAID = {Stage.DUE: "running the command", Stage.RETURNING: "waiting until it is well", Stage.UNDRAINED: "undrained"}

Running = Callable[[], int | None]  # gives the exit status, once there is one


@dataclass
class Roller:
    request: AdvanceRoll
    ask: Callable[[AdvanceRoll], RollProgress | str]  # a string says why no agent answers, as in its own turn
    start: Callable[[Visit], Running]
    say: Callable[[str], None]
    clock: Callable[[], float]
    sleep: Callable[[float], None]
    timeout: float
    _running: dict[str, Running] = field(default_factory=dict)
    _failures: dict[str, str] = field(default_factory=dict)

    def run(self) -> None:
        """Raises Refused once it has halted."""
        try:
            self._run()
        except BaseException:
            with suppress(Refused):
                self.ask(replace(self.request, halt=True))
            raise

    def _run(self) -> None:
        batch: dict[str, Visit] = {}
        deadline, said = self.clock() + self.timeout, set[str]()
        while True:
            progress = self.ask(self.request)
            waiting = (progress,) if isinstance(progress, str) else progress.waiting
            if isinstance(progress, RollProgress) and (not progress.left or progress.batch != tuple(batch.values())):
                self._tell(batch, progress)
                batch, deadline, said = (
                    {each.chassis_id: each for each in progress.batch},
                    self.clock() + self.timeout,
                    set(),
                )
                if not progress.left:
                    return
            if self._tend(batch):
                deadline = self.clock() + self.timeout
            for line in (line for line in waiting if line not in said):
                self.say(f"  {line}")
            said.update(waiting)
            if self._failures and batch.keys() <= self._failures.keys():
                raise Refused(" ".join(self._failures.values()))
            if self.clock() >= deadline:
                raise Refused(" ".join([*self._failures.values(), f"After {self.timeout:g} s:", *waiting]))
            self.sleep(POLL)

    def _tell(self, before: dict[str, Visit], progress: RollProgress) -> None:
        for key in before.keys() - {visit.chassis_id for visit in progress.batch}:
            self.say(f"{before[key].name}: finished ({progress.done} of {progress.done + progress.left}).")
        for visit in progress.batch:
            if visit.stage in _SAID and visit != before.get(visit.chassis_id):
                self.say(f"{visit.name}: {_SAID[visit.stage]}.")

    def _tend(self, batch: dict[str, Visit]) -> bool:
        """Says whether a command is still running."""
        for key, visit in batch.items():
            if visit.stage is Stage.DUE and key not in (*self._running, *self._failures, *self.request.ran):
                if self._failures:
                    self._failures[key] = f"It was not run for {visit.name}."
                else:
                    self._running[key] = self.start(visit)
        for key, status in [(key, running()) for key, running in self._running.items()]:
            if status is None:
                continue
            del self._running[key]
            if status:
                self._failures[key] = f"The command failed for {batch[key].name}, with exit status {status}."
                self.request = replace(self.request, is_halting=True)
            else:
                self.request = replace(self.request, ran=(*(each for each in self.request.ran if each in batch), key))
        return bool(self._running)
