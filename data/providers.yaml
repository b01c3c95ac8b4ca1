# Each provider's address, key and wire format. docs/reference/providers.md describes every key.
# Checked on the date in models.yaml.

# The defaults for providers of each wire format. A provider that names no format gets the first.
wires:
  openai-chat:
    defaults:
      modes: [schema, tool, json, prompt]
      schema_dialect: compatible
      tool_dialect: plain-tool
      schema_in_prompt: true
      forces_tool: true
      history_without_tools: true
      takes_images: true
      params: [temperature, top_p, seed, reasoning_effort]
      max_tokens_field: max_tokens
      seed_field: seed
      tool_choice: named
      pdf_part: file
      stream_options: true
      stream_ends_with_done: true
      param_fields:
        stop: stop
        frequency_penalty: frequency_penalty
        presence_penalty: presence_penalty
        logit_bias: logit_bias
        user: user
  openai-responses:
    defaults:
      modes: [schema, tool, json, prompt]
      schema_dialect: openai
      tool_dialect: openai
      loose_tool_dialect: plain-tool
      schema_in_prompt: true
      forces_tool: true
      history_without_tools: true
      takes_images: true
      params: [temperature, top_p, reasoning_effort]
      schema_field: text
      single_tool_call: true
      image_detail: true
      takes_output_items: true
      param_fields:
        user: user
        metadata: metadata
        safety_identifier: safety_identifier
        store: store
        service_tier: service_tier
        prompt_cache_key: prompt_cache_key
        prompt_cache_retention: prompt_cache_retention
        prompt_cache_options: prompt_cache_options
        verbosity: text.verbosity
  anthropic:
    key_header: x-api-key
    key_prefix: ""
    defaults:
      modes: [schema, tool, prompt]
      schema_dialect: anthropic
      tool_dialect: anthropic
      tools_beside_schema: true
      loose_tool_dialect: plain-tool
      takes_images: true
      takes_pdfs: true
      params: [reasoning_effort]
      efforts: [low, medium, high, xhigh, max]
      traps: [reasoning_field, optional_before_required, text_ends_item]
      param_fields:
        stop: stop_sequences
        top_k: top_k
        user: metadata.user_id
        safety_identifier: metadata.user_id
        service_tier: {field: service_tier, values: [auto, standard_only]}
        cache_control: cache_control
        thinking: thinking
  gemini:
    key_header: x-goog-api-key
    key_prefix: ""
    defaults:
      modes: [schema, tool, json, prompt]
      schema_dialect: gemini
      tool_dialect: gemini-tool
      history_without_tools: true
      forces_tool: true
      takes_images: true
      takes_pdfs: true
      params: [seed, reasoning_effort]
      efforts: [low, medium, high]
      param_fields: {stop: generationConfig.stopSequences, top_k: generationConfig.topK}
  ollama:
    default_port: 11434
    defaults:
      modes: [schema, tool, json, prompt]
      auto_modes: [schema, json, prompt] # numbers in tool arguments are rounded to doubles
      schema_dialect: ollama
      tool_dialect: ollama-tool
      history_without_tools: true
      schema_in_prompt: true
      takes_images: true # tenon first asks the server whether the model has vision
      logprobs: true
      params: [temperature, top_p, seed, reasoning_effort, num_ctx]
      traps: [optional_before_required, rounded_number]
      efforts: [none] # any other is an error on a model that cannot think
      param_fields:
        stop: options.stop
        top_k: options.top_k
        frequency_penalty: options.frequency_penalty
        presence_penalty: options.presence_penalty
  cohere:
    defaults:
      modes: [schema, tool, json, prompt]
      schema_dialect: cohere
      tool_dialect: cohere
      loose_tool_dialect: plain-tool
      schema_in_prompt: true
      forces_tool: true
      params: [temperature, top_p, seed]
      param_fields:
        stop: stop_sequences
        top_k: k
        frequency_penalty: frequency_penalty
        presence_penalty: presence_penalty
  bedrock:
    defaults:
      modes: [schema, tool, prompt]
      auto_modes: [tool, prompt] # most of its models have no native JSON
      schema_dialect: bedrock
      tool_dialect: inline-tool
      schema_in_prompt: true
      takes_images: true
      takes_pdfs: true
      params: [temperature, top_p]
      reply_after_tool_result: true
      text_only_results: true
      results_without_status: true
      param_fields:
        stop: inferenceConfig.stopSequences
        metadata: requestMetadata
        service_tier: {field: serviceTier.type, values: [default, flex, priority, reserved]}

