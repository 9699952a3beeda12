"""The benchmark: the product against a preconfigured fabric in the namespace lab, and its growth in the simulator."""
