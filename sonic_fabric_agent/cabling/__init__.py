"""Readers of cabling and port files."""
