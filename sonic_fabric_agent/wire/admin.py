"""The admin API: each method is named after its request. Also how one agent passes a request to another."""

from collections.abc import Mapping
from typing import TypeVar

from ..core.api.between_agents import Level1Request, Level1Result, RelayedRequest, RelayedResponse
from ..core.model.errors import BadInput, Failed, Pending, Refused, TooNew
from .convert import decode, decode_whole, encode

T = TypeVar("T")

SERVICE = "sonic_fabric_agent.v1.Admin"
MAX_REPLY = 256 * 2**20


def encode_request(request: object) -> bytes:
    if isinstance(request, Level1Request):
        return encode(RelayedRequest(request))
    return encode(RelayedRequest(None, type(request).__name__, encode(request)))


def decode_request(data: bytes, known: Mapping[str, type]) -> object:
    """Raises TooNew rather than lose a field, since the request would then succeed without it."""
    relayed = decode_whole(RelayedRequest, data)
    if relayed.request is None and relayed.name not in known:
        raise TooNew("it is of an unknown kind")
    return relayed.request or decode_whole(known[relayed.name], relayed.body)


def encode_response(result: object) -> bytes:
    if isinstance(result, Exception):
        return encode(
            RelayedResponse(
                None,
                str(result),
                isinstance(result, BadInput),
                failed=isinstance(result, Failed),
                pending=isinstance(result, Pending),
            )
        )
    return encode(
        RelayedResponse(result) if isinstance(result, Level1Result) else RelayedResponse(None, body=encode(result))
    )


def decode_response(data: bytes, reply: type[T]) -> T:
    """Raises the BadInput or Refused that it holds, or ValueError."""
    response = decode(RelayedResponse, data)
    if response.refusal is not None:
        kinds = {BadInput: response.bad_input, Failed: response.failed, Pending: response.pending, Refused: True}
        raise next(kind for kind, flagged in kinds.items() if flagged)(response.refusal)
    if isinstance(response.result, reply):
        return response.result
    if response.body is None:
        raise TooNew("it is of an unknown kind")
    return decode(reply, response.body)
