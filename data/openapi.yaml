# A free-form object says `additionalProperties: true`, or code generators take it for an empty one.
openapi: 3.1.0
info:
  title: tenon gateway
  version: "1"
  description: >-
    Structured output from any model: a valid answer or an honest status. A key is needed only once
    the operator has made one. The console's session cookie can stand for a key on every route that
    calls no model.
security: [{key: []}, {keyHeader: []}, {}]
paths:
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      summary: OpenAI's Chat Completions, with or without tools and a schema
      parameters: [$ref: "#/components/parameters/traceparent", $ref: "#/components/parameters/provisional"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [$ref: "#/components/schemas/OpenAIRequest"]
              required: [messages]
              properties:
                messages: {type: array, items: {type: object, additionalProperties: true}}
                response_format: {type: object, additionalProperties: true}
                max_tokens: {type: integer, minimum: 1}
                max_completion_tokens: {type: integer, minimum: 1}
                reasoning_effort: {type: string}
                stop: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
                frequency_penalty: {type: number}
                presence_penalty: {type: number}
                logprobs: {type: boolean}
      responses:
        "200":
          description: Text, valid content, valid tool calls, a refusal, or a length finish
          content:
            application/json:
              schema:
                type: object
                required: [id, object, created, model, choices, usage, tenon]
                properties:
                  id: {type: string}
                  object: {const: chat.completion}
                  created: {type: integer}
                  model: {type: string, description: The provider/model that answered}
                  choices: {type: array, items: {type: object, additionalProperties: true}, minItems: 1, maxItems: 1}
                  usage: {type: object, additionalProperties: true}
                  tenon: {$ref: "#/components/schemas/Account"}
            text/event-stream: {schema: {type: string}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /v1/responses:
    post:
      operationId: createResponse
      summary: OpenAI's Responses, with or without tools and a schema
      parameters: [$ref: "#/components/parameters/traceparent", $ref: "#/components/parameters/provisional"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [$ref: "#/components/schemas/OpenAIRequest"]
              required: [input]
              properties:
                input: {oneOf: [{type: string}, {type: array, items: {type: object, additionalProperties: true}}]}
                instructions: {type: string}
                text: {type: object, additionalProperties: true}
                reasoning: {type: object, additionalProperties: true}
                max_output_tokens: {type: integer, minimum: 1}
                include: {type: array, items: {type: string}}
      responses:
        "200":
          description: Text, valid content, valid function calls, a refusal, or an incomplete response
          content:
            application/json:
              schema:
                type: object
                required: [id, object, created_at, status, model, output, usage, tenon]
                properties:
                  id: {type: string}
                  object: {const: response}
                  created_at: {type: integer}
                  status: {enum: [completed, incomplete]}
                  model: {type: string}
                  output: {type: array, items: {type: object, additionalProperties: true}}
                  usage: {type: object, additionalProperties: true}
                  tenon: {$ref: "#/components/schemas/Account"}
            text/event-stream: {schema: {type: string}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /v1/messages:
    post:
      operationId: createMessage
      summary: Anthropic's Messages, with or without tools and a schema
      parameters: [$ref: "#/components/parameters/traceparent", $ref: "#/components/parameters/provisional"]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/MessagesRequest"}}}
      responses:
        "200":
          description: Text, valid content, valid tool calls, a refusal, or a stop at max_tokens
          content:
            application/json:
              schema:
                type: object
                required: [id, type, role, model, content, stop_reason, usage, tenon]
                properties:
                  id: {type: string}
                  type: {const: message}
                  role: {const: assistant}
                  model: {type: string, description: The provider/model that answered}
                  content: {type: array, items: {type: object, additionalProperties: true}}
                  stop_reason: {enum: [end_turn, stop_sequence, tool_use, max_tokens, refusal]}
                  stop_sequence: {type: [string, "null"]}
                  stop_details: {type: [object, "null"], additionalProperties: true}
                  usage: {type: object, additionalProperties: true}
                  tenon: {$ref: "#/components/schemas/Account"}
            text/event-stream: {schema: {type: string}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /v1/messages/count_tokens:
    post:
      operationId: countTokens
      summary: An estimate of a Messages request's tokens, from its size
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/MessagesRequest"}}}
      responses:
        "200":
          description: The estimate
          content:
            application/json:
              schema:
                type: object
                required: [input_tokens, tenon]
                properties:
                  input_tokens: {type: integer}
                  tenon: {type: object, properties: {estimated: {const: true}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/contracts/{name}/run:
    post:
      operationId: runContract
      summary: Run a contract
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/traceparent"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RunRequest"}
      responses:
        "200":
          description: The result, whatever its `status`; or the events `value`, `restart` and `result`
          content:
            application/json: {schema: {$ref: "#/components/schemas/Result"}}
            text/event-stream: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/models:
    get:
      operationId: listContracts
      summary: The contracts that the caller may use
      responses:
        "200":
          description: Each as name@version, and a default version also by its bare name
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Contract"}}
                  has_more: {const: false}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{name}:
    get:
      operationId: getContract
      summary: One contract, with its schema
      parameters: [$ref: "#/components/parameters/name"]
      responses:
        "200":
          description: The contract
          content: {application/json: {schema: {$ref: "#/components/schemas/Contract"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue:
    get:
      operationId: listCases
      summary: The tenant's cases for human review, oldest first
      parameters:
        - {name: state, in: query, schema: {enum: [open, resolved, rejected, all], default: open}}
        - {name: failure_type, in: query, schema: {type: string}, description: The code of the first error}
        - {name: audit, in: query, schema: {type: boolean}, description: "Only audits, or none"}
        - {name: order, in: query, schema: {enum: [oldest, newest], default: oldest}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - {name: after, in: query, schema: {type: string}, description: "Start after the case with this id, even if it has been decided"}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 1000000000, default: 0}}
        - {name: preview, in: query, schema: {type: boolean, default: false}, description: Give the start of each input}
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/since"
      responses:
        "200":
          description: The cases, without their inputs and replies
          content:
            application/json:
              schema:
                type: object
                required: [object, data, has_more, total, counts]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Case"}}
                  has_more: {type: boolean}
                  total: {type: integer, description: "The cases that pass the filters, on all pages"}
                  counts:
                    description: Each count obeys every filter except the one on its own subject
                    type: object
                    required: [open, resolved, rejected, workflows, failure_types]
                    properties:
                      open: {type: integer}
                      resolved: {type: integer}
                      rejected: {type: integer}
                      workflows: {type: object, additionalProperties: {type: integer}}
                      failure_types: {type: object, additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}:
    get:
      operationId: getCase
      summary: One case, with its input, replies and errors
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200": {$ref: "#/components/responses/Case"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/form:
    get:
      operationId: getCaseForm
      summary: The case without its attachments' bytes, and with its contract's `schema`, `tools` and `rules`
      description: If its PDFs were converted, `input_with_pdfs` is the input with their text
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200": {$ref: "#/components/responses/Case"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/attachment:
    get:
      operationId: getCaseAttachment
      summary: One attachment, as an image, a PDF or plain bytes
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: index, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: The file
          content:
            image/*: {schema: {type: string, format: binary}}
            application/pdf: {schema: {type: string, format: binary}}
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/check:
    post:
      operationId: checkCase
      summary: Check an answer as `resolve` would, and store nothing
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [output], properties: {output: {}}}
      responses:
        "200":
          description: The verdict
          content:
            application/json:
              schema:
                type: object
                required: [valid, errors, warnings, evidence, case]
                properties:
                  valid: {type: boolean}
                  errors: {$ref: "#/components/schemas/Notes"}
                  warnings: {$ref: "#/components/schemas/Notes"}
                  evidence:
                    description: >-
                      Each has `path`, `match`, and `start` and `end` in code points. With `message`, it lies in that
                      entry of `history` followed by `after_input`, and otherwise in the form's `input_with_pdfs` or `input`
                    type: array
                    items: {type: object, additionalProperties: true}
                  case: {$ref: "#/components/schemas/Case"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/resolve:
    post:
      operationId: resolveCase
      summary: Give the answer, which must pass the contract as it was when the case was queued
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [output]
              properties: {output: {}, note: {type: string}, by: {$ref: "#/components/schemas/Reviewer"}}
      responses:
        "200": {$ref: "#/components/responses/Case"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/confirm:
    post:
      operationId: confirmCase
      summary: Accept the model's answer in an audit
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {note: {type: string}, by: {$ref: "#/components/schemas/Reviewer"}}
      responses:
        "200": {$ref: "#/components/responses/Case"}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue/{id}/reject:
    post:
      operationId: rejectCase
      summary: Close a case with no answer
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {note: {type: string}, by: {$ref: "#/components/schemas/Reviewer"}}
      responses:
        "200": {$ref: "#/components/responses/Case"}
        default: {$ref: "#/components/responses/Error"}
  /v1/usage:
    get:
      operationId: getUsage
      summary: The tenant's traffic on all replicas, by default of the last 7 days
      parameters:
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/tenant"
        - {name: by, in: query, description: Add the totals of each user, schema: {type: string, enum: [user]}}
      responses:
        "200":
          description: What `tenon report --json` prints, and the key's budget
          content:
            application/json:
              schema:
                type: object
                required: [workflows]
                properties:
                  workflows: {type: array, items: {type: object, additionalProperties: true}}
                  budgets: {type: array, items: {type: object, additionalProperties: true}}
                  users: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}
  /v1/requests:
    get:
      operationId: listRequests
      summary: The requests behind the report's figures, newest first, by default of the last 7 days
      parameters:
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/tenant"
        - {name: version, in: query, schema: {type: string}}
        - {name: model, in: query, description: "With it, `status`, `path` and `code` are about this model's part", schema: {type: string}}
        - name: status
          in: query
          description: "`failed` is any result but `ok`, and `completed` is any result"
          schema: {type: string, enum: [ok, invalid, truncated, refusal, provider_error, failed, completed, rejected, cancelled]}
        - {name: path, in: query, description: The field of an error in some reply, schema: {type: string}}
        - {name: code, in: query, description: "The code of that error, or of a rejection", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 100000, default: 0}}
      responses:
        "200":
          description: A page of what `tenon log --json` prints
          content:
            application/json:
              schema:
                type: object
                required: [object, total, data]
                properties:
                  object: {const: list}
                  total: {type: integer}
                  data: {type: array, items: {type: object, additionalProperties: true}}
        default: {$ref: "#/components/responses/Error"}
  /v1/requests/{id}:
    get:
      operationId: getRequest
      summary: One request's log row, with its attempts
      parameters:
        - {name: id, in: path, required: true, description: Its `id` or its `x-request-id`, schema: {type: string}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/before"
      responses:
        "200": {description: The row, content: {application/json: {schema: {type: object, additionalProperties: true}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/traffic:
    get:
      operationId: getTraffic
      summary: The report as the console shows it. For the figures, use /v1/usage
      parameters:
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/tenant"
      responses:
        "200":
          description: The charts, and what there is to choose from in the period
          content:
            application/json:
              schema:
                type: object
                required: [html, workflows, tenants]
                properties:
                  html: {type: string, description: Empty if there was no request}
                  workflows: {type: array, items: {type: string}}
                  tenants: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/matrix:
    get:
      operationId: getMatrix
      summary: Each contract's models, in the order in which the gate would try them
      parameters:
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/tenant"
      responses:
        "200":
          description: One entry for each version of a contract that the key may use
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data:
                    type: array
                    items:
                      type: object
                      required: [workflow, version, models]
                      properties:
                        workflow: {type: string}
                        version: {type: string}
                        test_command: {type: string, description: Absent on a gateway with keys}
                        gate:
                          type: object
                          description: Absent under `tenon ui`, which has no gate
                          required: [open, qualified_only, route, weighted, has_tests]
                          properties:
                            open: {type: boolean, description: Whether any model gets requests}
                            qualified_only: {type: boolean}
                            route: {enum: [listed, cheapest, fastest]}
                            weighted: {type: boolean, description: Whether weights or an alias can change the order}
                            has_tests: {type: boolean}
                            problem: {type: string, description: "Why no model can be reached; absent on a gateway with keys"}
                        models:
                          type: array
                          items:
                            type: object
                            required: [model, state, remark]
                            properties:
                              model: {type: string}
                              called: {type: boolean, description: Whether it gets through the gate}
                              state: {type: string}
                              remark: {type: string}
                              record: {type: object, additionalProperties: true}
        default: {$ref: "#/components/responses/Error"}
  /ui:
    get:
      operationId: getPage
      summary: The report of /v1/usage as a page. A browser gets the console instead
      security: [{key: []}, {password: []}, {}]
      parameters:
        - $ref: "#/components/parameters/workflow"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/tenant"
        - {name: refresh, in: query, description: "With any value, the page reloads each minute", schema: {type: string}}
      responses:
        "200": {description: The page, content: {text/html: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: This replica's counters
      responses:
        "200": {description: The text format of Prometheus, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether this replica is serving
      security: []
      responses:
        "200":
          description: It is
          content:
            application/json:
              schema:
                type: object
                required: [status, store]
                properties: {status: {const: ok}, store: {enum: [ok, unavailable, failing_writes, too_new, "off"]}}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether this replica should get traffic
      security: []
      responses:
        "200":
          description: It should
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ready}}}
        "503":
          description: It should not. `error.code` is draining, no_usable_model or store_too_new
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  /openapi.json:
    get:
      operationId: getOpenAPI
      summary: This document, with a typed route for each contract that the caller may use
      responses:
        "200": {description: The document, content: {application/json: {schema: {type: object, additionalProperties: true}}}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
    keyHeader: {type: apiKey, in: header, name: x-api-key}
    password: {type: http, scheme: basic, description: "Any user name, with a key as the password"}
    session:
      type: apiKey
      in: cookie
      name: tenon_session
      description: >-
        The console's session, which stands for its key on every route that calls no model. `POST /ui/sign-in` with a
        key starts one, `GET /ui/session` describes it, and `POST /ui/sign-out` ends it. A write with it needs the
        header `X-Tenon-Console`, and must come from the gateway's own origin
  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}, description: name or name@version}
    id: {name: id, in: path, required: true, schema: {type: string}}
    workflow: {name: workflow, in: query, schema: {type: string}, description: A contract's name}
    since: {name: since, in: query, schema: {type: string}, description: "An age such as 12h or 30d, a date or a time"}
    before: {name: before, in: query, schema: {type: string}, description: "The end of the period, in the forms of `since`"}
    tenant: {name: tenant, in: query, schema: {type: string}, description: "For a monitor: one tenant instead of all"}
    traceparent: {name: traceparent, in: header, schema: {type: string}}
    provisional: {name: x-tenon-provisional, in: header, schema: {type: boolean}, description: "As `provisional` in the body"}
  responses:
    Case:
      description: The case
      content: {application/json: {schema: {$ref: "#/components/schemas/Case"}}}
    Invalid:
      description: There is no valid answer; `error.errors` says why
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Error:
      description: The gateway or the provider refused the request, or the provider failed
      headers:
        x-request-id: {schema: {type: string}}
        x-should-retry: {schema: {type: boolean}}
        Retry-After: {schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    CommonRequest:
      type: object
      description: A parameter that is not sent on gets a warning in the response's `tenon`
      required: [model]
      properties:
        model: {type: string, description: "provider/model, an alias, or a contract as name or name@version"}
        tools: {type: array, items: {type: object, additionalProperties: true}, maxItems: 128}
        tool_choice: {oneOf: [{type: string}, {type: object, additionalProperties: true}]}
        stream: {type: boolean}
        temperature: {type: number, minimum: 0, maximum: 2}
        top_p: {type: number, minimum: 0, maximum: 1}
        provisional: {type: boolean, description: Stream a structured answer before it is known to be valid}
        context: {description: What a contract's rules read as `context`}
        vars: {type: object, additionalProperties: true, description: The variables of a contract's prompt}
    OpenAIRequest:
      allOf: [$ref: "#/components/schemas/CommonRequest"]
      properties:
        parallel_tool_calls: {type: boolean}
        seed: {type: integer}
        top_logprobs: {type: integer, minimum: 0, maximum: 20}
        user: {type: string}
    MessagesRequest:
      allOf: [$ref: "#/components/schemas/CommonRequest"]
      required: [messages]
      properties:
        messages: {type: array, items: {type: object, additionalProperties: true}}
        system: {oneOf: [{type: string}, {type: array, items: {type: object, additionalProperties: true}}]}
        max_tokens: {type: integer, minimum: 1}
        output_config: {type: object, additionalProperties: true}
        stop_sequences: {type: array, items: {type: string}}
        thinking: {type: object, additionalProperties: true}
    RunRequest:
      type: object
      additionalProperties: false
      properties:
        input: {description: Text. Any other value goes into the prompt as JSON}
        messages:
          description: A conversation in the shape of Chat Completions, in place of `input` and `attachments`
          type: array
          items: {type: object, additionalProperties: true}
        tools:
          description: Those of the contract's tools to offer; by default, all
          type: array
          items: {type: object, additionalProperties: true}
        tool_choice: {oneOf: [{type: string}, {type: object, additionalProperties: true}]}
        parallel_tool_calls: {type: boolean}
        user: {type: string}
        context: {description: What rules read as `context`}
        vars: {type: object, additionalProperties: true}
        stream: {type: boolean}
        attachments:
          type: array
          items:
            description: >-
              A PNG, JPEG, GIF, WebP or PDF, or a document if the operator has set
              `gateway.convert`. A string is short for its `data`
            oneOf:
              - type: string
              - type: object
                required: [data]
                properties:
                  name: {type: string}
                  data: {type: string, description: Base64 or a data URL}
    Status: {enum: [ok, invalid, refusal, truncated, provider_error]}
    Notes:
      type: array
      items:
        type: object
        required: [code, path, message]
        properties:
          code: {type: string}
          path: {type: string, description: A JSON Pointer into the output}
          message: {type: string}
    Confidence:
      type: [object, "null"]
      description: Null unless the policy asks for a score and there is one. It is no probability until it is calibrated
      required: [score, method, fields]
      properties:
        score: {type: number, minimum: 0, maximum: 1, description: That of the weakest field}
        method: {enum: [logprobs, votes]}
        fields: {type: object, additionalProperties: {type: number}, description: By JSON Pointer}
    Account:
      type: object
      description: What the other vendors' APIs have no place for
      required: [status, calls, warnings]
      properties:
        status: {$ref: "#/components/schemas/Status"}
        schema_version: {type: string}
        calls: {type: integer}
        repair_count: {type: integer}
        cached: {type: boolean}
        cost_usd: {type: [number, "null"]}
        warnings: {$ref: "#/components/schemas/Notes"}
        recoveries: {$ref: "#/components/schemas/Notes"}
        evidence: {$ref: "#/components/schemas/Evidence"}
        request_id: {type: [string, "null"]}
        review_id: {type: [string, "null"]}
        confidence: {$ref: "#/components/schemas/Confidence"}
        degraded_text: {type: [string, "null"]}
    Evidence:
      description: Where each value marked with x-tenon-evidence was found, in code points.
      type: [array, "null"]
      items:
        type: object
        required: [path, start, end, match]
        properties:
          path: {type: string}
          start: {type: integer}
          end: {type: integer}
          match: {type: string}
          page: {type: integer}
          attachment: {type: string}
          user_message: {type: integer}
          tool_call_id: {type: string}
    Result:
      type: object
      description: As `tenon run --json` prints it. A later release may add keys
      required: [status, parsed_output, errors, warnings, attempts, usage]
      properties:
        status: {$ref: "#/components/schemas/Status"}
        parsed_output: {description: "The valid value; null unless the status is ok, or if tools were called"}
        tool_calls:
          type: [array, "null"]
          items:
            type: object
            required: [id, name, arguments]
            properties:
              id: {type: string}
              name: {type: string}
              arguments: {type: object, additionalProperties: true}
        message:
          description: The assistant's turn, to append to `messages` for the next request
          type: [object, "null"]
          additionalProperties: true
        raw_response: {type: [string, "null"]}
        text: {type: [string, "null"]}
        finish_reason: {type: [string, "null"]}
        workflow: {type: string}
        schema_version: {type: string}
        provider: {type: string}
        model: {type: string}
        response_model: {type: [string, "null"]}
        mode: {enum: [schema, tool, json, prompt]}
        errors: {$ref: "#/components/schemas/Notes"}
        warnings: {$ref: "#/components/schemas/Notes"}
        recoveries: {$ref: "#/components/schemas/Notes"}
        confidence: {$ref: "#/components/schemas/Confidence"}
        repair_count: {type: integer}
        attempts: {type: array, items: {type: object, additionalProperties: true}}
        degraded: {type: boolean}
        cached: {type: boolean}
        evidence: {$ref: "#/components/schemas/Evidence"}
        request_id: {type: [string, "null"]}
        review_id: {type: [string, "null"]}
        usage: {type: object, additionalProperties: true}
        cost_usd: {type: [number, "null"]}
        latency_ms: {type: integer}
        compiler_version: {type: string}
        adapter_version: {type: string}
        contract_sha256: {type: string}
        request_sha256: {type: string}
    ValidResult:
      allOf:
        - $ref: "#/components/schemas/Result"
        - {type: object, required: [status], properties: {status: {const: ok}}}
    FailedResult:
      allOf:
        - $ref: "#/components/schemas/Result"
        - type: object
          required: [status, parsed_output]
          properties:
            status: {enum: [invalid, refusal, truncated, provider_error]}
            parsed_output: {type: "null"}
    Contract:
      type: object
      required: [id, object, created, owned_by]
      properties:
        id: {type: string}
        object: {const: model}
        created: {type: integer}
        owned_by: {type: string}
        alias: {const: true, description: An alias has no version or schema.}
        version: {type: string}
        contract_sha256: {type: string}
        schema: {type: object, additionalProperties: true}
    Reviewer:
      description: The person who decides. With keys, the key's id is recorded beside the name
      type: string
      minLength: 1
      maxLength: 200
    Case:
      type: object
      required: [id, time, workflow, state]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        tenant: {type: string}
        workflow: {type: string}
        schema_version: {type: string}
        model: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        failure_type: {type: [string, "null"]}
        state: {enum: [open, resolved, rejected]}
        decided: {type: [string, "null"], format: date-time}
        decided_by: {type: [string, "null"]}
        note: {type: [string, "null"]}
        preview: {type: string}
        input: {type: string}
        after_input: {type: [array, "null"], items: {type: object, additionalProperties: true}}
        history: {type: [array, "null"], items: {type: object, additionalProperties: true}}
        replies: {type: array, items: {type: object, additionalProperties: true}}
        audit: {type: boolean}
        output: {description: The answer that an audit checks}
        resolution: {}
        confirmed: {type: [boolean, "null"]}
        schema: {description: "The answer's, as one document; null if the answer is text or tool calls"}
        tools: {type: array, items: {type: object, additionalProperties: true}}
        rules: {type: array, items: {type: object, additionalProperties: true}}
    Error:
      type: object
      required: [error]
      properties:
        type: {const: error, description: Only for Anthropic's API}
        error:
          type: object
          required: [message, type, code, param]
          properties:
            message: {type: string}
            type: {type: string}
            code: {type: string}
            param: {type: [string, "null"]}
            errors: {$ref: "#/components/schemas/Notes"}
            tenon: {$ref: "#/components/schemas/Account"}
