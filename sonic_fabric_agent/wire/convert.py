"""Dataclasses to protobuf and back. A class and its message have the same name and the same field names.

Decoding is the border check: all text comes out printable, and a value that fails its annotation raises ValueError.
An unknown value of an enum raises TooNew instead, unless an Extensible around it can keep that part unread.
"""

import dataclasses
import logging
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from enum import EnumType
from functools import cache, lru_cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints
from weakref import WeakValueDictionary

from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from ..core.model.entries import LedgerEntry
from ..core.model.errors import TooNew
from ..core.model.levels import LEVEL, Extensible, own_fields
from ..core.model.records import Lease, Link, PortRecord, SwitchRecord
from ..core.model.storage import Packed
from ..core.model.text import printable
from . import admin_pb2, model_pb2, peer_pb2, state_pb2

log = logging.getLogger(__name__)

T = TypeVar("T")
Convert = Callable[[Any], Any]

MAX_TEXT = 1000
MAX_UNPACKED = 1 << 20
_SCALARS = str, int, bytes
# These are passed on exactly as they came. Other messages hold them as bytes, so that a bad one costs only itself.
_RELAYED = (SwitchRecord, LedgerEntry)
_AS_RECEIVED = "_as_received"
# Most of these arrive unchanged again and again, and idle ports are alike on every switch. Each is decoded once.
_SHARED = (*_RELAYED, PortRecord, Link, Lease)
_in_use: dict[type, WeakValueDictionary[bytes, Any]] = {cls: WeakValueDictionary() for cls in _SHARED}


def encode(value: object) -> bytes:
    kept = vars(value) if isinstance(value, _RELAYED) else {}
    if _AS_RECEIVED not in kept:
        kept[_AS_RECEIVED] = _to_message(value).SerializeToString(deterministic=True)
    data: bytes = kept[_AS_RECEIVED]
    return data


def decode(cls: type[T], data: bytes) -> T:
    hint: Any = cls
    value: T = _shared(hint, data, None) if hint in _SHARED else _reader(hint)(_parse(hint, data))
    return value


def decode_whole(cls: type[T], data: bytes) -> T:
    """Raises TooNew as well for a field that `decode` would pass over."""
    if _loses_fields(_parse(cls, data)):
        raise TooNew("it has a field that this release does not know")
    return decode(cls, data)


def pack(value: T) -> Packed[T]:
    return Packed(zlib.compress(encode(value)), partial(_unpack, type(value)))


def _unpack(cls: type[T], data: bytes) -> T:
    """It is read long after it has come, when nobody could refuse it. So one that cannot be read is empty."""
    try:
        return decode(cls, zlib.decompressobj().decompress(data, MAX_UNPACKED))
    except (ValueError, zlib.error) as error:
        log.warning("Passing over a %s that cannot be read: %s", cls.__name__, error)
        return cls()


class Protobuf:
    """The core's Codec."""

    encode = staticmethod(encode)
    decode = staticmethod(decode)
    pack = staticmethod(pack)


@cache
def message_class(cls: type) -> type[Message]:
    modules = (model_pb2, peer_pb2, admin_pb2, state_pb2)
    found: type[Message] = next(getattr(m, cls.__name__) for m in modules if hasattr(m, cls.__name__))
    return found


