"""Random faults in the namespace lab, and the command that runs them there or in the simulator."""
