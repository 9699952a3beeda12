"""Every reason for not being ready: a stable code, and the one sentence that logs, CLI and tests share."""

from enum import Enum, unique

from .records import Reason


@unique
class ReasonCode(Enum):
    # A switch
    NO_KEY = "This switch has no fabric key; run `fabricctl key install`."
    WRONG_KEY = "No neighbour accepts this switch's fabric key; run `fabricctl key install` with the fabric's key."
    UNSUPPORTED = "This switch uses {what}, which the agent does not support."
    SONIC_BUSY = "The agent changes nothing while {what}."
    NO_PORTS = "CONFIG_DB has no front-panel ports in its PORT table."
    DUPLICATE_CHASSIS = "Another switch already has chassis id {chassis_id}; give this one a MAC address of its own."
    NO_NEIGHBOURS = "No other fabric switch has answered on any port."
    NO_TOP_SPINE = "No reachable switch is flagged as a top spine; run `fabricctl spine on` on each of them."
    NOT_FOUNDED = (
        "Founding needs {needed} of {count} top spines to agree, and {seen} can be reached; "
        "connect the rest, or run `fabricctl found` on one."
    )
    NO_QUORUM = (
        "The allocator has no quorum, so no switch can join; bring back the voters that `fabricctl status` lists."
    )
    NO_LEASE = "The allocator has not granted a lease yet."
    POOL_EXHAUSTED = "The fabric's pools have no room for another loopback and /{length} subnet."
    DISK_ERROR = "The agent cannot store its state, so it takes on nothing new: {error}."
    CONFIG_CONFLICT = "CONFIG_DB row {row} is not the agent's and is in its way; {fix}."
    PAUSED = "The agent is paused, with rows unwritten; see `fabricctl diff`, then run `fabricctl resume`."
    UNCONFIGURED = "An operator has removed the agent's rows; `fabricctl resume` brings them back."
    REMOVED = "This switch was removed from the fabric; `fabricctl admit` lets it back in."
    UPGRADE_REQUIRED = "This agent keeps its rows and takes on nothing new, since {what}; upgrade it."
    LEDGER_FORK = (
        "This switch and {there} hold different ledgers, so no lease is granted; compare `fabricctl leases` on both."
    )
    LEDGER_CORRUPT = "This voter cannot lead, since a committed entry is corrupt ({error}); its log has more."
    BGP_NOT_RUNNING = "The rows are written, but the bgp service {what}."
    SONIC_AT_WORK = "The agent writes its remaining rows once {until}."
    NOT_IN_EFFECT = (
        "CONFIG_DB has {row}, but {part} lacks it even after it was written again; "
        "`fabricctl selftest` shows more, and `config reload` starts afresh."
    )
    STRAY_ROWS = (
        "These rows lie in the fabric's pools, but this switch's lease does not explain them: {rows}; "
        "remove them, or set take_over = true in agent.toml."
    )
    CONVERTING = "This switch is on its way to {manager}, and carries no traffic meanwhile."
    NO_IPV6 = "IPv6 is on, but pool_v6 has no /64 left for this switch; set a larger pool_v6."
    SESSIONS_DOWN = "BGP is not established on {ports}."
    UNREACHABLE = "No chain of running agents leads to this switch."

    # A port
    PORT_SHUT = "{here} is shut down in CONFIG_DB."
    LINK_DRAINED = "The link from {here} to {there} is drained; `fabricctl undrain` lets it carry traffic again."
    AUTO_DRAINED = "The link from {here} to {there} {why}, so it is drained until it has been clean for a while."
    LINK_LOSSY = (
        "The link from {here} to {there} loses about {loss} of the probes that cross it and return; "
        "check the cable and its optics."
    )
    LARGE_FRAMES_DROPPED = (
        "The link from {here} to {there} passes small packets, and drops those of its MTU, {mtu} bytes; "
        "check whatever lies between the two ports."
    )
    LINK_DOWN = "The cable from {here} to {there} is down; check the cable, its optics and the far end."
    SILENT_PORT = "{here} is up but sends no LLDP; it counts as a server after {seconds:g} s."
    HANDSHAKE = "{here} is waiting for the agent on {there}."
    NO_AGENT = "No agent answers {here} from {there}; {what}."
    ONE_WAY_LINK = (
        "Agents run at both {here} and {there}, but the cable passes traffic one way only or not at all; "
        "check it and its optics."
    )
    STREAM_BLOCKED = (
        "Agents run at both {here} and {there} and the cable works, but they cannot connect; "
        "run `fabricctl selftest` on both, and check their firewalls."
    )
    SESSION_SHUT = (
        "A BGP session between {here} and {there} was shut down by hand on {switch}; "
        "`config bgp startup neighbor` there brings it back."
    )
    LLDP_SHOWS_SWITCH = (
        "{here} is addressed for a server, and stays so although LLDP now shows a switch; "
        "if it is one, run `fabricctl forget`."
    )
    KEY_MISMATCH = "{here} and {there} hold different fabric keys."
    FOREIGN_SWITCH = "{here} is cabled to {there}, a switch that is not SONiC."
    FOREIGN_FABRIC = "{here} is cabled to {there} in another fabric, {fabric_id}; `fabricctl join` merges them."
    NEIGHBOUR_TOO_OLD = (
        "{here} is cabled to {there}, whose agent is too old for this fabric's level {level}; upgrade it."
    )
    DUPLICATE_NEIGHBOUR = "{here} is cabled to {there}, a second switch with chassis id {chassis_id}."
    LOOP = "{here} is cabled to {there}, on the same switch or one with the same MAC address."
    SHARED_SEGMENT = "{here} reaches several switches: {there}."
    SAME_LAYER_LINK = "{here} is cabled to {there}, and both are in layer {layer}."
    SKIPPED_LAYER = "{here} in layer {layer} is cabled to {there} in layer {far_layer}."
    SLOT_OUTSIDE_SUBNET = "The link from {here} to {there} has no room in the upper switch's subnet."
    NOT_ADDRESSED = "The link from {here} to {there} waits for both ends' layers and leases."
    LINK_MOVING = "The link from {here} to {there} changed direction, and is moving to its new upper end's addresses."
    REMOVED_END = "{here} is cabled to {there}, and one of the two was removed from the fabric."
    EDGE_IN_POOL = "The edge address of {here} lies in the fabric's pool {pool}; declare one outside it."
    EDGE_CONFLICT = "The edge of {here} cannot work: {conflict}."
    WRONG_ROLE = "{here} is declared as a fabric port, but no agent answers from {there}."
    AWAITING_REPLACE = (
        "This switch is cabled where {old} was, on which {port} is declared as {role}; "
        "`fabricctl replace` hands that on, and `fabricctl remove` ends it."
    )
    FAR_END_HELD = "{here} is cabled to {there}, which is held."
    BGP_DOWN = "The BGP session from {here} to {there} ({address}) is written but not established{why}."
    SERVER_BGP_DOWN = "The BGP session from {here} to {there} ({address}) is down. FRR says: {why}."
    PREFIX_LIMIT = (
        "{there} on {here} announced more than {limit} routes, so its session is down; it is tried again every minute."
    )
    ROUTES_REFUSED = "{there} on {here} announces routes that are refused, {count} in all: {routes}."
    LLDP_INCOMPLETE = "The LLDP row of {here} is incomplete; the link stays as it is."

    # Traffic
    RACK_CUT_OFF = "{name} has no working, undrained path to the other racks; check its uplinks, and what is drained."
    NO_WORKING_EDGE = (
        "No edge has a session on a switch that carries traffic, so the outside cannot be reached: {name}."
    )
    DEFAULT_ROUTE_GONE = "The default route {name} came from the outside, and no longer does; check the edge routers."
    SERVER_SESSIONS_DOWN = "{name} has lost all its BGP sessions; check its cables and its BGP daemon."
    SERVER_CUT_OFF = "{name} is linked only to switches that are drained or unconfigured."

    # A trace
    NO_ROUTE = "{switch} has {what} {address}{why}."
    PREFIX_REFUSED = "{there} on {here} announces {prefix}, which is refused: it {why}."
    SWITCH_DRAINED = "{switch} is drained, so it announces nothing but its loopback."
    SESSION_DOWN = "BGP is down between {here} and {there}."
    ROUTING_LOOP = "Packets for {address} go round in a loop: {switches}."
    NOT_IN_ASIC = "{switch} has a route to {prefix} in its kernel, but not in its ASIC; run `fabricctl selftest` there."

    # Advice
    SINGLE_POINT_OF_FAILURE = "Without {part}, these would be cut off: {names}."

    # Warnings
    LLDP_STALE = "LLDP has gone quiet on {count} linked ports, which stay as they are: {ports}."
    TOO_MANY_SPINES = "{seen} top spines are flagged, too many for top_spine_count = {count} to found safely; raise it."
    SETTINGS_DIFFER = "The [fabric] table of agent.toml differs from the fabric's settings, which rule: {names}."
    DRAINED = "This switch is drained; `fabricctl undrain` lets it carry traffic again."
    NOT_MANAGED = "The agent is paused, and repairs nothing; `fabricctl resume` ends that."
    ROLLING = "This switch waits its turn for changed BGP settings, which comes once it and its neighbours are well."
    SITE_DIFFERS = "agent.toml differs from the site, and wins on this switch: {names}."
    GLOBS_DISAGREE = "The site's globs {one} and {other} disagree on {field} of {port}, so neither holds."
    PIN_BLOCKED = "The site pins this switch to numbers that it cannot have yet: {why}."
    PORTS_ROLLING = "These ports wait their turn for a setting that takes the link down: {ports}."
    ROLL_HALTED = (
        "Port settings roll no further until {ports} works again; mend it, or run `fabricctl apply` once more."
    )
    PORT_SETTING_UNSUPPORTED = "{setting} is not written to {ports}, since the switch reports {supported} there."
    PORT_SETTING_FAILED = (
        "swss stopped after {setting} was written to {ports}, so that was taken back; "
        "to try again, remove the declaration and make it anew."
    )
    NO_BFD = "bfd is on, but this switch runs bgpcfgd, so its links go without it."
    NOT_CONVERTED = "bgp_manager is frrcfgd, which needs SONiC 202511 or later, so this switch stays with bgpcfgd."
    SAVED_UNFILTERED = (
        "The saved configuration would open the sessions on {ports} unfiltered when it is loaded; run `config save`."
    )
    DHCP_STANDS_ASIDE = "The agent serves no DHCP on this switch, since SONiC's {feature} feature is enabled."
    DHCP_ERROR = "DHCP cannot be served on {port}: {error}."
    NOT_PURGED = "Chassis {chassis_id} was removed, and stays reserved until `fabricctl purge` or `fabricctl admit`."
    NEWER_RECORD = "Part of what this switch reports is from a later release; ask a switch that runs it for the rest."
    ROLL_UNFINISHED = "`fabricctl roll` has {count} switches to go, and {how}; run it again to resume, or give --abort."
    UNFINISHED = "`fabricctl {command}` began on {switch} and has not ended; if it was cut off, run it again."
    STRANDED_ROUTES = (
        "The ASIC keeps routes for addresses that are gone, which can cut a port off from the CPU: {routes}; "
        "drain this switch and run `systemctl restart swss`."
    )
    FIREWALL_ERROR = "Control-plane ACLs may block the agent's port, and it cannot open it: {error}."
    POOL_IN_USE = "{address} on {interface} overlaps {what}; renumber one of them, the switch with `fabricctl pin`."
    BAD_FILE = "A file was not reloaded, and its last good content stands: {error}"
    STATE_DAMAGED = "A state file was damaged and is kept as {name}; the agent relearns it from its neighbours."

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")

    def __call__(self, **facts: object) -> Reason:
        return Reason(self.code, self.value.format(**facts))


# A link whose sessions are shut on purpose has one of these.
DRAINED_LINK = ReasonCode.LINK_DRAINED.code, ReasonCode.AUTO_DRAINED.code, ReasonCode.SESSION_SHUT.code
BAD_LINK = ReasonCode.LINK_LOSSY.code, ReasonCode.LARGE_FRAMES_DROPPED.code, ReasonCode.ONE_WAY_LINK.code


class Waiting(Exception):
    """Raised by a step that cannot finish. `held` means that only an operator can help."""

    def __init__(self, reason: Reason, *, held: bool = False) -> None:
        self.reason = reason
        self.held = held
