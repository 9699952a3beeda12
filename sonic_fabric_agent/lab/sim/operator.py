"""An operator who gives any command at random, as fabricctl would: the preview, and then the command itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from ...cabling.model import End
from ...core.api import requests
from ...core.api.requests import Backup, Command, Report
from ...core.model.errors import Failed, Pending
from ...core.model.site import Dhcp, EdgePeer, PinnedNumbers, PortRule, Role, Send, ServerGroup, Site, SwitchRule
from .invariants import Broken
from .switch import SimSwitch
from .traffic import is_leaf
from .world import World

SERVER_ASN, ROUTER_ASN = 65001, 64496
_SETTINGS = {
    "ipv6": ("true", "false"),
    "pools_v4": ("100.64.0.0/10, 10.1.0.0/16", "100.64.0.0/10, 192.0.0.0/16"),
    "loopback_pools": ("100.127.0.0/16, 10.2.0.0/24",),
    "pool_v6": ("fd00:1::/48", "fd00:2::/62"),
    "bgp_holdtime": ("10", "12"),
    "bgp_keepalive": ("3", "2"),
    "metrics_listen": ("127.0.0.1:9179", "none"),
    "server_asn": (str(SERVER_ASN), "65002"),
    "bgp_manager": ("frrcfgd", "bgpcfgd", "keep"),
    "auto_drain": ("true", "false"),
    "bfd": ("true", "true", "false"),
}


def edge_of(leaf: str, port: str) -> requests.AddEdge:
    network = 8 * int(leaf.removeprefix("leaf"))
    return requests.AddEdge(leaf, port, f"192.0.2.{network + 1}/29", f"192.0.2.{network + 6}", ROUTER_ASN)


def any_command(world: World, rng: Random, backup: Backup, edges: list[requests.AddEdge]) -> Command:
    name = rng.choice(list(world.switches))
    port, edge = rng.choice(world.nodes[name].ports).name, rng.choice(edges)
    key = rng.choice(list(_SETTINGS))
    old, new = rng.sample([each for each in world.switches if is_leaf(each)], 2)
    risky = [
        requests.Drain(name, wait=rng.random() < 0.3),
        requests.Drain(name, port=port, wait=rng.random() < 0.3),
        requests.ShutPort(name, port),
        requests.ExcludePort(name, port),
        requests.RotateKey(),
        requests.ChangeSettings({key: rng.choice(_SETTINGS[key])}),
        requests.Pin(name, loopback=f"100.127.0.{rng.randint(1, 12)}"),
    ]
    if rng.random() < 0.12:
        return requests.ApplySite(
            any_site(world, rng, edges), {key: rng.choice(_SETTINGS[key])} if rng.random() < 0.2 else {}
        )
    switch_commands = requests.Undrain, requests.Pause, requests.Resume, requests.Unconfigure
    lease_commands = requests.Remove, requests.Admit, requests.Purge
    port_commands = requests.Undrain, requests.UnshutPort, requests.IncludePort, requests.ReleasePort, requests.Forget
    fabric_commands = requests.Found, requests.Recover, requests.Join, requests.FinalizeUpgrade
    return rng.choice(
        [
            *risky * 3,
            *(command(name) for command in (*switch_commands, *lease_commands)),
            *(command(name, port) for command in port_commands),
            *(command() for command in fabric_commands),
            requests.Replace(old, new),
            requests.Restore(backup),
            edge,
            requests.RemoveEdge(edge.switch, edge.port),
        ]
    )


def any_site(world: World, rng: Random, edges: list[requests.AddEdge]) -> Site:
    rules: dict[str, dict[str, PortRule]] = {name: {} for name in world.switches}
    group, is_grouped = _any_group(rng), rng.random() < 0.6
    for name in world.switches:
        for port in world.cabled_ports(name):
            far = world.far_ends(End(name, port))[0].node
            if rng.random() < 0.2 and not far.startswith("router"):
                true_role = Role.FABRIC if far in world.switches else Role.SERVER
                rules[name][port] = PortRule(port, rng.choice((true_role, true_role, Role.EXCLUDED)))
            elif far.startswith("server") and is_grouped:
                rules[name][port] = PortRule(port, group=group.name)
    for edge in (edge for edge in edges if rng.random() < 0.9):
        rules[edge.switch][edge.port] = PortRule(
            edge.port,
            Role.EDGE,
            peers=(EdgePeer(edge.address, edge.peer, edge.asn),),
            accept=rng.choice(((), ("0.0.0.0/0",))),
            announce=rng.choice(((), ("100.64.0.0/10 le 32",))),
            max_prefixes=rng.choice((None, 10)),
            bfd=rng.choice((None, True)),
        )
    pinned, pin = rng.choice([*world.switches, *[""] * 12]), PinnedNumbers(f"100.127.0.{rng.randint(1, 12)}")
    entries = [
        SwitchRule(name, pin=pin if name == pinned else None, ports=(*own.values(),)) for name, own in rules.items()
    ]
    every_port = PortRule(
        "Ethernet0-Ethernet124", mtu=rng.choice((None, 9000, 9100)), autoneg=rng.choice((None, None, None, True))
    )
    glob = SwitchRule(rng.choice(("*", "leaf*")), ports=(every_port,))
    return Site(
        dhcp=rng.choice((None, Dhcp())),
        server_groups=(group,) * is_grouped,
        switches=(glob, *(entry for entry in entries if entry.ports or entry.pin)),
    )


def _any_group(rng: Random) -> ServerGroup:
    return ServerGroup(
        "k8s",
        asn=rng.choice((None, SERVER_ASN)),
        accept=rng.choice((("10.244.0.0/16 le 26",), ("0.0.0.0/0 le 32", "::/0 le 128"))),
        max_prefixes=rng.choice((None, 64)),
        send=rng.choice((None, Send.ALL)),
        unnumbered=rng.choice((None, None, True)),
        bfd=rng.choice((None, True)),
    )


def cutting_every_uplink(world: World, rng: Random) -> list[Command]:
    """Commands that are each safe, and together cut a leaf off."""
    leaf = rng.choice([name for name in world.switches if is_leaf(name)])
    commands: list[Command] = []
    for near in (End(leaf, port) for port in world.cabled_ports(leaf)):
        if (far := world.far_ends(near)[0]).node in world.switches:
            end = rng.choice((near, far))
            of_link = requests.Drain(end.node, port=end.port), requests.ShutPort(end.node, end.port)
            commands.append(rng.choice([*of_link, requests.Drain(far.node), requests.Unconfigure(far.node)]))
    return commands


@dataclass
class Attempt:
    """One command under way. The world's clock moves it on."""

    switch: SimSwitch
    command: Command
    think: float  # the seconds between reading the preview and saying yes
    on_preview: Callable[[Report], None]
    on_done: Callable[["Attempt"], None]

    def __post_init__(self) -> None:
        self.preview: Report | None = None
        self.outcome: Report | Exception | None = None
        self._runtime = self.switch.runtime
        self._ask(replace(self.command, dry_run=True), self._previewed)

    @property
    def is_cut_off(self) -> bool:
        return self.outcome is None and (self._runtime is None or self.switch.runtime is not self._runtime)

    @property
    def has_ended(self) -> bool:
        return self.outcome is not None or self.is_cut_off

    @property
    def may_have_acted(self) -> bool:
        return self.preview is not None and (self.is_cut_off or isinstance(self.outcome, Report | Pending))

    def _ask(self, command: Command, done: Callable[[Any], None]) -> None:
        if self._runtime and not self.is_cut_off:
            # Outside the agent's step, so that a broken promise is not taken for the agent's own failure.
            self._runtime.ask(command, lambda answer: self.switch.world.clock.after(0, lambda: done(answer)))
            self.switch.wake()

    def _previewed(self, answer: Report | Exception) -> None:
        if isinstance(answer, Exception):
            self._answered(answer)
            return
        self.preview = answer
        self.on_preview(answer)
        command = replace(self.command, expect=answer.digest)
        self.switch.world.clock.after(self.think, lambda: self._ask(command, self._answered))

    def _answered(self, answer: Report | Exception) -> None:
        if isinstance(answer, Failed):
            raise Broken(8, f"{self.command} failed: {answer}")
        self.outcome = answer
        self.on_done(self)
