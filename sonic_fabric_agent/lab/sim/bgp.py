"""A simulated switch's bgp service."""

import json
from typing import TYPE_CHECKING

from ...cabling.model import End

if TYPE_CHECKING:
    from .switch import SimSwitch

BGP_START = 1.0
ROUTE_MAP_DELAY = 5.0


class SimBgp:
    """Like SONiC's, it takes its ASN and loopbacks from CONFIG_DB only when it starts."""

    def __init__(self, switch: "SimSwitch") -> None:
        self.asn: str | None = None
        self.starts = 0
        self.stranded: list[str] = []  # addresses whose routes a restart did not wait for
        self._config: str | None = None
        self._switch = switch

    @property
    def is_running(self) -> bool:
        return self._config is not None

    def running_config(self) -> str:
        if self._config is None:
            raise OSError("bgpd is not up")
        config, lost, lines = self._switch.database.config, self._switch.swss.lost, ["redistribute static"]
        for peer, row in config["BGP_NEIGHBOR"].items():
            if ("BGP_NEIGHBOR", peer) not in lost:
                lines.append(f"neighbor {peer} remote-as {row.get('asn')}")
                lines += [f"neighbor {peer} shutdown"] if row.get("admin_status") == "down" else []
        for key, row in config["STATIC_ROUTE"].items():
            if ("STATIC_ROUTE", key) not in lost:
                lines.append(f"ip route {key.rpartition('|')[2]} {row.get('ifname', 'blackhole')}")
        return self._config + "\n".join(lines)

    def summary(self) -> str:
        """A switch announces one prefix while it is drained, and more otherwise."""
        switch, world = self._switch, self._switch.world
        peers: dict[str, object] = {}
        self.running_config()
        for port in world.cabled_ports(switch.name):
            far = world.switches.get(world.far_ends(End(switch.name, port))[0].node)
            counts = {"pfxSnt": self._announced(), "pfxRcd": far.bgp._announced() if far else 9}
            peers |= {peer: {"state": "Established", **counts} for peer in world.sessions(End(switch.name, port))}
        return json.dumps({"ipv4Unicast": {"peers": peers}})

    def _announced(self) -> int:
        switch = self._switch
        return 1 if switch.is_shifted and switch.world.clock.now >= switch.shift_changed + ROUTE_MAP_DELAY else 9

    def drop_loopback_route(self, prefix: str) -> None:
        raise AssertionError(f"The agent drops a route to {prefix}, but the simulated zebra leaves none behind.")

    def stop(self) -> None:
        self.asn, self._config = None, None
        self.starts += 1
        self._switch.world.touch(self._switch)

    def restart(self) -> None:
        self.stranded += self._switch.swss.unwithdrawn() if self.is_running else []
        self.stop()
        config, start = self._switch.database.config, self.starts
        asn = config["DEVICE_METADATA"].get("localhost", {}).get("bgp_asn")
        networks = [key.partition("|")[2] for key in config["LOOPBACK_INTERFACE"] if key.startswith("Loopback0|")]

        def started() -> None:
            if self.starts == start:
                self.asn = asn
                self._config = "".join(
                    [f"!\nrouter bgp {asn}\n" if asn else "", *(f" network {n}\n" for n in networks)]
                )
                self._switch.swss.announce_routes()
                self._switch.world.touch(self._switch)

        self._switch.world.clock.after(BGP_START, started)
