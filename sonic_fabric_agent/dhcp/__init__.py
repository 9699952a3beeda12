"""DHCP and router advertisements for servers. An answer follows from the port alone, so no lease is stored."""
