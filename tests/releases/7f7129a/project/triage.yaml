# Every key that a contract had in this release.
name: triage
version: "3"
instructions: Classify one customer ticket.
prompt: "Ticket: {{input}}"
examples:
  - input: The shop is down!
    output: {summary: An outage., category: outage, urgent: true}
schema:
  type: object
  additionalProperties: false
  required: [summary, category, urgent]
  properties:
    summary: {type: string, minLength: 1, maxLength: 60, description: One sentence}
    category: {type: string, enum: [billing, outage], x-tenon-routing: true}
    urgent: {type: boolean}
rules:
  - name: outage_is_urgent
    check: output.category != "outage" || output.urgent
    message: An outage is urgent.
    repairable: false
  - {name: full_sentence, check: size(output.summary) > 3, advisory: true}
params: {seed: 7}
policy: {min_samples: 2, retries: 0, max_output_tokens: 512, review_cost_usd: 0.25}
models:
  - {model: acme/m, weight: 1, params: {temperature: 0}}
  - openai/gpt-4.1
  - anthropic/claude-haiku-4-5
  - gemini/gemini-2.5-flash
  - cohere/command-a-03-2025
  - ollama/qwen2.5:1.5b
tests: triage.tests.jsonl
lint: {unbounded_string: "off"}
