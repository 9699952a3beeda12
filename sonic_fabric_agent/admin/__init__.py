"""Operators' requests. Each of these modules enters its handlers in the table of operations."""

from . import diff, drains, edges, explain, keys, leases, lock, merge, recovery, settings, show, site, switch, upgrade  # noqa: F401
