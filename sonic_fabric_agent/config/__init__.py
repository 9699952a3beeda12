"""The files that an operator writes, and where the agent's files are."""
