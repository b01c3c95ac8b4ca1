# tenon run examples/triage.yaml examples/ticket.txt
name: support_triage
version: "1"
instructions: |
  Classify one customer support ticket.
  category: billing for charges, invoices and refunds; technical for errors and outages; security for break-ins and leaked data; account for profiles and plans; else other.
  priority: urgent only for an outage or a break-in; high when money is lost or work is blocked; low for questions and wishes; else normal.
  summary: one short sentence about this ticket.
  requires_human_review: true when the ticket is urgent or asks for money back.
prompt: "Ticket: {{input}}"
examples:
  - input: Could you tell me where to change the name on my profile? No rush.
    output:
      summary: The customer asks how to change their profile name.
      category: account
      priority: low
      requires_human_review: false
  - input: Someone logged in from another country and changed our admin password. We are locked out!
    output:
      summary: An intruder changed the admin password and locked the customer out.
      category: security
      priority: urgent
      requires_human_review: true
  - input: We cancelled in May but you still took $120 from our card in June. Please pay it back.
    output:
      summary: The customer was charged $120 after cancelling and wants it back.
      category: billing
      priority: high
      requires_human_review: true
  - input: The CSV export shows error 500 now and then. It works when I try again.
    output:
      summary: The CSV export sometimes fails with error 500.
      category: technical
      priority: normal
      requires_human_review: false
schema:
  type: object
  additionalProperties: false
  required: [summary, category, priority, requires_human_review]
  properties:
    # First, so that the model has restated the ticket before it picks the labels.
    summary: {type: string, minLength: 1, maxLength: 300}
    category:
      type: string
      enum: [billing, technical, security, account, other]
      x-tenon-routing: true
    priority:
      type: string
      enum: [low, normal, high, urgent]
      x-tenon-routing: true
    requires_human_review: {type: boolean}
rules:
  - name: urgent_needs_review
    check: output.priority != "urgent" || output.requires_human_review
    message: An urgent ticket must be marked for human review.
lint:
  local_constraint: "off"  # tenon checks the bounds that a provider does not, at the cost of a repair
tests:
  - name: double_charge
    input: I was billed twice in March.
    expect: output.category == "billing"
  - name: outage
    input: Your API has returned 503 for an hour and our whole shop is down.
    expect: output.category == "technical" && output.priority in ["high", "urgent"]
  - name: stolen_key
    input: Our API key leaked and a stranger is downloading our customer data with it.
    expect: output.category == "security" && output.requires_human_review
  - name: new_address
    input: How do I change the email address of my account?
    expect: output.category == "account" && output.priority != "urgent"
