from sonic_fabric_agent.wire import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CheckSite(_message.Message):
    __slots__ = ("site", "settings")
    class SettingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SITE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    site: _model_pb2.Site
    settings: _containers.ScalarMap[str, str]
    def __init__(self, site: _Optional[_Union[_model_pb2.Site, _Mapping]] = ..., settings: _Optional[_Mapping[str, str]] = ...) -> None: ...

class SiteCheck(_message.Message):
    __slots__ = ("mistakes", "differences")
    MISTAKES_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    mistakes: _containers.RepeatedCompositeFieldContainer[Mistake]
    differences: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, mistakes: _Optional[_Iterable[_Union[Mistake, _Mapping]]] = ..., differences: _Optional[_Iterable[str]] = ...) -> None: ...

class Explain(_message.Message):
    __slots__ = ("switch", "port")
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    switch: str
    port: str
    def __init__(self, switch: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("steps",)
    STEPS_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[StepResult]
    def __init__(self, steps: _Optional[_Iterable[_Union[StepResult, _Mapping]]] = ...) -> None: ...

class GetAdvice(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Advice(_message.Message):
    __slots__ = ("advice",)
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    advice: _containers.RepeatedCompositeFieldContainer[Finding]
    def __init__(self, advice: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ...) -> None: ...

class GetBackup(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Backup(_message.Message):
    __slots__ = ("fabric_id", "epoch", "settings", "leases", "removed", "level", "objects", "site")
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    fabric_id: str
    epoch: int
    settings: _model_pb2.Settings
    leases: _containers.RepeatedCompositeFieldContainer[_model_pb2.Lease]
    removed: _containers.RepeatedCompositeFieldContainer[_model_pb2.Tombstone]
    level: int
    objects: _containers.RepeatedCompositeFieldContainer[_model_pb2.LedgerObject]
    site: _model_pb2.Site
    def __init__(self, fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ..., leases: _Optional[_Iterable[_Union[_model_pb2.Lease, _Mapping]]] = ..., removed: _Optional[_Iterable[_Union[_model_pb2.Tombstone, _Mapping]]] = ..., level: _Optional[int] = ..., objects: _Optional[_Iterable[_Union[_model_pb2.LedgerObject, _Mapping]]] = ..., site: _Optional[_Union[_model_pb2.Site, _Mapping]] = ...) -> None: ...

class GetClaim(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Claim(_message.Message):
    __slots__ = ("command", "version", "group", "ledger_length")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    LEDGER_LENGTH_FIELD_NUMBER: _ClassVar[int]
    command: str
    version: int
    group: str
    ledger_length: int
    def __init__(self, command: _Optional[str] = ..., version: _Optional[int] = ..., group: _Optional[str] = ..., ledger_length: _Optional[int] = ...) -> None: ...

class GetConfiguration(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetDiff(_message.Message):
    __slots__ = ("switch",)
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    switch: str
    def __init__(self, switch: _Optional[str] = ...) -> None: ...

class Diff(_message.Message):
    __slots__ = ("changes", "conflicts")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[RowChange]
    conflicts: _containers.RepeatedCompositeFieldContainer[_model_pb2.Reason]
    def __init__(self, changes: _Optional[_Iterable[_Union[RowChange, _Mapping]]] = ..., conflicts: _Optional[_Iterable[_Union[_model_pb2.Reason, _Mapping]]] = ...) -> None: ...

class GetEvents(_message.Message):
    __slots__ = ("limit", "this_switch_only", "switch", "since")
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    THIS_SWITCH_ONLY_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    limit: int
    this_switch_only: bool
    switch: str
    since: str
    def __init__(self, limit: _Optional[int] = ..., this_switch_only: _Optional[bool] = ..., switch: _Optional[str] = ..., since: _Optional[str] = ...) -> None: ...

class Events(_message.Message):
    __slots__ = ("events", "unanswered")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    UNANSWERED_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    unanswered: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., unanswered: _Optional[_Iterable[str]] = ...) -> None: ...

class GetFabric(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class FabricView(_message.Message):
    __slots__ = ("switches", "local", "settings", "leases", "removed")
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    switches: _containers.RepeatedCompositeFieldContainer[SwitchView]
    local: SwitchView
    settings: _model_pb2.Settings
    leases: _containers.RepeatedCompositeFieldContainer[_model_pb2.Lease]
    removed: _containers.RepeatedCompositeFieldContainer[_model_pb2.Tombstone]
    def __init__(self, switches: _Optional[_Iterable[_Union[SwitchView, _Mapping]]] = ..., local: _Optional[_Union[SwitchView, _Mapping]] = ..., settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ..., leases: _Optional[_Iterable[_Union[_model_pb2.Lease, _Mapping]]] = ..., removed: _Optional[_Iterable[_Union[_model_pb2.Tombstone, _Mapping]]] = ...) -> None: ...

class GetNewcomers(_message.Message):
    __slots__ = ("this_switch_only",)
    THIS_SWITCH_ONLY_FIELD_NUMBER: _ClassVar[int]
    this_switch_only: bool
    def __init__(self, this_switch_only: _Optional[bool] = ...) -> None: ...

class Newcomers(_message.Message):
    __slots__ = ("newcomers",)
    NEWCOMERS_FIELD_NUMBER: _ClassVar[int]
    newcomers: _containers.RepeatedCompositeFieldContainer[Newcomer]
    def __init__(self, newcomers: _Optional[_Iterable[_Union[Newcomer, _Mapping]]] = ...) -> None: ...

class GetOperators(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Operators(_message.Message):
    __slots__ = ("operators", "authority")
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    AUTHORITY_FIELD_NUMBER: _ClassVar[int]
    operators: _containers.RepeatedCompositeFieldContainer[OperatorView]
    authority: bytes
    def __init__(self, operators: _Optional[_Iterable[_Union[OperatorView, _Mapping]]] = ..., authority: _Optional[bytes] = ...) -> None: ...

class GetOwnRoutes(_message.Message):
    __slots__ = ("ports", "address")
    PORTS_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    ports: _containers.RepeatedScalarFieldContainer[str]
    address: str
    def __init__(self, ports: _Optional[_Iterable[str]] = ..., address: _Optional[str] = ...) -> None: ...

class Routes(_message.Message):
    __slots__ = ("peers", "unanswered", "ranges")
    PEERS_FIELD_NUMBER: _ClassVar[int]
    UNANSWERED_FIELD_NUMBER: _ClassVar[int]
    RANGES_FIELD_NUMBER: _ClassVar[int]
    peers: _containers.RepeatedCompositeFieldContainer[PeerRoutes]
    unanswered: _containers.RepeatedScalarFieldContainer[str]
    ranges: _containers.RepeatedCompositeFieldContainer[GroupRange]
    def __init__(self, peers: _Optional[_Iterable[_Union[PeerRoutes, _Mapping]]] = ..., unanswered: _Optional[_Iterable[str]] = ..., ranges: _Optional[_Iterable[_Union[GroupRange, _Mapping]]] = ...) -> None: ...

class GetRefusals(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Refusals(_message.Message):
    __slots__ = ("lines",)
    LINES_FIELD_NUMBER: _ClassVar[int]
    lines: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, lines: _Optional[_Iterable[str]] = ...) -> None: ...

class GetRoutes(_message.Message):
    __slots__ = ("name", "address")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    name: str
    address: str
    def __init__(self, name: _Optional[str] = ..., address: _Optional[str] = ...) -> None: ...

class GetSessionCounts(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SessionCounts(_message.Message):
    __slots__ = ("sessions",)
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[SessionCount]
    def __init__(self, sessions: _Optional[_Iterable[_Union[SessionCount, _Mapping]]] = ...) -> None: ...

class GetSite(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SiteExport(_message.Message):
    __slots__ = ("settings", "site", "unheard")
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    UNHEARD_FIELD_NUMBER: _ClassVar[int]
    settings: _model_pb2.Settings
    site: _model_pb2.Site
    unheard: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ..., site: _Optional[_Union[_model_pb2.Site, _Mapping]] = ..., unheard: _Optional[_Iterable[str]] = ...) -> None: ...

class GetStatus(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StatusView(_message.Message):
    __slots__ = ("healthy", "fabric_id", "epoch", "switches", "switches_ready", "leader", "voters", "quorum_margin", "problems", "warnings", "site_revision")
    HEALTHY_FIELD_NUMBER: _ClassVar[int]
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_READY_FIELD_NUMBER: _ClassVar[int]
    LEADER_FIELD_NUMBER: _ClassVar[int]
    VOTERS_FIELD_NUMBER: _ClassVar[int]
    QUORUM_MARGIN_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SITE_REVISION_FIELD_NUMBER: _ClassVar[int]
    healthy: bool
    fabric_id: str
    epoch: int
    switches: int
    switches_ready: int
    leader: str
    voters: _containers.RepeatedCompositeFieldContainer[VoterView]
    quorum_margin: int
    problems: _containers.RepeatedCompositeFieldContainer[Finding]
    warnings: _containers.RepeatedCompositeFieldContainer[Finding]
    site_revision: int
    def __init__(self, healthy: _Optional[bool] = ..., fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., switches: _Optional[int] = ..., switches_ready: _Optional[int] = ..., leader: _Optional[str] = ..., voters: _Optional[_Iterable[_Union[VoterView, _Mapping]]] = ..., quorum_margin: _Optional[int] = ..., problems: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., site_revision: _Optional[int] = ...) -> None: ...

class GetSwitch(_message.Message):
    __slots__ = ("switch",)
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    switch: str
    def __init__(self, switch: _Optional[str] = ...) -> None: ...

class SwitchView(_message.Message):
    __slots__ = ("name", "chassis_id", "layer", "role", "state", "reason", "asn", "loopback_v4", "loopback_v6", "subnet_v4", "subnet_v6", "configuration", "ports", "drained", "agent_version", "sonic_version", "hash_seed", "site_revision", "bgp_manager")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_V4_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_V6_FIELD_NUMBER: _ClassVar[int]
    SUBNET_V4_FIELD_NUMBER: _ClassVar[int]
    SUBNET_V6_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    DRAINED_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SONIC_VERSION_FIELD_NUMBER: _ClassVar[int]
    HASH_SEED_FIELD_NUMBER: _ClassVar[int]
    SITE_REVISION_FIELD_NUMBER: _ClassVar[int]
    BGP_MANAGER_FIELD_NUMBER: _ClassVar[int]
    name: str
    chassis_id: str
    layer: int
    role: str
    state: str
    reason: _model_pb2.Reason
    asn: int
    loopback_v4: str
    loopback_v6: str
    subnet_v4: str
    subnet_v6: str
    configuration: _model_pb2.Configuration
    ports: _containers.RepeatedCompositeFieldContainer[PortView]
    drained: bool
    agent_version: str
    sonic_version: str
    hash_seed: int
    site_revision: int
    bgp_manager: str
    def __init__(self, name: _Optional[str] = ..., chassis_id: _Optional[str] = ..., layer: _Optional[int] = ..., role: _Optional[str] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ..., asn: _Optional[int] = ..., loopback_v4: _Optional[str] = ..., loopback_v6: _Optional[str] = ..., subnet_v4: _Optional[str] = ..., subnet_v6: _Optional[str] = ..., configuration: _Optional[_Union[_model_pb2.Configuration, _Mapping]] = ..., ports: _Optional[_Iterable[_Union[PortView, _Mapping]]] = ..., drained: _Optional[bool] = ..., agent_version: _Optional[str] = ..., sonic_version: _Optional[str] = ..., hash_seed: _Optional[int] = ..., site_revision: _Optional[int] = ..., bgp_manager: _Optional[str] = ...) -> None: ...

class GetUpgradeStatus(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class UpgradeStatus(_message.Message):
    __slots__ = ("level", "supported_level", "switches")
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_LEVEL_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    level: int
    supported_level: int
    switches: _containers.RepeatedCompositeFieldContainer[SwitchRelease]
    def __init__(self, level: _Optional[int] = ..., supported_level: _Optional[int] = ..., switches: _Optional[_Iterable[_Union[SwitchRelease, _Mapping]]] = ...) -> None: ...

class LookUp(_message.Message):
    __slots__ = ("address",)
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    address: str
    def __init__(self, address: _Optional[str] = ...) -> None: ...

class Forwarding(_message.Message):
    __slots__ = ("prefix", "ports", "is_local", "is_in_asic")
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    IS_LOCAL_FIELD_NUMBER: _ClassVar[int]
    IS_IN_ASIC_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    ports: _containers.RepeatedScalarFieldContainer[str]
    is_local: bool
    is_in_asic: bool
    def __init__(self, prefix: _Optional[str] = ..., ports: _Optional[_Iterable[str]] = ..., is_local: _Optional[bool] = ..., is_in_asic: _Optional[bool] = ...) -> None: ...

class PreviewSite(_message.Message):
    __slots__ = ("site", "settings")
    SITE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    site: _model_pb2.Site
    settings: _model_pb2.Settings
    def __init__(self, site: _Optional[_Union[_model_pb2.Site, _Mapping]] = ..., settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ...) -> None: ...

class SitePreview(_message.Message):
    __slots__ = ("changes", "unsupported")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    UNSUPPORTED_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[RowChange]
    unsupported: _containers.RepeatedCompositeFieldContainer[Unsupported]
    def __init__(self, changes: _Optional[_Iterable[_Union[RowChange, _Mapping]]] = ..., unsupported: _Optional[_Iterable[_Union[Unsupported, _Mapping]]] = ...) -> None: ...

class Trace(_message.Message):
    __slots__ = ("source", "target", "ipv6")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    IPV6_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    ipv6: bool
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., ipv6: _Optional[bool] = ...) -> None: ...

class TraceView(_message.Message):
    __slots__ = ("passed", "ways", "problems")
    PASSED_FIELD_NUMBER: _ClassVar[int]
    WAYS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    passed: bool
    ways: _containers.RepeatedCompositeFieldContainer[Way]
    problems: _containers.RepeatedCompositeFieldContainer[Finding]
    def __init__(self, passed: _Optional[bool] = ..., ways: _Optional[_Iterable[_Union[Way, _Mapping]]] = ..., problems: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ...) -> None: ...

class WhatIf(_message.Message):
    __slots__ = ("parts",)
    PARTS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, parts: _Optional[_Iterable[str]] = ...) -> None: ...

class WhatIfView(_message.Message):
    __slots__ = ("cut_off", "reduced")
    CUT_OFF_FIELD_NUMBER: _ClassVar[int]
    REDUCED_FIELD_NUMBER: _ClassVar[int]
    cut_off: _containers.RepeatedScalarFieldContainer[str]
    reduced: _containers.RepeatedCompositeFieldContainer[Capacity]
    def __init__(self, cut_off: _Optional[_Iterable[str]] = ..., reduced: _Optional[_Iterable[_Union[Capacity, _Mapping]]] = ...) -> None: ...

class AbortRoll(_message.Message):
    __slots__ = ("dry_run", "by", "expect")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("lines", "digest", "pending")
    LINES_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    lines: _containers.RepeatedScalarFieldContainer[str]
    digest: str
    pending: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, lines: _Optional[_Iterable[str]] = ..., digest: _Optional[str] = ..., pending: _Optional[_Iterable[str]] = ...) -> None: ...

class Absorb(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "fabric")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    FABRIC_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    fabric: Backup
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., fabric: _Optional[_Union[Backup, _Mapping]] = ...) -> None: ...

class AddEdge(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "address", "peer", "asn", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    address: str
    peer: str
    asn: int
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., address: _Optional[str] = ..., peer: _Optional[str] = ..., asn: _Optional[int] = ..., force: _Optional[bool] = ...) -> None: ...

class AddOperator(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "certificate", "role")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    certificate: bytes
    role: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., certificate: _Optional[bytes] = ..., role: _Optional[str] = ...) -> None: ...

class Admit(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ...) -> None: ...

class Adopt(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "login", "package", "top_spine", "take_over", "replace", "force", "mac")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    LOGIN_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_FIELD_NUMBER: _ClassVar[int]
    TOP_SPINE_FIELD_NUMBER: _ClassVar[int]
    TAKE_OVER_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    MAC_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    login: Login
    package: str
    top_spine: bool
    take_over: bool
    replace: str
    force: bool
    mac: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., login: _Optional[_Union[Login, _Mapping]] = ..., package: _Optional[str] = ..., top_spine: _Optional[bool] = ..., take_over: _Optional[bool] = ..., replace: _Optional[str] = ..., force: _Optional[bool] = ..., mac: _Optional[str] = ...) -> None: ...

class AdvanceRoll(_message.Message):
    __slots__ = ("token", "ran", "settle", "halt", "is_halting")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    RAN_FIELD_NUMBER: _ClassVar[int]
    SETTLE_FIELD_NUMBER: _ClassVar[int]
    HALT_FIELD_NUMBER: _ClassVar[int]
    IS_HALTING_FIELD_NUMBER: _ClassVar[int]
    token: int
    ran: _containers.RepeatedScalarFieldContainer[str]
    settle: int
    halt: bool
    is_halting: bool
    def __init__(self, token: _Optional[int] = ..., ran: _Optional[_Iterable[str]] = ..., settle: _Optional[int] = ..., halt: _Optional[bool] = ..., is_halting: _Optional[bool] = ...) -> None: ...

class RollProgress(_message.Message):
    __slots__ = ("batch", "done", "left", "waiting")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    batch: _containers.RepeatedCompositeFieldContainer[Visit]
    done: int
    left: int
    waiting: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Iterable[_Union[Visit, _Mapping]]] = ..., done: _Optional[int] = ..., left: _Optional[int] = ..., waiting: _Optional[_Iterable[str]] = ...) -> None: ...

class ApplySite(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "site", "settings", "force")
    class SettingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    site: _model_pb2.Site
    settings: _containers.ScalarMap[str, str]
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., site: _Optional[_Union[_model_pb2.Site, _Mapping]] = ..., settings: _Optional[_Mapping[str, str]] = ..., force: _Optional[bool] = ...) -> None: ...

