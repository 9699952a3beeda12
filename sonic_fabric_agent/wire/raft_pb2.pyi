from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RaftEntry(_message.Message):
    __slots__ = ("term", "payload", "no_op", "add_voter", "remove_voter")
    TERM_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    NO_OP_FIELD_NUMBER: _ClassVar[int]
    ADD_VOTER_FIELD_NUMBER: _ClassVar[int]
    REMOVE_VOTER_FIELD_NUMBER: _ClassVar[int]
    term: int
    payload: bytes
    no_op: bool
    add_voter: str
    remove_voter: str
    def __init__(self, term: _Optional[int] = ..., payload: _Optional[bytes] = ..., no_op: _Optional[bool] = ..., add_voter: _Optional[str] = ..., remove_voter: _Optional[str] = ...) -> None: ...

class RaftMessage(_message.Message):
    __slots__ = ("term", "vote_request", "vote", "append", "append_reply", "hand_over")
    TERM_FIELD_NUMBER: _ClassVar[int]
    VOTE_REQUEST_FIELD_NUMBER: _ClassVar[int]
    VOTE_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    APPEND_REPLY_FIELD_NUMBER: _ClassVar[int]
    HAND_OVER_FIELD_NUMBER: _ClassVar[int]
    term: int
    vote_request: RaftVoteRequest
    vote: RaftVote
    append: RaftAppend
    append_reply: RaftAppendReply
    hand_over: RaftHandOver
    def __init__(self, term: _Optional[int] = ..., vote_request: _Optional[_Union[RaftVoteRequest, _Mapping]] = ..., vote: _Optional[_Union[RaftVote, _Mapping]] = ..., append: _Optional[_Union[RaftAppend, _Mapping]] = ..., append_reply: _Optional[_Union[RaftAppendReply, _Mapping]] = ..., hand_over: _Optional[_Union[RaftHandOver, _Mapping]] = ...) -> None: ...

class RaftVoteRequest(_message.Message):
    __slots__ = ("last_index", "last_term")
    LAST_INDEX_FIELD_NUMBER: _ClassVar[int]
    LAST_TERM_FIELD_NUMBER: _ClassVar[int]
    last_index: int
    last_term: int
    def __init__(self, last_index: _Optional[int] = ..., last_term: _Optional[int] = ...) -> None: ...

class RaftVote(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RaftAppend(_message.Message):
    __slots__ = ("previous_index", "previous_term", "entries", "commit_index", "base")
    PREVIOUS_INDEX_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_TERM_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    COMMIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    previous_index: int
    previous_term: int
    entries: _containers.RepeatedCompositeFieldContainer[RaftEntry]
    commit_index: int
    base: RaftBase
    def __init__(self, previous_index: _Optional[int] = ..., previous_term: _Optional[int] = ..., entries: _Optional[_Iterable[_Union[RaftEntry, _Mapping]]] = ..., commit_index: _Optional[int] = ..., base: _Optional[_Union[RaftBase, _Mapping]] = ...) -> None: ...

class RaftBase(_message.Message):
    __slots__ = ("index", "term", "voters", "floor")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    VOTERS_FIELD_NUMBER: _ClassVar[int]
    FLOOR_FIELD_NUMBER: _ClassVar[int]
    index: int
    term: int
    voters: _containers.RepeatedScalarFieldContainer[str]
    floor: int
    def __init__(self, index: _Optional[int] = ..., term: _Optional[int] = ..., voters: _Optional[_Iterable[str]] = ..., floor: _Optional[int] = ...) -> None: ...

class RaftAppendReply(_message.Message):
    __slots__ = ("accepted", "next_index")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    NEXT_INDEX_FIELD_NUMBER: _ClassVar[int]
    accepted: bool
    next_index: int
    def __init__(self, accepted: _Optional[bool] = ..., next_index: _Optional[int] = ...) -> None: ...

class RaftHandOver(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class JournalRecord(_message.Message):
    __slots__ = ("identity", "join", "change", "base")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    JOIN_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    identity: JournalIdentity
    join: JournalJoin
    change: JournalChange
    base: RaftBase
    def __init__(self, identity: _Optional[_Union[JournalIdentity, _Mapping]] = ..., join: _Optional[_Union[JournalJoin, _Mapping]] = ..., change: _Optional[_Union[JournalChange, _Mapping]] = ..., base: _Optional[_Union[RaftBase, _Mapping]] = ...) -> None: ...

class JournalIdentity(_message.Message):
    __slots__ = ("chassis_id", "incarnation", "earlier_size")
    CHASSIS_ID_FIELD_NUMBER: _ClassVar[int]
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    EARLIER_SIZE_FIELD_NUMBER: _ClassVar[int]
    chassis_id: str
    incarnation: str
    earlier_size: int
    def __init__(self, chassis_id: _Optional[str] = ..., incarnation: _Optional[str] = ..., earlier_size: _Optional[int] = ...) -> None: ...

class JournalJoin(_message.Message):
    __slots__ = ("group", "founder")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    FOUNDER_FIELD_NUMBER: _ClassVar[int]
    group: str
    founder: str
    def __init__(self, group: _Optional[str] = ..., founder: _Optional[str] = ...) -> None: ...

class JournalChange(_message.Message):
    __slots__ = ("term", "voted_for", "kept_index", "entries", "commit_index")
    TERM_FIELD_NUMBER: _ClassVar[int]
    VOTED_FOR_FIELD_NUMBER: _ClassVar[int]
    KEPT_INDEX_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    COMMIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    term: int
    voted_for: str
    kept_index: int
    entries: _containers.RepeatedCompositeFieldContainer[RaftEntry]
    commit_index: int
    def __init__(self, term: _Optional[int] = ..., voted_for: _Optional[str] = ..., kept_index: _Optional[int] = ..., entries: _Optional[_Iterable[_Union[RaftEntry, _Mapping]]] = ..., commit_index: _Optional[int] = ...) -> None: ...
