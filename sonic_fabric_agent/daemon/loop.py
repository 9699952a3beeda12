"""The event loop that connects a Runtime to the real switch."""

import asyncio
import logging
import os
import random
import signal
import time
from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import grpc

from ..admin.dispatcher import Dispatcher
from ..config.directory import StateDirectory
from ..config.paths import reader_socket
from ..core.model.levels import Release
from ..core.model.messages import PeerMessage
from ..core.model.operators import Access, Endorsements
from ..runtime.installer import Installer
from ..runtime.platform import Platform
from ..runtime.runtime import Done, Runtime
from ..sonic.db.connect import is_multi_asic, open_database
from ..sonic.db.interface import Db
from ..sonic.frr import SystemdBgp
from ..sonic.host import saved_config, sonic_version
from ..sonic.jobs import T
from ..sonic.kernel import HostKernel
from ..sonic.swss import swss_run
from ..transport.kernel import arrival
from ..transport.prober import Prober
from ..transport.streams import Streams
from ..wire.convert import encode
from .access import Caller, as_admin, as_reader, from_server_port
from .admin_server import operator_services
from .operator_port import OperatorPort
from .start_order import StartOrder
from .systemd import Systemd

if TYPE_CHECKING:
    from ..dhcp.service import DhcpService
    from .metrics_server import MetricsServer

log = logging.getLogger(__name__)


