"""Spreading records and the ledger, and relaying packets."""
