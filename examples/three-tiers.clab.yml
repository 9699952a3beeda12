# Two pods under two top spines. Only the top is flagged; the other layers are worked out.
name: three-tiers

topology:
  defaults:
    kind: sonic-vm
  groups:
    top:
      labels: {fabric.top-spine: "true"}
  nodes:
    top1: {group: top}
    top2: {group: top}
    a-spine1:
    a-spine2:
    a-leaf1:
    b-spine1:
    b-spine2:
    b-leaf1:
    a-server: {kind: linux}
    b-server: {kind: linux}
  links:
    - endpoints: ["top1:eth1", "a-spine1:eth1"]
    - endpoints: ["top1:eth2", "a-spine2:eth1"]
    - endpoints: ["top1:eth3", "b-spine1:eth1"]
    - endpoints: ["top1:eth4", "b-spine2:eth1"]
    - endpoints: ["top2:eth1", "a-spine1:eth2"]
    - endpoints: ["top2:eth2", "a-spine2:eth2"]
    - endpoints: ["top2:eth3", "b-spine1:eth2"]
    - endpoints: ["top2:eth4", "b-spine2:eth2"]
    - endpoints: ["a-spine1:eth3", "a-leaf1:eth1"]
    - endpoints: ["a-spine2:eth3", "a-leaf1:eth2"]
    - endpoints: ["b-spine1:eth3", "b-leaf1:eth1"]
    - endpoints: ["b-spine2:eth3", "b-leaf1:eth2"]
    - endpoints: ["a-leaf1:eth3", "a-server:eth1"]
    - endpoints: ["b-leaf1:eth3", "b-server:eth1"]
