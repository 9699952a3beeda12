"""Settings, state on disk, and the loop that feeds the Agent."""
