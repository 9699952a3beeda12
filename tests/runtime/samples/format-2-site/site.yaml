version: 1
settings: {server_asn: 65001}
dhcp:
  dns: [192.0.2.53, "2001:db8::53"]
  boot:
    bios: tftp://192.0.2.10/pxelinux.0
    uefi: tftp://192.0.2.10/bootx64.efi
    http: http://192.0.2.10/boot.efi
    arm64: tftp://192.0.2.10/bootaa64.efi
    ipxe: http://192.0.2.10/boot.ipxe
server_groups:
  pods: {asn: external, accept: [10.244.0.0/16], max_prefixes: 50, send: default, unnumbered: true}
switches:
  "spine*":
    top_spine: true
    ports:
      Ethernet0: {role: fabric, speed: 100G, fec: rs, autoneg: off}
      Ethernet4: {role: server, mtu: 9000}
  leaf1:
    chassis: "02:00:00:00:01:00"
    pin: {loopback: 100.127.9.9}
  leaf3:
    ports:
      Ethernet4-Ethernet8: {role: server, group: pods}
      Ethernet12: {role: excluded}
      Ethernet16:
        role: edge
        accept: [0.0.0.0/0]
        announce: [10.244.0.0/16]
        max_prefixes: 10
        peers: [{address: 192.0.2.1/29, peer: 192.0.2.6, asn: 64496}]
