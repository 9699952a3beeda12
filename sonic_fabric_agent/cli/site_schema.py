"""The JSON Schema of the site file, for editors. `fabricctl apply --dry-run` checks much more."""

import json
from dataclasses import MISSING
from enum import EnumType
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from ..core.model.settings import Settings, declarations
from ..core.model.site import Site
from ..core.model.site_document import Section, name_field, sections
from .site_file import VERSION

Schema = dict[str, Any]
# By the type of the value in the model. A reader of YAML 1.1 takes `off` for a boolean, and a bare MAC for a number.
_TYPES = {bool: ["boolean", "string"], int: ["integer", "string"], str: ["string", "integer", "boolean"]}


def site_schema() -> Schema:
    schema = _table(Site)
    head = {"version": {"const": VERSION, "description": "The format of this file."}, "settings": _table(Settings)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A site file of sonic-fabric-agent",
        **schema,
        "properties": head | schema["properties"],
        "required": ["version"],
    }


def _table(cls: type) -> Schema:
    hints, declared = get_type_hints(cls), declarations(cls)
    properties = {key: {"description": each.help, **_value(hints[key])} for key, each in declared.items()}
    properties |= {key: {"description": each.help, **_section(each)} for key, each in sections(cls).items()}
    required = [key for key, each in declared.items() if each.default is MISSING]
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | ({"required": required} if required else {})


def _section(section: Section) -> Schema:
    table = _table(section.cls)
    if not section.many:
        return table
    return (
        {"type": "object", "additionalProperties": table}
        if name_field(section.cls)
        else {"type": "array", "items": table}
    )


def _value(hint: Any) -> Schema:
    if get_origin(hint) is tuple:
        return {"type": ["array", "string"], "items": {"type": "string"}}
    kind = next((each for each in get_args(hint) if each is not NoneType), hint)
    return {"enum": list(map(str, kind))} if isinstance(kind, EnumType) else {"type": _TYPES[kind]}


if __name__ == "__main__":
    print(json.dumps(site_schema(), indent=2))
