"""Faults and commands in the namespace lab while pings run, judged by the kernels, Redis and ASIC_DB."""

import json
import re
import signal
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

import yaml

from ...cabling.model import End
from ...config.paths import KEY_FILE
from ...core.model.errors import Refused
from ...core.model.probes import FAULTS
from ...core.model.reasons import BAD_LINK, ReasonCode
from ...core.model.types import TCP_PORT
from ...runtime.ledger_file import LEDGER_FILE
from ..checks.asic import crashes, lasting_differences
from ..checks.ping import ping_all
from ..checks.pinger import Pinger
from ..folder import AGENT_LOG
from ..impairment import Impairment
from ..kernel import Address
from ..lab import AGENT, Lab
from ..node.database import CONFIG_DB
from ..node.login import PASSWORD

TIMEOUT = 120
ACL_TABLE, ACL_RULE = "ACL_TABLE|SSH_ONLY", "ACL_RULE|SSH_ONLY|RULE_1"


class LabChaos:
    """Rounds of overlapping faults on a converged lab. Each spares forwarding, strikes at it, or gives commands."""

    def __init__(self, lab: Lab, seed: int, tell: Callable[[str], None]) -> None:
        self.faults: Counter[str] = Counter()
        self.spared_pings = 0  # sent, and all answered, in the rounds that struck only agents and their quorum
        self._lab, self._rng, self._tell = lab, Random(seed), tell
        self._switches = [name for name in lab.taking_part() if not lab.nodes[name].server]
        self._racks = [name for name in self._switches if not lab.nodes[name].top_spine]
        self._rows = self._read_rows()
        self._site = self._run(self._switches[0], "fabricctl", "export")
        self._has_bfd = yaml.safe_load(self._site)["settings"].get("bfd", False)
        self._impaired: set[str] = set()
        self._earlier_crashes = set(crashes(lab))

    def run(self, count: int) -> None:
        """Raises Refused with the first promise that is broken."""
        striking = (
            *(self._reboot, self._reset, self._pull_cable, self._kill_agent),
            *(self._restart_swss, self._delete_address, self._remove_peer, self._shut_peer),
        )
        while self.faults.total() < count:
            if (draw := self._rng.random()) < 0.3:
                self.command_round()
            elif 0.89 < draw <= 0.93:
                self.decommission_round()
            elif draw > 0.93:
                self.bad_link_round()
            elif draw < 0.6:
                self.sparing_round()
            else:
                self._round(striking, spares_forwarding=False)

    def sparing_round(self) -> None:
        """Faults that strike only agents and their streams, and so must cost no ping."""
        self._round((self._kill_agent, self._stop_agent, self._partition, self._restrict_ssh), spares_forwarding=True)

    def _round(self, faults: tuple[Callable[[str, ExitStack], None], ...], spares_forwarding: bool) -> None:
        lab, rng = self._lab, self._rng
        pinger = Pinger(lab, self._switches)
        with pinger.running():
            with ExitStack() as repairs:
                for switch in rng.sample(self._switches, rng.randint(1, min(4, len(self._switches)))):
                    rng.choice(faults)(switch, repairs)
                    time.sleep(rng.uniform(0, 0.3))
                # The longest lets streams time out, and the quorum go.
                time.sleep(rng.choice((0.2, 1, 3, 10) if spares_forwarding else (0.2, 1)))
            lab.wait(TIMEOUT)
        if spares_forwarding:
            if pinger.lost or not pinger.sent:
                raise Refused(f"{pinger.lost} of {pinger.sent} pings were lost, though only agents were struck.")
            self.spared_pings += pinger.sent
        self._require_as_before()

    def command_round(self) -> None:
        """Commands at once from different switches, none of them forced, and then what undoes them."""
        lab, rng = self._lab, self._rng
        askers = rng.sample(self._switches, min(3, len(self._switches)))
        # Each on a port of its own, since a command is refused on a port that another has just excluded.
        cables = (cable for cable in lab.cables() if {cable.a.node, cable.b.node} <= {*self._switches})
        ends = [end for cable in cables for end in cable.ends]
        ends = rng.sample(ends, min(len(askers), len(ends)))
        orders = [(asker, *self._any_order(end)) for asker, end in zip(askers, ends, strict=False)]
        for asker, order, _ in orders:
            self._note(f"command {order.split()[0]}", f"`{order}` on {asker}")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda each: lab.run(each[0], "fabricctl", *each[1].split(), "--yes"), orders))
        lab.run(askers[0], "fabricctl", "roll", "--abort", "--yes")  # another command may have halted it
        lab.wait(TIMEOUT)
        pinger = Pinger(lab, self._racks)
        with pinger.running():
            time.sleep(1)
        if pinger.lost:
            raise Refused(f"Commands without --force cost the racks {pinger.lost} of {pinger.sent} pings.")
        # What needs the leader goes last. An apply also ends every exclusion.
        for switch, undo in sorted(
            (each for _, _, each in orders if each), key=lambda each: each[1].startswith(("apply", "settings"))
        ):
            if rng.random() < 0.3:
                self._note("config save", switch)
                lab.run(switch, "config", "save", "-y")
            if (done := lab.run(switch, "fabricctl", *undo.split(), "--yes")).returncode:
                raise Refused(f"`{undo}` failed on {switch}: {done.stderr.strip()}")
        lab.wait(TIMEOUT)
        self._require_as_before()

    def bad_link_round(self) -> None:
        """A cable goes bad. It alone must be named, and drained if that is safe."""
        lab, rng, asked = self._lab, self._rng, self._switches[0]
        cable = rng.choice([cable for cable in lab.cables() if {cable.a.node, cable.b.node} <= {*self._switches}])
        impairment = rng.choice((Impairment(loss=2), Impairment(loss=10), Impairment(max_frame=1500)))
        self._note("cable impaired", f"{cable}, {impairment}")
        self._impaired |= {str(end) for end in cable.ends}
        self._run(asked, "fabricctl", "settings", "set", "auto_drain=true", "--yes")
        lab.impair(str(cable.a), str(cable.b), impairment)

        def named() -> list[tuple[str, bool]]:
            found = (*(status := lab.status(asked)).problems, *status.warnings)
            bad = (each for each in found if each.code in (*BAD_LINK, ReasonCode.AUTO_DRAINED.code))
            return [(each.code, End(each.switch, str(each.port)) in cable.ends) for each in bad]

        is_spare = not json.loads(self._run(asked, "fabricctl", "what-if", str(cable.a), "-o", "json"))["cut_off"]
        wanted = [ReasonCode.AUTO_DRAINED.code] if is_spare else BAD_LINK
        _await(lambda: named() in ([(code, True)] for code in wanted), f"{cable} alone to be named")
        if is_spare:
            _await(lambda: not any(map(self._carries_routes, cable.ends)), f"the routes to leave {cable}")
        lab.mend()
        self._run(asked, "fabricctl", "settings", "set", "auto_drain=false", "--yes")
        _await(
            lambda: not any(p.probing in FAULTS for s in lab.fabric(asked).switches for p in s.ports), "it to be clean"
        )
        lab.wait(TIMEOUT)
        self._require_as_before()

    def decommission_round(self) -> None:
        """An operator with a credential of their own retires a leaf. It is then adopted again, over SSH."""
        lab, asked, gone = self._lab, self._switches[0], self._rng.choice(self._racks)
        self._note("decommission and adopt", gone)
        old = (lab.agent_folder(gone) / KEY_FILE).read_text()
        listing = (
            "cd /run; rm -f chaos.*; fabricctl operator new chaos; fabricctl operator add chaos.crt --role admin -y"
        )
        self._run(asked, "sh", "-ec", listing)
        as_operator = "fabricctl", "--host", "::1", "--credential", "/run/chaos.key"
        self._run(asked, *as_operator, "decommission", gone, "--yes")
        files = (lab.agent_folder(name) / KEY_FILE for name in self._switches)
        if any(file.exists() and old in file.read_text() for file in files):
            raise Refused(f"The key of {gone} is still on a switch, though it was decommissioned.")
        _await(lambda: not (lab.agent_folder(gone) / LEDGER_FILE).exists(), f"{gone} to erase its state")
        lab.reset_config(gone)  # as the runbook says: its agent no longer knows a saved drain for its own
        self._run(asked, *as_operator, "admit", gone, "--yes")
        port = next(far for cable in lab.cables() for near, far in (cable.ends, cable.ends[::-1]) if near.node == gone)
        _await(lambda: str(port) in lab.run(asked, *as_operator, "adopt").stdout, f"{gone} to show in LLDP again")
        self._run(asked, *as_operator, "adopt", str(port), "--yes", input=f"{PASSWORD}\n")
        self._run(asked, "fabricctl", "operator", "remove", "chaos", "--yes")
        if not lab.run(asked, *as_operator, "switches").returncode:
            raise Refused("An operator who was removed is still answered.")
        lab.wait(TIMEOUT)
        self._require_as_before()

    def _carries_routes(self, end: End) -> bool:
        return any(end.port in ports for ports in self._lab.kernel(end.node).routes.values())

    def _any_order(self, end: End) -> tuple[str, tuple[str, str] | None]:
        """With the switch and the command that undo it."""
        rng = self._rng
        spine = rng.choice([name for name in self._switches if name not in self._racks])
        port = f"{end.node} {end.port}"
        return rng.choice(
            [
                *[(f"drain {spine} --wait", (spine, "undrain"))] * 2,
                (f"drain {end} --wait", (end.node, f"undrain {end}")),
                (f"port shut {port}", (end.node, f"port unshut {port}")),
                (f"port exclude {port}", (end.node, f"port include {port}")),
                ("key rotate", None),
                (f"roll {spine} --settle 0 --timeout 60 --yes -- true", (spine, "undrain")),
                (f"settings set bfd={not self._has_bfd}", (spine, f"settings set bfd={self._has_bfd} --force")),
                (f"apply {self._site_file(end)}", (spine, f"apply {self._site_file(None)} --force")),
            ]
        )

    def _site_file(self, excluded: End | None) -> str:
        """The site as it was at the start, or that with DHCP and a port excluded. Every switch gets the file."""
        site = yaml.safe_load(self._site)
        if excluded:
            entry = site.setdefault("switches", {}).setdefault(excluded.node, {})
            entry.setdefault("ports", {})[excluded.port] = {"role": "excluded"}
            site["dhcp"] = {}
        name = f"host/site-{f'{excluded.node}-{excluded.port}' if excluded else 'original'}.yaml"
        for switch in self._switches:
            (self._lab.folder.disk(switch) / name).write_text(yaml.safe_dump(site))
        return f"/{name}"

    def _require_as_before(self) -> None:
        lab = self._lab
        if len({(lab.agent_folder(name) / KEY_FILE).read_text().split()[0] for name in self._switches}) > 1:
            raise Refused("The switches present different keys.")
        if drained := [name for name in self._switches if lab.fabric(name).local.drained]:
            raise Refused(f"{drained[0]} is drained, though it was undrained.")
        for name, rows in self._read_rows().items():
            was = self._rows[name]
            if keys := sorted(key for key in rows.keys() | was.keys() if rows.get(key) != was.get(key)):
                changes = (f"{key} was {was.get(key)}, and is {rows.get(key)}" for key in keys[:20])
                raise Refused("\n  ".join([f"The rows of {name} are not what they were:", *changes]))
        if not (report := ping_all(lab)).clean:
            raise Refused(
                f"The lab has converged, but there is no answer from {(*report.lost, *report.unaddressed)[0]}."
            )
        self.require_sound_asics()
        self._run(self._racks[0], "fabricctl", "trace", self._racks[0], self._racks[-1])
        for name in self._switches:
            log = lab.folder.node_log(name, AGENT_LOG).read_text(errors="replace")
            for port in re.findall(r"(\w+) is \w+: \[(?:link-lossy|large-frames-dropped)\]", log):
                if f"{name}:{port}" not in self._impaired:
                    raise Refused(f"{name}:{port} was called bad, though its cable is sound.")

    def require_sound_asics(self, since_boot: bool = False) -> None:
        new = [line for line in crashes(self._lab) if since_boot or line not in self._earlier_crashes]
        if wrong := [*new, *lasting_differences(self._lab)]:
            raise Refused("\n  ".join(["The lab has converged, but not all is well inside its switches:", *wrong[:20]]))

    def _read_rows(self) -> dict[str, dict[str, object]]:
        return {switch: self._lab.rows(switch) for switch in self._switches}

    def _note(self, kind: str, where: object) -> None:
        self.faults[kind] += 1
        self._tell(f"fault {self.faults.total()}: {kind}, {where}")

    def _kill_agent(self, switch: str, repairs: ExitStack) -> None:
        self._note("agent killed", switch)
        self._lab.systemctl(switch, "kill", AGENT, signal.SIGKILL)

    def _stop_agent(self, switch: str, repairs: ExitStack) -> None:
        self._note("agent stopped", switch)
        self._lab.systemctl(switch, "stop", AGENT)
        repairs.callback(self._lab.systemctl, switch, "start", AGENT)

    def _partition(self, switch: str, repairs: ExitStack) -> None:
        hooks = self._rng.choice((("input",), ("output",), ("input", "output")))
        self._note("gossip partitioned", f"{switch} {' and '.join(hooks)}")
        drops = f"tcp dport {TCP_PORT} drop; tcp sport {TCP_PORT} drop;"
        chains = " ".join(f"chain {hook} {{ type filter hook {hook} priority 0; {drops} }};" for hook in hooks)
        self._nft(switch, f"table inet chaos {{ {chains} }}")
        repairs.callback(self._nft, switch, "delete table inet chaos")

    def _nft(self, switch: str, rules: str) -> None:
        self._run(switch, "nft", "-f", "-", input=rules + "\n")

    def _run(self, switch: str, *command: str, input: str = "") -> str:
        if (done := self._lab.run(switch, *command, input=input)).returncode:
            raise Refused(f"{command[0]} failed on {switch}: {(done.stderr or done.stdout).strip()}")
        return done.stdout

    def _restrict_ssh(self, switch: str, repairs: ExitStack) -> None:
        self._note("control-plane ACL", switch)
        with self._lab.redis(switch, CONFIG_DB.number) as redis:
            redis.hset(ACL_TABLE, mapping={"type": "CTRLPLANE", "stage": "ingress", "services@": "SSH"})
            redis.hset(ACL_RULE, mapping={"PRIORITY": "9999", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"})
        self._await_default_drop(switch, True)
        repairs.callback(self._free_ssh, switch)

    def _free_ssh(self, switch: str) -> None:
        """The table goes last, or caclmgrd would crash through no fault of the agent's."""
        with self._lab.redis(switch, CONFIG_DB.number) as redis:
            redis.delete(ACL_RULE)
            self._await_default_drop(switch, False)
            redis.delete(ACL_TABLE)

    def _await_default_drop(self, switch: str, wanted: bool) -> None:
        what = f"the default drop on {switch} to follow an ACL change"
        _await(lambda: ("-A INPUT -j DROP" in self._run(switch, "iptables", "-S", "INPUT")) == wanted, what)

    def _restart_swss(self, switch: str, repairs: ExitStack) -> None:
        self._note("swss restarted", switch)
        for unit in ("swss", "bgp", "lldp"):
            self._lab.systemctl(switch, "reset-failed", unit)
        self._lab.systemctl(switch, "restart", "swss")

    def _delete_address(self, switch: str, repairs: ExitStack) -> None:
        if links := self._links(switch):
            port, address = self._rng.choice(links)
            self._note("address deleted from the kernel", f"{address} on {switch}:{port}")
            self._run(switch, "ip", "address", "del", str(address), "dev", port)

    def _remove_peer(self, switch: str, repairs: ExitStack) -> None:
        if peer := self._any_peer(switch, "", "default|"):
            self._note("peer removed from FRR", f"{peer} on {switch}")
            self._run(switch, "vtysh", "-c", "configure", "-c", "router bgp", "-c", f"no neighbor {peer}")

    def _shut_peer(self, switch: str, repairs: ExitStack) -> None:
        if peer := self._any_peer(switch, ""):  # SONiC's command knows no peer of frrcfgd's
            self._note("peer shut by hand", f"{peer} on {switch}")
            self._run(switch, "config", "bgp", "shutdown", "neighbor", peer)
            repairs.callback(self._run, switch, "config", "bgp", "startup", "neighbor", peer)

    def _links(self, switch: str) -> list[tuple[str, Address]]:
        """Its addresses on cables to other switches."""
        kernel = self._lab.kernel(switch)
        cables = (cable for cable in self._lab.cables() if {cable.a.node, cable.b.node} <= {*self._switches})
        ports = (end.port for cable in cables for end in cable.ends if end.node == switch)
        return [(port, address) for port in ports for address in kernel.link_addresses(port)]

    def _any_peer(self, switch: str, *prefixes: str) -> str | None:
        peers = [str(ip) for _, ours in self._links(switch) for ip in ours.network.hosts() if ip != ours.ip]
        peers = [peer for peer in peers for prefix in prefixes if f"BGP_NEIGHBOR|{prefix}{peer}" in self._rows[switch]]
        return self._rng.choice(peers) if peers else None

    def _reboot(self, switch: str, repairs: ExitStack) -> None:
        self._note("reboot", switch)
        self._lab.stop(switch)
        repairs.callback(self._lab.start, switch)

    def _reset(self, switch: str, repairs: ExitStack) -> None:
        self._note("configuration reset", switch)
        self._lab.reset_config(switch)

    def _pull_cable(self, switch: str, repairs: ExitStack) -> None:
        if cables := [cable for cable in self._lab.cables() if switch in (cable.a.node, cable.b.node)]:
            cable = self._rng.choice(cables)
            self._note("cable pulled", cable)
            self._lab.unplug(str(cable.a), str(cable.b))
            repairs.callback(self._lab.plug, str(cable.a), str(cable.b))


def _await(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise Refused(f"The run has waited {TIMEOUT} s for {what}.")
        time.sleep(0.2)
