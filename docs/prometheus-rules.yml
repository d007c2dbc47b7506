groups:
  - name: output-quality
    rules:
      - alert: OutputQualityBelowThreshold
        expr: |
          max by (metric, model) (output_quality_average_score{window="1h"})
            < on (metric) group_left () max by (metric) (output_quality_threshold)
          and max by (metric, model) (output_quality_judged_replies{window="1h"}) >= 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} averages {{ $value }} on {{ $labels.metric }}"
      - alert: OutputQualityRegression
        expr: max(output_quality_open_alerts{type="quality.regression_detected"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A model has fallen against its own recent past; the dashboard names it
      - alert: OutputQualityMostlySkipped
        # Every host reports the same totals, hence max and not sum.
        expr: |
          sum(max by (outcome) (rate(output_quality_replies_total{outcome=~"timeout|overloaded|too_large|error"}[15m])))
            > max(rate(output_quality_replies_total{outcome="scored"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most replies are not being scored; run `flask output-quality doctor`
      - alert: OutputQualityDatabaseDown
        expr: output_quality_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the audit database, and its spool is filling"
      - alert: OutputQualityEntriesLost
        expr: increase(output_quality_lost_entries_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no room in its spool, and audit entries are being lost"
      - alert: OutputQualityWebhookFailing
        expr: max(output_quality_undelivered_webhooks) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Quality alerts are not reaching the webhook
