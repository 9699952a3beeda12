"""SONiC's databases, rows and services."""
