"""fabricctl."""
