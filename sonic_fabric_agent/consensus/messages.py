"""pysyncobj's messages to and from protobuf.

Its messages for forwarding, its own snapshots and chunked entries have no form here, so no peer can reach that code.
"""

from typing import Any

from google.protobuf.message import DecodeError

from ..wire import raft_pb2 as pb
from .entries import Malformed, checked_base, decode_entries, encode_entry

Message = dict[str, Any]

MAX_TERM = 2**63  # leaves room to count on without overflowing the stored field

VOTE_REQUEST = "request_vote"
VOTE = "response_vote"
APPEND = "append_entries"
APPEND_REPLY = "next_node_idx"
HAND_OVER = "timeout_now"


def append_reply(accepted: bool, next_index: int) -> Message:
    return {"type": APPEND_REPLY, "success": accepted, "reset": not accepted, "next_node_idx": next_index}


def encode(message: Message) -> bytes:
    wire = pb.RaftMessage(term=message["term"])
    kind = message["type"]
    if kind == VOTE_REQUEST:
        wire.vote_request.last_index = message["last_log_index"]
        wire.vote_request.last_term = message["last_log_term"]
    elif kind == VOTE:
        wire.vote.SetInParent()
    elif kind == APPEND:
        wire.append.previous_index = message["prevLogIdx"]
        wire.append.previous_term = message["prevLogTerm"]
        wire.append.entries.extend(map(encode_entry, message["entries"]))
        wire.append.commit_index = message["commit_index"]
        if base := message.get("base"):
            wire.append.base.CopyFrom(base)
    elif kind == APPEND_REPLY:
        wire.append_reply.accepted = message["success"]
        wire.append_reply.next_index = message["next_node_idx"]
    elif kind == HAND_OVER:
        wire.hand_over.SetInParent()
    else:
        raise ValueError(f"pysyncobj must never send {kind}")
    return wire.SerializeToString()


def decode(data: bytes) -> Message:
    """Raises Malformed, and nothing else."""
    try:
        wire = pb.RaftMessage.FromString(data)
    except DecodeError as error:
        raise Malformed("it is not a Raft message") from error
    if not 0 < wire.term < MAX_TERM:
        raise Malformed("its term is out of range")
    return {"term": wire.term, **_body(wire)}


def _body(wire: pb.RaftMessage) -> Message:
    match wire.WhichOneof("kind"):
        case "vote_request":
            request = wire.vote_request
            return {"type": VOTE_REQUEST, "last_log_index": request.last_index, "last_log_term": request.last_term}
        case "vote":
            return {"type": VOTE}
        case "append" if wire.append.previous_index >= 1:
            append = wire.append
            return {
                "type": APPEND,
                "prevLogIdx": append.previous_index,
                "prevLogTerm": append.previous_term,
                "entries": decode_entries(append.entries, append.previous_index, append.previous_term, wire.term),
                "commit_index": append.commit_index,
                **({"base": _base(append)} if append.HasField("base") else {}),
            }
        case "append_reply" if wire.append_reply.next_index >= 2:  # every log has entry 1
            return append_reply(wire.append_reply.accepted, wire.append_reply.next_index)
        case "hand_over":
            return {"type": HAND_OVER}
    raise Malformed("it is of no known kind, or an index is out of range")


def _base(append: pb.RaftAppend) -> pb.RaftBase:
    base = checked_base(append.base)
    if (base.index, base.term) != (append.previous_index, append.previous_term) or base.index > append.commit_index:
        raise Malformed("its base is not the committed entry before its own")
    return base
