"""The graph of switches and cables, and what follows from it."""
