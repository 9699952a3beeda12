from sonic_fabric_agent.wire import admin_pb2 as _admin_pb2
from sonic_fabric_agent.wire import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Hello(_message.Message):
    __slots__ = ("chassis_id", "boot", "name", "port")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    boot: int
    name: str
    port: str
    def __init__(self, chassis_id: _Optional[str] = ..., boot: _Optional[int] = ..., name: _Optional[str] = ..., port: _Optional[str] = ...) -> None: ...

class Keepalive(_message.Message):
    __slots__ = ("table_hash", "subscribe")
    TABLE_HASH_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    table_hash: int
    subscribe: bool
    def __init__(self, table_hash: _Optional[int] = ..., subscribe: _Optional[bool] = ...) -> None: ...

class Pull(_message.Message):
    __slots__ = ("boots", "versions")
    BOOTS_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    boots: _containers.RepeatedScalarFieldContainer[int]
    versions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, boots: _Optional[_Iterable[int]] = ..., versions: _Optional[_Iterable[int]] = ...) -> None: ...

class Update(_message.Message):
    __slots__ = ("records", "changes", "answers_pull")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_PULL_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_model_pb2.SwitchRecord]
    changes: _containers.RepeatedCompositeFieldContainer[_model_pb2.Change]
    answers_pull: bool
    def __init__(self, records: _Optional[_Iterable[_Union[_model_pb2.SwitchRecord, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[_model_pb2.Change, _Mapping]]] = ..., answers_pull: _Optional[bool] = ...) -> None: ...

class RaftPacket(_message.Message):
    __slots__ = ("group", "sender", "recipient", "message")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    group: str
    sender: str
    recipient: str
    message: bytes
    def __init__(self, group: _Optional[str] = ..., sender: _Optional[str] = ..., recipient: _Optional[str] = ..., message: _Optional[bytes] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("id", "found", "recover", "restore", "join", "rotate_key", "get_backup", "get_configuration", "absorb", "set_keys")
    ID_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    RECOVER_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    JOIN_FIELD_NUMBER: _ClassVar[int]
    ROTATE_KEY_FIELD_NUMBER: _ClassVar[int]
    GET_BACKUP_FIELD_NUMBER: _ClassVar[int]
    GET_CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    ABSORB_FIELD_NUMBER: _ClassVar[int]
    SET_KEYS_FIELD_NUMBER: _ClassVar[int]
    id: int
    found: _admin_pb2.Found
    recover: _admin_pb2.Recover
    restore: _admin_pb2.Restore
    join: _admin_pb2.Join
    rotate_key: _admin_pb2.RotateKey
    get_backup: _admin_pb2.GetBackup
    get_configuration: GetConfiguration
    absorb: Absorb
    set_keys: SetKeys
    def __init__(self, id: _Optional[int] = ..., found: _Optional[_Union[_admin_pb2.Found, _Mapping]] = ..., recover: _Optional[_Union[_admin_pb2.Recover, _Mapping]] = ..., restore: _Optional[_Union[_admin_pb2.Restore, _Mapping]] = ..., join: _Optional[_Union[_admin_pb2.Join, _Mapping]] = ..., rotate_key: _Optional[_Union[_admin_pb2.RotateKey, _Mapping]] = ..., get_backup: _Optional[_Union[_admin_pb2.GetBackup, _Mapping]] = ..., get_configuration: _Optional[_Union[GetConfiguration, _Mapping]] = ..., absorb: _Optional[_Union[Absorb, _Mapping]] = ..., set_keys: _Optional[_Union[SetKeys, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("id", "refusal", "report", "backup", "configuration")
    ID_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    id: int
    refusal: str
    report: _admin_pb2.Report
    backup: _admin_pb2.Backup
    configuration: _model_pb2.Configuration
    def __init__(self, id: _Optional[int] = ..., refusal: _Optional[str] = ..., report: _Optional[_Union[_admin_pb2.Report, _Mapping]] = ..., backup: _Optional[_Union[_admin_pb2.Backup, _Mapping]] = ..., configuration: _Optional[_Union[_model_pb2.Configuration, _Mapping]] = ...) -> None: ...

class Packet(_message.Message):
    __slots__ = ("path", "raft_packet", "call", "reply")
    PATH_FIELD_NUMBER: _ClassVar[int]
    RAFT_PACKET_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    path: _containers.RepeatedScalarFieldContainer[int]
    raft_packet: RaftPacket
    call: Call
    reply: Reply
    def __init__(self, path: _Optional[_Iterable[int]] = ..., raft_packet: _Optional[_Union[RaftPacket, _Mapping]] = ..., call: _Optional[_Union[Call, _Mapping]] = ..., reply: _Optional[_Union[Reply, _Mapping]] = ...) -> None: ...

class PeerMessage(_message.Message):
    __slots__ = ("position", "hello", "keepalive", "pull", "update", "packet")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    HELLO_FIELD_NUMBER: _ClassVar[int]
    KEEPALIVE_FIELD_NUMBER: _ClassVar[int]
    PULL_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    PACKET_FIELD_NUMBER: _ClassVar[int]
    position: _model_pb2.Position
    hello: Hello
    keepalive: Keepalive
    pull: Pull
    update: Update
    packet: Packet
    def __init__(self, position: _Optional[_Union[_model_pb2.Position, _Mapping]] = ..., hello: _Optional[_Union[Hello, _Mapping]] = ..., keepalive: _Optional[_Union[Keepalive, _Mapping]] = ..., pull: _Optional[_Union[Pull, _Mapping]] = ..., update: _Optional[_Union[Update, _Mapping]] = ..., packet: _Optional[_Union[Packet, _Mapping]] = ...) -> None: ...

class GetConfiguration(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Absorb(_message.Message):
    __slots__ = ("fabric", "dry_run")
    FABRIC_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    fabric: _admin_pb2.Backup
    dry_run: bool
    def __init__(self, fabric: _Optional[_Union[_admin_pb2.Backup, _Mapping]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class SetKeys(_message.Message):
    __slots__ = ("key", "present", "alone")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    ALONE_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    present: bool
    alone: bool
    def __init__(self, key: _Optional[bytes] = ..., present: _Optional[bool] = ..., alone: _Optional[bool] = ...) -> None: ...
