# The site of docs/tutorial.md, for the lab two-racks.clab.yml.
version: 1
server_groups:
  web:
    asn: 65001
    accept: ["198.51.100.0/24 le 32"]
switches:
  "leaf*":
    ports:
      Ethernet8: {role: server, group: web}
