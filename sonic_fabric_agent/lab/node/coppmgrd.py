"""Stand-in for coppmgrd and a chip's traps, for DHCP alone: a request reaches the CPU only if it is trapped."""

from .. import linux
from .database import CONFIG_DB, follow, read_table

_TABLE = "inet copp"
_DROP = 'iifname "Ethernet*" udp sport { 68, 546 } udp dport { 67, 547 } drop'


async def coppmgrd() -> None:
    await _set_trap()
    async for _ in follow({"COPP_TRAP": CONFIG_DB, "FEATURE": CONFIG_DB}):
        await _set_trap()


async def _set_trap() -> None:
    trap, feature = [(await read_table(CONFIG_DB, table)).get("dhcp_relay", {}) for table in ("COPP_TRAP", "FEATURE")]
    is_trapped = trap.get("always_enabled") == "true" or feature.get("state") in ("enabled", "always_enabled")
    chain = f"chain input {{ type filter hook input priority -10; {'' if is_trapped else _DROP + ';'} }}"
    await linux.attempt(
        "nft", "-f", "-", lines=[f"table {_TABLE}", f"delete table {_TABLE}", f"table {_TABLE} {{ {chain}; }}"]
    )
