"""The faults that a chaos run can deal a simulated fabric, and their repairs."""

from collections.abc import Callable
from random import Random

from ...cabling.model import End
from ...sonic.db.interface import Db
from .invariants import Invariants
from .shapes import tier
from .streams import Impairment
from .switch import SimSwitch


class Faults:
    def __init__(self, invariants: Invariants, rng: Random, say: Callable[[str], None]) -> None:
        self.invariants, self.world, self.rng, self._say = invariants, invariants.world, rng, say
        self.wrong_cable: tuple[End, End] | None = None
        self._shut_by_hand: set[tuple[str, str]] = set()
        self._repairs: list[Callable[[], None]] = []

    def maybe_repair_one(self) -> None:
        if self._repairs and self.rng.random() < 0.5:
            self._repairs.pop(self.rng.randrange(len(self._repairs)))()

    def repair_all(self) -> None:
        self._say("the faults stop")
        self.world.streams.impairment = Impairment()
        while self._repairs:
            self._repairs.pop()()
        for switch in self.world.switches.values():
            switch.disk.keep_power()
            switch.power_on()
            switch.start_agent()

    def _repair_later(self, line: str, repair: Callable[[], None]) -> None:
        def run() -> None:
            self._say(line)
            repair()

        self._repairs.append(run)

    def any_switch(self) -> SimSwitch:
        """Voters are hit twice as often."""
        switches = [switch for switch in self.world.switches.values() if switch.powered] or [
            *self.world.switches.values()
        ]
        return self.rng.choice(switches + [switch for switch in switches if switch.node.top_spine])

    def impair_streams(self) -> None:
        impairment = self.world.streams.impairment
        impairment.loss, impairment.duplication, impairment.reordering = (
            self.rng.choice((0, 0.05, 0.2)) for _ in range(3)
        )
        self._say(f"loss {impairment.loss}, duplication {impairment.duplication}, reordering {impairment.reordering}")

    def partition(self) -> None:
        names = list(self.world.switches)
        side = self.rng.sample(names, self.rng.randint(1, len(names) // 2))
        cut = {(a, b) for a in side for b in names if b not in side}
        way = self.rng.choice(("from", "to", "from and to"))
        cut = (cut if "from" in way else set()) | ({(b, a) for a, b in cut} if "to" in way else set())
        self._say(f"nothing gets through {way} {', '.join(side)}")
        self.world.streams.impairment.cut |= cut
        self._repair_later("a partition heals", lambda: self.world.streams.impairment.cut.difference_update(cut))

    def power_loss(self) -> None:
        switch = self.any_switch()
        if self.rng.random() < 0.5:
            self._say(f"{switch.name} loses power")
            switch.power_off()
        else:
            self._say(f"{switch.name} will lose power during its next disk write")
            switch.disk.cut_power_during_next_write(self.rng)
        self._repair_later(f"{switch.name} has power", switch.power_on)

    def kill_agent(self) -> None:
        switch = self.any_switch()
        self._say(f"the agent on {switch.name} is killed")
        switch.stop_agent()
        self._repair_later(f"the agent on {switch.name} starts", switch.start_agent)

    def wipe(self) -> None:
        switch = self.any_switch()
        self._say(f"{switch.name} is wiped")
        # With its memory goes what only it knew: a fresh lease, or which way its links pointed.
        self.invariants.wiped.add(switch.name)
        self.invariants.stored.pop(switch.name, None)
        switch.wipe_state()

    def fill_disk(self) -> None:
        switch = self.any_switch()
        self._say(f"the disk of {switch.name} is full")
        switch.disk.full = True
        self._repair_later(f"the disk of {switch.name} has room", lambda: setattr(switch.disk, "full", False))

    def lock_disk(self) -> None:
        disk = (switch := self.any_switch()).disk
        self._say(f"the disk of {switch.name} turns read-only")
        disk.read_only = True
        self._repair_later(f"the disk of {switch.name} can be written", lambda: setattr(disk, "read_only", False))

    def save_config(self) -> None:
        switch = self.any_switch()
        if switch.powered and switch.database.config_loaded():
            self._say(f"config save on {switch.name}")
            switch.save_config()

    def damage_config(self) -> None:
        switch = self.any_switch()
        rows = [(table, key) for table in ("INTERFACE", "BGP_NEIGHBOR") for key in switch.database.config[table]]
        if rows and self.rng.random() < 0.5:
            table, key = self.rng.choice(rows)
            self._say(f"{table}|{key} is deleted on {switch.name}")
            switch.database.put(Db.CONFIG, table, key, None)
        else:
            self._say(f"config reload on {switch.name}")
            switch.reload_config()

    def lose_effect(self) -> None:
        switch = self.any_switch()
        rows = [("INTERFACE", key) for key in switch.database.config["INTERFACE"] if key.endswith("/30")]
        rows += [("BGP_NEIGHBOR", key) for key in _peers_v4(switch)]
        if rows and switch.powered:
            table, key = self.rng.choice(rows)
            self._say(f"{switch.name} loses what {table}|{key} stands for")
            switch.lose(table, key)

    def shut_session(self) -> None:
        """As `config bgp shutdown neighbor` does."""
        switch = self.any_switch()
        if peers := _peers_v4(switch):
            peer = self.rng.choice(peers)
            self._say(f"the session to {peer} is shut by hand on {switch.name}")
            self._shut_by_hand.add((switch.name, peer))
            _set_status(switch, peer, "down")
            self._repair_later(f"{switch.name} starts its sessions", lambda: self.start_sessions(switch))

    def start_sessions(self, switch: SimSwitch) -> None:
        for name, peer in sorted(self._shut_by_hand):
            if name == switch.name:
                _set_status(switch, peer, "up")

    def end_shutdowns(self) -> None:
        """For good, since a saved configuration may hold one."""
        for name in sorted({name for name, _ in self._shut_by_hand}):
            self.start_sessions(self.world.switches[name])
            self.world.switches[name].save_config()

    def restart_bgp(self) -> None:
        """Half the time, an operator then runs `config bgp startup all`."""
        switch, starts_all = self.any_switch(), self.rng.random() < 0.5
        if switch.powered and switch.database.config_loaded() and not switch.swss.unwithdrawn():
            self._say(f"BGP restarts on {switch.name}" + ", and all its sessions are started" * starts_all)
            switch.bgp.restart()
            for peer in list(switch.database.config["BGP_NEIGHBOR"]) if starts_all else ():
                _set_status(switch, peer, "up")

    def change_acls(self) -> None:
        """caclmgrd flushes the firewall, and ends it with a drop."""
        switch = self.any_switch()
        self._say(f"a control-plane ACL changes on {switch.name}")
        switch.database.put(
            Db.CONFIG, "ACL_TABLE", "SSH", {"type": "CTRLPLANE", "policy_desc": str(self.world.clock.now)}
        )
        switch.swss.chain, switch.swss.chain_v4 = ["-A INPUT -j DROP"], ["-A INPUT -j DROP"]

    def pull_cable(self) -> None:
        if cable := self._any_cable():
            self._say(f"the cable {cable[0]} - {cable[1]} is pulled")
            self.world.unplug(cable[0])
            self._repair_later(f"the cable {cable[0]} - {cable[1]} is back", lambda: self.world.plug(*cable))

    def swap_cables(self) -> None:
        """Two cables change places on one switch."""
        name = self.any_switch().name
        ports = [End(name, port) for port in self.world.cabled_ports(name)]
        ports = [end for end in ports if end not in (self.wrong_cable or ())]
        if len(ports) >= 2:
            one, other = self.rng.sample(ports, 2)
            far_one, far_other = self.world.far_ends(one)[0], self.world.far_ends(other)[0]
            self._say(f"the cables in {one} and {other} are swapped")
            self.invariants.recabled |= {one, other, far_one, far_other}
            self.world.unplug(one)
            self.world.unplug(other)
            self.world.plug(one, far_other)
            self.world.plug(other, far_one)

    def miscable(self) -> None:
        """One cable between two switches that are not one layer apart."""
        members = [name for name in self.world.switches if name not in self.invariants.outsiders]
        one, other = self.rng.sample(members, 2)
        redundant = sum(node.top_spine for node in self.world.nodes.values()) > 1
        apart = abs(tier(one) - tier(other))
        if self.wrong_cable is None and redundant and apart != 1:
            a, b = (End(name, self.world.nodes[name].ports[-1].name) for name in (one, other))
            self.wrong_cable = a, b
            self._say(f"a wrong cable is laid from {a} to {b}")
            self.world.plug(a, b)

    def _any_cable(self) -> tuple[End, End] | None:
        cables = self.world.cables()
        return self.rng.choice(cables) if cables else None


def _peers_v4(switch: SimSwitch) -> list[str]:
    return [key for key in switch.database.config["BGP_NEIGHBOR"] if key.startswith(("100.", "default|100."))]


def _set_status(switch: SimSwitch, peer: str, status: str) -> None:
    if row := switch.database.config["BGP_NEIGHBOR"].get(peer):
        switch.database.put(Db.CONFIG, "BGP_NEIGHBOR", peer, {**row, "admin_status": status})
        switch.bgp.rewritten(peer)
