"""What both families share: the times of a lease, and which file a client boots from."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ..core.model.site import BootFiles

# A server keeps its address however long the agent is away, yet hears of a change within minutes.
LEASE_TIME, RENEW_AFTER, REBIND_AFTER = 365 * 86400, 300, 600
HTTP_CLIENT = b"HTTPClient"  # UEFI's HTTP boot ignores an offer that does not name this class
ZTP_CLASS = b"SONiC-ZTP"  # the user class of a factory-fresh switch, which is no server

# By IANA's processor architecture type: the fields of BootFiles to try.
_FILES = {0: ("bios",), 7: ("uefi",), 9: ("uefi",), 16: ("http", "uefi"), 11: ("arm64",), 19: ("arm64",)}


def boot_url(files: BootFiles | None, architecture: int | None, user_class: bytes, version: int) -> str | None:
    names = ("ipxe",) * (b"iPXE" in user_class) + _FILES.get(-1 if architecture is None else architecture, ())
    urls = (getattr(files, name) for name in names if files)
    return next((url for url in urls if url and _is_reached_by(url, version)), None)


def of_family(addresses: tuple[str, ...], version: int) -> list[str]:
    return [address for address in addresses if (":" in address) == (version == 6)]


def packed(address: str) -> bytes:
    return ip_address(address.partition("/")[0]).packed


def _is_reached_by(url: str, version: int) -> bool:
    try:
        return ip_address(urlsplit(url).hostname or "").version == version
    except ValueError:
        return True  # a name
