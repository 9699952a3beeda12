"""What the agent does when asked. Each operation is a function of its request; one that must wait is a generator."""

from ...core import requests, views
from ...core.relay import Task
from . import edges, epochs, explain, fabric_settings, joining, keys, leases, looking, orders, rows
from .context import Context
from .routing import Operation, run

__all__ = ["Context", "perform"]

_OPERATIONS: dict[type, Operation] = {
    views.GetStatus: looking.status,
    views.GetFabric: looking.fabric,
    views.GetSwitch: looking.switch,
    requests.GetConfiguration: looking.configuration,
    requests.GetEvents: looking.events,
    requests.Explain: explain.explain,
    requests.GetDiff: rows.diff,
    requests.GetBackup: epochs.backup,
    requests.Found: epochs.found,
    requests.Recover: epochs.recover,
    requests.Restore: epochs.restore,
    requests.Join: joining.join,
    requests.Absorb: joining.absorb,
    requests.RotateKey: keys.rotate,
    requests.SetKeys: keys.set_keys,
    requests.ChangeSettings: fabric_settings.change_settings,
    requests.Replace: leases.replace_switch,
    requests.Remove: leases.remove,
    requests.Admit: leases.admit,
    requests.Purge: leases.purge,
    requests.Pin: leases.pin,
    requests.Drain: orders.drain,
    requests.Undrain: orders.undrain,
    requests.Pause: orders.pause,
    requests.Resume: orders.resume,
    requests.Unconfigure: orders.unconfigure,
    requests.ExcludePort: orders.exclude_port,
    requests.IncludePort: orders.include_port,
    requests.ReleasePort: orders.release_port,
    requests.Forget: orders.forget,
    requests.AddEdge: edges.add_edge,
    requests.RemoveEdge: edges.remove_edge,
}


def perform(request: object, context: Context) -> Task[object]:
    return run(_OPERATIONS[type(request)], request, context)
