"""Changing agent.toml for an operator, keeping its comments."""

from collections.abc import Mapping

from ..core.model.text import decode_file
from .parsers import as_toml, parse_settings, plain_key


def edited(data: bytes | None, name: str, values: Mapping[str, object]) -> bytes:
    """None removes a setting. Raises BadInput for a file with a mistake in it, which is the operator's to mend."""
    import tomlkit  # slow to import, and rarely needed

    text = decode_file(data or b"", name)
    parse_settings(text, name)
    document = tomlkit.parse(as_toml(text))
    spellings = {plain_key(spelling): spelling for spelling in document}
    for setting, value in values.items():
        if value is None:
            document.pop(spellings.get(setting, setting), None)
        else:
            document[spellings.get(setting, setting)] = value
    text = tomlkit.dumps(document)
    parse_settings(text, name)
    return text.encode()