class AutoDrain(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "port", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    port: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., port: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class BeginRoll(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "token", "command", "switches", "skip", "no_drain", "at_once", "resume", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    NO_DRAIN_FIELD_NUMBER: _ClassVar[int]
    AT_ONCE_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    token: int
    command: str
    switches: _containers.RepeatedScalarFieldContainer[str]
    skip: _containers.RepeatedScalarFieldContainer[str]
    no_drain: bool
    at_once: int
    resume: bool
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., token: _Optional[int] = ..., command: _Optional[str] = ..., switches: _Optional[_Iterable[str]] = ..., skip: _Optional[_Iterable[str]] = ..., no_drain: _Optional[bool] = ..., at_once: _Optional[int] = ..., resume: _Optional[bool] = ..., force: _Optional[bool] = ...) -> None: ...

class ChangeSettings(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "values", "append", "force")
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    values: _containers.ScalarMap[str, str]
    append: bool
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., values: _Optional[_Mapping[str, str]] = ..., append: _Optional[bool] = ..., force: _Optional[bool] = ...) -> None: ...

class Decommission(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class Drain(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "force", "port", "wait", "giving_up")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    GIVING_UP_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    force: bool
    port: str
    wait: bool
    giving_up: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., force: _Optional[bool] = ..., port: _Optional[str] = ..., wait: _Optional[bool] = ..., giving_up: _Optional[_Iterable[str]] = ...) -> None: ...

