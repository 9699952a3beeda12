from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RaftStatus(_message.Message):
    __slots__ = ("term", "leader", "voters")
    TERM_FIELD_NUMBER: _ClassVar[int]
    LEADER_FIELD_NUMBER: _ClassVar[int]
    VOTERS_FIELD_NUMBER: _ClassVar[int]
    term: int
    leader: bool
    voters: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, term: _Optional[int] = ..., leader: _Optional[bool] = ..., voters: _Optional[_Iterable[str]] = ...) -> None: ...

class Reason(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ("pools_v4", "loopback_pools", "ipv6", "pool_v6", "shared_top_asn", "bgp_keepalive", "bgp_holdtime", "server_asn", "metrics_listen", "bgp_manager", "bfd", "auto_drain")
    POOLS_V4_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_POOLS_FIELD_NUMBER: _ClassVar[int]
    IPV6_FIELD_NUMBER: _ClassVar[int]
    POOL_V6_FIELD_NUMBER: _ClassVar[int]
    SHARED_TOP_ASN_FIELD_NUMBER: _ClassVar[int]
    BGP_KEEPALIVE_FIELD_NUMBER: _ClassVar[int]
    BGP_HOLDTIME_FIELD_NUMBER: _ClassVar[int]
    SERVER_ASN_FIELD_NUMBER: _ClassVar[int]
    METRICS_LISTEN_FIELD_NUMBER: _ClassVar[int]
    BGP_MANAGER_FIELD_NUMBER: _ClassVar[int]
    BFD_FIELD_NUMBER: _ClassVar[int]
    AUTO_DRAIN_FIELD_NUMBER: _ClassVar[int]
    pools_v4: _containers.RepeatedScalarFieldContainer[str]
    loopback_pools: _containers.RepeatedScalarFieldContainer[str]
    ipv6: bool
    pool_v6: str
    shared_top_asn: bool
    bgp_keepalive: int
    bgp_holdtime: int
    server_asn: int
    metrics_listen: str
    bgp_manager: str
    bfd: bool
    auto_drain: bool
    def __init__(self, pools_v4: _Optional[_Iterable[str]] = ..., loopback_pools: _Optional[_Iterable[str]] = ..., ipv6: _Optional[bool] = ..., pool_v6: _Optional[str] = ..., shared_top_asn: _Optional[bool] = ..., bgp_keepalive: _Optional[int] = ..., bgp_holdtime: _Optional[int] = ..., server_asn: _Optional[int] = ..., metrics_listen: _Optional[str] = ..., bgp_manager: _Optional[str] = ..., bfd: _Optional[bool] = ..., auto_drain: _Optional[bool] = ...) -> None: ...

class Lease(_message.Message):
    __slots__ = ("chassis_id", "name", "loopback_v4", "subnet_v4", "subnet_v6", "asn", "bgp_keepalive", "bgp_holdtime", "late_ipv6", "bgp_manager")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_V4_FIELD_NUMBER: _ClassVar[int]
    SUBNET_V4_FIELD_NUMBER: _ClassVar[int]
    SUBNET_V6_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    BGP_KEEPALIVE_FIELD_NUMBER: _ClassVar[int]
    BGP_HOLDTIME_FIELD_NUMBER: _ClassVar[int]
    LATE_IPV6_FIELD_NUMBER: _ClassVar[int]
    BGP_MANAGER_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    name: str
    loopback_v4: str
    subnet_v4: str
    subnet_v6: str
    asn: int
    bgp_keepalive: int
    bgp_holdtime: int
    late_ipv6: bool
    bgp_manager: str
    def __init__(self, chassis_id: _Optional[str] = ..., name: _Optional[str] = ..., loopback_v4: _Optional[str] = ..., subnet_v4: _Optional[str] = ..., subnet_v6: _Optional[str] = ..., asn: _Optional[int] = ..., bgp_keepalive: _Optional[int] = ..., bgp_holdtime: _Optional[int] = ..., late_ipv6: _Optional[bool] = ..., bgp_manager: _Optional[str] = ...) -> None: ...

class Retired(_message.Message):
    __slots__ = ("chassis_id", "leases")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    leases: _containers.RepeatedCompositeFieldContainer[Lease]
    def __init__(self, chassis_id: _Optional[str] = ..., leases: _Optional[_Iterable[_Union[Lease, _Mapping]]] = ...) -> None: ...

class LongOperation(_message.Message):
    __slots__ = ("command", "switch", "token")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    command: str
    switch: str
    token: int
    def __init__(self, command: _Optional[str] = ..., switch: _Optional[str] = ..., token: _Optional[int] = ...) -> None: ...

class Operator(_message.Message):
    __slots__ = ("name", "role", "certificate")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    name: str
    role: str
    certificate: bytes
    def __init__(self, name: _Optional[str] = ..., role: _Optional[str] = ..., certificate: _Optional[bytes] = ...) -> None: ...

class Endorsement(_message.Message):
    __slots__ = ("by", "of", "certificate")
    BY_FIELD_NUMBER: _ClassVar[int]
    OF_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    by: str
    of: str
    certificate: bytes
    def __init__(self, by: _Optional[str] = ..., of: _Optional[str] = ..., certificate: _Optional[bytes] = ...) -> None: ...

class Endorsements(_message.Message):
    __slots__ = ("steps",)
    STEPS_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[Endorsement]
    def __init__(self, steps: _Optional[_Iterable[_Union[Endorsement, _Mapping]]] = ...) -> None: ...

class Tombstone(_message.Message):
    __slots__ = ("chassis_id", "name", "lease")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    name: str
    lease: Lease
    def __init__(self, chassis_id: _Optional[str] = ..., name: _Optional[str] = ..., lease: _Optional[_Union[Lease, _Mapping]] = ...) -> None: ...

class Peer(_message.Message):
    __slots__ = ("type", "name", "chassis_id", "port")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    type: str
    name: str
    chassis_id: str
    port: str
    def __init__(self, type: _Optional[str] = ..., name: _Optional[str] = ..., chassis_id: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("port", "peer", "upper", "generation", "address_v4", "address_v6", "peer_asn", "uplink_layer", "bgp_keepalive", "bgp_holdtime", "edge_peer_v4", "edge_peer_v6", "had_session", "had_defaults", "group", "unnumbered", "bfd", "was_probed")
    PORT_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_V4_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_V6_FIELD_NUMBER: _ClassVar[int]
    PEER_ASN_FIELD_NUMBER: _ClassVar[int]
    UPLINK_LAYER_FIELD_NUMBER: _ClassVar[int]
    BGP_KEEPALIVE_FIELD_NUMBER: _ClassVar[int]
    BGP_HOLDTIME_FIELD_NUMBER: _ClassVar[int]
    EDGE_PEER_V4_FIELD_NUMBER: _ClassVar[int]
    EDGE_PEER_V6_FIELD_NUMBER: _ClassVar[int]
    HAD_SESSION_FIELD_NUMBER: _ClassVar[int]
    HAD_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    UNNUMBERED_FIELD_NUMBER: _ClassVar[int]
    BFD_FIELD_NUMBER: _ClassVar[int]
    WAS_PROBED_FIELD_NUMBER: _ClassVar[int]
    port: str
    peer: Peer
    upper: str
    generation: int
    address_v4: str
    address_v6: str
    peer_asn: int
    uplink_layer: int
    bgp_keepalive: int
    bgp_holdtime: int
    edge_peer_v4: str
    edge_peer_v6: str
    had_session: bool
    had_defaults: _containers.RepeatedScalarFieldContainer[str]
    group: str
    unnumbered: bool
    bfd: bool
    was_probed: bool
    def __init__(self, port: _Optional[str] = ..., peer: _Optional[_Union[Peer, _Mapping]] = ..., upper: _Optional[str] = ..., generation: _Optional[int] = ..., address_v4: _Optional[str] = ..., address_v6: _Optional[str] = ..., peer_asn: _Optional[int] = ..., uplink_layer: _Optional[int] = ..., bgp_keepalive: _Optional[int] = ..., bgp_holdtime: _Optional[int] = ..., edge_peer_v4: _Optional[str] = ..., edge_peer_v6: _Optional[str] = ..., had_session: _Optional[bool] = ..., had_defaults: _Optional[_Iterable[str]] = ..., group: _Optional[str] = ..., unnumbered: _Optional[bool] = ..., bfd: _Optional[bool] = ..., was_probed: _Optional[bool] = ...) -> None: ...

class Scope(_message.Message):
    __slots__ = ("prefixes", "has_server_asn")
    PREFIXES_FIELD_NUMBER: _ClassVar[int]
    HAS_SERVER_ASN_FIELD_NUMBER: _ClassVar[int]
    prefixes: _containers.RepeatedScalarFieldContainer[str]
    has_server_asn: bool
    def __init__(self, prefixes: _Optional[_Iterable[str]] = ..., has_server_asn: _Optional[bool] = ...) -> None: ...

class Ballot(_message.Message):
    __slots__ = ("voter_id", "round")
    VOTER_ID_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    voter_id: str
    round: int
    def __init__(self, voter_id: _Optional[str] = ..., round: _Optional[int] = ...) -> None: ...

class Configuration(_message.Message):
    __slots__ = ("managed", "state", "last_check")
    MANAGED_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LAST_CHECK_FIELD_NUMBER: _ClassVar[int]
    managed: bool
    state: str
    last_check: str
    def __init__(self, managed: _Optional[bool] = ..., state: _Optional[str] = ..., last_check: _Optional[str] = ...) -> None: ...

class PortRecord(_message.Message):
    __slots__ = ("name", "lanes", "state", "reason", "link", "live", "unlinked_peer", "alias", "mtu", "sessions", "drained", "speed", "fec", "mac", "wants_turn", "refused", "follows_bfd", "probing", "loss", "edge_name")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LANES_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    UNLINKED_PEER_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    MTU_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    DRAINED_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    FEC_FIELD_NUMBER: _ClassVar[int]
    MAC_FIELD_NUMBER: _ClassVar[int]
    WANTS_TURN_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    FOLLOWS_BFD_FIELD_NUMBER: _ClassVar[int]
    PROBING_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    EDGE_NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    lanes: int
    state: str
    reason: Reason
    link: Link
    live: bool
    unlinked_peer: Peer
    alias: str
    mtu: int
    sessions: int
    drained: bool
    speed: int
    fec: str
    mac: str
    wants_turn: bool
    refused: int
    follows_bfd: bool
    probing: str
    loss: int
    edge_name: str
    def __init__(self, name: _Optional[str] = ..., lanes: _Optional[int] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[Reason, _Mapping]] = ..., link: _Optional[_Union[Link, _Mapping]] = ..., live: _Optional[bool] = ..., unlinked_peer: _Optional[_Union[Peer, _Mapping]] = ..., alias: _Optional[str] = ..., mtu: _Optional[int] = ..., sessions: _Optional[int] = ..., drained: _Optional[bool] = ..., speed: _Optional[int] = ..., fec: _Optional[str] = ..., mac: _Optional[str] = ..., wants_turn: _Optional[bool] = ..., refused: _Optional[int] = ..., follows_bfd: _Optional[bool] = ..., probing: _Optional[str] = ..., loss: _Optional[int] = ..., edge_name: _Optional[str] = ...) -> None: ...

class SwitchRecord(_message.Message):
    __slots__ = ("chassis_id", "boot", "version", "name", "top_spine", "once_top_spine", "top_spine_count", "neighbours", "listed", "layer", "state", "reason", "warnings", "configuration", "fabric_id", "group", "adjacent_fabrics", "subnet_length", "lease", "voter_id", "journal_size", "raft_status", "unserved", "round", "endorses", "drained", "level", "agent_version", "sonic_version", "default_routes", "in_use", "hash_seed", "site_read", "site_revision", "known_as", "edits", "own_rules", "own_top_spine", "bgp_manager", "can_bfd", "scope", "quiet")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    ONCE_TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    TOP_SPINE_COUNT_FIELD_NUMBER: _ClassVar[int]
    NEIGHBOURS_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    ADJACENT_FABRICS_FIELD_NUMBER: _ClassVar[int]
    SUBNET_LENGTH_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    VOTER_ID_FIELD_NUMBER: _ClassVar[int]
    JOURNAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    RAFT_STATUS_FIELD_NUMBER: _ClassVar[int]
    UNSERVED_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    ENDORSES_FIELD_NUMBER: _ClassVar[int]
    DRAINED_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SONIC_VERSION_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ROUTES_FIELD_NUMBER: _ClassVar[int]
    IN_USE_FIELD_NUMBER: _ClassVar[int]
    HASH_SEED_FIELD_NUMBER: _ClassVar[int]
    SITE_READ_FIELD_NUMBER: _ClassVar[int]
    SITE_REVISION_FIELD_NUMBER: _ClassVar[int]
    KNOWN_AS_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    OWN_RULES_FIELD_NUMBER: _ClassVar[int]
    OWN_TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    BGP_MANAGER_FIELD_NUMBER: _ClassVar[int]
    CAN_BFD_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    QUIET_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    boot: int
    version: int
    name: str
    top_spine: bool
    once_top_spine: bool
    top_spine_count: int
    neighbours: _containers.RepeatedScalarFieldContainer[int]
    listed: _containers.RepeatedCompositeFieldContainer[PortRecord]
    layer: int
    state: str
    reason: Reason
    warnings: _containers.RepeatedCompositeFieldContainer[Reason]
    configuration: Configuration
    fabric_id: str
    group: str
    adjacent_fabrics: _containers.RepeatedScalarFieldContainer[str]
    subnet_length: int
    lease: Lease
    voter_id: str
    journal_size: int
    raft_status: RaftStatus
    unserved: _containers.RepeatedScalarFieldContainer[str]
    round: int
    endorses: Ballot
    drained: bool
    level: int
    agent_version: str
    sonic_version: str
    default_routes: _containers.RepeatedScalarFieldContainer[str]
    in_use: _containers.RepeatedScalarFieldContainer[str]
    hash_seed: int
    site_read: int
    site_revision: int
    known_as: str
    edits: _containers.RepeatedCompositeFieldContainer[PortEdit]
    own_rules: _containers.RepeatedCompositeFieldContainer[PortRule]
    own_top_spine: bool
    bgp_manager: str
    can_bfd: bool
    scope: Scope
    quiet: QuietPorts
    def __init__(self, chassis_id: _Optional[str] = ..., boot: _Optional[int] = ..., version: _Optional[int] = ..., name: _Optional[str] = ..., top_spine: _Optional[bool] = ..., once_top_spine: _Optional[bool] = ..., top_spine_count: _Optional[int] = ..., neighbours: _Optional[_Iterable[int]] = ..., listed: _Optional[_Iterable[_Union[PortRecord, _Mapping]]] = ..., layer: _Optional[int] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[Reason, _Mapping]] = ..., warnings: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., configuration: _Optional[_Union[Configuration, _Mapping]] = ..., fabric_id: _Optional[str] = ..., group: _Optional[str] = ..., adjacent_fabrics: _Optional[_Iterable[str]] = ..., subnet_length: _Optional[int] = ..., lease: _Optional[_Union[Lease, _Mapping]] = ..., voter_id: _Optional[str] = ..., journal_size: _Optional[int] = ..., raft_status: _Optional[_Union[RaftStatus, _Mapping]] = ..., unserved: _Optional[_Iterable[str]] = ..., round: _Optional[int] = ..., endorses: _Optional[_Union[Ballot, _Mapping]] = ..., drained: _Optional[bool] = ..., level: _Optional[int] = ..., agent_version: _Optional[str] = ..., sonic_version: _Optional[str] = ..., default_routes: _Optional[_Iterable[str]] = ..., in_use: _Optional[_Iterable[str]] = ..., hash_seed: _Optional[int] = ..., site_read: _Optional[int] = ..., site_revision: _Optional[int] = ..., known_as: _Optional[str] = ..., edits: _Optional[_Iterable[_Union[PortEdit, _Mapping]]] = ..., own_rules: _Optional[_Iterable[_Union[PortRule, _Mapping]]] = ..., own_top_spine: _Optional[bool] = ..., bgp_manager: _Optional[str] = ..., can_bfd: _Optional[bool] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., quiet: _Optional[_Union[QuietPorts, _Mapping]] = ...) -> None: ...

