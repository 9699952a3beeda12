"""Every command of fabricctl. One that is named like its module loads no other, so it starts quickly."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

import click

# As `fabricctl --help` shows them: each section's modules. A module's commands come in the order of their definitions.
_LAYOUT = {
    "Setting up this switch": ["key", "spine", "doctor", "selftest"],
    "Looking": ["status", "check", "topology", "trace", "show", "servers", "leases", "whois", "diagnostics"],
    "The site file": ["site"],
    "Hardware changes": ["adopt", "hardware", "edge"],
    "Settings and existing networks": ["takeover", "settings"],
    "People": ["operator"],
    "Upgrading": ["roll", "upgrade"],
    "Founding and disasters": ["recovery"],
}


@cache
def _commands_in(module: str) -> dict[str, click.Command]:
    found = [
        each for each in vars(import_module(f".{module}", __package__)).values() if isinstance(each, click.Command)
    ]
    nested = [child for each in found if isinstance(each, click.Group) for child in each.commands.values()]
    return {str(each.name): each for each in found if each not in nested}


class Commands(Mapping[str, click.Command]):
    def __init__(self, *sections: list[str]) -> None:
        self._modules = [module for section in sections for module in section]

    def __getitem__(self, name: str) -> click.Command:
        for module in sorted(self._modules, key=lambda module: module != name):
            if name in _commands_in(module):
                return _commands_in(module)[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for module in self._modules for name in _commands_in(module))

    def __len__(self) -> int:
        return sum(len(_commands_in(module)) for module in self._modules)


COMMANDS = Commands(*_LAYOUT.values())
SECTIONS = {title: Commands(section) for title, section in _LAYOUT.items()}
