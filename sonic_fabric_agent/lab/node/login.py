"""What adoption meets on a switch: a real sshd with SONiC's default login, and stand-ins for sudo and dpkg."""

from pathlib import Path

from .. import linux
from ..packages import ABSENT
from .environment import node_environment
from .systemd import Parts

PASSWORD = "YourPaSsWoRd"  # its hash is below
HOME = Path("/host/admin")  # put a public key in .ssh/authorized_keys here
_HOST_KEY = Path("/etc/sonic/ssh_host_ed25519_key")
_CONFIG = Path("/run/sshd_config")
# The user is root by another name, since the machine's own sudo would read the machine's own rules.
ACCOUNTS = {
    "etc/passwd": f"admin:x:0:0::{HOME}:/bin/sh\n",
    "etc/shadow": "admin:$5$lab$.WQesDnZ7c3q5Kwcfu2lHci6DbLnZ7Mx044PuewaHH4:20000:0:99999:7:::\n",
}

SCRIPTS = {
    "sudo": '[ "$1" != -n ] || shift\nexec "$@"',
    "sonic-db-cli": '[ "$1" = CONFIG_DB ] && shift && exec redis-cli -n 4 "$@"',
    "dpkg-query": f"[ ! -e /{ABSENT} ] && printf installed",
    # The lab's package is a real one with no files. Installing it gives a switch the lab's own release.
    "dpkg": f"""for file; do :; done
case "$*" in
  --print-architecture) echo amd64 ;;
  *--install*) dpkg-deb --contents "$file" && rm -f /{ABSENT} && systemctl restart sonic-fabric-agent ;;
  *) echo "The lab's dpkg only installs." >&2; exit 2 ;;
esac""",
    "sonic-fabric-agent-repack": """set -e
tree=$(mktemp -d) && trap 'rm -r "$tree"' EXIT && install -d -m 755 "$tree/DEBIAN"
printf 'Package: sonic-fabric-agent\\nVersion: 0\\nArchitecture: amd64\\nMaintainer: -\\nDescription: -\\n' \\
  >"$tree/DEBIAN/control"
SOURCE_DATE_EPOCH=0 dpkg-deb --build "$tree" "$1"
""",
}


async def start_sshd(parts: Parts) -> None:
    if not _HOST_KEY.exists():
        await linux.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(_HOST_KEY))
    for folder in (HOME, Path("/run/sshd")):
        folder.mkdir(exist_ok=True)
    environment = " ".join(f'"{name}={value}"' for name, value in node_environment().items())
    lines = f"HostKey {_HOST_KEY}", "AllowUsers admin", "PermitRootLogin yes", "StrictModes no", f"SetEnv {environment}"
    _CONFIG.write_text("\n".join([*lines, ""]))
    await parts.program("sshd", "/usr/sbin/sshd", "-D", "-e", "-f", str(_CONFIG))
