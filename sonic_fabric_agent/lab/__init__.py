"""The namespace lab, stand-ins for SONiC's daemons, and the simulator."""
