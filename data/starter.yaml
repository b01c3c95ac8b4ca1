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

# These are tried in order, unless --model names others. With neither, tenon takes TENON_MODEL, or
# else a key or an Ollama that it finds.
# models: [anthropic/claude-haiku-5-5, "ollama/qwen2.5:1.5b"]

# Not every provider enforces bounds such as maxLength. tenon checks them itself, and asks the model
# to repair a miss. This line accepts that cost, so that `tenon lint` does not warn of each bound.
lint: {local_constraint: "off"}

# `tenon test` runs these on each model. Add real inputs: a model is only tested on what is here.
tests:
  - name: praise
    input: Setup took two minutes and it just works. Thank you!
    expect: output.sentiment == "positive"
  - name: complaint
    input: The app has crashed three times today and I lost my work. This is unacceptable.
    expect: output.sentiment == "negative"
  - name: question
    input: Is there a way to export my notes as a PDF? Please let me know.
    expect: output.needs_reply
  - name: billing_complaint
    input: You charged me twice this month and nobody answers my emails.
    expect: output.sentiment == "negative" && size(output.topics) > 0
  - name: praise_in_french
    input: Super application, rapide et très agréable. Bravo !
    expect: output.sentiment == "positive"