class Endorse(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "by_key", "of_key", "certificate")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    BY_KEY_FIELD_NUMBER: _ClassVar[int]
    OF_KEY_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    by_key: str
    of_key: str
    certificate: bytes
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., by_key: _Optional[str] = ..., of_key: _Optional[str] = ..., certificate: _Optional[bytes] = ...) -> None: ...

class Erase(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ExcludePort(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class FinalizeUpgrade(_message.Message):
    __slots__ = ("dry_run", "by", "expect")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ...) -> None: ...

class Forget(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "this_end_only")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    THIS_END_ONLY_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    this_end_only: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., this_end_only: _Optional[bool] = ...) -> None: ...

class Found(_message.Message):
    __slots__ = ("dry_run", "by", "expect")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ...) -> None: ...

class GetRoll(_message.Message):
    __slots__ = ("give_up",)
    GIVE_UP_FIELD_NUMBER: _ClassVar[int]
    give_up: bool
    def __init__(self, give_up: _Optional[bool] = ...) -> None: ...

class HeldRoll(_message.Message):
    __slots__ = ("roll", "silence")
    ROLL_FIELD_NUMBER: _ClassVar[int]
    SILENCE_FIELD_NUMBER: _ClassVar[int]
    roll: Roll
    silence: int
    def __init__(self, roll: _Optional[_Union[Roll, _Mapping]] = ..., silence: _Optional[int] = ...) -> None: ...

