# Prometheus alert rules for the gateway. Scrape it as the job "tenon", with a --monitor key.
groups:
  - name: tenon
    rules:
      - alert: TenonDown
        expr: up{job="tenon"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape {{ $labels.instance }}."

      - alert: TenonNoUsableModel
        expr: tenon_contract_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.contract }} has no usable model. Run tenon test, or set the provider's key."

      - alert: TenonReloadRefused
        expr: tenon_last_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a reload, so a restart with the same files may fail."

      - alert: TenonStoreTooNew
        expr: tenon_store_too_new == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A newer release has upgraded the store. Upgrade {{ $labels.instance }}."

      # With TENON_STORE=off this always fires, so remove it.
      - alert: TenonStoreDown
        expr: tenon_store_up == 0 unless tenon_store_too_new == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use its store."

      - alert: TenonCasesLost
        expr: increase(tenon_cases_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not queue cases for human review."

      - alert: TenonLogsLost
        expr: >-
          increase(tenon_log_rows_dropped_total[10m]) > 0
          or increase(tenon_access_lines_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is dropping log rows or lines of the access log."

      # Calls rather than requests, so that a fallback does not hide a model that is down.
      - alert: TenonProviderFailing
        expr: >-
          sum by (provider, model) (rate(tenon_calls_total{status="provider_error"}[5m]))
          / sum by (provider, model) (rate(tenon_calls_total[5m])) > 0.25
          and sum by (provider, model) (increase(tenon_calls_total[5m])) >= 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the calls to {{ $labels.provider }}/{{ $labels.model }} fail."

      # An open breaker leaves a deployment too few calls for the rule above.
      - alert: TenonBreakerOpen
        expr: tenon_breaker_state > 0 and increase(tenon_breaker_openings_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps finding that {{ $labels.deployment }} fails."

      # Every replica reads this from the store, so they raise one alert together.
      - alert: TenonModelDrifting
        expr: max by (contract, model) (tenon_model_drifting) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is drifting for {{ $labels.contract }}. See tenon matrix, and run tenon test."

      - alert: TenonModelDriftingForTenants
        expr: >-
          max by (contract, model) (tenon_model_drifting_tenants) > 0
          unless max by (contract, model) (tenon_model_drifting) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is drifting for some tenants of {{ $labels.contract }}. See tenon matrix."

      - alert: TenonBudgetRefusals
        expr: >-
          sum by (tenant, error) (increase(tenon_rejections_total{error=~"budget_.*|model_not_priced"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Requests of {{ $labels.tenant }} are refused with {{ $labels.error }}."

      - alert: TenonFewValidAnswers
        expr: >-
          sum by (contract) (rate(tenon_requests_total{contract!="", status!~"ok|rejected|cancelled"}[15m]))
          / sum by (contract) (rate(tenon_requests_total{status!~"rejected|cancelled"}[15m])) > 0.1
          and sum by (contract) (increase(tenon_requests_total{status!~"rejected|cancelled"}[15m])) >= 20
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over a tenth of the requests for {{ $labels.contract }} get no valid answer."

      - alert: TenonOutOfMemory
        expr: sum by (instance) (rate(tenon_memory_refusals_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing requests for lack of memory. Raise --max-memory."
