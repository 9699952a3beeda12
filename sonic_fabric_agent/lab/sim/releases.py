"""The releases that a simulated switch can run: this one at any feature level, or the real code of 0.1."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, cast
from unittest.mock import patch

from google.protobuf import descriptor_pool

from ...admin.dispatcher import Dispatcher
from ...admin.operations import OPERATIONS
from ...consensus import engine
from ...core.model.errors import BadInput, Refused
from ...core.model.levels import FIRST_RELEASE, LEVEL, Release
from ...core.model.messages import PeerMessage
from ...core.model.records import SwitchRecord
from ...runtime.platform import Platform
from ...runtime.runtime import Done, Runtime
from ...wire.convert import decode, encode


@dataclass(frozen=True)
class SimRelease(Release):
    start: Callable[[Platform], Runtime] = lambda platform: Runtime(platform, Dispatcher)


OWN = SimRelease(metadata.version("sonic-fabric-agent"))
# This code, claiming another level. They show how levels are handled, but not what other code makes of our formats.
PREVIOUS = SimRelease("previous", LEVEL - 1)
NEXT = SimRelease("next", LEVEL + 1)


@cache
def release_in(checkout: Path) -> SimRelease:
    source = checkout.resolve() / "sonic_fabric_agent"
    if source == Path(__file__).resolve().parents[2]:
        return OWN
    if not (source / "daemon/desk.py").is_file():
        raise BadInput(f"{checkout} is not a checkout of release 0.1, the only other one that the simulator can run.")
    load = _importer(source)
    return SimRelease(FIRST_RELEASE, 1, lambda platform: cast(Runtime, _FirstRuntime(load, platform)))


def _importer(source: Path) -> Callable[[str], Any]:
    """Imports the modules of 0.1 beside our own, under another name."""
    name = f"sonic_fabric_agent_0_1_{len(sys.modules)}"
    spec = util.spec_from_file_location(name, source / "__init__.py", submodule_search_locations=[str(source)])
    assert spec
    sys.modules[name] = util.module_from_spec(spec)

    def load(module: str) -> ModuleType:
        return import_module(f"{name}.{module}")

    with patch.object(descriptor_pool, "Default", return_value=descriptor_pool.DescriptorPool()):
        for stubs in ("model", "admin", "peer", "raft", "state"):  # its messages have the same names as ours
            load(f"wire.{stubs}_pb2")
    with patch("pysyncobj.syncobj.monotonicTime"):  # the library has one clock, which both releases must set
        vars(load("consensus.engine"))["_now"] = vars(engine)["_now"]
    return load


class _FirstRuntime:
    """The runtime of 0.1, as far as the simulator uses one. Whatever passes between the two goes as bytes."""

    def __init__(self, load: Callable[[str], Any], platform: Platform) -> None:
        self._load, self._wire, self._errors = load, load("wire.convert"), load("core.errors")
        ours: Any = platform.network
        network = SimpleNamespace(
            set_keys=ours.set_keys,
            set_ports=ours.set_ports,
            drop=ours.drop,
            send=lambda session, message: ours.send(session, self._wire.encode(message)),
        )
        module, rest = load("daemon.runtime"), (platform.bgp, platform.submit, platform.clock, platform.rng)
        try:
            self._runtime = module.Runtime(module.Host(platform.disk, platform.database, network, *rest))
        except self._errors.Refused as error:
            raise Refused(str(error)) from None
        self.cache = self._runtime.mirror
        self._record: tuple[object, SwitchRecord] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runtime, name)

    @property
    def agent(self) -> Any:
        if (agent := self._runtime.agent) is None:
            return None
        if self._record is None or self._record[0] is not agent.record:
            self._record = agent.record, decode(SwitchRecord, self._wire.encode(agent.record))
        view = SimpleNamespace(table=agent.gossip.table, graph=agent.graph, cycle=agent.last_turn)
        return SimpleNamespace(record=self._record[1], view=view)

    def received(self, session: int, message: PeerMessage | bytes, now: float) -> None:
        self._runtime.received(session, message if isinstance(message, bytes) else encode(message), now)

    def ask(self, request: object, done: Done) -> None:
        def convert(answer: object) -> None:
            if isinstance(answer, Exception):
                done((BadInput if isinstance(answer, self._errors.BadInput) else Refused)(str(answer)))
            else:
                done(decode(OPERATIONS[type(request)].reply, self._wire.encode(answer)))

        known = {cls.__name__: cls for cls in self._load("wire.admin").REPLIES}
        if cls := known.get(type(request).__name__):
            self._runtime.ask(self._wire.decode(cls, encode(request)), convert)
        else:
            done(Refused("Release 0.1 has no such command."))
