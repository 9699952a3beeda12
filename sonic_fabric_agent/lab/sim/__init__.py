"""The simulator: real agents on a virtual clock, network and disk."""
