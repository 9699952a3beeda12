"""The admin API's methods. Each is named after its request."""

from ..core.api import requests
from ..core.api.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView

SERVICE = "sonic_fabric_agent.v1.Admin"
MAX_REPLY = 256 * 2**20

REPLIES: dict[type, type] = {
    GetStatus: StatusView,
    GetFabric: FabricView,
    GetSwitch: SwitchView,
    requests.GetBackup: requests.Backup,
    requests.Explain: requests.Explanation,
    requests.GetDiff: requests.Diff,
    requests.GetEvents: requests.Events,
    **{command: requests.Report for command in requests.Command.__subclasses__() if command is not requests.Absorb},
}
