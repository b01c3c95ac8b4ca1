# An agent that looks up orders and gives refunds. tenon checks each call, and your program runs it.
#   tenon run examples/support_agent.yaml --messages examples/conversation.txt
name: support_agent
instructions: Help the customer with an order. Look an order up before you refund it.
tools:
  - name: find_order
    description: Give an order's status and total.
    parameters:
      type: object
      additionalProperties: false
      required: [order_id]
      properties:
        order_id: {type: string, pattern: "^A-[0-9]{4}$"}
  - name: refund
    description: Refund an order, in whole or in part.
    parameters:
      type: object
      additionalProperties: false
      required: [order_id, amount]
      properties:
        order_id: {type: string, pattern: "^A-[0-9]{4}$"}
        amount: {type: number, exclusiveMinimum: 0}
    rules:
      - name: small_refunds_only
        check: output.amount <= 100
        message: A refund over 100 needs a person. Say so in your answer instead.
schema:
  type: object
  additionalProperties: false
  required: [reply, needs_person]
  properties:
    reply: {type: string, maxLength: 500}
    needs_person: {type: boolean}
lint:
  local_constraint: "off"  # tenon checks the bounds that a provider does not, at the cost of a repair
  # Ollama does not force or constrain a tool call, and rounds numbers past 15 digits in one.
  unenforced_schema: "off"
  unforced_tool: "off"
  rounded_number: "off"
tests:
  - name: looks_the_order_up
    input: Where is my order A-1042?
    tool: find_order
    expect: output.order_id == "A-1042"
