from sonic_fabric_agent.wire import admin_pb2 as _admin_pb2
from sonic_fabric_agent.wire import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Hello(_message.Message):
    __slots__ = ("chassis_id", "boot", "name", "port", "level")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    boot: int
    name: str
    port: str
    level: int
    def __init__(self, chassis_id: _Optional[str] = ..., boot: _Optional[int] = ..., name: _Optional[str] = ..., port: _Optional[str] = ..., level: _Optional[int] = ...) -> None: ...

class Keepalive(_message.Message):
    __slots__ = ("table_hash", "subscribe", "removed")
    TABLE_HASH_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    table_hash: int
    subscribe: bool
    removed: bool
    def __init__(self, table_hash: _Optional[int] = ..., subscribe: _Optional[bool] = ..., removed: _Optional[bool] = ...) -> None: ...

class Pull(_message.Message):
    __slots__ = ("boots", "versions", "start")
    BOOTS_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    boots: _containers.RepeatedScalarFieldContainer[int]
    versions: _containers.RepeatedScalarFieldContainer[int]
    start: int
    def __init__(self, boots: _Optional[_Iterable[int]] = ..., versions: _Optional[_Iterable[int]] = ..., start: _Optional[int] = ...) -> None: ...

class Update(_message.Message):
    __slots__ = ("records", "entries", "answers_pull", "resume_at")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_PULL_FIELD_NUMBER: _ClassVar[int]
    RESUME_AT_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedScalarFieldContainer[bytes]
    entries: _containers.RepeatedScalarFieldContainer[bytes]
    answers_pull: bool
    resume_at: int
    def __init__(self, records: _Optional[_Iterable[bytes]] = ..., entries: _Optional[_Iterable[bytes]] = ..., answers_pull: _Optional[bool] = ..., resume_at: _Optional[int] = ...) -> None: ...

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
    __slots__ = ("id", "request")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    id: int
    request: bytes
    def __init__(self, id: _Optional[int] = ..., request: _Optional[bytes] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("id", "response")
    ID_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    id: int
    response: bytes
    def __init__(self, id: _Optional[int] = ..., response: _Optional[bytes] = ...) -> None: ...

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
    position: _model_pb2.LedgerPosition
    hello: Hello
    keepalive: Keepalive
    pull: Pull
    update: Update
    packet: Packet
    def __init__(self, position: _Optional[_Union[_model_pb2.LedgerPosition, _Mapping]] = ..., hello: _Optional[_Union[Hello, _Mapping]] = ..., keepalive: _Optional[_Union[Keepalive, _Mapping]] = ..., pull: _Optional[_Union[Pull, _Mapping]] = ..., update: _Optional[_Union[Update, _Mapping]] = ..., packet: _Optional[_Union[Packet, _Mapping]] = ...) -> None: ...

class RelayedRequest(_message.Message):
    __slots__ = ("join", "change_settings", "replace", "remove", "admit", "purge", "pin", "drain", "undrain", "pause", "resume", "unconfigure", "exclude_port", "include_port", "release_port", "forget", "explain", "get_diff", "get_events", "get_configuration", "absorb", "set_keys", "add_edge", "remove_edge", "name", "body")
    JOIN_FIELD_NUMBER: _ClassVar[int]
    CHANGE_SETTINGS_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    ADMIT_FIELD_NUMBER: _ClassVar[int]
    PURGE_FIELD_NUMBER: _ClassVar[int]
    PIN_FIELD_NUMBER: _ClassVar[int]
    DRAIN_FIELD_NUMBER: _ClassVar[int]
    UNDRAIN_FIELD_NUMBER: _ClassVar[int]
    PAUSE_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    UNCONFIGURE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_PORT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_PORT_FIELD_NUMBER: _ClassVar[int]
    RELEASE_PORT_FIELD_NUMBER: _ClassVar[int]
    FORGET_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    GET_DIFF_FIELD_NUMBER: _ClassVar[int]
    GET_EVENTS_FIELD_NUMBER: _ClassVar[int]
    GET_CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    ABSORB_FIELD_NUMBER: _ClassVar[int]
    SET_KEYS_FIELD_NUMBER: _ClassVar[int]
    ADD_EDGE_FIELD_NUMBER: _ClassVar[int]
    REMOVE_EDGE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    join: _admin_pb2.Join
    change_settings: _admin_pb2.ChangeSettings
    replace: _admin_pb2.Replace
    remove: _admin_pb2.Remove
    admit: _admin_pb2.Admit
    purge: _admin_pb2.Purge
    pin: _admin_pb2.Pin
    drain: _admin_pb2.Drain
    undrain: _admin_pb2.Undrain
    pause: _admin_pb2.Pause
    resume: _admin_pb2.Resume
    unconfigure: _admin_pb2.Unconfigure
    exclude_port: _admin_pb2.ExcludePort
    include_port: _admin_pb2.IncludePort
    release_port: _admin_pb2.ReleasePort
    forget: _admin_pb2.Forget
    explain: _admin_pb2.Explain
    get_diff: _admin_pb2.GetDiff
    get_events: _admin_pb2.GetEvents
    get_configuration: _admin_pb2.GetConfiguration
    absorb: _admin_pb2.Absorb
    set_keys: _admin_pb2.SetKeys
    add_edge: _admin_pb2.AddEdge
    remove_edge: _admin_pb2.RemoveEdge
    name: str
    body: bytes
    def __init__(self, join: _Optional[_Union[_admin_pb2.Join, _Mapping]] = ..., change_settings: _Optional[_Union[_admin_pb2.ChangeSettings, _Mapping]] = ..., replace: _Optional[_Union[_admin_pb2.Replace, _Mapping]] = ..., remove: _Optional[_Union[_admin_pb2.Remove, _Mapping]] = ..., admit: _Optional[_Union[_admin_pb2.Admit, _Mapping]] = ..., purge: _Optional[_Union[_admin_pb2.Purge, _Mapping]] = ..., pin: _Optional[_Union[_admin_pb2.Pin, _Mapping]] = ..., drain: _Optional[_Union[_admin_pb2.Drain, _Mapping]] = ..., undrain: _Optional[_Union[_admin_pb2.Undrain, _Mapping]] = ..., pause: _Optional[_Union[_admin_pb2.Pause, _Mapping]] = ..., resume: _Optional[_Union[_admin_pb2.Resume, _Mapping]] = ..., unconfigure: _Optional[_Union[_admin_pb2.Unconfigure, _Mapping]] = ..., exclude_port: _Optional[_Union[_admin_pb2.ExcludePort, _Mapping]] = ..., include_port: _Optional[_Union[_admin_pb2.IncludePort, _Mapping]] = ..., release_port: _Optional[_Union[_admin_pb2.ReleasePort, _Mapping]] = ..., forget: _Optional[_Union[_admin_pb2.Forget, _Mapping]] = ..., explain: _Optional[_Union[_admin_pb2.Explain, _Mapping]] = ..., get_diff: _Optional[_Union[_admin_pb2.GetDiff, _Mapping]] = ..., get_events: _Optional[_Union[_admin_pb2.GetEvents, _Mapping]] = ..., get_configuration: _Optional[_Union[_admin_pb2.GetConfiguration, _Mapping]] = ..., absorb: _Optional[_Union[_admin_pb2.Absorb, _Mapping]] = ..., set_keys: _Optional[_Union[_admin_pb2.SetKeys, _Mapping]] = ..., add_edge: _Optional[_Union[_admin_pb2.AddEdge, _Mapping]] = ..., remove_edge: _Optional[_Union[_admin_pb2.RemoveEdge, _Mapping]] = ..., name: _Optional[str] = ..., body: _Optional[bytes] = ...) -> None: ...

class RelayedResponse(_message.Message):
    __slots__ = ("report", "configuration", "explanation", "diff", "events", "refusal", "bad_input", "body", "failed", "pending")
    REPORT_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    EXPLANATION_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    BAD_INPUT_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    report: _admin_pb2.Report
    configuration: _model_pb2.Configuration
    explanation: _admin_pb2.Explanation
    diff: _admin_pb2.Diff
    events: _admin_pb2.Events
    refusal: str
    bad_input: bool
    body: bytes
    failed: bool
    pending: bool
    def __init__(self, report: _Optional[_Union[_admin_pb2.Report, _Mapping]] = ..., configuration: _Optional[_Union[_model_pb2.Configuration, _Mapping]] = ..., explanation: _Optional[_Union[_admin_pb2.Explanation, _Mapping]] = ..., diff: _Optional[_Union[_admin_pb2.Diff, _Mapping]] = ..., events: _Optional[_Union[_admin_pb2.Events, _Mapping]] = ..., refusal: _Optional[str] = ..., bad_input: _Optional[bool] = ..., body: _Optional[bytes] = ..., failed: _Optional[bool] = ..., pending: _Optional[bool] = ...) -> None: ...
