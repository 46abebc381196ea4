# Each runbook_url is a path in the source. The chart's prometheusRule.docsUrl makes it an address.
groups:
  - name: kube-tether
    rules:
      - alert: KubeTetherDown
        expr: absent(kube_tether_leader)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No kube-tether replica is being scraped. If none runs, deleted parents wait.
          runbook_url: docs/alerts.md#kubetetherdown
      - alert: KubeTetherNoLeader
        expr: max(kube_tether_leader) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No kube-tether replica holds the Lease, so deleted parents wait.
          runbook_url: docs/alerts.md#kubetethernoleader
      - alert: KubeTetherUnreachable
        expr: sum(rate(apiserver_admission_webhook_fail_open_count{name=~".+\\.kube-tether\\.io"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The API server is admitting requests without an answer from kube-tether.
          runbook_url: docs/alerts.md#kubetetherunreachable
      - alert: KubeTetherWatchDown
        expr: min by (resource) (kube_tether_watch_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: kube-tether cannot watch {{ $labels.resource }}.
          runbook_url: docs/alerts.md#kubetetherwatchdown
      - alert: KubeTetherReviewErrors
        expr: sum(rate(kube_tether_reviews_total{result="error"}[5m])) / sum(rate(kube_tether_reviews_total[5m])) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A rule fails on more than 1% of reviews.
          runbook_url: docs/alerts.md#kubetetherreviewerrors
      - alert: KubeTetherReviewsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(kube_tether_review_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 1% of reviews take over a second.
          runbook_url: docs/alerts.md#kubetetherreviewsslow
      - alert: KubeTetherCertificateExpiring
        expr: min(kube_tether_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The certificate of kube-tether expires within a week.
          runbook_url: docs/alerts.md#kubetethercertificateexpiring
      - alert: KubeTetherParentWaiting
        expr: max(kube_tether_longest_wait_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A deleted parent has waited over an hour for its pods.
          runbook_url: docs/alerts.md#kubetetherparentwaiting
      - alert: KubeTetherReleaseRefused
        expr: max(kube_tether_refused_releases) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A policy or webhook refuses the update that would free a deleted parent.
          runbook_url: docs/alerts.md#kubetetherreleaserefused
      - alert: KubeTetherActionsFailing
        expr: sum by (action) (rate(kube_tether_actions_total{result=~"refused|error"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The action {{ $labels.action }} keeps failing.
          runbook_url: docs/alerts.md#kubetetheractionsfailing
      - alert: KubeTetherPolicyRefuses
        expr: sum(increase(kube_tether_policy_refusals_total[15m])) > 0
        for: 25m
        labels: { severity: warning }
        annotations:
          summary: The policy on kube-tether's own account keeps refusing a write.
          runbook_url: docs/alerts.md#kubetetherpolicyrefuses
      - alert: KubeTetherBacklog
        expr: max by (queue) (kube_tether_queue_depth) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The queue {{ $labels.queue }} is not keeping up.
          runbook_url: docs/alerts.md#kubetetherbacklog
      - alert: KubeTetherBreach
        expr: sum(increase(kube_tether_breaches_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A pod is live in breach of one-at-a-time.
          runbook_url: docs/alerts.md#kubetetherbreach
      - alert: KubeTetherBraked
        expr: max(kube_tether_held_actions{by="brake"}) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The brake holds {{ $value }} deletes. Correct the setting, or approve them.
          runbook_url: docs/alerts.md#kubetetherbraked
      - alert: KubeTetherPaused
        expr: max(kube_tether_pauses) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: kube-tether is paused, in a namespace or everywhere, so leaks are piling up.
          runbook_url: docs/alerts.md#kubetetherpaused
