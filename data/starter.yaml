# A tenon contract: what to ask a model, and which answers to accept.
# Its name is the file's name, unless you add `name`.

instructions: Read one piece of customer feedback and describe it.

# JSON Schema, or the path of a file that holds one. An answer is "ok" only if it fits.
schema:
  type: object
  additionalProperties: false
  required: [summary, sentiment, topics, needs_reply]
  properties:
    summary: {type: string, minLength: 1, maxLength: 200, description: One sentence}
    sentiment: {type: string, enum: [positive, neutral, negative]}
    topics:
      type: array
      maxItems: 3
      items: {type: string, maxLength: 40}
    needs_reply: {type: boolean}

# What a schema cannot say. A model that breaks a rule is told so, and tries once more.
rules:
  - name: complaints_get_a_reply
    check: output.sentiment != "negative" || output.needs_reply
    message: Negative feedback needs a reply.

# Tried in order. Without them, tenon takes --model, TENON_MODEL, or a key or Ollama that it finds.
# models: [anthropic/claude-haiku-5-5, "ollama/qwen2.5:1.5b"]

tests:
  - name: praise
    input: Setup took two minutes and it just works. Thank you!
    expect: output.sentiment == "positive"
