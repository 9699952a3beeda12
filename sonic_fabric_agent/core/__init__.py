"""What the agent decides. No I/O, no clock, no gRPC."""