class QuietPorts(_message.Message):
    __slots__ = ("packed", "has_servers", "has_sessions", "server_digests")
    PACKED_FIELD_NUMBER: _ClassVar[int]
    HAS_SERVERS_FIELD_NUMBER: _ClassVar[int]
    HAS_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    SERVER_DIGESTS_FIELD_NUMBER: _ClassVar[int]
    packed: bytes
    has_servers: bool
    has_sessions: bool
    server_digests: bytes
    def __init__(self, packed: _Optional[bytes] = ..., has_servers: _Optional[bool] = ..., has_sessions: _Optional[bool] = ..., server_digests: _Optional[bytes] = ...) -> None: ...

class PortList(_message.Message):
    __slots__ = ("ports",)
    PORTS_FIELD_NUMBER: _ClassVar[int]
    ports: _containers.RepeatedCompositeFieldContainer[PortRecord]
    def __init__(self, ports: _Optional[_Iterable[_Union[PortRecord, _Mapping]]] = ...) -> None: ...

class Site(_message.Message):
    __slots__ = ("revision", "dhcp", "server_groups", "switches")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    DHCP_FIELD_NUMBER: _ClassVar[int]
    SERVER_GROUPS_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    revision: int
    dhcp: Dhcp
    server_groups: _containers.RepeatedCompositeFieldContainer[ServerGroup]
    switches: _containers.RepeatedCompositeFieldContainer[SwitchRule]
    def __init__(self, revision: _Optional[int] = ..., dhcp: _Optional[_Union[Dhcp, _Mapping]] = ..., server_groups: _Optional[_Iterable[_Union[ServerGroup, _Mapping]]] = ..., switches: _Optional[_Iterable[_Union[SwitchRule, _Mapping]]] = ...) -> None: ...

