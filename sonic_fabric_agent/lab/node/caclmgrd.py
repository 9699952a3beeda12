"""Stand-in for caclmgrd: control-plane ACLs become the kernel's firewall, flushed and rebuilt at each change."""

import asyncio
from collections.abc import Iterator, Mapping

from .. import linux
from .database import CONFIG_DB, Row, follow, read_table

DELAY = 0.5  # for more changes to come
PROGRAMS = {4: "iptables", 6: "ip6tables"}
SERVICES = {
    "NTP": ["-p udp --dport 123"],
    "SNMP": ["-p tcp --dport 161", "-p udp --dport 161"],
    "SSH": ["-p tcp --dport 22"],
    "ANY": [""],
}
DHCP = "-p udp --dport 67:68", "-p udp --dport 546:547"
ALWAYS = ("-i lo", "-m conntrack --ctstate ESTABLISHED,RELATED", *DHCP, "-p tcp --dport 179")
ICMP = {4: "-p icmp", 6: "-p icmpv6"}


async def caclmgrd() -> None:
    changed = asyncio.Event()
    async with asyncio.TaskGroup() as tasks:  # as in the original, a rebuild holds up no event
        tasks.create_task(_watch(changed))
        while True:
            await _rebuild()
            await changed.wait()
            while changed.is_set():
                changed.clear()
                await asyncio.sleep(DELAY)


async def _watch(changed: asyncio.Event) -> None:
    async for changes in follow({"ACL_TABLE": CONFIG_DB, "ACL_RULE": CONFIG_DB}):
        tables = await read_table(CONFIG_DB, "ACL_TABLE")
        # As in the original, a rule whose table has gone raises KeyError.
        types = [tables[key.partition("|")[0]].get("type") if "|" in key else "CTRLPLANE" for _, key, _ in changes]
        if "CTRLPLANE" in types:
            changed.set()


async def _rebuild() -> None:
    rules = list(_translate(await read_table(CONFIG_DB, "ACL_TABLE"), await read_table(CONFIG_DB, "ACL_RULE")))
    for version, program in PROGRAMS.items():
        chain = [f"{match} -j ACCEPT" for match in (*ALWAYS, ICMP[version])]
        chain += [rule for family, rule in rules if family == version]
        chain += ["-j DROP"] if rules else []  # in both families, whichever the rules are for
        await linux.attempt(f"{program}-restore", lines=["*filter", *(f"-A INPUT {rule}" for rule in chain), "COMMIT"])


def _translate(tables: Mapping[str, Row], rules: Mapping[str, Row]) -> Iterator[tuple[int, str]]:
    for name, table in sorted(tables.items()):
        own = [_upper(row) for key, row in rules.items() if key.startswith(f"{name}|")]
        own = [rule for rule in own if {"PRIORITY", "PACKET_ACTION"} <= rule.keys()]
        version = next(filter(None, map(_version, own)), None)
        if table.get("type") != "CTRLPLANE" or not version:
            continue
        ports = (rule.get("L4_DST_PORT") or rule.get("L4_DST_PORT_RANGE", "").replace("-", ":") for rule in own)
        services = SERVICES | {"EXTERNAL_CLIENT": [f"-p tcp --dport {port}" for port in ports if port][-1:]}
        for service in table.get("services@", "").split(","):
            for rule in sorted(own, key=lambda rule: rule["PRIORITY"], reverse=True):  # as text, like the original
                source = rule.get("SRC_IPV6") or rule.get("SRC_IP")
                for match in services.get(service, ()) if _version(rule) in (None, version) else ():
                    yield version, f"{match} {f'-s {source}' if source else ''} -j {rule['PACKET_ACTION']}"


def _upper(rule: Row) -> Row:
    return {field.upper(): value for field, value in rule.items()}


def _version(rule: Row) -> int | None:
    if rule.get("SRC_IPV6") or rule.get("DST_IPV6"):
        return 6
    return 4 if rule.get("SRC_IP") or rule.get("DST_IP") else None
