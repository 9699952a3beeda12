"""The admin API's methods. Each is named after its request."""

from ..core.requests import Backup, Found, GetBackup, Join, Recover, Report, Restore, RotateKey
from ..core.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView

SERVICE = "sonic_fabric_agent.v1.Admin"
SOCKET = "/run/fabric-agent/admin.sock"
MAX_REPLY = 256 * 2**20

REPLIES: dict[type, type] = {
    GetStatus: StatusView,
    GetFabric: FabricView,
    GetSwitch: SwitchView,
    GetBackup: Backup,
    Found: Report,
    Recover: Report,
    Restore: Report,
    Join: Report,
    RotateKey: Report,
}
