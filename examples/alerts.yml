# Prometheus alert rules for sonic-fabric-agent. Name this file under rule_files in prometheus.yml.
#
# Every switch reports the whole fabric, so the fabric's rules fold all targets of a job into one alert.
# They expect one job for each fabric, with a name that starts "sonic-fabric".
groups:
  - name: sonic-fabric
    rules:
      - alert: FabricOutage
        expr: max by (job, code, switch, port) (sonic_fabric_outage) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Traffic is lost at {{ $labels.switch }} ({{ $labels.code }}). `fabricctl status` says more."

      - alert: FabricQuorumLost
        expr: max by (job) (sonic_fabric_problems{code="no-quorum"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The allocator has no quorum. Forwarding goes on, but no switch can join.

      # A fabric with a single voter never has a margin.
      - alert: FabricQuorumAtRisk
        expr: min by (job) (sonic_fabric_quorum_margin == 0 and sonic_fabric_voters > 1) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The allocator loses its quorum if one more voter fails.

      - alert: FabricSwitchNotReady
        expr: max by (job, switch, chassis_id) (sonic_fabric_switch_state{state!="ready"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.switch }} is not ready. `fabricctl status` says why."

      - alert: FabricLinkHeld
        expr: max by (job) (sonic_fabric_links{type="switch", state="held"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Links between switches that are held: {{ $value }}. `fabricctl links` lists them."

      - alert: FabricCablingFault
        expr: max by (job, code) (sonic_fabric_cabling_faults) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The fabric has a {{ $labels.code }} fault. `fabricctl check` names both ends."

      - alert: FabricLinkBad
        expr: >-
          max by (job, switch, port, peer, peer_port, code)
          (sonic_fabric_link_trouble{code=~"link-lossy|large-frames-dropped|one-way-link|auto-drained"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: >-
            The link from {{ $labels.switch }}:{{ $labels.port }} to {{ $labels.peer }}:{{ $labels.peer_port }} is bad
            ({{ $labels.code }}). `fabricctl check` says more.

      - alert: FabricRoutesRefused
        expr: max by (job, switch, port, peer) (sonic_fabric_refused_routes or sonic_fabric_prefix_limit) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} on {{ $labels.switch }}:{{ $labels.port }} announces routes that it may not."

      - alert: FabricPoolFilling
        expr: max by (job, pool) (sonic_fabric_pool_used / sonic_fabric_pool_size) > 0.8
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.pool }} pool is {{ $value | humanizePercentage }} full."

      - alert: FabricSwitchLeftDrained
        expr: max by (job, switch, chassis_id) (sonic_fabric_switch_drained) > 0
        for: 12h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.switch }} is still drained."

  - name: sonic-fabric-switch
    rules:
      - alert: FabricAgentDown
        expr: up{job=~"sonic-fabric.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} does not answer."

      # A server need not run BGP.
      - alert: FabricSessionDown
        expr: sonic_fabric_local_bgp_sessions{type!="server", state="down"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "BGP sessions of {{ $labels.instance }} that are down: {{ $value }}."

      # FEC corrects some frames on any healthy link.
      - alert: FabricPortErrors
        expr: rate(sonic_fabric_local_port_errors_total{kind=~"receive_errors|fec_uncorrectable"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.switch }}:{{ $labels.port }} keeps counting {{ $labels.kind }}. Check its cable and optics."

      - alert: FabricRowsKeepChanging
        expr: changes(sonic_fabric_local_repairs_total[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing the agent's rows on {{ $labels.instance }}. `fabricctl events` shows which."

      - alert: FabricAgentLeftPaused
        expr: sonic_fabric_local_paused == 1
        for: 12h
        labels: {severity: info}
        annotations:
          summary: "The agent on {{ $labels.instance }} is still paused."
