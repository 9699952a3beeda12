"""Operators' requests. Each of these modules enters its handlers in the table of operations."""

from . import (  # noqa: F401
    auto_drain,
    diff,
    drains,
    edges,
    explain,
    keys,
    leases,
    lock,
    merge,
    recovery,
    routes,
    settings,
    show,
    site,
    switch,
    trace,
    upgrade,
    what_if,
)
