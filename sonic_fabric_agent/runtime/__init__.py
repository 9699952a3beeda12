"""What the daemon and the simulator share."""