class Daemon:
    """Both the Runtime's Network and the Streams' Listener. Everything runs on the loop's thread."""

    def __init__(self, folder: StateDirectory, systemd: Systemd) -> None:
        self._systemd = systemd
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._stopping = False
        self._database = open_database()
        self._prober = Prober()
        self._runtime = Runtime(
            Platform(
                folder,
                self._database,
                self,
                SystemdBgp(),
                HostKernel(),
                self._prober,
                self._submit,
                _time_of_day,
                random.SystemRandom(),
                Release(version("sonic-fabric-agent")),
                saved_config,
                swss_run,
                _installer,
                sonic_version(),
                is_multi_asic(),
            ),
            Dispatcher,
        )
        self._streams = Streams(self, (), operator_services(self._ask, self._guard))
        self._operators = OperatorPort(partial(operator_services, self._ask), self._guard)
        self._dhcp: DhcpService | None = None
        self._metrics: MetricsServer | None = None

    async def run(self, socket: Path) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(stop, self._stop)
        async with AsyncExitStack() as cleanup:  # after a failure, the next Daemon needs the socket and the port
            cleanup.callback(self._database.close)
            cleanup.callback(self._prober.close)
            for path, mode, guard, most in (
                (socket, 0o600, as_admin, None),
                (reader_socket(socket), 0o666, as_reader, 16),
            ):
                local = grpc.aio.server(handlers=operator_services(self._ask, guard), maximum_concurrent_rpcs=most)
                local.add_insecure_port(f"unix:{path}")
                os.chmod(path, mode)
                await local.start()
                cleanup.push_async_callback(local.stop, 0)
            cleanup.push_async_callback(self._operators.close)
            await self._streams.start()
            cleanup.push_async_callback(self._streams.stop)
            followed = self._runtime.cache.followed
            self._database.watch(followed, lambda db, table: self._from_thread(lambda: self._changed(db, table)))
            cleanup.callback(self._runtime.status_rows.clear)
            cleanup.callback(lambda: self._metrics.close() if self._metrics else None)
            cleanup.callback(lambda: self._dhcp.close() if self._dhcp else None)
            await self._work()
        log.info("Stopped. CONFIG_DB stays as it is.")

    async def _work(self) -> None:
        start_order = StartOrder(self._runtime, self._systemd, time.monotonic())
        while not self._stopping:
            self._woken.clear()
            began = time.monotonic()
            due = self._runtime.step(began)
            if self._runtime.last_cycle == began:
                # On a busy processor, turns come more rarely and take in more, which leaves time for Raft and streams.
                self._runtime.rest = 4 * (time.monotonic() - began)
                self._serve_dhcp()
            if self._runtime.last_cycle == began or self._operators.is_due(began):
                await self._serve_operators(began)
            self._systemd.alive()
            start_order.follow(time.monotonic())
            await self._serve_metrics()
            timer = self._loop.call_later(max(0.0, due - time.monotonic()), self._woken.set)
            if self._woken.is_set():
                await asyncio.sleep(0)  # even when there is more to do, streams get their share
            await self._woken.wait()
            timer.cancel()

    async def _serve_operators(self, now: float) -> None:
        view = self._runtime.agent.view if self._runtime.agent else None
        # A removed switch does not hear who has lost their access since.
        ledger = view.ledger if view and view.cycle and not view.cycle.is_removed(view.record.chassis_id) else None
        listed, chain = (ledger.operators, ledger.endorsements) if ledger else ({}, Endorsements())
        await self._operators.follow(self._runtime.files.keys, listed, chain, now)

    def _serve_dhcp(self) -> None:
        runtime = self._runtime
        if runtime.dhcp and not self._dhcp:
            from ..dhcp.service import DhcpService

            self._dhcp = DhcpService(self._heard_dhcp_client)
        if self._dhcp and runtime.agent and (error := self._dhcp.follow(runtime.dhcp)) != runtime.dhcp_error:
            runtime.dhcp_error = error
            runtime.agent.wake()
            self._woken.set()

    def _heard_dhcp_client(self, port: str, mac: str | None) -> None:
        if self._runtime.agent:
            self._runtime.agent.heard_dhcp_client(port, mac)
            self._woken.set()

    async def _serve_metrics(self) -> None:
        address = self._runtime.metrics_listen
        if address and not self._metrics:  # most switches never pay for these imports
            from .metrics import Metrics
            from .metrics_server import MetricsServer

            self._metrics = MetricsServer(Metrics(self._runtime).page)
        if self._metrics:
            await self._metrics.listen(address, time.monotonic())

    def opened(self, session: int, port: str) -> None:
        self._runtime.opened(session, port, time.monotonic())
        self._woken.set()

    def received(self, session: int, message: bytes) -> None:
        self._runtime.received(session, message, time.monotonic())
        self._woken.set()

    def closed(self, session: int) -> None:
        self._runtime.closed(session)
        self._woken.set()

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        self._runtime.dial_failed(port, wrong_key)
        self._woken.set()

    def set_keys(self, keys: Sequence[bytes]) -> None:
        self._streams.set_keys(keys)

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None:
        self._streams.set_ports(accept, dial)

    def send(self, session: int, message: PeerMessage) -> None:
        self._streams.send(session, encode(message))

    def drop(self, session: int) -> None:
        self._streams.drop(session)

    def _changed(self, db: Db, table: str) -> None:
        self._runtime.cache.changed(db, table)

    def _ask(self, request: object, done: Done) -> None:
        self._runtime.ask(request, done)
        self._woken.set()

    async def _guard(self, context: Any) -> Caller:
        """For whoever has got through TLS."""
        address, interface = await arrival(context.peer())
        if self._runtime.agent is None or from_server_port(self._runtime.agent.view, address, interface):
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, "The admin API is closed to server ports.")
        return Caller(Access.ADMIN)

    def _submit(self, work: Callable[[], T]) -> "Future[T]":
        """On a daemon thread, so that a slow BGP restart does not hold up our own stop."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
            self._from_thread(lambda: None)

        Thread(target=run, daemon=True).start()
        return future

    def _from_thread(self, action: Callable[[], None]) -> None:
        def act() -> None:
            action()
            self._woken.set()

        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(act)

    def _stop(self) -> None:
        self._stopping = True
        self._woken.set()


@cache
def _installer() -> Installer:
    from ..adoption.installer import SshInstaller

    return SshInstaller()


def _time_of_day() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