@cache
def snake_case(cls: type) -> str:
    """The name of a class's field in a oneof."""
    return re.sub("(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


@cache
def choices(cls: type) -> list[tuple[str, list[Any], bool]]:
    """Each field's name, the types it may have, and whether it may be None. Several types make a oneof."""
    hints = get_type_hints(cls, include_extras=True)
    found = []
    for field in own_fields(cls):
        hint = hints[field.name]
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        found.append((field.name, [option for option in options if option is not NoneType], NoneType in options))
    return found


@cache
def _implied(cls: type) -> dict[str, Any]:
    """The defaults of fields that are optional in the message but not in the class. Earlier releases lack them."""
    declared = message_class(cls).DESCRIPTOR.fields_by_name
    scalars = {name for name, each in declared.items() if each.has_presence and each.message_type is None}
    required = {name for name, _, optional in choices(cls) if not optional}
    return {each.name: each.default for each in own_fields(cls) if each.name in scalars & required}


def _to_message(value: Any) -> Message:
    cls: type = type(value)
    fields, implied = {}, _implied(cls)
    for name, options, _ in choices(cls):
        item = getattr(value, name)
        if item is not None and not (name in implied and item == implied[name]):
            fields[snake_case(cast(type, type(item))) if len(options) > 1 else name] = _to_field(item)
    message = message_class(cls)(**fields)
    if isinstance(value, Extensible) and value.unknown:
        message.MergeFromString(value.unknown)
    return message


def _to_field(item: Any) -> Any:
    if isinstance(item, _SCALARS):
        return item
    if isinstance(item, tuple):
        return [_to_field(part) for part in item]
    if isinstance(item, Packed):
        return item.data
    if not hasattr(item, "__dataclass_fields__"):  # a mapping, for which isinstance is slow
        return item
    return encode(item) if isinstance(item, _RELAYED) else _to_message(item)


def _parse(cls: type, data: bytes) -> Message:
    try:
        return message_class(cls).FromString(data)
    except DecodeError as error:
        raise ValueError(f"not a {cls.__name__}") from error


def _shared(cls: type, data: bytes, message: Message | None) -> Any:
    if (value := _in_use[cls].get(data)) is None:
        value = _in_use[cls][data] = _message_reader(cls)(_parse(cls, data) if message is None else message)
        if cls in _RELAYED:
            vars(value)[_AS_RECEIVED] = data
    return value


def _loses_fields(message: Message) -> bool:
    if message.DESCRIPTOR.name in {cls.__name__ for cls in Extensible.__subclasses__()}:
        return False
    parts = (value for field, value in message.ListFields() if field.message_type and not isinstance(value, Mapping))
    inner = (each for part in parts for each in ([part] if isinstance(part, Message) else part))
    return len(UnknownFieldSet(message)) > 0 or any(map(_loses_fields, inner))


@cache
def _reader(hint: Any) -> Convert:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _checked(arguments[1])
    if origin is tuple and arguments[0] in _RELAYED:
        return lambda items: tuple(_read_relayed(arguments[0], items))
    if origin is tuple:
        read = _reader(arguments[0])
        return lambda items: tuple(map(read, items))
    if origin is Packed:
        return partial(Packed, read=partial(_unpack, arguments[0]))
    if origin is Mapping:
        return lambda fields: {printable(name): printable(text, MAX_TEXT) for name, text in sorted(fields.items())}
    if hint is str:
        return lambda text: sys.intern(printable(text, MAX_TEXT))  # names and chassis ids recur in many records
    if isinstance(hint, EnumType):
        return partial(_read_enum, hint)
    if hint in _SHARED:
        return lambda message: _shared(hint, message.SerializeToString(), message)
    if hint is int:
        return _one_copy
    return (lambda value: value) if hint in (bool, bytes) else _message_reader(hint)


@lru_cache(maxsize=1024)
def _one_copy(number: int) -> int:
    """Speeds, MTUs and the spines' boot ids recur in many records."""
    return number


def _read_enum(cls: Any, text: str) -> Any:
    try:
        return cls(text)
    except ValueError:
        error = TooNew if re.fullmatch("[a-z][a-z0-9_-]*", text) else ValueError
        raise error(f"unknown value {printable(text, 60)!r}") from None


def _read_relayed(cls: type, items: Iterable[bytes]) -> Iterator[Any]:
    for data in items:
        try:
            yield decode(cls, data)
        except ValueError as error:
            kind = "from a later release" if isinstance(error, TooNew) else "corrupt"
            log.warning("Passing over a %s that is %s: %s", cls.__name__, kind, error)


def _checked(check: Callable[[Any], bool]) -> Convert:
    def read(value: Any) -> Any:
        if not check(value):
            raise ValueError(f"malformed value {printable(str(value), 60)!r}")
        return sys.intern(value) if isinstance(value, str) else value

    return read


@cache
def _message_reader(cls: Any) -> Convert:
    getters = {field[0]: _field_reader(cls, *field) for field in choices(cls)}

    def read(message: Message) -> Any:
        return cls(**{name: get(message) for name, get in getters.items()})

    def read_extensible(message: Message) -> Any:
        try:
            if len(UnknownFieldSet(message)) == 0:
                return read(message)
        except ValueError as error:
            if not _is_too_new(message, error):
                raise
        return _read_what_is_known(cls, getters, message)

    return read_extensible if issubclass(cls, Extensible) else read


def _is_too_new(message: Message, error: ValueError) -> bool:
    """A later level may allow values that this one takes for malformed."""
    return isinstance(error, TooNew) or getattr(message, "level", 0) > LEVEL


def _read_what_is_known(cls: Any, getters: Mapping[str, Convert], message: Message) -> Any:
    """A field that is too new has its default, and such an item is left out of its list. Both go into `unknown`."""
    values, rest = {}, copy(message)
    for field in own_fields(cls):
        name, unread = field.name, []
        try:
            values[name] = getters[name](message)
        except ValueError as error:
            if not _is_too_new(message, error) or field.default is dataclasses.MISSING:
                raise
            if not isinstance(field.default, tuple):
                continue
            values[name] = ()
            for item in getattr(message, name):
                try:
                    values[name] += getters[name](type(message)(**{name: [item]}))
                except ValueError:
                    unread.append(item)
        rest.ClearField(name)
        if unread:
            getattr(rest, name).extend(unread)
    return cls(**values, unknown=rest.SerializeToString(), partial=bool(rest.ListFields()))


def _field_reader(cls: type, name: str, options: list[Any], optional: bool) -> Convert:
    if len(options) > 1:
        readers = {snake_case(option): _reader(option) for option in options}

        def read_oneof(message: Message) -> Any:
            chosen = message.WhichOneof(name)
            if chosen is None and not optional:
                raise ValueError(f"a {name} of an unknown kind")
            return None if chosen is None else readers[chosen](getattr(message, chosen))

        return read_oneof
    read = _reader(options[0])
    if optional or name in _implied(cls):
        absent = _implied(cls).get(name)
        return lambda message: read(getattr(message, name)) if message.HasField(name) else absent
    return lambda message: read(getattr(message, name))
