"""What runs inside a lab node: its first process, and stand-ins for systemd and for SONiC's daemons."""
