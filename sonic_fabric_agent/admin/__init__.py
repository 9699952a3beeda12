"""Operators' requests. Each of these modules enters its handlers in the table of operations."""

from . import diff, edges, explain, keys, leases, merge, recovery, settings, show, switch, upgrade  # noqa: F401
