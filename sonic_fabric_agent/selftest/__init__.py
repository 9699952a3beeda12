"""`fabricctl selftest`: proof from the switch itself that the agent's work has taken effect."""
