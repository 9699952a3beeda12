name: end-to-end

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
    server1: {kind: linux}
    server2: {kind: linux}
  links:
    - endpoints: ["spine1:Ethernet0", "leaf1:Ethernet0"]
    - endpoints: ["spine1:Ethernet4", "leaf2:Ethernet0"]
    - endpoints: ["spine2:Ethernet0", "leaf1:Ethernet4"]
    - endpoints: ["spine2:Ethernet4", "leaf2:Ethernet4"]
    - endpoints: ["leaf1:Ethernet8", "server1:eth1"]
    - endpoints: ["leaf2:Ethernet8", "server2:eth1"]
