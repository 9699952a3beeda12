"""Installing the agent on a neighbour, over SSH on the cable."""