# When no model is named, tenon looks for a key in this order.
providers:
  anthropic:
    wire: anthropic
    base_url: https://api.anthropic.com
    base_url_env: ANTHROPIC_BASE_URL
    api_key_env: ANTHROPIC_API_KEY
    token_env: ANTHROPIC_AUTH_TOKEN
    header_env: {anthropic-workspace-id: ANTHROPIC_WORKSPACE_ID}
    default_model: claude-haiku-5-5
  openai:
    base_url: https://api.openai.com/v1
    base_url_env: OPENAI_BASE_URL
    api_key_env: OPENAI_API_KEY
    header_env: {OpenAI-Organization: OPENAI_ORG_ID, OpenAI-Project: OPENAI_PROJECT_ID}
    default_model: gpt-6-luna
    defaults:
      schema_dialect: openai
      tool_dialect: openai
      tools_beside_schema: true
      loose_tool_dialect: plain-tool
      schema_in_prompt: false
      takes_pdfs: true
      params: [seed, reasoning_effort]
      efforts: [none, minimal, low, medium, high, xhigh] # only Responses takes max
      max_tokens_field: max_completion_tokens
      single_tool_call: true
      param_fields: &openai_fields
        safety_identifier: safety_identifier
        store: store
        service_tier: service_tier
        prompt_cache_key: prompt_cache_key
        prompt_cache_retention: prompt_cache_retention
        prompt_cache_options: prompt_cache_options
        verbosity: verbosity
        metadata: {field: metadata, needs: store}
  openai-responses:
    wire: openai-responses
    base_url: https://api.openai.com/v1
    base_url_env: OPENAI_BASE_URL
    api_key_env: OPENAI_API_KEY
    telemetry_name: openai
    header_env: {OpenAI-Organization: OPENAI_ORG_ID, OpenAI-Project: OPENAI_PROJECT_ID}
    models_of: openai
    prices_of: openai
    defaults: {schema_in_prompt: false, tools_beside_schema: true, takes_pdfs: true, params: [reasoning_effort]}
  gemini:
    wire: gemini
    base_url: https://generativelanguage.googleapis.com
    base_url_env: GOOGLE_GEMINI_BASE_URL
    api_key_env: [GOOGLE_API_KEY, GEMINI_API_KEY]
    telemetry_name: gcp.gemini
    default_model: gemini-3.5-flash-lite
  mistral:
    base_url: https://api.mistral.ai
    path_prefix: /v1
    api_key_env: MISTRAL_API_KEY
    telemetry_name: mistral_ai
    default_model: mistral-small-2603
    defaults:
      schema_dialect: mistral
      tool_dialect: mistral
      loose_tool_dialect: plain-tool
      takes_pdfs: true
      params: [temperature, top_p, seed]
      seed_field: random_seed
      pdf_part: document_url
      single_tool_call: true
      reply_after_tool_result: true
      short_call_ids: true
      stream_options: false
      param_fields:
        logit_bias: null
        user: null
        top_k: top_k
        metadata: metadata
        prompt_cache_key: prompt_cache_key
        service_tier: {field: service_tier, values: [auto, priority, fast, standard_only]}
  cohere:
    wire: cohere
    base_url: https://api.cohere.com
    base_url_env: CO_API_URL
    api_key_env: [CO_API_KEY, COHERE_API_KEY]
    default_model: command-a-03-2025
  groq:
    base_url: https://api.groq.com
    base_url_env: GROQ_BASE_URL
    path_prefix: /openai/v1
    api_key_env: GROQ_API_KEY
    default_model: openai/gpt-oss-20b
    defaults:
      auto_modes: [tool, json, prompt] # few of its models take a schema
      unstreamed_modes: [schema, json]
      tool_dialect: inline-tool
      params: [temperature, top_p, seed]
      max_tokens_field: max_completion_tokens
      single_tool_call: true
      stream_options: false
      param_fields:
        logit_bias: null
        service_tier: {field: service_tier, values: [auto, on_demand, flex, performance]}
  deepseek:
    base_url: https://api.deepseek.com
    api_key_env: DEEPSEEK_API_KEY
    default_model: deepseek-flash
    defaults:
      modes: [tool, json, prompt]
      takes_images: false
      params: [temperature, top_p, reasoning_effort]
      tool_effort: none # a tool cannot be forced while it thinks
      no_reasoning_body: {thinking: {type: disabled}}
      replay_fields: [reasoning_content]
      param_fields: {logit_bias: null, user: null}
  xai:
    base_url: https://api.x.ai
    base_url_env: XAI_BASE_URL
    path_prefix: /v1
    api_key_env: XAI_API_KEY
    telemetry_name: x_ai
    default_model: grok-4.3
    defaults:
      params: [temperature, top_p, seed] # a model without efforts rejects reasoning_effort
      max_tokens_field: max_completion_tokens
      single_tool_call: true
      # Its reasoning models, which are most, reject all of these.
      param_fields: {stop: null, frequency_penalty: null, presence_penalty: null, logit_bias: null}
  perplexity:
    base_url: https://api.perplexity.ai
    base_url_env: PERPLEXITY_BASE_URL
    api_key_env: PERPLEXITY_API_KEY
    defaults:
      modes: [schema, prompt]
      params: [temperature, top_p, reasoning_effort]
      efforts: [minimal, low, medium, high]
      stream_options: false
      stream_ends_with_done: false
      reports_cost: true
      param_fields: {logit_bias: null, user: null, top_k: top_k}
  perplexity-agent:
    wire: openai-responses
    base_url: https://api.perplexity.ai
    base_url_env: PERPLEXITY_BASE_URL
    path_prefix: /v1
    api_key_env: PERPLEXITY_API_KEY
    telemetry_name: perplexity
    default_model: perplexity/sonar
    defaults:
      modes: [schema, tool, prompt]
      schema_dialect: compatible # what is enforced depends on the model behind it
      tool_dialect: plain-tool
      efforts: [none, minimal, low, medium, high, xhigh]
      schema_field: response_format
      single_tool_call: false
      image_detail: false
      takes_output_items: false
      reports_cost: true
      param_fields:
        user: null
        metadata: null
        verbosity: null
        safety_identifier: null
        service_tier: null
        prompt_cache_key: null
        prompt_cache_retention: null
        prompt_cache_options: null
  openrouter:
    base_url: https://openrouter.ai/api/v1
    base_url_env: OPENROUTER_BASE_URL
    api_key_env: OPENROUTER_API_KEY
    defaults:
      takes_pdfs: true
      body: {provider: {require_parameters: true}} # or a host may silently drop the schema
      replay_fields: [reasoning_details]
      reports_cost: true
      takes_cache_marks: true
      param_fields: {top_k: top_k, verbosity: verbosity, cache_control: cache_control}
  azure:
    base_url_env: AZURE_OPENAI_ENDPOINT
    path_prefix: /openai/v1
    api_key_env: AZURE_OPENAI_API_KEY
    token_env: AZURE_OPENAI_AD_TOKEN
    cloud: azure
    telemetry_name: azure.ai.openai
    serves_unlisted_models: true # it is called by deployment, not by model
    key_header: api-key
    key_prefix: ""
    models_of: openai
    defaults:
      schema_dialect: azure
      tool_dialect: azure
      tools_beside_schema: true
      loose_tool_dialect: plain-tool
      schema_in_prompt: false
      takes_pdfs: true
      params: [seed, reasoning_effort]
      efforts: [none, minimal, low, medium, high, xhigh]
      max_tokens_field: max_completion_tokens
      single_tool_call: true
      param_fields: *openai_fields
  bedrock:
    wire: bedrock
    cloud: aws
    base_url: "https://bedrock-runtime.{region}.amazonaws.com"
    base_url_env: AWS_ENDPOINT_URL_BEDROCK_RUNTIME
    api_key_env: AWS_BEARER_TOKEN_BEDROCK
    region_env: [AWS_REGION, AWS_DEFAULT_REGION]
    telemetry_name: aws.bedrock
    models_of: anthropic
    name_forms: ["arn:*/{model}", "global.{model}", "us.{model}", "us-gov.{model}", "eu.{model}",
                 "apac.{model}", "au.{model}", "ca.{model}", "in.{model}", "jp.{model}",
                 "{model}-v*:*", "{model}-v1", "{model}-1:0", "anthropic.{model}"]
  vertex:
    wire: gemini
    cloud: google
    base_url: "https://{region}-aiplatform.googleapis.com"
    region_urls:
      global: https://aiplatform.googleapis.com
      us: https://aiplatform.us.rep.googleapis.com
      eu: https://aiplatform.eu.rep.googleapis.com
    base_url_env: GOOGLE_VERTEX_BASE_URL
    path_prefix: "/v1/projects/{project}/locations/{region}"
    call_path: "/publishers/google/models/{model}:generateContent"
    stream_path: "/publishers/google/models/{model}:streamGenerateContent?alt=sse"
    region_env: [GOOGLE_CLOUD_LOCATION, CLOUD_ML_REGION]
    project_env: [GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT, ANTHROPIC_VERTEX_PROJECT_ID]
    key_header: Authorization
    key_prefix: "Bearer "
    telemetry_name: gcp.vertex_ai
    models_of: gemini
    prices_of: gemini
    by_model:
      claude-*:
        wire: anthropic
        base_url_env: ANTHROPIC_VERTEX_BASE_URL
        call_path: "/publishers/anthropic/models/{model}:rawPredict"
        stream_path: "/publishers/anthropic/models/{model}:streamRawPredict"
        region_env: [CLOUD_ML_REGION, GOOGLE_CLOUD_LOCATION]
        project_env: [ANTHROPIC_VERTEX_PROJECT_ID, GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT]
        models_of: anthropic
        prices_of: anthropic
        defaults:
          body: {anthropic_version: vertex-2023-10-16}
          # Native JSON and strict tools work only once an organisation's policy allows them.
          auto_modes: [tool, prompt]
          tool_dialect: plain-tool
          loose_tool_dialect: null
          tools_beside_schema: false
  ollama:
    wire: ollama
    base_url: http://127.0.0.1:11434
    base_url_env: OLLAMA_HOST
    api_key_env: OLLAMA_API_KEY
    key_optional: true
    default_model: qwen2.5:1.5b
  vllm:
    base_url: http://localhost:8000
    base_url_env: VLLM_BASE_URL
    path_prefix: /v1
    api_key_env: VLLM_API_KEY
    key_optional: true
    defaults:
      schema_dialect: vllm
      tool_dialect: vllm
      logprobs: true
      param_fields: {top_k: top_k}
  llamacpp:
    base_url: http://127.0.0.1:8080
    base_url_env: LLAMACPP_BASE_URL
    path_prefix: /v1
    api_key_env: LLAMA_API_KEY
    serves_unlisted_models: true # it serves its one model by any name
    key_optional: true
    defaults:
      auto_modes: [schema, json, prompt] # a chat template without tools silently drops them
      schema_dialect: llamacpp
      tool_dialect: llamacpp
      logprobs: true
      tool_choice: required # it ignores the named form
      single_tool_call: true
      json_mode_as_schema: true # it ignores json_object
      traps: [optional_before_required]
      param_fields: {top_k: top_k}
  openai-compatible:
    base_url_env: OPENAI_COMPATIBLE_BASE_URL
    api_key_env: OPENAI_COMPATIBLE_API_KEY
    key_optional: true
    defaults: {logprobs: true}