class HandOver(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "revision")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    revision: int
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., revision: _Optional[int] = ...) -> None: ...

class IncludePort(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Join(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "fabric_id", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    fabric_id: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., fabric_id: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class PassErase(_message.Message):
    __slots__ = ("chassis_id",)
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    def __init__(self, chassis_id: _Optional[str] = ...) -> None: ...

class Pause(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ...) -> None: ...

class Pin(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "loopback", "subnet", "asn", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_FIELD_NUMBER: _ClassVar[int]
    SUBNET_FIELD_NUMBER: _ClassVar[int]
    ASN_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    loopback: str
    subnet: str
    asn: int
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., loopback: _Optional[str] = ..., subnet: _Optional[str] = ..., asn: _Optional[int] = ..., force: _Optional[bool] = ...) -> None: ...

class Purge(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ...) -> None: ...

class Recover(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class ReleasePort(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class Remove(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class RemoveEdge(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class RemoveOperator(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "name")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    name: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Replace(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "old", "new", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    OLD_FIELD_NUMBER: _ClassVar[int]
    NEW_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    old: str
    new: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., old: _Optional[str] = ..., new: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class Restore(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "backup", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    backup: Backup
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., backup: _Optional[_Union[Backup, _Mapping]] = ..., force: _Optional[bool] = ...) -> None: ...

class Resume(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class RotateKey(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class SetKeys(_message.Message):
    __slots__ = ("key", "present", "alone", "token")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    ALONE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    present: bool
    alone: bool
    token: int
    def __init__(self, key: _Optional[bytes] = ..., present: _Optional[bool] = ..., alone: _Optional[bool] = ..., token: _Optional[int] = ...) -> None: ...

class SetLongOperation(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "operation", "revision")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    operation: _model_pb2.LongOperation
    revision: int
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., operation: _Optional[_Union[_model_pb2.LongOperation, _Mapping]] = ..., revision: _Optional[int] = ...) -> None: ...

class ShutPort(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class StagePackage(_message.Message):
    __slots__ = ("switch", "digest", "offset", "data")
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    switch: str
    digest: str
    offset: int
    data: bytes
    def __init__(self, switch: _Optional[str] = ..., digest: _Optional[str] = ..., offset: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class Staged(_message.Message):
    __slots__ = ("size",)
    SIZE_FIELD_NUMBER: _ClassVar[int]
    size: int
    def __init__(self, size: _Optional[int] = ...) -> None: ...

class Unconfigure(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "force")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    force: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class Undrain(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port", "this_end_only")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    THIS_END_ONLY_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    this_end_only: bool
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ..., this_end_only: _Optional[bool] = ...) -> None: ...

class UnshutPort(_message.Message):
    __slots__ = ("dry_run", "by", "expect", "switch", "port")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    by: str
    expect: str
    switch: str
    port: str
    def __init__(self, dry_run: _Optional[bool] = ..., by: _Optional[str] = ..., expect: _Optional[str] = ..., switch: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Mistake(_message.Message):
    __slots__ = ("path", "message")
    PATH_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    path: _containers.RepeatedScalarFieldContainer[str]
    message: str
    def __init__(self, path: _Optional[_Iterable[str]] = ..., message: _Optional[str] = ...) -> None: ...

class StepResult(_message.Message):
    __slots__ = ("step", "done", "code", "message")
    STEP_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    step: str
    done: bool
    code: str
    message: str
    def __init__(self, step: _Optional[str] = ..., done: _Optional[bool] = ..., code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("switch", "port", "code", "message")
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    switch: str
    port: str
    code: str
    message: str
    def __init__(self, switch: _Optional[str] = ..., port: _Optional[str] = ..., code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class RowChange(_message.Message):
    __slots__ = ("action", "row", "fields")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    action: str
    row: str
    fields: _containers.ScalarMap[str, str]
    def __init__(self, action: _Optional[str] = ..., row: _Optional[str] = ..., fields: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("at", "switch", "chassis_id", "serial", "by", "message")
    AT_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    at: str
    switch: str
    chassis_id: str
    serial: int
    by: str
    message: str
    def __init__(self, at: _Optional[str] = ..., switch: _Optional[str] = ..., chassis_id: _Optional[str] = ..., serial: _Optional[int] = ..., by: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Newcomer(_message.Message):
    __slots__ = ("switch", "chassis_id", "port", "mac", "name", "lldp_chassis_id", "far_port", "has_other_key", "is_member", "in_place_of")
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    MAC_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LLDP_CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    FAR_PORT_FIELD_NUMBER: _ClassVar[int]
    HAS_OTHER_KEY_FIELD_NUMBER: _ClassVar[int]
    IS_MEMBER_FIELD_NUMBER: _ClassVar[int]
    IN_PLACE_OF_FIELD_NUMBER: _ClassVar[int]
    switch: str
    chassis_id: str
    port: str
    mac: str
    name: str
    lldp_chassis_id: str
    far_port: str
    has_other_key: bool
    is_member: bool
    in_place_of: str
    def __init__(self, switch: _Optional[str] = ..., chassis_id: _Optional[str] = ..., port: _Optional[str] = ..., mac: _Optional[str] = ..., name: _Optional[str] = ..., lldp_chassis_id: _Optional[str] = ..., far_port: _Optional[str] = ..., has_other_key: _Optional[bool] = ..., is_member: _Optional[bool] = ..., in_place_of: _Optional[str] = ...) -> None: ...

class OperatorView(_message.Message):
    __slots__ = ("name", "role", "fingerprint")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    name: str
    role: str
    fingerprint: str
    def __init__(self, name: _Optional[str] = ..., role: _Optional[str] = ..., fingerprint: _Optional[str] = ...) -> None: ...

class PeerRoutes(_message.Message):
    __slots__ = ("name", "type", "switch", "chassis_id", "port", "group", "sessions", "accepted", "refused", "unlisted")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    UNLISTED_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    switch: str
    chassis_id: str
    port: str
    group: str
    sessions: int
    accepted: _containers.RepeatedScalarFieldContainer[str]
    refused: _containers.RepeatedCompositeFieldContainer[RefusedRoute]
    unlisted: int
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., switch: _Optional[str] = ..., chassis_id: _Optional[str] = ..., port: _Optional[str] = ..., group: _Optional[str] = ..., sessions: _Optional[int] = ..., accepted: _Optional[_Iterable[str]] = ..., refused: _Optional[_Iterable[_Union[RefusedRoute, _Mapping]]] = ..., unlisted: _Optional[int] = ...) -> None: ...

class GroupRange(_message.Message):
    __slots__ = ("group", "range")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    group: str
    range: str
    def __init__(self, group: _Optional[str] = ..., range: _Optional[str] = ...) -> None: ...

class SessionCount(_message.Message):
    __slots__ = ("peer", "received", "sent")
    PEER_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    peer: str
    received: int
    sent: int
    def __init__(self, peer: _Optional[str] = ..., received: _Optional[int] = ..., sent: _Optional[int] = ...) -> None: ...

class VoterView(_message.Message):
    __slots__ = ("name", "chassis_id", "reachable", "leader")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_FIELD_NUMBER: _ClassVar[int]
    LEADER_FIELD_NUMBER: _ClassVar[int]
    name: str
    chassis_id: str
    reachable: bool
    leader: bool
    def __init__(self, name: _Optional[str] = ..., chassis_id: _Optional[str] = ..., reachable: _Optional[bool] = ..., leader: _Optional[bool] = ...) -> None: ...

class PortView(_message.Message):
    __slots__ = ("name", "lanes", "direction", "state", "reason", "address_v4", "address_v6", "peer", "alias", "mtu", "drained", "speed", "fec", "peer_mac", "refused_routes", "group", "bfd", "probing", "loss_permille", "edge_name", "edge_peer_v4", "edge_peer_v6")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LANES_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_V4_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_V6_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    MTU_FIELD_NUMBER: _ClassVar[int]
    DRAINED_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    FEC_FIELD_NUMBER: _ClassVar[int]
    PEER_MAC_FIELD_NUMBER: _ClassVar[int]
    REFUSED_ROUTES_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    BFD_FIELD_NUMBER: _ClassVar[int]
    PROBING_FIELD_NUMBER: _ClassVar[int]
    LOSS_PERMILLE_FIELD_NUMBER: _ClassVar[int]
    EDGE_NAME_FIELD_NUMBER: _ClassVar[int]
    EDGE_PEER_V4_FIELD_NUMBER: _ClassVar[int]
    EDGE_PEER_V6_FIELD_NUMBER: _ClassVar[int]
    name: str
    lanes: int
    direction: str
    state: str
    reason: _model_pb2.Reason
    address_v4: str
    address_v6: str
    peer: _model_pb2.Peer
    alias: str
    mtu: int
    drained: bool
    speed: int
    fec: str
    peer_mac: str
    refused_routes: int
    group: str
    bfd: bool
    probing: str
    loss_permille: int
    edge_name: str
    edge_peer_v4: str
    edge_peer_v6: str
    def __init__(self, name: _Optional[str] = ..., lanes: _Optional[int] = ..., direction: _Optional[str] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ..., address_v4: _Optional[str] = ..., address_v6: _Optional[str] = ..., peer: _Optional[_Union[_model_pb2.Peer, _Mapping]] = ..., alias: _Optional[str] = ..., mtu: _Optional[int] = ..., drained: _Optional[bool] = ..., speed: _Optional[int] = ..., fec: _Optional[str] = ..., peer_mac: _Optional[str] = ..., refused_routes: _Optional[int] = ..., group: _Optional[str] = ..., bfd: _Optional[bool] = ..., probing: _Optional[str] = ..., loss_permille: _Optional[int] = ..., edge_name: _Optional[str] = ..., edge_peer_v4: _Optional[str] = ..., edge_peer_v6: _Optional[str] = ...) -> None: ...

class SwitchRelease(_message.Message):
    __slots__ = ("name", "chassis_id", "reachable", "agent_version", "sonic_version", "level")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_FIELD_NUMBER: _ClassVar[int]
    AGENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SONIC_VERSION_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    name: str
    chassis_id: str
    reachable: bool
    agent_version: str
    sonic_version: str
    level: int
    def __init__(self, name: _Optional[str] = ..., chassis_id: _Optional[str] = ..., reachable: _Optional[bool] = ..., agent_version: _Optional[str] = ..., sonic_version: _Optional[str] = ..., level: _Optional[int] = ...) -> None: ...

class Unsupported(_message.Message):
    __slots__ = ("port", "field", "value", "supported")
    PORT_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_FIELD_NUMBER: _ClassVar[int]
    port: str
    field: str
    value: str
    supported: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, port: _Optional[str] = ..., field: _Optional[str] = ..., value: _Optional[str] = ..., supported: _Optional[_Iterable[str]] = ...) -> None: ...

class Way(_message.Message):
    __slots__ = ("source", "target", "address", "hops")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HOPS_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    address: str
    hops: _containers.RepeatedCompositeFieldContainer[Hop]
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., address: _Optional[str] = ..., hops: _Optional[_Iterable[_Union[Hop, _Mapping]]] = ...) -> None: ...

class Capacity(_message.Message):
    __slots__ = ("name", "links_before", "links_after", "mbps_before", "mbps_after")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LINKS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    LINKS_AFTER_FIELD_NUMBER: _ClassVar[int]
    MBPS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    MBPS_AFTER_FIELD_NUMBER: _ClassVar[int]
    name: str
    links_before: int
    links_after: int
    mbps_before: int
    mbps_after: int
    def __init__(self, name: _Optional[str] = ..., links_before: _Optional[int] = ..., links_after: _Optional[int] = ..., mbps_before: _Optional[int] = ..., mbps_after: _Optional[int] = ...) -> None: ...

class Login(_message.Message):
    __slots__ = ("user", "password", "private_key")
    USER_FIELD_NUMBER: _ClassVar[int]
    PASSWORD_FIELD_NUMBER: _ClassVar[int]
    PRIVATE_KEY_FIELD_NUMBER: _ClassVar[int]
    user: str
    password: bytes
    private_key: bytes
    def __init__(self, user: _Optional[str] = ..., password: _Optional[bytes] = ..., private_key: _Optional[bytes] = ...) -> None: ...

class Visit(_message.Message):
    __slots__ = ("chassis_id", "name", "loopback", "stage", "was_drained", "ports", "sessions")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOOPBACK_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    WAS_DRAINED_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    name: str
    loopback: str
    stage: str
    was_drained: bool
    ports: _containers.RepeatedScalarFieldContainer[str]
    sessions: _containers.RepeatedCompositeFieldContainer[SessionCount]
    def __init__(self, chassis_id: _Optional[str] = ..., name: _Optional[str] = ..., loopback: _Optional[str] = ..., stage: _Optional[str] = ..., was_drained: _Optional[bool] = ..., ports: _Optional[_Iterable[str]] = ..., sessions: _Optional[_Iterable[_Union[SessionCount, _Mapping]]] = ...) -> None: ...

class Roll(_message.Message):
    __slots__ = ("version", "token", "command", "by", "drains", "force", "at_once", "left", "skipped", "exposed", "batch", "done")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    DRAINS_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    AT_ONCE_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    EXPOSED_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    version: int
    token: int
    command: str
    by: str
    drains: bool
    force: bool
    at_once: int
    left: _containers.RepeatedScalarFieldContainer[str]
    skipped: _containers.RepeatedScalarFieldContainer[str]
    exposed: _containers.RepeatedCompositeFieldContainer[_model_pb2.Turn]
    batch: _containers.RepeatedCompositeFieldContainer[Visit]
    done: int
    def __init__(self, version: _Optional[int] = ..., token: _Optional[int] = ..., command: _Optional[str] = ..., by: _Optional[str] = ..., drains: _Optional[bool] = ..., force: _Optional[bool] = ..., at_once: _Optional[int] = ..., left: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[str]] = ..., exposed: _Optional[_Iterable[_Union[_model_pb2.Turn, _Mapping]]] = ..., batch: _Optional[_Iterable[_Union[Visit, _Mapping]]] = ..., done: _Optional[int] = ...) -> None: ...

class RefusedRoute(_message.Message):
    __slots__ = ("prefix", "why")
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    WHY_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    why: str
    def __init__(self, prefix: _Optional[str] = ..., why: _Optional[str] = ...) -> None: ...

class Hop(_message.Message):
    __slots__ = ("switch", "layer", "distance", "outcome", "prefix", "next_hops", "reason")
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    NEXT_HOPS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    switch: str
    layer: int
    distance: int
    outcome: str
    prefix: str
    next_hops: _containers.RepeatedCompositeFieldContainer[NextHop]
    reason: _model_pb2.Reason
    def __init__(self, switch: _Optional[str] = ..., layer: _Optional[int] = ..., distance: _Optional[int] = ..., outcome: _Optional[str] = ..., prefix: _Optional[str] = ..., next_hops: _Optional[_Iterable[_Union[NextHop, _Mapping]]] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ...) -> None: ...

class NextHop(_message.Message):
    __slots__ = ("port", "name", "reason")
    PORT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    port: str
    name: str
    reason: _model_pb2.Reason
    def __init__(self, port: _Optional[str] = ..., name: _Optional[str] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ...) -> None: ...