class Dhcp(_message.Message):
    __slots__ = ("dns", "boot", "relay")
    DNS_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    RELAY_FIELD_NUMBER: _ClassVar[int]
    dns: _containers.RepeatedScalarFieldContainer[str]
    boot: BootFiles
    relay: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, dns: _Optional[_Iterable[str]] = ..., boot: _Optional[_Union[BootFiles, _Mapping]] = ..., relay: _Optional[_Iterable[str]] = ...) -> None: ...

class BootFiles(_message.Message):
    __slots__ = ("bios", "uefi", "http", "arm64", "ipxe")
    BIOS_FIELD_NUMBER: _ClassVar[int]
    UEFI_FIELD_NUMBER: _ClassVar[int]
    HTTP_FIELD_NUMBER: _ClassVar[int]
    ARM64_FIELD_NUMBER: _ClassVar[int]
    IPXE_FIELD_NUMBER: _ClassVar[int]
    bios: str
    uefi: str
    http: str
    arm64: str
    ipxe: str
    def __init__(self, bios: _Optional[str] = ..., uefi: _Optional[str] = ..., http: _Optional[str] = ..., arm64: _Optional[str] = ..., ipxe: _Optional[str] = ...) -> None: ...

class ServerGroup(_message.Message):
    __slots__ = ("name", "asn", "accept", "max_prefixes", "send", "unnumbered", "bfd")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    MAX_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    SEND_FIELD_NUMBER: _ClassVar[int]
    UNNUMBERED_FIELD_NUMBER: _ClassVar[int]
    BFD_FIELD_NUMBER: _ClassVar[int]
    name: str
    asn: int
    accept: _containers.RepeatedScalarFieldContainer[str]
    max_prefixes: int
    send: str
    unnumbered: bool
    bfd: bool
    def __init__(self, name: _Optional[str] = ..., asn: _Optional[int] = ..., accept: _Optional[_Iterable[str]] = ..., max_prefixes: _Optional[int] = ..., send: _Optional[str] = ..., unnumbered: _Optional[bool] = ..., bfd: _Optional[bool] = ...) -> None: ...

