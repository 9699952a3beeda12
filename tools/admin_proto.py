"""Prints proto/admin.proto, from the table of operations and the dataclasses of its requests and replies."""

import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from itertools import count
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from sonic_fabric_agent.admin.operations import OPERATIONS
from sonic_fabric_agent.core.model.levels import own_fields
from sonic_fabric_agent.core.model.types import Counter, Signed

HEAD = """\
// The API behind fabricctl. Bad input is INVALID_ARGUMENT, and a refusal is FAILED_PRECONDITION.
// `make stubs` writes this file from the table of operations.
syntax = "proto3";

package sonic_fabric_agent.v1;

import "sonic_fabric_agent/wire/model.proto";"""
SCALARS = {str: "string", bytes: "bytes", bool: "bool", int: "uint32", Counter: "uint64", Signed: "sint32"}


def field_type(hint: Any, used: list[type]) -> tuple[str, str]:
    """As protobuf spells it, and an enum's values. The dataclasses in it are added to `used`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in SCALARS:
        return SCALARS[hint], ""
    if origin is Mapping:
        return "map<string, string>", ""
    if origin in (Union, UnionType, tuple, Annotated):
        name, values = field_type(next(each for each in arguments if each is not NoneType), used)
        return {tuple: "repeated ", Annotated: ""}.get(origin, "optional ") + name, values
    if issubclass(hint, Enum):
        return "string", ", ".join(member.value for member in hint)
    used.append(hint)
    return hint.__name__, ""


def message(cls: type, used: list[type]) -> Iterator[str]:
    source, hints = inspect.getsource(cls), get_type_hints(cls, include_extras=True)
    if summary := re.search(r'"""(.*?)(?:"""|\n)', source):
        yield f"// {summary[1]}"
    yield f"message {cls.__name__} {{"
    numbers = count(1)
    for field in own_fields(cls):
        number = field.metadata.get("number") or next(numbers)
        kind, values = field_type(hints[field.name], used)
        if "level" in field.metadata and field.default and kind in SCALARS.values():
            kind, values = f"optional {kind}", f"{field.default} if absent"
        remark = re.search(rf"(?m)^    {field.name}:.*  # (.*)", source)
        comment = "; ".join(filter(None, (remark and remark[1], values)))
        yield f"  {kind} {field.name} = {number};" + (f"  // {comment}" if comment else "")
    yield "}"


def paragraphs() -> Iterator[str]:
    operations = sorted(OPERATIONS.items(), key=lambda item: (item[1].changes, item[0].__name__))
    methods = (
        f"  rpc {request.__name__}(v1.{request.__name__}) returns ({operation.reply.__name__});\n"
        for request, operation in operations
        if operation.public
    )
    yield from (HEAD, f"service Admin {{\n{''.join(methods)}}}")
    used, written = [cls for request, operation in operations for cls in (request, operation.reply)], set()
    for cls in used:  # it grows meanwhile
        if is_dataclass(cls) and cls not in written and ".core.api." in cls.__module__:
            written.add(cls)
            yield "\n".join(message(cls, used)).replace("{\n}", "{}")


if __name__ == "__main__":
    print(*paragraphs(), sep="\n\n")
