"""The scripts that run on a newcomer. They are fixed, and each may be run again after it was cut off."""

import asyncio
import re

from ..config.editor import edited
from ..config.keys import format_keys
from ..config.paths import FOLDER, KEY_FILE, SETTINGS_FILE
from ..core.api.adoption import Login
from ..core.model.errors import Refused
from ..core.model.text import parse_mac
from ..runtime.installer import Facts, Host, Setup
from . import discovery, ssh
from .packages import Packages

UNPACKED = 6  # an installed package takes about this many times its size, with its copy and compiled modules
_STAGE = "/host/fabric-agent-package"

_INSPECT = """
echo "mac=$(sonic-db-cli CONFIG_DB HGET 'DEVICE_METADATA|localhost' mac)"
echo "free=$(df -Pk /host | awk 'END { print $4 }')"
echo "interface=${1##*%}"
if [ "$(dpkg-query -W -f '${db:Status-Status}' sonic-fabric-agent 2>/dev/null)" = installed ]; then
  echo agent=package
  echo "key=$(fabricctl key fingerprint 2>/dev/null | head -n 1)"
elif [ -e /usr/lib/systemd/system/fabric-agent.service ]; then
  echo agent=extension
  echo "key=$(docker exec fabric-agent fabricctl key fingerprint 2>/dev/null | head -n 1)"
fi
"""
_HAS_COME = f"""
mkdir -p {_STAGE} && cd {_STAGE}
find . -type f ! -name "$1.deb" -delete
touch "$1.deb" && echo "size=$(stat -c %s "$1.deb")"
"""
_RECEIVE = f'cd {_STAGE} && truncate -s "$2" "$1.deb" && cat >>"$1.deb"'
# With its own output, dpkg runs to its end even if the cable is pulled.
_INSTALL = f"""
cd {_STAGE}
trap '' HUP PIPE
trap 'rm -rf {_STAGE}' EXIT
echo "$1  $1.deb" | sha256sum --check --status || {{ echo "The package came damaged. Run this again."; exit 1; }}
[ "$(dpkg-deb --field "$1.deb" Package)" = sonic-fabric-agent ] || {{ echo "That is another package."; exit 1; }}
wanted=$(dpkg --print-architecture) given=$(dpkg-deb --field "$1.deb" Architecture)
[ "$wanted" = "$given" ] || {{ echo "It is $wanted, and the package is for $given. Give --package FILE."; exit 1; }}
dpkg --force-confold --install "$1.deb" >log 2>&1 </dev/null || {{ tail -n 5 log; exit 1; }}
"""
_READ_SETTINGS = f"echo begin; [ ! -e {FOLDER}/{SETTINGS_FILE} ] || cat {FOLDER}/{SETTINGS_FILE}"
_WRITE = f"""
umask 077 && mkdir -p {FOLDER} && cd {FOLDER}
trap 'rm -f .adopted' EXIT
cat >.adopted && [ "$(stat -c %s .adopted)" = "$2" ] && sync .adopted && mv .adopted "$1" && sync .
"""


class SshInstaller:
    def __init__(self) -> None:
        self._packages = Packages()

    def stage(self, digest: str, offset: int, data: bytes) -> int:
        return self._packages.stage(digest, offset, data)

    def mac_on(self, port: str, hint: str) -> str:
        return discovery.mac_on(port, hint)

    def find(self, port: str, mac: str) -> Host:
        return asyncio.run(ssh.greet(discovery.address_on(port, mac)))

    def inspect(self, host: Host, login: Login) -> Facts:
        async def inspect() -> dict[str, str]:
            async with ssh.logged_in(host, login, 30) as shell:
                return _fields(await shell.run(_INSPECT))

        said = asyncio.run(inspect())
        if not ((mac := parse_mac(said.get("mac", ""))) and said.get("free", "").isdigit()):
            raise Refused("Its CONFIG_DB has no valid mac, so it is no SONiC switch, or is still booting.")
        is_bridged = said.get("interface", "").startswith(("Vlan", "Bridge"))
        return Facts(mac, "agent" in said, said.get("key") or None, is_bridged, int(said["free"]) << 10)

    def install(self, host: Host, login: Login, facts: Facts, digest: str) -> None:
        package = self._packages.get(digest)
        digest, needed = digest or package.digest(), UNPACKED * package.size + (1 << 20)
        if facts.free < needed:
            raise Refused(
                f"Its disk is too full: {facts.free >> 20} MB are free, and the agent needs {needed >> 20}. "
                "Make room, as with `sonic-installer cleanup`, and run this again."
            )

        async def install() -> None:
            async with ssh.logged_in(host, login, 150) as shell:
                size = _fields(await shell.run(_HAS_COME, digest)).get("size", "")
                start = min(int(size), package.size) if size.isdigit() else 0
                await shell.run(_RECEIVE, digest, start, parts=package.parts(start))
                await shell.run(_INSTALL, digest)

        asyncio.run(install())

    def set_up(self, host: Host, login: Login, setup: Setup) -> None:
        async def set_up() -> None:
            async with ssh.logged_in(host, login, 20) as shell:
                files = {}
                if setup.settings:
                    old = (await shell.run(_READ_SETTINGS)).partition("begin\n")[2]
                    files[SETTINGS_FILE] = edited(old.encode(), f"its {SETTINGS_FILE}", setup.settings)
                for name, data in (files | {KEY_FILE: format_keys(setup.keys).encode()}).items():
                    await shell.run(_WRITE, name, len(data), parts=[data])

        asyncio.run(set_up())


def _fields(output: str) -> dict[str, str]:
    """A login may print more than the script does."""
    return dict(re.findall(r"(?m)^([a-z]+)=([A-Za-z0-9:]{0,64})", output))
