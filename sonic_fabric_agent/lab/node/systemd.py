"""Stand-in for systemd: units that start in order, restart when a part of them ends, and have a start limit."""

import asyncio
import logging
import os
import signal
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...core.model.errors import BadInput, Refused

START_LIMIT, START_WINDOW = 3, 1200
RESTART_DELAY, STOP_TIMEOUT, START_TIMEOUT = 1, 10, 600
BOOT_ID = os.urandom(12).hex()
MASKED = Path("/host/masked-units")  # a file here, named after a unit, takes that unit away


class Parts:
    """The programs and stand-ins of one run of a unit. As in a SONiC container, the end of one ends them all."""

    def __init__(self, on_failure: Callable[[], None], on_ready: Callable[[], None]) -> None:
        self.failure: str | None = None
        self.is_starting = False  # a program has yet to say that it is ready
        self.needs_time = False  # and has said that this may take long
        self.processes: list[tuple[asyncio.subprocess.Process, signal.Signals]] = []
        self._tasks: list[asyncio.Task[Any]] = []
        self._on_failure, self._on_ready = on_failure, on_ready

    async def program(self, name: str, *command: str, stop: signal.Signals = signal.SIGTERM) -> None:
        with open(f"/var/log/{name}.log", "ab") as log:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=asyncio.subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )
        self.processes.append((process, stop))
        self.stand_in(name, process.wait())

    async def notifying_program(self, name: str, *command: str) -> None:
        """As in a unit of `Type=notify`."""
        listener, path = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK), f"/run/{name}.notify"
        Path(path).unlink(missing_ok=True)
        listener.bind(path)
        self.is_starting = True
        self.stand_in("notifications", self._listen(listener))
        await self.program(name, "env", f"NOTIFY_SOCKET={path}", *command)

    async def _listen(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        with listener, suppress(TimeoutError):
            async with asyncio.timeout(START_TIMEOUT):
                while b"READY=1" not in (message := await loop.sock_recv(listener, 4096)):
                    self.needs_time |= b"EXTEND_TIMEOUT_USEC=" in message
        self.is_starting = self.needs_time = False
        self._on_ready()
        await asyncio.Future()

    def stand_in(self, name: str, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work, name=name)
        task.add_done_callback(self._ended)
        self._tasks.append(task)

    async def until(self, ready: Callable[[], bool]) -> None:
        """Waits for a part that was just started, unless it fails."""
        while not ready():
            if self.failure:
                raise Refused(self.failure)
            await asyncio.sleep(0.02)

    async def stop(self) -> None:
        tasks, self._tasks = self._tasks, []
        # Again and again, since a library may swallow a cancellation that lands in the middle of its own timeout.
        while tasks := [task for task in tasks if task.cancel()]:
            await asyncio.wait(tasks, timeout=0.1)
        for process, stop in reversed(self.processes):
            with suppress(ProcessLookupError, TimeoutError):
                process.send_signal(stop)
                await asyncio.wait_for(process.wait(), STOP_TIMEOUT)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()

    def kill(self, signal_number: int) -> None:
        for process, _ in self.processes:
            with suppress(ProcessLookupError):
                process.send_signal(signal_number)
        for task in () if self.processes else self._tasks:  # a unit of stand-ins alone
            task.cancel()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        error = None if task.cancelled() else task.exception()
        outcome = None if task.cancelled() else repr(error) if error else f"status {task.result()}"
        if task in self._tasks and not self.failure:
            self.failure = f"{task.get_name()} ended: {outcome}"
            logging.warning("%s", self.failure)
            self._on_failure()


@dataclass
class Unit:
    name: str
    start: Callable[[Parts], Awaitable[None]]
    requires: "Unit | None" = None  # stops and starts with that one
    after: "Unit | None" = None  # does not start while that one is starting
    limited: bool = True
    state: str = "inactive"
    wanted: bool = True
    parts: Parts | None = None
    starts: int = 0
    restarts: int = 0  # after a failure, as NRestarts counts them
    recent_starts: list[float] = field(default_factory=list)
    why_failed: str = ""

    @property
    def sound(self) -> bool:
        running = self.wanted and self.parts is not None and not self.parts.failure
        return running and (self.requires is None or self.requires.sound)

    @property
    def queued_behind(self) -> Parts | None:
        ahead = self.after.parts if self.after and self.wanted and not self.parts else None
        return ahead if ahead and ahead.is_starting and not ahead.failure else None


class Systemd:
    def __init__(self, *units: Unit) -> None:
        self._units = {unit.name: unit for unit in units if not (MASKED / unit.name).exists()}
        self._busy = asyncio.Lock()
        self._repairs: set[asyncio.Task[None]] = set()

    async def boot(self) -> None:
        enabled = [unit for unit in self._units.values() if unit.wanted]
        async with self._busy:
            await self._settle()
        for unit in enabled:
            while (ahead := unit.queued_behind) and not ahead.needs_time:
                await asyncio.sleep(0.02)
        async with self._busy:
            await self._settle()
            for unit in (unit for unit in enabled if not unit.queued_behind):
                self._require_running(unit)

    @asynccontextmanager
    async def stopped(self, *units: Unit) -> AsyncIterator[None]:
        """Holds units and their dependants down, then starts them with their start limits reset."""
        async with self._busy:
            for unit in units:
                unit.wanted = False
            await self._settle()
            try:
                yield
            finally:
                for other in self._units.values():
                    other.recent_starts.clear()
                    other.wanted |= any(other is unit or other.requires is unit for unit in units)
                await self._settle()

    async def systemctl(self, verb: str, name: str, signal_number: int = signal.SIGTERM) -> dict[str, object]:
        unit = self._units.get(name.removesuffix(".service"))
        if unit is None:
            raise Refused(f"Unit {name} not found. This node has: {', '.join(self._units)}.")
        match verb:
            case "start" | "stop" | "restart":
                while verb != "stop" and unit.queued_behind:
                    await asyncio.sleep(0.1)
                async with self._busy:
                    for wanted in {"start": [True], "stop": [False], "restart": [False, True]}[verb]:
                        unit.wanted = wanted
                        await self._settle()
                    if verb != "stop" and not unit.queued_behind:
                        self._require_running(unit)
            case "reset-failed":
                unit.recent_starts.clear()
                unit.restarts = 0
                unit.state = "inactive" if unit.state == "failed" else unit.state
            case "kill":
                if unit.parts:
                    unit.parts.kill(signal_number)
            case _ if verb not in ("is-active", "show"):
                raise BadInput(f"The lab's systemctl has no '{verb}'.")
        state = "activating" if unit.state == "active" and not unit.sound else unit.state
        pid = unit.parts.processes[-1][0].pid if unit.parts and unit.parts.processes else 0
        counts = {"Starts": unit.starts, "NRestarts": unit.restarts, "Job": 1 if unit.queued_behind else ""}
        return {"ActiveState": state, "MainPID": pid, **counts, "InvocationID": f"{BOOT_ID}{unit.starts:08x}"}

    async def _settle(self) -> None:
        for unit in reversed(self._units.values()):
            if unit.parts and not unit.sound:
                unit.restarts += unit.wanted and unit.parts.failure is not None
                await self._stop(unit)
        for unit in self._units.values():
            is_due = unit.wanted and not (unit.parts or unit.queued_behind)
            if is_due and (unit.requires is None or unit.requires.sound):
                await self._start(unit)

    async def _start(self, unit: Unit) -> None:
        now = time.monotonic()
        unit.recent_starts = [then for then in unit.recent_starts if now - then < START_WINDOW]
        if unit.limited and len(unit.recent_starts) >= START_LIMIT:
            unit.wanted = False
            self._fail(unit, f"start of the service was attempted too often. Run 'systemctl reset-failed {unit.name}'")
            return
        unit.recent_starts.append(now)
        unit.starts += 1
        unit.state, unit.parts = "activating", Parts(self._settle_soon, partial(self._settle_soon, 0))
        try:
            await asyncio.wait_for(unit.start(unit.parts), START_TIMEOUT)
        except Exception as error:
            await self._stop(unit)
            self._fail(unit, str(error) or repr(error))
            self._settle_soon()
        else:
            unit.state = "active"
            logging.info("Started %s", unit.name)

    async def _stop(self, unit: Unit) -> None:
        assert unit.parts
        unit.state = "deactivating"
        await unit.parts.stop()
        unit.state, unit.parts = "inactive", None
        logging.info("Stopped %s", unit.name)

    def _fail(self, unit: Unit, why: str) -> None:
        unit.state, unit.why_failed = "failed", why
        logging.error("%s failed: %s", unit.name, why)

    def _require_running(self, unit: Unit) -> None:
        if unit.state != "active":
            why = unit.why_failed if unit.state == "failed" else "a unit that it requires is not running"
            raise Refused(f"Job for {unit.name}.service failed: {why}.")

    def _settle_soon(self, delay: float = RESTART_DELAY) -> None:
        async def repair() -> None:
            await asyncio.sleep(delay)
            async with self._busy:
                await self._settle()

        task = asyncio.create_task(repair())
        self._repairs.add(task)
        task.add_done_callback(self._repairs.discard)
