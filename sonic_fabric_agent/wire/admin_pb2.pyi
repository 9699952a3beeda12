from sonic_fabric_agent.wire import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PortView(_message.Message):
    __slots__ = ("name", "lanes", "direction", "state", "reason", "address_v4", "address_v6", "peer", "alias", "mtu")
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
    def __init__(self, name: _Optional[str] = ..., lanes: _Optional[int] = ..., direction: _Optional[str] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ..., address_v4: _Optional[str] = ..., address_v6: _Optional[str] = ..., peer: _Optional[_Union[_model_pb2.Peer, _Mapping]] = ..., alias: _Optional[str] = ..., mtu: _Optional[int] = ...) -> None: ...

class SwitchView(_message.Message):
    __slots__ = ("name", "chassis_id", "layer", "role", "state", "reason", "asn", "loopback_v4", "loopback_v6", "subnet_v4", "subnet_v6", "configuration", "ports", "drained")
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
    def __init__(self, name: _Optional[str] = ..., chassis_id: _Optional[str] = ..., layer: _Optional[int] = ..., role: _Optional[str] = ..., state: _Optional[str] = ..., reason: _Optional[_Union[_model_pb2.Reason, _Mapping]] = ..., asn: _Optional[int] = ..., loopback_v4: _Optional[str] = ..., loopback_v6: _Optional[str] = ..., subnet_v4: _Optional[str] = ..., subnet_v6: _Optional[str] = ..., configuration: _Optional[_Union[_model_pb2.Configuration, _Mapping]] = ..., ports: _Optional[_Iterable[_Union[PortView, _Mapping]]] = ..., drained: _Optional[bool] = ...) -> None: ...

class FabricView(_message.Message):
    __slots__ = ("switches", "local", "settings", "leases")
    SWITCHES_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    switches: _containers.RepeatedCompositeFieldContainer[SwitchView]
    local: SwitchView
    settings: _model_pb2.Settings
    leases: _containers.RepeatedCompositeFieldContainer[_model_pb2.Lease]
    def __init__(self, switches: _Optional[_Iterable[_Union[SwitchView, _Mapping]]] = ..., local: _Optional[_Union[SwitchView, _Mapping]] = ..., settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ..., leases: _Optional[_Iterable[_Union[_model_pb2.Lease, _Mapping]]] = ...) -> None: ...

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

class StatusView(_message.Message):
    __slots__ = ("healthy", "fabric_id", "epoch", "switches", "switches_ready", "leader", "voters", "quorum_margin", "problems", "warnings")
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
    def __init__(self, healthy: _Optional[bool] = ..., fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., switches: _Optional[int] = ..., switches_ready: _Optional[int] = ..., leader: _Optional[str] = ..., voters: _Optional[_Iterable[_Union[VoterView, _Mapping]]] = ..., quorum_margin: _Optional[int] = ..., problems: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ...) -> None: ...

class GetStatus(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetFabric(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetSwitch(_message.Message):
    __slots__ = ("switch",)
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    switch: str
    def __init__(self, switch: _Optional[str] = ...) -> None: ...

class Backup(_message.Message):
    __slots__ = ("fabric_id", "epoch", "settings", "leases")
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LEASES_FIELD_NUMBER: _ClassVar[int]
    fabric_id: str
    epoch: int
    settings: _model_pb2.Settings
    leases: _containers.RepeatedCompositeFieldContainer[_model_pb2.Lease]
    def __init__(self, fabric_id: _Optional[str] = ..., epoch: _Optional[int] = ..., settings: _Optional[_Union[_model_pb2.Settings, _Mapping]] = ..., leases: _Optional[_Iterable[_Union[_model_pb2.Lease, _Mapping]]] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("lines",)
    LINES_FIELD_NUMBER: _ClassVar[int]
    lines: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, lines: _Optional[_Iterable[str]] = ...) -> None: ...

class Found(_message.Message):
    __slots__ = ("dry_run",)
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    def __init__(self, dry_run: _Optional[bool] = ...) -> None: ...

class Recover(_message.Message):
    __slots__ = ("dry_run",)
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    def __init__(self, dry_run: _Optional[bool] = ...) -> None: ...

class Restore(_message.Message):
    __slots__ = ("backup", "dry_run")
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    backup: Backup
    dry_run: bool
    def __init__(self, backup: _Optional[_Union[Backup, _Mapping]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class Join(_message.Message):
    __slots__ = ("fabric_id", "dry_run")
    FABRIC_ID_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    fabric_id: str
    dry_run: bool
    def __init__(self, fabric_id: _Optional[str] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class RotateKey(_message.Message):
    __slots__ = ("force", "dry_run")
    FORCE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    force: bool
    dry_run: bool
    def __init__(self, force: _Optional[bool] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class GetBackup(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
