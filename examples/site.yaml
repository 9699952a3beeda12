# yaml-language-server: $schema=site.schema.json
#
# A site of two spines and four leaves. `fabricctl apply site.yaml` makes the fabric match it.
version: 1

settings:                  # those of `fabricctl settings`; one that is left out keeps its value
  server_asn: 65001
  metrics_listen: "0.0.0.0:9179"

dhcp:                      # without this table, nothing is served
  dns: [192.0.2.53]
  boot:
    bios: tftp://192.0.2.10/pxelinux.0
    uefi: tftp://192.0.2.10/bootx64.efi
    http: http://192.0.2.10/boot.efi

switches:                  # by name or glob; a name beats a glob, field by field
  "spine*":
    top_spine: true
    ports:
      Ethernet0-Ethernet12: {role: fabric, fec: rs}
  "leaf*":
    ports:
      Ethernet0-Ethernet4: {role: fabric, fec: rs}
      Ethernet8-Ethernet44: {role: server, mtu: 9000}
  leaf3:
    ports:
      Ethernet12: {role: excluded}
      Ethernet16:
        role: edge
        peers: [{address: 192.0.2.1/29, peer: 192.0.2.6, asn: 64496}]
