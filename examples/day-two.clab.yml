# A fabric to practise docs/runbooks.md on: a dual-homed server, an outside router, and a spare switch with no cables.
name: day-two

topology:
  defaults:
    kind: sonic-vm
  nodes:
    spine1:
      labels: {fabric.top-spine: "true"}
    spine2:
      labels: {fabric.top-spine: "true"}
    leaf1:
    leaf2:
    spare:
      labels: {fabric.power: "off"}
    server: {kind: linux}
    router: {kind: linux}
  links:
    - endpoints: ["spine1:Ethernet0", "leaf1:Ethernet0"]
    - endpoints: ["spine1:Ethernet4", "leaf2:Ethernet0"]
    - endpoints: ["spine2:Ethernet0", "leaf1:Ethernet4"]
    - endpoints: ["spine2:Ethernet4", "leaf2:Ethernet4"]
    - endpoints: ["leaf1:Ethernet8", "server:eth1"]
    - endpoints: ["leaf2:Ethernet8", "server:eth2"]
    - endpoints: ["leaf2:Ethernet12", "router:eth1"]
