"""SONiC's Redis databases."""
