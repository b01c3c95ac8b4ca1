# For `promtool test rules`. Each alert fires for the series that is in trouble, and for no other.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: gauges
    interval: 1m
    input_series:
      - {series: 'up{job="tenon", instance="a"}', values: 0x20}
      - {series: 'up{job="tenon", instance="b"}', values: 1x19 0}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
      - {series: 'tenon_contract_ready{contract="place@1"}', values: 1x20}
      - {series: 'tenon_contract_ready{contract="place@2"}', values: 0x20}
      - {series: 'tenon_last_reload_failed{instance="a"}', values: 1x20}
      - {series: 'tenon_last_reload_failed{instance="b"}', values: 1x10 0x9}
      - {series: 'tenon_store_up{instance="a"}', values: 0x20}
      - {series: 'tenon_store_too_new{instance="a"}', values: 0x20}
      - {series: 'tenon_store_up{instance="b"}', values: 0x20}
      - {series: 'tenon_store_too_new{instance="b"}', values: 1x20}
      - {series: 'tenon_store_up{instance="c"}', values: 1x20}
      - {series: 'tenon_store_too_new{instance="c"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, instance, contract) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TenonDown", instance="a"}', value: 1}
          - {labels: '{alertname="TenonNoUsableModel", contract="place@2"}', value: 1}
          - {labels: '{alertname="TenonReloadRefused", instance="a"}', value: 1}
          - {labels: '{alertname="TenonStoreDown", instance="a"}', value: 1}
          - {labels: '{alertname="TenonStoreTooNew", instance="b"}', value: 1}
    alert_rule_test:
      - alertname: TenonNoUsableModel
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, contract: place@2}
            exp_annotations:
              summary: "place@2 has no usable model. Run tenon test, or set the provider's key."

  - name: drift
    interval: 1m
    input_series:
      - {series: 'tenon_model_drifting{instance="a", contract="c@1", model="p/bad"}', values: 1x20}
      - {series: 'tenon_model_drifting{instance="b", contract="c@1", model="p/bad"}', values: 1x20}
      - {series: 'tenon_model_drifting_tenants{instance="a", contract="c@1", model="p/bad"}', values: 2x20}
      - {series: 'tenon_model_drifting{instance="a", contract="c@1", model="p/some"}', values: 0x20}
      - {series: 'tenon_model_drifting_tenants{instance="a", contract="c@1", model="p/some"}', values: 1x20}
      - {series: 'tenon_model_drifting{instance="a", contract="c@1", model="p/back"}', values: 1x10 0x9}
      - {series: 'tenon_model_drifting_tenants{instance="a", contract="c@1", model="p/back"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, model) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TenonModelDrifting", model="p/bad"}', value: 1}
          - {labels: '{alertname="TenonModelDriftingForTenants", model="p/some"}', value: 1}

  - name: losses
    interval: 1m
    input_series:
      - {series: 'tenon_cases_dropped_total{instance="a"}', values: 0x17 1x2}
      - {series: 'tenon_cases_dropped_total{instance="b"}', values: 0 3x19}
      - {series: 'tenon_log_rows_dropped_total{instance="a"}', values: 0+5x20}
      - {series: 'tenon_access_lines_dropped_total{instance="b"}', values: 0+5x20}
      - {series: 'tenon_log_rows_dropped_total{instance="c"}', values: 7x20}
      - {series: 'tenon_memory_refusals_total{instance="a", tenant="t"}', values: 0+2x20}
      - {series: 'tenon_memory_refusals_total{instance="b", tenant="t"}', values: 0x17 9x2}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TenonCasesLost", instance="a"}', value: 1}
          - {labels: '{alertname="TenonLogsLost", instance="a"}', value: 1}
          - {labels: '{alertname="TenonLogsLost", instance="b"}', value: 1}
          - {labels: '{alertname="TenonOutOfMemory", instance="a"}', value: 1}

  - name: rates
    interval: 1m
    input_series:
      - {series: 'tenon_calls_total{provider="p", model="down", status="provider_error"}', values: 0+10x30}
      - {series: 'tenon_calls_total{provider="p", model="fine", status="provider_error"}', values: 0+1x30}
      - {series: 'tenon_calls_total{provider="p", model="fine", status="ok"}', values: 0+50x30}
      - {series: 'tenon_calls_total{provider="p", model="idle", status="provider_error"}', values: 0+1x30}
      - {series: 'tenon_requests_total{contract="poor@1", status="invalid"}', values: 0+3x30}
      - {series: 'tenon_requests_total{contract="poor@1", status="ok"}', values: 0+7x30}
      - {series: 'tenon_requests_total{contract="good@1", status="invalid"}', values: 0+1x30}
      - {series: 'tenon_requests_total{contract="good@1", status="ok"}', values: 0+50x30}
      - {series: 'tenon_requests_total{contract="good@1", status="rejected"}', values: 0+90x30}
      - {series: 'tenon_requests_total{contract="idle@1", status="invalid"}', values: 0+1x30}
    promql_expr_test:
      - expr: count by (alertname, model, contract) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TenonProviderFailing", model="down"}', value: 1}
          - {labels: '{alertname="TenonFewValidAnswers", contract="poor@1"}', value: 1}

  - name: breakers and budgets
    interval: 1m
    input_series:
      - {series: 'tenon_breaker_state{deployment="p/down"}', values: 2x20}
      - {series: 'tenon_breaker_openings_total{deployment="p/down"}', values: 0+3x20}
      - {series: 'tenon_breaker_state{deployment="p/unused"}', values: 1x20}
      - {series: 'tenon_breaker_openings_total{deployment="p/unused"}', values: 4x20}
      - {series: 'tenon_breaker_state{deployment="p/blip"}', values: 0x18 2x1}
      - {series: 'tenon_breaker_openings_total{deployment="p/blip"}', values: 0x18 1x1}
      - {series: 'tenon_rejections_total{tenant="spent", error="budget_exceeded"}', values: 0+1x20}
      - {series: 'tenon_rejections_total{tenant="fast", error="rate_limit_exceeded"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname, deployment, tenant) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TenonBreakerOpen", deployment="p/down"}', value: 1}
          - {labels: '{alertname="TenonBudgetRefusals", tenant="spent"}', value: 1}
