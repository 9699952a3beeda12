"""BGP under bgpcfgd, SONiC's default manager."""
