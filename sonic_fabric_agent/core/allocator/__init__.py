"""Granting leases through Raft."""