class SwitchRule(_message.Message):
    __slots__ = ("name", "chassis", "top_spine", "pin", "ports")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_FIELD_NUMBER: _ClassVar[int]
    TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    PIN_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    chassis: str
    top_spine: bool
    pin: PinnedNumbers
    ports: _containers.RepeatedCompositeFieldContainer[PortRule]
    def __init__(self, name: _Optional[str] = ..., chassis: _Optional[str] = ..., top_spine: _Optional[bool] = ..., pin: _Optional[_Union[PinnedNumbers, _Mapping]] = ..., ports: _Optional[_Iterable[_Union[PortRule, _Mapping]]] = ...) -> None: ...

class PinnedNumbers(_message.Message):
    __slots__ = ("loopback", "subnet", "asn")
    LOOPBACK_FIELD_NUMBER: _ClassVar[int]
    SUBNET_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    loopback: str
    subnet: str
    asn: int
    def __init__(self, loopback: _Optional[str] = ..., subnet: _Optional[str] = ..., asn: _Optional[int] = ...) -> None: ...

class PortRule(_message.Message):
    __slots__ = ("ports", "role", "group", "mtu", "speed", "fec", "autoneg", "peers", "accept", "announce", "max_prefixes", "bfd")
    PORTS_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    MTU_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    FEC_FIELD_NUMBER: _ClassVar[int]
    AUTONEG_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    ANNOUNCE_FIELD_NUMBER: _ClassVar[int]
    MAX_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    BFD_FIELD_NUMBER: _ClassVar[int]
    ports: str
    role: str
    group: str
    mtu: int
    speed: int
    fec: str
    autoneg: bool
    peers: _containers.RepeatedCompositeFieldContainer[EdgePeer]
    accept: _containers.RepeatedScalarFieldContainer[str]
    announce: _containers.RepeatedScalarFieldContainer[str]
    max_prefixes: int
    bfd: bool
    def __init__(self, ports: _Optional[str] = ..., role: _Optional[str] = ..., group: _Optional[str] = ..., mtu: _Optional[int] = ..., speed: _Optional[int] = ..., fec: _Optional[str] = ..., autoneg: _Optional[bool] = ..., peers: _Optional[_Iterable[_Union[EdgePeer, _Mapping]]] = ..., accept: _Optional[_Iterable[str]] = ..., announce: _Optional[_Iterable[str]] = ..., max_prefixes: _Optional[int] = ..., bfd: _Optional[bool] = ...) -> None: ...

