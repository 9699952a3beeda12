"""Requests about switches that wait to be adopted. Fields are numbered in order, so add a new one last."""

from dataclasses import dataclass, field

from .requests import Command

LARGEST_PACKAGE = 200 << 20
PACE = 2 << 20  # bytes a second: 1,400 of the policer's 6,000 packets at an MTU of 1500
PART = 128 << 10


@dataclass(frozen=True)
class GetNewcomers:
    this_switch_only: bool = False


@dataclass(frozen=True)
class Newcomer:
    """A port on which LLDP shows SONiC, and no agent answers with the fabric's key."""

    switch: str
    chassis_id: str  # of that member
    port: str
    mac: str  # the one that answers on the cable, which is its chassis id
    name: str | None  # this and the next two are what LLDP says
    lldp_chassis_id: str
    far_port: str | None
    has_other_key: bool
    is_member: bool  # it has a lease, going by that MAC
    in_place_of: str | None  # the chassis id of another switch that was on this cable


@dataclass(frozen=True)
class Newcomers:
    newcomers: tuple[Newcomer, ...]


@dataclass(frozen=True)
class Login:
    user: str = "admin"
    password: bytes = field(default=b"", repr=False)
    private_key: bytes = field(default=b"", repr=False)  # with no passphrase


@dataclass(frozen=True)
class Adopt(Command):
    """Install the agent and the key on the switch that is cabled to this port."""

    switch: str
    port: str
    login: Login | None = None  # a dry run needs none
    package: str = ""  # the SHA-256 of one that was staged on that member; otherwise it gives its own
    top_spine: bool = False
    take_over: bool = False
    replace: str = ""  # the switch whose lease it gets
    force: bool = False
    mac: str = ""  # if it is given, the far end must still have this one


@dataclass(frozen=True)
class StagePackage:
    """One part of a package for `Adopt`. The member keeps it for a quarter of an hour."""

    switch: str
    digest: str
    offset: int
    data: bytes = field(repr=False)  # if there is none, this only asks how much has come


@dataclass(frozen=True)
class Staged:
    size: int
