# For `promtool test rules`. Each case lists every alert that fires, so also those that must not.
rule_files: [../../deploy/prometheus/alerts.yaml]

tests:
  - name: a healthy line with some rejects, and one with hardly a panel
    interval: 1m
    input_series:
      - {series: 'up{job="inspector", instance="a"}', values: 1x60}
      - {series: 'inspector_ready{instance="a"}', values: 1x58 0 1}
      - {series: 'inspector_disk_free_bytes{instance="a"}', values: 1e9x60}
      - {series: 'inspector_panels_total{instance="a", verdict="pass"}', values: 0+100x60}
      - {series: 'inspector_panels_total{instance="a", verdict="fail"}', values: 0+3x60}
      - {series: 'inspector_panels_total{instance="a", verdict="not_inspected"}', values: 0+1x60}
      - {series: 'inspector_panels_total{instance="b", verdict="not_inspected"}', values: 0x50 1x10}
      - {series: 'inspector_verdict_latency_seconds_bucket{le="0.25"}', values: 0+104x60}
      - {series: 'inspector_verdict_latency_seconds_bucket{le="+Inf"}', values: 0+104x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 59m, exp_samples: []}

  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'up{job="inspector"}', values: 0x500}
      - {series: 'process_start_time_seconds{job="inspector"}', values: 0+1x500}
      - {series: inspector_ready, values: 0x500}
      - {series: inspector_stop_line, values: 1x500}
      - {series: inspector_drift_warnings, values: 2x500}
      - {series: inspector_disk_free_bytes, values: 1e8x500}
      - {series: 'inspector_state{state="observing"}', values: 1x500}
      - {series: 'inspector_alarm_active{component="disk", blocking="false"}', values: 1x500}
      - {series: 'inspector_alarm_active{component="drift", blocking="false"}', values: 1x500}
      - {series: 'inspector_panels_total{verdict="pass"}', values: 0+20x500}
      - {series: 'inspector_panels_total{verdict="fail"}', values: 0+3x500}
      - {series: 'inspector_panels_total{verdict="not_inspected"}', values: 0+1x500}
      - {series: 'inspector_verdict_latency_seconds_bucket{le="0.5"}', values: 0+20x500}
      - {series: 'inspector_verdict_latency_seconds_bucket{le="1"}', values: 0+24x500}
      - {series: 'inspector_verdict_latency_seconds_bucket{le="+Inf"}', values: 0+24x500}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 485m
        exp_samples:
          - {labels: '{alertname="StationDown"}', value: 1}
          - {labels: '{alertname="StationNotReady"}', value: 1}
          - {labels: '{alertname="LineStopRequested"}', value: 1}
          - {labels: '{alertname="StationRestarting"}', value: 1}
          - {labels: '{alertname="AlarmStanding"}', value: 1}
          - {labels: '{alertname="DrillingDrifts"}', value: 1}
          - {labels: '{alertname="ManyPanelsNotInspected"}', value: 1}
          - {labels: '{alertname="ManyPanelsFail"}', value: 1}
          - {labels: '{alertname="VerdictsSlow"}', value: 1}
          - {labels: '{alertname="ObservingOnly"}', value: 1}
          - {labels: '{alertname="DiskNearlyFull"}', value: 1}