class EdgePeer(_message.Message):
    __slots__ = ("address", "peer", "asn")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    address: str
    peer: str
    asn: int
    def __init__(self, address: _Optional[str] = ..., peer: _Optional[str] = ..., asn: _Optional[int] = ...) -> None: ...

class PortEdit(_message.Message):
    __slots__ = ("serial", "port", "role", "peers")
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    serial: int
    port: str
    role: str
    peers: _containers.RepeatedCompositeFieldContainer[EdgePeer]
    def __init__(self, serial: _Optional[int] = ..., port: _Optional[str] = ..., role: _Optional[str] = ..., peers: _Optional[_Iterable[_Union[EdgePeer, _Mapping]]] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("chassis_id", "taken", "name", "formerly", "top_spine")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    TAKEN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    FORMERLY_FIELD_NUMBER: _ClassVar[int]
    TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    taken: int
    name: str
    formerly: _containers.RepeatedScalarFieldContainer[str]
    top_spine: bool
    def __init__(self, chassis_id: _Optional[str] = ..., taken: _Optional[int] = ..., name: _Optional[str] = ..., formerly: _Optional[_Iterable[str]] = ..., top_spine: _Optional[bool] = ...) -> None: ...

class Turns(_message.Message):
    __slots__ = ("revision", "ports")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    revision: int
    ports: _containers.RepeatedCompositeFieldContainer[Turn]
    def __init__(self, revision: _Optional[int] = ..., ports: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("chassis_id", "port")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    port: str
    def __init__(self, chassis_id: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ("fabric_id", "epoch", "founder")
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    FOUNDER_FIELD_NUMBER: _ClassVar[int]
    fabric_id: str
    epoch: int
    founder: str
    def __init__(self, fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., founder: _Optional[str] = ...) -> None: ...

class LedgerObject(_message.Message):
    __slots__ = ("kind", "key", "data", "revision")
    KIND_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    kind: str
    key: str
    data: bytes
    revision: int
    def __init__(self, kind: _Optional[str] = ..., key: _Optional[str] = ..., data: _Optional[bytes] = ..., revision: _Optional[int] = ...) -> None: ...

class LedgerWrite(_message.Message):
    __slots__ = ("kind", "key", "data", "expected")
    KIND_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    kind: str
    key: str
    data: bytes
    expected: int
    def __init__(self, kind: _Optional[str] = ..., key: _Optional[str] = ..., data: _Optional[bytes] = ..., expected: _Optional[int] = ...) -> None: ...

class LedgerEntry(_message.Message):
    __slots__ = ("group", "index", "origin", "settings", "leases", "absorbed", "removed", "purged", "level", "writes", "objects", "hash")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    ABSORBED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    PURGED_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    group: str
    index: int
    origin: Origin
    settings: Settings
    leases: _containers.RepeatedCompositeFieldContainer[Lease]
    absorbed: _containers.RepeatedScalarFieldContainer[str]
    removed: _containers.RepeatedCompositeFieldContainer[Tombstone]
    purged: _containers.RepeatedScalarFieldContainer[str]
    level: int
    writes: _containers.RepeatedCompositeFieldContainer[LedgerWrite]
    objects: _containers.RepeatedCompositeFieldContainer[LedgerObject]
    hash: int
    def __init__(self, group: _Optional[str] = ..., index: _Optional[int] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., leases: _Optional[_Iterable[_Union[Lease, _Mapping]]] = ..., absorbed: _Optional[_Iterable[str]] = ..., removed: _Optional[_Iterable[_Union[Tombstone, _Mapping]]] = ..., purged: _Optional[_Iterable[str]] = ..., level: _Optional[int] = ..., writes: _Optional[_Iterable[_Union[LedgerWrite, _Mapping]]] = ..., objects: _Optional[_Iterable[_Union[LedgerObject, _Mapping]]] = ..., hash: _Optional[int] = ...) -> None: ...

class LedgerPosition(_message.Message):
    __slots__ = ("fabric_id", "epoch", "group", "length", "absorbed", "level", "hash")
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    ABSORBED_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    fabric_id: str
    epoch: int
    group: str
    length: int
    absorbed: _containers.RepeatedScalarFieldContainer[str]
    level: int
    hash: int
    def __init__(self, fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., group: _Optional[str] = ..., length: _Optional[int] = ..., absorbed: _Optional[_Iterable[str]] = ..., level: _Optional[int] = ..., hash: _Optional[int] = ...) -> None: ...
