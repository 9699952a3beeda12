# For `promtool test rules`. Two switches report one bad link, and that makes one alert.
rule_files: [../../examples/alerts.yml]
tests:
  - interval: 30s
    input_series:
      - series: sonic_fabric_link_trouble{job="j", instance="a", switch="s", port="E0", peer="l", peer_port="E4", code="link-lossy"}
        values: 1x30
      - series: sonic_fabric_link_trouble{job="j", instance="b", switch="s", port="E0", peer="l", peer_port="E4", code="link-lossy"}
        values: 1x30
      - series: sonic_fabric_link_trouble{job="j", instance="b", switch="s", port="E8", peer="m", peer_port="E4", code="link-drained"}
        values: 1x30
      - series: sonic_fabric_local_port_errors_total{job="j", switch="s", port="E0", kind="fec_uncorrectable"}
        values: 0+1x40
      - series: sonic_fabric_local_port_errors_total{job="j", switch="s", port="E0", kind="fec_corrected"}
        values: 0+9000x40
    alert_rule_test:
      - {eval_time: 30s, alertname: FabricLinkBad, exp_alerts: []}
      - eval_time: 5m
        alertname: FabricLinkBad
        exp_alerts:
          - exp_labels: {severity: warning, job: j, switch: s, port: E0, peer: l, peer_port: E4, code: link-lossy}
            exp_annotations: {summary: "The link from s:E0 to l:E4 is bad (link-lossy). `fabricctl check` says more."}
      - eval_time: 15m
        alertname: FabricPortErrors
        exp_alerts:
          - exp_labels: {severity: warning, job: j, switch: s, port: E0, kind: fec_uncorrectable}
            exp_annotations: {summary: "s:E0 keeps counting fec_uncorrectable. Check its cable and optics."}
