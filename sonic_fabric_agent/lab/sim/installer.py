"""Adoption in the simulator: what SSH would find at the far end of a cable, and do to its disk."""

from typing import TYPE_CHECKING

from ...cabling.model import End
from ...config.editor import edited
from ...config.keys import fingerprint, format_keys
from ...config.loader import read_keys
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.api.adoption import Login
from ...core.model.errors import Refused
from ...runtime.installer import Facts, Host, Setup
from .releases import OWN

if TYPE_CHECKING:
    from .switch import SimSwitch

LOGIN = Login("admin", b"YourPaSsWoRd")


class SimInstaller:
    def __init__(self, switch: "SimSwitch") -> None:
        self._switch = switch
        self.staged: dict[str, bytes] = {}

    def mac_on(self, port: str, hint: str) -> str:
        return self._far(port).node.mac

    def find(self, port: str, mac: str) -> Host:
        far = self._far(port)
        return Host(port, far.name.encode(), f"SHA256:{far.name}")

    def inspect(self, host: Host, login: Login) -> Facts:
        far = self._logged_in(host, login)
        key = next(map(fingerprint, read_keys(far.disk.read(KEY_FILE))), None)
        return Facts(far.node.mac, far.release is not None, key if far.release else None, False, 1 << 30)

    def stage(self, digest: str, offset: int, data: bytes) -> int:
        if offset == len(self.staged.setdefault(digest, b"")):
            self.staged[digest] += data
        return len(self.staged[digest])

    def install(self, host: Host, login: Login, facts: Facts, digest: str) -> None:
        self._logged_in(host, login).install(OWN)

    def set_up(self, host: Host, login: Login, setup: Setup) -> None:
        files = self._logged_in(host, login).disk.files
        if setup.settings:
            files[SETTINGS_FILE] = edited(files.get(SETTINGS_FILE), SETTINGS_FILE, setup.settings)
        files[KEY_FILE] = format_keys(setup.keys).encode()

    def _far(self, port: str) -> "SimSwitch":
        world, end = self._switch.world, End(self._switch.name, port)
        if not world.has_carrier(end) or world.far_ends(end)[0].node not in world.switches:
            raise Refused("No SSH server answers on the cable.")
        return world.switches[world.far_ends(end)[0].node]

    def _logged_in(self, host: Host, login: Login) -> "SimSwitch":
        if (far := self._far(host.address)).name.encode() != host.key or login != LOGIN:
            raise Refused("The password or the host key is wrong.")
        return far
