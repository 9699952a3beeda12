"""What the agent does when asked. Each operation is a function of its request; one that must wait is a generator."""

from ..core.api import requests, views
from ..core.gossip.relay import Task
from . import diff, edges, explain, keys, leases, merge, recovery, settings, show, switch
from .context import Context
from .forwarding import Operation, run

_OPERATIONS: dict[type, Operation] = {
    views.GetStatus: show.status,
    views.GetFabric: show.fabric,
    views.GetSwitch: show.switch,
    requests.GetConfiguration: show.configuration,
    requests.GetEvents: show.events,
    requests.Explain: explain.explain,
    requests.GetDiff: diff.diff,
    requests.GetBackup: recovery.backup,
    requests.Found: recovery.found,
    requests.Recover: recovery.recover,
    requests.Restore: recovery.restore,
    requests.Join: merge.join,
    requests.Absorb: merge.absorb,
    requests.RotateKey: keys.rotate,
    requests.SetKeys: keys.set_keys,
    requests.ChangeSettings: settings.change_settings,
    requests.Replace: leases.replace_switch,
    requests.Remove: leases.remove,
    requests.Admit: leases.admit,
    requests.Purge: leases.purge,
    requests.Pin: leases.pin,
    requests.Drain: switch.drain,
    requests.Undrain: switch.undrain,
    requests.Pause: switch.pause,
    requests.Resume: switch.resume,
    requests.Unconfigure: switch.unconfigure,
    requests.ExcludePort: switch.exclude_port,
    requests.IncludePort: switch.include_port,
    requests.ReleasePort: switch.release_port,
    requests.Forget: switch.forget,
    requests.AddEdge: edges.add_edge,
    requests.RemoveEdge: edges.remove_edge,
}


def perform(request: object, context: Context) -> Task[object]:
    return run(_OPERATIONS[type(request)], request, context)
