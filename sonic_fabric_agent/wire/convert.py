"""Dataclasses to protobuf and back. A class and its message have the same name and the same field names.

Decoding is the border check: all text comes out printable, and a value that fails its annotation raises ValueError.
"""

import dataclasses
import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints
from weakref import WeakValueDictionary

from google.protobuf.message import DecodeError, Message

from ..core.model.ledger import LedgerEntry
from ..core.model.records import Lease, Link, PortRecord, SwitchRecord
from ..core.model.text import printable
from . import admin_pb2, model_pb2, peer_pb2, state_pb2

T = TypeVar("T")
Convert = Callable[[Any], Any]

MAX_TEXT = 1000
# These are passed on exactly as they came, with any fields that only a later version knows.
_RELAYED = (SwitchRecord, LedgerEntry)
_AS_RECEIVED = "_as_received"
# Most of these arrive unchanged again and again, and idle ports are alike on every switch. Each is decoded once.
_SHARED = (*_RELAYED, PortRecord, Link, Lease)


def encode(value: object) -> bytes:
    return _to_message(value).SerializeToString(deterministic=True)


def decode(cls: type[T], data: bytes) -> T:
    hint: Any = cls
    try:
        message = message_class(hint).FromString(data)
    except DecodeError as error:
        raise ValueError(f"not a {cls.__name__}") from error
    value: T = _reader(hint)(message)
    return value


@cache
def message_class(cls: type) -> type[Message]:
    modules = (model_pb2, peer_pb2, admin_pb2, state_pb2)
    found: type[Message] = next(getattr(m, cls.__name__) for m in modules if hasattr(m, cls.__name__))
    return found


def snake_case(cls: type) -> str:
    """The name of a class's field in a oneof."""
    return re.sub("(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


@cache
def choices(cls: type) -> list[tuple[str, list[Any], bool]]:
    """Each field's name, the types it may have, and whether it may be None. Several types make a oneof."""
    hints = get_type_hints(cls, include_extras=True)
    found = []
    for field in dataclasses.fields(cls):
        hint = hints[field.name]
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        found.append((field.name, [option for option in options if option is not NoneType], NoneType in options))
    return found


def _to_message(value: Any) -> Message:
    cls: type = type(value)
    if cls in _RELAYED and _AS_RECEIVED in vars(value):
        return message_class(cls).FromString(vars(value)[_AS_RECEIVED])
    fields = {}
    for name, options, _ in choices(cls):
        item = getattr(value, name)
        if item is not None:
            fields[snake_case(type(item)) if len(options) > 1 else name] = _to_field(item)
    message = message_class(cls)(**fields)
    if cls in _RELAYED:
        vars(value)[_AS_RECEIVED] = message.SerializeToString()
    return message


def _to_field(item: Any) -> Any:
    if isinstance(item, str | int | bytes | Mapping):
        return item
    return [_to_field(part) for part in item] if isinstance(item, tuple) else _to_message(item)


@cache
def _reader(hint: Any) -> Convert:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _checked(arguments[1])
    if origin is tuple:
        read = _reader(arguments[0])
        return lambda items: tuple(map(read, items))
    if origin is Mapping:
        return lambda fields: {printable(name): printable(text, MAX_TEXT) for name, text in sorted(fields.items())}
    if hint is str:
        return lambda text: printable(text, MAX_TEXT)
    if issubclass(hint, Enum):
        return hint  # type: ignore[no-any-return]
    return _message_reader(hint) if dataclasses.is_dataclass(hint) else lambda value: value


def _checked(check: Callable[[Any], bool]) -> Convert:
    def read(value: Any) -> Any:
        if not check(value):
            raise ValueError(f"malformed value {printable(str(value), 60)!r}")
        return value

    return read


def _message_reader(cls: Any) -> Convert:
    getters = [(field[0], _field_reader(*field)) for field in choices(cls)]
    in_use: WeakValueDictionary[bytes, Any] = WeakValueDictionary()

    def read(message: Message) -> Any:
        return cls(**{name: get(message) for name, get in getters})

    def read_once(message: Message) -> Any:
        data = message.SerializeToString()
        if (value := in_use.get(data)) is None:
            value = in_use[data] = read(message)
            if cls in _RELAYED:
                vars(value)[_AS_RECEIVED] = data
        return value

    return read_once if cls in _SHARED else read


def _field_reader(name: str, options: list[Any], optional: bool) -> Convert:
    if len(options) > 1:
        readers = {snake_case(option): _reader(option) for option in options}

        def read_oneof(message: Message) -> Any:
            chosen = message.WhichOneof(name)
            if chosen is None and not optional:
                raise ValueError(f"a {name} of an unknown kind")
            return None if chosen is None else readers[chosen](getattr(message, chosen))

        return read_oneof
    read = _reader(options[0])
    if optional:
        return lambda message: read(getattr(message, name)) if message.HasField(name) else None
    return lambda message: read(getattr(message, name))
