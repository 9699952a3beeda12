"""Authenticated streams to neighbours over IPv6 link-local addresses."""
