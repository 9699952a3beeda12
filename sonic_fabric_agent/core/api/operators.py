"""Requests about operators' credentials. Fields are numbered in order, so add a new one last."""

from dataclasses import dataclass

from ..model.operators import Access
from .requests import Command


@dataclass(frozen=True)
class AddOperator(Command):
    certificate: bytes  # PEM, which also gives the name
    role: Access


@dataclass(frozen=True)
class RemoveOperator(Command):
    name: str


@dataclass(frozen=True)
class GetOperators:
    pass


@dataclass(frozen=True)
class OperatorView:
    name: str
    role: Access
    fingerprint: str


@dataclass(frozen=True)
class Operators:
    operators: tuple[OperatorView, ...]
    authority: bytes  # PEM. With it, a client tells this fabric's switches from others


@dataclass(frozen=True)
class Endorse(Command):
    """Only between agents."""

    by_key: str
    of_key: str
    certificate: bytes
