"""Every command of fabricctl. Each is loaded only when it is needed, so that it pays for no other's imports."""

from collections.abc import Iterator, Mapping
from importlib import import_module

import click

# As `fabricctl --help` shows them: each section's modules, and the commands in each module.
_LAYOUT = {
    "Setting up this switch": {"key": ["key"], "spine": ["spine"], "doctor": ["doctor"]},
    "Looking": {
        "status": ["status"],
        "check": ["check"],
        "topology": ["topology"],
        "show": ["switches", "switch", "links", "servers"],
        "leases": ["leases"],
        "whois": ["whois"],
        "diagnostics": ["explain", "diff", "events"],
    },
    "Hardware changes": {
        "hardware": ["replace", "remove", "admit", "purge", "forget", "drain", "undrain", "port"],
        "edge": ["edge"],
    },
    "Settings and existing networks": {"takeover": ["pause", "resume", "unconfigure", "pin"], "settings": ["settings"]},
    "Founding and disasters": {"recovery": ["found", "recover", "join", "backup", "restore"]},
}


class Commands(Mapping[str, click.Command]):
    def __init__(self, *sections: Mapping[str, list[str]]) -> None:
        self._modules = {name: module for section in sections for module, names in section.items() for name in names}

    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = getattr(import_module(f".{self._modules[name]}", __package__), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


COMMANDS = Commands(*_LAYOUT.values())
SECTIONS = {title: Commands(section) for title, section in _LAYOUT.items()}
