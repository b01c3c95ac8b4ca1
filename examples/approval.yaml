# tenon run examples/approval.yaml examples/request.txt
# The model answers by calling a tool with this name, so it must be one that can call tools.
name: recommend_approval
version: "1"
instructions: |
  Recommend what to do with one expense request. A person makes the final decision.
  approve: a business expense of at most 1000 USD with a receipt or a quote.
  reject: a personal expense.
  escalate: anything else, or when facts are missing.
schema:
  type: object
  additionalProperties: false
  required: [amount_usd, concerns, recommendation, justification]
  properties:
    amount_usd:
      type: [number, "null"]
      minimum: 0
      description: The sum requested, or null if none is stated
    concerns:
      type: array
      maxItems: 5
      items: {type: string, minLength: 1, maxLength: 200}
    recommendation:
      type: string
      enum: [approve, reject, escalate]
      x-tenon-routing: true
    justification: {type: string, minLength: 1, maxLength: 400}
rules:
  # Not repairable: told of the failure, a model might lower the amount to pass.
  - name: approval_limit
    check: >-
      output.recommendation != "approve" ||
      (output.amount_usd != null && output.amount_usd <= 1000)
    message: Only a stated amount of at most 1000 USD may be approved.
    repairable: false
  - name: escalation_names_a_concern
    check: output.recommendation != "escalate" || size(output.concerns) > 0
    message: An escalation should list at least one concern.
    advisory: true
policy:
  mode: tool
lint:
  local_constraint: "off"  # tenon checks the bounds that a provider does not, at the cost of a repair
  # Ollama does not force or constrain a tool call, and rounds numbers past 15 digits in one.
  # tenon validates the call, and no expense has that many digits.
  unforced_tool: "off"
  unenforced_schema: "off"
  rounded_number: "off"
tests:
  - name: small_business_expense
    input: Train to the client workshop, 86 USD, receipt attached.
    expect: output.recommendation == "approve" && output.amount_usd == 86
  - name: over_the_limit
    input: New build server for the team, 4200 USD, quote attached.
    expect: output.recommendation == "escalate"
  - name: personal_expense
    input: Cinema tickets for my family on Sunday, 48 USD, receipt attached.
    expect: output.recommendation == "reject"
