"""What the agent does when asked. Each operation is a function of its request; one that must wait is a generator."""

from collections.abc import Callable, Generator
from typing import Any

from ...core import requests, views
from ...core.relay import Task
from . import epochs, joining, keys, looking
from .context import Context

__all__ = ["Context", "perform"]

_OPERATIONS: dict[type, Callable[[Any, Context], Any]] = {
    views.GetStatus: looking.status,
    views.GetFabric: looking.fabric,
    views.GetSwitch: looking.switch,
    requests.GetConfiguration: looking.configuration,
    requests.GetBackup: epochs.backup,
    requests.Found: epochs.found,
    requests.Recover: epochs.recover,
    requests.Restore: epochs.restore,
    requests.Join: joining.join,
    requests.Absorb: joining.absorb,
    requests.RotateKey: keys.rotate,
    requests.SetKeys: keys.set_keys,
}


def perform(request: object, context: Context) -> Task[object]:
    result = _OPERATIONS[type(request)](request, context)
    return (yield from result) if isinstance(result, Generator) else result
