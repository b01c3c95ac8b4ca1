# Each model's abilities and price. These override its provider's `defaults`, and an entry of
# `models` overrides one of `prices`. docs/reference/providers.md describes every key.

models:
  # OpenAI advises 25,000 tokens of room for reasoning and the answer together.
  openai/gpt-5* | gpt-6* | o1* | o3* | o4*: {default_output_tokens: 25000}
  openai/gpt-5* | gpt-6* | o3 | o3-pro | o4*: {param_fields: {stop: null}}
  openai/gpt-3* | gpt-4* | ft:gpt-4* | o1* | o3* | o4*: {param_fields: {verbosity: null}}
  openai/gpt-5*-chat*: {max_output_tokens: 16384}
  openai/gpt-6*-astra | gpt-6.1-sol | gpt-6.2-sol:
    efforts: [low, medium, high, xhigh, max]
    by_wire:
      # Chat Completions takes no tools while a model reasons, and these always do.
      openai-chat: {modes: [schema, json, prompt], efforts: [low, medium, high, xhigh]}
  openai/gpt-6.1-terra | gpt-6-sol | gpt-6-luna | gpt-5.6 | gpt-5.6-*:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh, max]
    sampling_needs_no_reasoning: true
    logprobs: true
    by_wire:
      openai-chat: {efforts: [none, low, medium, high, xhigh], tool_effort: none}
      openai-responses: &no_seed {params: [temperature, top_p, reasoning_effort]}
  openai/gpt-5.5 | gpt-5.5-mini | gpt-5.5-nano | gpt-5.4 | gpt-5.4-mini | gpt-5.4-nano:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh]
    sampling_needs_no_reasoning: true
    logprobs: true
    by_wire:
      openai-chat: {tool_effort: none}
      openai-responses: *no_seed
  openai/gpt-5.2 | gpt-5.1:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh]
    sampling_needs_no_reasoning: true
    logprobs: true
    by_wire:
      openai-responses: *no_seed
  openai/gpt-5.1: {efforts: [none, low, medium, high]}
  openai/gpt-5 | gpt-5-mini | gpt-5-nano: {efforts: [minimal, low, medium, high]}
  openai/o3 | o4-mini: {efforts: [low, medium, high]}
  openai/gpt-4.1* | gpt-4o* | ft:gpt-4*:
    params: [temperature, top_p, seed]
    efforts: null
    logprobs: true
    by_wire:
      openai-responses: {params: [temperature, top_p]}
  openai/ft:*: {schema_dialect: openai-fine-tuned, tool_dialect: openai-fine-tuned}

  # Anthropic. The newest models reject a forced tool and sampling, as the defaults assume.
  anthropic/claude-opus-5-5 | claude-sonnet-5-5 | claude-fable-5 | claude-fable-5-1 | claude-fable-5-2:
    traps: &up_to_5_5 [reasoning_field, optional_before_required, enum_case]
    max_output_tokens: 128000
  anthropic/claude-haiku-5-5 | claude-opus-5 | claude-sonnet-5 | claude-opus-4-8 | claude-opus-4-7:
    traps: *up_to_5_5
    forces_tool: true
    max_output_tokens: 128000
  anthropic/claude-haiku-5-5: {efforts: [none, low, medium, high, xhigh, max]}
  # These reason by default. Anthropic's SDK demands streaming for a token cap above about 21,000.
  anthropic/claude-opus-5* | claude-sonnet-5* | claude-haiku-5* | claude-fable-* | claude-mythos-*:
    default_output_tokens: 20000
  anthropic/claude-opus-4-6 | claude-sonnet-4-6:
    traps: *up_to_5_5
    forces_tool: true
    params: [temperature, top_p, reasoning_effort]
    efforts: [low, medium, high, max]
    max_output_tokens: 128000
  anthropic/claude-opus-4-5:
    traps: *up_to_5_5
    forces_tool: true
    params: [temperature, top_p, reasoning_effort]
    efforts: [low, medium, high]
    max_output_tokens: 64000
  anthropic/claude-haiku-4-5 | claude-sonnet-4-5:
    traps: *up_to_5_5
    forces_tool: true
    params: [temperature, top_p]
    max_output_tokens: 64000

  # Bedrock. A name here lacks what `name_forms` removes, and Claude starts from the entries above.
  bedrock/claude-*:
    auto_modes: [schema, tool, prompt]
    schema_dialect: anthropic
    tool_dialect: anthropic
    loose_tool_dialect: plain-tool
    schema_in_prompt: false
    tools_beside_schema: true
    anthropic_fields: true
    single_tool_call: true
    replay_fields: [reasoningContent]
    cache_points: [system, messages, documents, tools]
    cache_ttl: true
    reply_after_tool_result: false
    text_only_results: false
    results_without_status: false
    no_reasoning_body: {additionalModelRequestFields: {thinking: {type: disabled}}}
    param_fields:
      top_k: additionalModelRequestFields.top_k
      thinking: additionalModelRequestFields.thinking
  bedrock/claude-opus-5* | claude-sonnet-5* | claude-fable-* | claude-mythos-*: &effort_only
    params: [reasoning_effort]
    efforts: [low, medium, high, xhigh, max]
  bedrock/claude-haiku-5*: {params: [reasoning_effort]}
  # Native JSON is reported to be unreliable on the first two, and sources disagree on the others.
  bedrock/claude-sonnet-4-6 | claude-haiku-4-5 | claude-opus-4-7 | claude-opus-4-8:
    auto_modes: [tool, prompt]
  bedrock/claude-opus-4-7 | claude-opus-4-8:
    {<<: *effort_only, tool_dialect: plain-tool, loose_tool_dialect: null}
  bedrock/claude-fable-* | claude-mythos-* | claude-3-*: &without_strict
    modes: [tool, prompt]
    tool_dialect: plain-tool
    loose_tool_dialect: null
    tools_beside_schema: false
  bedrock/claude-fable-5: {forces_tool: true}
  bedrock/claude-sonnet-4 | claude-opus-4 | claude-opus-4-1:
    {<<: *without_strict, forces_tool: true, cache_ttl: false}
  bedrock/claude-3-*: {forces_tool: true, cache_points: [], cache_ttl: false}
  bedrock/claude-3-7-sonnet | claude-3-5-haiku: {cache_points: [system, messages, documents, tools]}

  bedrock/amazon.nova-*:
    modes: [tool, prompt]
    forces_tool: true
    cache_points: [system, messages]
    reply_after_tool_result: false
    results_without_status: false
    max_output_tokens: 10000
    param_fields: {top_k: additionalModelRequestFields.inferenceConfig.topK}
  bedrock/amazon.nova-2-*: {max_output_tokens: 64000}
  bedrock/amazon.nova-micro: {takes_images: false, takes_pdfs: false}
  bedrock/meta.llama* | writer.palmyra-* | mistral.pixtral-* | xai.grok-*: {modes: [tool, prompt]}
  # These cannot stream a call, and the ones after them take no tools at all.
  bedrock/meta.llama3* | mistral.mistral-large-24* | mistral.mistral-small-24*:
    unstreamed_modes: [tool]
  bedrock/amazon.titan-* | deepseek.r1 | meta.llama3-8b-* | meta.llama3-70b-*: {modes: [prompt]}
  bedrock/meta.llama3-2-1b-* | meta.llama3-2-3b-* | mistral.mistral-7b-* | mistral.mixtral-*:
    modes: [prompt]
  bedrock/amazon.titan-* | mistral.mistral-7b-* | mistral.mixtral-*: {system_in_user_turn: true}
  bedrock/mistral.mistral-large-*: {forces_tool: true, tool_choice: required}
  bedrock/mistral.mistral-large-3-* | mistral.ministral-3-* | mistral.magistral-*: &native_json
    auto_modes: [schema, tool, prompt]
    tool_dialect: bedrock
    loose_tool_dialect: inline-tool
    param_fields: {stop: null}
  bedrock/qwen.qwen3* | google.gemma-3-12b* | google.gemma-3-27b* | zai.glm-*: *native_json
  bedrock/minimax.minimax-m2* | moonshot*.kimi-* | nvidia.nemotron-nano-*: *native_json
  bedrock/zai.glm-* | moonshot*.kimi-* | xai.grok-*: {forces_tool: true}
  bedrock/deepseek.v3* | mistral.devstral-* | nvidia.* | google.gemma-* | openai.* | xai.*:
    param_fields: {stop: null}
  bedrock/openai.gpt-oss-*:
    takes_images: false
    params: [temperature, top_p, reasoning_effort]
    efforts: [low, medium, high]
    effort_field: additionalModelRequestFields.reasoning_effort
    default_output_tokens: 16000
  bedrock/openai.gpt-5* | openai.gpt-6* | xai.grok-*:
    takes_pdfs: false
    params: [reasoning_effort]
    effort_field: additionalModelRequestFields.reasoning.effort
    default_output_tokens: 25000

  # Gemini. Sampling has no effect from 3.6 Flash and 3.5 Flash-Lite on.
  gemini/gemini-2.5-* | gemini-3* | gemini-4* | gemini-*-latest: {default_output_tokens: 25000}
  gemini/gemini-3* | gemini-4* | gemini-*-latest: {tools_beside_schema: true}
  gemini/gemini-2.5-*: {logprobs: true, params: [temperature, top_p, seed]}
  gemini/gemini-3-* | gemini-3.1-* | gemini-3.5-flash:
    params: [temperature, top_p, seed, reasoning_effort]
  gemini/gemini-3-flash* | gemini-3.5-* | gemini-3.6-* | gemini-3*-flash-lite*:
    efforts: [minimal, low, medium, high]
  gemini/gemini-4-hydrogen | gemini-4-neon: {efforts: [low, medium, high, xhigh]}

  # Mistral. Each family takes its own efforts, and the other models take none.
  mistral/mistral-small-2603 | mistral-small-latest | magistral-*-latest: &on_request
    params: &with_effort [temperature, top_p, seed, reasoning_effort]
    efforts: [none, high]
    default_output_tokens: 25000
  mistral/mistral-medium | mistral-medium-latest | mistral-medium-2604: *on_request
  mistral/mistral-medium-3 | mistral-medium-3-5 | mistral-medium-3.5: *on_request
  mistral/mistral-large-4* | mistral-large-latest:
    {params: *with_effort, efforts: [low, medium, high], default_output_tokens: 25000}
  mistral/zai-glm-5* | zai-glm-latest | glm-5-latest:
    {params: *with_effort, efforts: [low, high, max], default_output_tokens: 25000}
  mistral/deepseek-v4-1-flash*:
    {params: *with_effort, efforts: [none, low, high, xhigh, max], default_output_tokens: 25000}

  cohere/*-vision-* | command-a-plus-*: {takes_images: true}
  cohere/command-a-reasoning-* | command-a-plus-*: {default_output_tokens: 25000}

  groq/openai/gpt-oss-20b | openai/gpt-oss-120b:
    auto_modes: [schema, tool, json, prompt]
    schema_dialect: groq
    takes_images: false
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [low, medium, high]
  # Groq counts the token cap against the tokens per minute, which are 8,000 on its free plan.
  groq/openai/gpt-oss-* | qwen/qwen3*: {default_output_tokens: 6000}

  openrouter/openai/gpt-5* | openai/gpt-6* | openai/o1* | openai/o3* | openai/o4* | openai/gpt-oss*:
    {default_output_tokens: 25000}
  openrouter/openai/gpt-5*-chat*: {max_output_tokens: 16384}
  openrouter/google/gemini-2.5-* | google/gemini-3* | google/gemini-4* | x-ai/grok-*:
    {default_output_tokens: 25000}
  openrouter/deepseek/deepseek-r1* | deepseek/deepseek-flash* | deepseek/deepseek-v4* | *thinking*:
    {default_output_tokens: 25000}
  openrouter/anthropic/claude-opus-5* | anthropic/claude-sonnet-5* | anthropic/claude-haiku-5*:
    {default_output_tokens: 20000}
  openrouter/anthropic/claude-fable-* | anthropic/claude-mythos-*: {default_output_tokens: 20000}
  openrouter/*gpt-oss*: {tool_dialect: inline-tool}
  openai-compatible/*gpt-oss*: {tool_dialect: inline-tool}

  deepseek/deepseek-flash | deepseek-v4*: {default_output_tokens: 25000}
  deepseek/deepseek-flash: {takes_images: true}

  xai/grok-*: {default_output_tokens: 25000}
  xai/grok-4.3* | grok-latest: {params: *with_effort, efforts: [none, low, medium, high]}
  xai/grok-4.5* | grok-4.6*: {params: *with_effort, efforts: [low, medium, high]}
  xai/grok-4.7*: {params: *with_effort, efforts: [low, medium, high, xhigh]}

  # Perplexity ended its support of Chat Completions in favour of `perplexity-agent`.
  perplexity/sonar*: {retires: "2026-09-27"}
  perplexity/sonar-reasoning* | sonar-deep-research: {default_output_tokens: 25000}
  perplexity-agent/openai/* | google/* | xai/* | anthropic/*: {default_output_tokens: 25000}

  ollama/gpt-oss* | deepseek-r1* | qwen3 | qwen3:*:
    efforts: [none, low, medium, high]
    default_output_tokens: 12000 # More would double the context, and so its memory, once again.

# `make prices` writes everything below this line.
# From genai-prices 0.4.2 and LiteLLM 1.115.1, both under the MIT licence.
checked: "2026-12-21"
prices:
  anthropic/claude-fable-5: {price: {input: 10, cache_read: 1, cache_write: 12.5, output: 50}}
  anthropic/claude-fable-5-1: {price: {input: 10, cache_read: 0.25, cache_write: 12.5, output: 50}}
  anthropic/claude-fable-5-2: {price: {input: 8, cache_read: 0.2, cache_write: 10, output: 40}}
  anthropic/claude-haiku-4-5: {price: {input: 1, cache_read: 0.1, cache_write: 1.25, output: 5}}
  anthropic/claude-haiku-5-5: {price: {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5, long_prompt_tokens: 100000, long_input_factor: 5, long_output_factor: 5}}
  anthropic/claude-mythos-5-2: {price: {input: 8, cache_read: 0.2, cache_write: 10, output: 40}}
  anthropic/claude-opus-4-5: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25}, retires: "2027-01-22"}
  anthropic/claude-opus-4-6: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25}}
  anthropic/claude-opus-4-7: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25}}
  anthropic/claude-opus-4-8: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25}}
  anthropic/claude-opus-5: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25}}
  anthropic/claude-opus-5-5: {price: {input: 4, cache_read: 0.2, cache_write: 5, output: 20}}
  anthropic/claude-opus-5-6: {price: {input: 4, cache_read: 0.2, cache_write: 5, output: 20}}
  anthropic/claude-sonnet-4-5: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15, long_prompt_tokens: 200000, long_input_factor: 2, long_output_factor: 1.5}, retires: "2026-11-30"}
  anthropic/claude-sonnet-4-6: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15}}
  anthropic/claude-sonnet-5: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 10}}
  anthropic/claude-sonnet-5-5: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10}}
  anthropic/claude-sonnet-5-6: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10}}
  bedrock/amazon.ergo-1.0: {price: {input: 1, cache_read: 0.03, cache_write: 1.25, output: 3, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/amazon.nova-2-lite: {price: {input: 0.3, cache_read: 0.075, output: 2.5, factors: {"*": 1.1, "apac.*": 1.324, "eu.*": 1.439, "global.*": 1, "jp.*": 1.324}}}
  bedrock/amazon.nova-lite: {price: {input: 0.06, cache_read: 0.015, output: 0.24, factors: {"apac.*": 1.05, "ca.*": 1.067, "eu.*": 1.3}}}
  bedrock/amazon.nova-micro: {price: {input: 0.035, cache_read: 0.00875, output: 0.14, factors: {"apac.*": 1.057, "eu.*": 1.314}}}
  bedrock/amazon.nova-premier: {price: {input: 2.5, cache_read: 0.625, output: 12.5}}
  bedrock/amazon.nova-pro: {price: {input: 0.8, cache_read: 0.2, output: 3.2, factors: {"apac.*": 1.05, "eu.*": 1.312}}}
  bedrock/amazon.titan-text-express: {price: {input: 0.2, output: 0.6}}
  bedrock/amazon.titan-text-lite: {price: {input: 0.15, output: 0.2}}
  bedrock/claude-3-5-haiku-20241022: {price: {input: 0.8, cache_read: 0.08, cache_write: 1, output: 4}}
  bedrock/claude-3-5-sonnet-20240620: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15}, retires: "2026-11-13"}
  bedrock/claude-3-5-sonnet-20241022: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15}, retires: "2026-11-13"}
  bedrock/claude-3-7-sonnet-20250219: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15}, retires: "2026-11-13"}
  bedrock/claude-3-opus-20240229: {price: {input: 15, output: 75}}
  bedrock/claude-fable-5: {price: {input: 10, cache_read: 1, cache_write: 12.5, output: 50, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/claude-fable-5-1: {price: {input: 10, cache_read: 0.25, cache_write: 12.5, output: 50, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-fable-5-2: {price: {input: 8, cache_read: 0.2, cache_write: 10, output: 40, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-haiku-4-5-20251001: {price: {input: 1, cache_read: 0.1, cache_write: 1.25, output: 5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/claude-haiku-5-5: {price: {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5, long_prompt_tokens: 100000, long_input_factor: 5, long_output_factor: 5, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-mythos-5-2: {price: {input: 8, cache_read: 0.2, cache_write: 10, output: 40, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-opus-4-1-20250805: {price: {input: 15, cache_read: 1.5, cache_write: 18.75, output: 75}, retires: "2027-01-08"}
  bedrock/claude-opus-4-20250514: {price: {input: 15, cache_read: 1.5, cache_write: 18.75, output: 75}}
  bedrock/claude-opus-4-5-20251101: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25, factors: {"*": 1.1, "global.*": 1}}, retires: "2027-05-23"}
  bedrock/claude-opus-4-6: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/claude-opus-4-7: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/claude-opus-4-8: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-opus-5: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 25, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-opus-5-5: {price: {input: 4, cache_read: 0.2, cache_write: 5, output: 20, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-sonnet-4-20250514: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15}, retires: "2026-10-14"}
  bedrock/claude-sonnet-4-5-20250929: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}, retires: "2027-04-08"}
  bedrock/claude-sonnet-4-6: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/claude-sonnet-5: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 10, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/claude-sonnet-5-5: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.2}}}
  bedrock/deepseek.r1: {price: {input: 1.35, output: 5.4}, retires: "2027-03-30"}
  bedrock/google.gemma-3-12b-it: {price: {input: 0.09, output: 0.29}, retires: "2027-03-30"}
  bedrock/google.gemma-3-27b-it: {price: {input: 0.23, output: 0.38}, retires: "2027-03-30"}
  bedrock/google.gemma-3-4b-it: {price: {input: 0.04, output: 0.08}, retires: "2027-03-30"}
  bedrock/meta.llama3-1-70b-instruct: {price: {input: 0.72, output: 0.72}, retires: "2027-03-30"}
  bedrock/meta.llama3-1-8b-instruct: {price: {input: 0.22, output: 0.22}, retires: "2027-03-30"}
  bedrock/meta.llama3-2-11b-instruct: {price: {input: 0.16, output: 0.16}, retires: "2026-07-07"}
  bedrock/meta.llama3-2-1b-instruct: {price: {input: 0.1, output: 0.1, factors: {"eu.*": 1.3}}, retires: "2026-07-07"}
  bedrock/meta.llama3-2-3b-instruct: {price: {input: 0.15, output: 0.15, factors: {"eu.*": 1.267}}, retires: "2026-07-07"}
  bedrock/meta.llama3-2-90b-instruct: {price: {input: 0.72, output: 0.72}, retires: "2026-07-07"}
  bedrock/meta.llama3-3-70b-instruct: {price: {input: 0.72, output: 0.72}, retires: "2027-03-30"}
  bedrock/meta.llama3-70b-instruct: {price: {input: 2.65, output: 3.5}, retires: "2027-03-30"}
  bedrock/meta.llama3-8b-instruct: {price: {input: 0.3, output: 0.6}, retires: "2027-03-30"}
  bedrock/meta.llama4-maverick-17b-instruct: {price: {input: 0.24, output: 0.97}, retires: "2027-03-30"}
  bedrock/meta.llama4-scout-17b-instruct: {price: {input: 0.17, output: 0.66}, retires: "2027-03-30"}
  bedrock/minimax.minimax-m2.1: {price: {input: 0.3, output: 1.2}, retires: "2027-03-30"}
  bedrock/minimax.minimax-m2.5: {price: {input: 0.3, output: 1.2}}
  bedrock/mistral.devstral-2-123b: {price: {input: 0.4, output: 2}, retires: "2027-03-30"}
  bedrock/mistral.magistral-small-2509: {price: {input: 0.5, output: 1.5}}
  bedrock/mistral.ministral-3-14b-instruct: {price: {input: 0.2, output: 0.2}, retires: "2027-04-25"}
  bedrock/mistral.ministral-3-3b-instruct: {price: {input: 0.1, output: 0.1}, retires: "2027-04-25"}
  bedrock/mistral.ministral-3-8b-instruct: {price: {input: 0.15, output: 0.15}, retires: "2027-04-25"}
  bedrock/mistral.mistral-7b-instruct: {price: {input: 0.15, output: 0.2}, retires: "2027-03-30"}
  bedrock/mistral.mistral-large-2402: {price: {input: 4, output: 12}}
  bedrock/mistral.mistral-large-3-675b-instruct: {price: {input: 0.5, output: 1.5}}
  bedrock/mistral.mistral-small-2402: {price: {input: 1, output: 3}}
  bedrock/mistral.mixtral-8x7b-instruct: {price: {input: 0.45, output: 0.7}, retires: "2027-03-30"}
  bedrock/mistral.pixtral-large-2502: {price: {input: 2, output: 6}}
  bedrock/moonshotai.kimi-k3: {price: {input: 3, cache_read: 0.3, cache_write: 3.75, output: 15, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/moonshotai.kimi-k3.1: {price: {input: 4, cache_read: 0.2, cache_write: 5, output: 20, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/nvidia.nemotron-nano-3-30b: {price: {input: 0.06, output: 0.24, factors: {"us-gov.*": 1.2}}}
  bedrock/nvidia.nemotron-nano-9b-v2: {price: {input: 0.06, output: 0.23, factors: {"us-gov.*": 1.2}}, retires: "2027-03-30"}
  bedrock/nvidia.nemotron-super-3-120b: {price: {input: 0.15, output: 0.65, factors: {"us-gov.*": 1.2}}}
  bedrock/openai.gpt-5.6-luna: {price: {input: 0.2, cache_read: 0.02, cache_write: 0.25, output: 1.2, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.35}}}
  bedrock/openai.gpt-5.6-sol: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 30, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-5.6-terra: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 12, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.35}}}
  bedrock/openai.gpt-6-astra: {price: {input: 10, cache_read: 1, cache_write: 12.5, output: 50, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6-luna: {price: {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6-sol: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6.1-sol: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6.1-terra: {price: {input: 1, cache_read: 0.05, cache_write: 1.25, output: 5, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6.2-astra: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6.2-sol: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-6.3-astra: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5, factors: {"*": 1.1, "global.*": 1}}}
  bedrock/openai.gpt-oss-120b: {price: {input: 0.15, output: 0.6, factors: {"us-gov.*": 1.2}}}
  bedrock/openai.gpt-oss-20b: {price: {input: 0.07, output: 0.3, factors: {"us-gov.*": 1.2}}}
  bedrock/qwen.qwen3-235b-a22b-2507: {price: {input: 0.22, output: 0.88}}
  bedrock/qwen.qwen3-32b: {price: {input: 0.15, output: 0.6}}
  bedrock/qwen.qwen3-coder-30b-a3b: {price: {input: 0.15, output: 0.6}, retires: "2027-03-30"}
  bedrock/qwen.qwen3-coder-480b-a35b: {price: {input: 0.45, output: 1.8}, retires: "2027-03-30"}
  bedrock/qwen.qwen3-next-80b-a3b: {price: {input: 0.14, output: 1.2}}
  bedrock/qwen.qwen3-vl-235b-a22b: {price: {input: 0.53, output: 2.66}}
  bedrock/writer.palmyra-x4: {price: {input: 2.5, output: 10}, retires: "2027-03-09"}
  bedrock/writer.palmyra-x5: {price: {input: 0.6, output: 6}, retires: "2027-03-21"}
  bedrock/xai.grok-4.6: {price: {input: 2, cache_read: 0.5, output: 6, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.32}}}
  bedrock/xai.grok-4.7: {price: {input: 2, cache_read: 0.5, output: 6, factors: {"*": 1.1, "global.*": 1, "us-gov.*": 1.32}}}
  bedrock/zai.glm-4.7-flash: {price: {input: 0.07, output: 0.4}, retires: "2027-03-30"}
  bedrock/zai.glm-5.3: {price: {input: 1.68, cache_read: 0.312, cache_write: 2.1, output: 5.28, factors: {"*": 1.1, "global.*": 1}}}
  cohere/c4ai-aya-expanse-32b: {price: {input: 0.5, output: 1.5}}
  cohere/command-a-03-2025: {price: {input: 2.5, output: 10}}
  cohere/command-r-08-2024: {price: {input: 0.15, output: 0.6}}
  cohere/command-r-plus-08-2024: {price: {input: 2.5, output: 10}}
  cohere/command-r7b-12-2024: {price: {input: 0.0375, output: 0.15}}
  deepseek/deepseek-chat: {retires: "2026-07-24"}
  deepseek/deepseek-flash: {price: {input: 0.3, cache_read: 0.006, output: 1.2}}
  deepseek/deepseek-r1: {price: {input: 0.55, cache_read: 0.14, output: 2.19}}
  deepseek/deepseek-reasoner: {retires: "2026-07-24"}
  deepseek/deepseek-v4-flash: {price: {input: 0.3, cache_read: 0.006, output: 1.2}, retires: "2026-09-10"}
  deepseek/deepseek-v4-flash-vision-exp: {price: {input: 0.3, cache_read: 0.006, output: 1.2}, retires: "2026-09-10"}
  deepseek/deepseek-v4-pro: {price: {input: 1.32, cache_read: 0.044, output: 3.96}}
  gemini/gemini-2.5-flash: {price: {input: 0.3, cache_read: 0.03, output: 2.5}, retires: "2026-12-01"}
  gemini/gemini-2.5-flash-lite: {price: {input: 0.1, cache_read: 0.01, output: 0.4}}
  gemini/gemini-2.5-pro: {retires: "2026-12-01"}
  gemini/gemini-3-flash-preview: {price: {input: 0.5, cache_read: 0.05, output: 3}}
  gemini/gemini-3.1-flash-lite: {price: {input: 0.25, cache_read: 0.025, output: 1.5}, retires: "2027-05-07"}
  gemini/gemini-3.1-flash-lite-preview: {price: {input: 0.25, cache_read: 0.025, output: 1.5}, retires: "2026-05-25"}
  gemini/gemini-3.1-pro-preview: {price: {input: 2, cache_read: 0.2, output: 12, long_prompt_tokens: 200000, long_input_factor: 2, long_output_factor: 1.5}}
  gemini/gemini-3.1-pro-preview-customtools: {price: {input: 2, cache_read: 0.2, output: 12, long_prompt_tokens: 200000, long_input_factor: 2, long_output_factor: 1.5}}
  gemini/gemini-3.5-flash: {price: {input: 1.5, cache_read: 0.15, output: 9}}
  gemini/gemini-3.5-flash-lite: {price: {input: 0.3, cache_read: 0.03, output: 2.5}}
  gemini/gemini-3.6-flash: {price: {input: 0.75, cache_read: 0.075, output: 3.75, from: {"2027-01-01": {input: 1.5, cache_read: 0.15, output: 7.5}}}}
  gemini/gemini-3.7-flash: {price: {input: 0.75, cache_read: 0.075, output: 3.75, from: {"2027-01-01": {input: 1.5, cache_read: 0.15, output: 7.5}}}}
  gemini/gemini-3.8-flash: {price: {input: 0.75, cache_read: 0.075, output: 3.75, from: {"2027-01-01": {input: 1.5, cache_read: 0.15, output: 7.5}}}}
  gemini/gemini-4-argon: {price: {input: 4, cache_read: 0.2, output: 20}, retires: "2026-12-15"}
  gemini/gemini-4-carbon: {price: {input: 4, cache_read: 0.2, output: 20}}
  gemini/gemini-4-hydrogen: {price: {input: 1.5, cache_read: 0.075, output: 7.5}}
  gemini/gemini-4-neon: {price: {input: 3, cache_read: 0.15, output: 15}}
  gemini/gemini-flash-latest: {price: {input: 0.75, cache_read: 0.075, output: 3.75, from: {"2027-01-01": {input: 1.5, cache_read: 0.15, output: 7.5}}}}
  gemini/gemini-flash-lite-latest: {price: {input: 0.3, cache_read: 0.03, output: 2.5}}
  gemini/gemini-pro-latest: {price: {input: 2, cache_read: 0.2, output: 12, long_prompt_tokens: 200000, long_input_factor: 2, long_output_factor: 1.5}}
  groq/openai/gpt-oss-120b: {price: {input: 0.33, cache_read: 0.17, output: 0.71}}
  groq/openai/gpt-oss-20b: {price: {input: 0.17, cache_read: 0.09, output: 0.36}}
  groq/qwen/qwen3.8-27b: {price: {input: 0.8, output: 4}}
  mistral/codestral-2508: {price: {input: 0.3, cache_read: 0.03, output: 0.9}, retires: "2026-12-31"}
  mistral/codestral-latest: {price: {input: 0.3, output: 0.9}}
  mistral/deepseek-v4-1-flash-1017: {price: {input: 0.3, cache_read: 0.007, output: 1.2}}
  mistral/devstral-small-latest: {price: {input: 0.1, output: 0.3}}
  mistral/glm-5-2: {retires: "2026-10-31"}
  mistral/labs-leanstral-1-5: {retires: "2026-09-30"}
  mistral/ministral-14b-2512: {price: {input: 0.2, cache_read: 0.02, output: 0.2}}
  mistral/ministral-3b-2512: {price: {input: 0.1, cache_read: 0.01, output: 0.1}}
  mistral/ministral-8b-2512: {price: {input: 0.15, cache_read: 0.015, output: 0.15}}
  mistral/ministral-8b-latest: {price: {input: 0.15, cache_read: 0.015, output: 0.15}}
  mistral/mistral-large-2512: {price: {input: 0.5, cache_read: 0.05, output: 1.5}, retires: "2027-04-30"}
  mistral/mistral-large-4: {price: {input: 0.7, cache_read: 0.07, output: 2.1}}
  mistral/mistral-large-4-0: {price: {input: 0.7, cache_read: 0.07, output: 2.1}}
  mistral/mistral-medium: {retires: "2027-04-30"}
  mistral/mistral-medium-2604: {price: {input: 1.5, cache_read: 0.15, output: 7.5}, retires: "2027-04-30"}
  mistral/mistral-medium-3: {price: {input: 1.5, cache_read: 0.15, output: 7.5}, retires: "2027-04-30"}
  mistral/mistral-medium-3-5: {price: {input: 1.5, cache_read: 0.15, output: 7.5}, retires: "2027-04-30"}
  mistral/mistral-medium-3.5: {price: {input: 1.5, cache_read: 0.15, output: 7.5}, retires: "2027-04-30"}
  mistral/mistral-medium-latest: {price: {input: 1.5, cache_read: 0.15, output: 7.5}}
  mistral/mistral-small-2603: {price: {input: 0.15, cache_read: 0.015, output: 0.6}}
  mistral/mistral-small-latest: {price: {input: 0.15, cache_read: 0.015, output: 0.6}}
  mistral/mistral-tiny: {price: {input: 0.25, output: 0.25}}
  mistral/mistral-vibe-cli-with-tools: {retires: "2027-04-30"}
  mistral/open-mistral-nemo: {retires: "2026-07-31"}
  mistral/pixtral-large-latest: {price: {input: 2, output: 6}}
  mistral/zai-glm-5-2: {retires: "2026-10-31"}
  mistral/zai-glm-5-3: {price: {input: 1.4, cache_read: 0.14, output: 4.4}}
  mistral/zai-glm-5-3-flash: {price: {input: 0.15, cache_read: 0.03, output: 0.5}}
  mistral/zai-glm-5-4: {price: {input: 1.4, cache_read: 0.14, output: 4.4}}
  openai/chat-latest: {price: {input: 5, cache_read: 0.5, output: 30}}
  openai/gpt-3.5-turbo: {price: {input: 0.5, output: 1.5}, retires: "2026-10-23"}
  openai/gpt-3.5-turbo-0125: {price: {input: 0.5, output: 1.5}, retires: "2026-10-23"}
  openai/gpt-3.5-turbo-1106: {price: {input: 1, output: 2}, retires: "2026-09-28"}
  openai/gpt-3.5-turbo-16k: {price: {input: 3, output: 4}, retires: "2026-10-23"}
  openai/gpt-4: {price: {input: 30, output: 60}, retires: "2026-10-23"}
  openai/gpt-4-0613: {price: {input: 30, output: 60}, retires: "2026-10-23"}
  openai/gpt-4-1106-preview: {price: {input: 10, output: 30}, retires: "2026-10-23"}
  openai/gpt-4-turbo: {price: {input: 10, output: 30}, retires: "2026-10-23"}
  openai/gpt-4.1: {price: {input: 2, cache_read: 0.5, output: 8}, retires: "2027-01-14"}
  openai/gpt-4.1-mini: {price: {input: 0.4, cache_read: 0.1, output: 1.6}, retires: "2027-01-14"}
  openai/gpt-4.1-nano: {price: {input: 0.1, cache_read: 0.025, output: 0.4}, retires: "2026-10-23"}
  openai/gpt-4o: {price: {input: 2.5, cache_read: 1.25, output: 10}, retires: "2027-01-14"}
  openai/gpt-4o-2024-05-13: {price: {input: 5, output: 15}, retires: "2026-10-23"}
  openai/gpt-4o-mini: {price: {input: 0.15, cache_read: 0.075, output: 0.6}, retires: "2027-01-14"}
  openai/gpt-5: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-12-11"}
  openai/gpt-5-chat: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5-chat-latest: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5-codex: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5-mini: {price: {input: 0.25, cache_read: 0.025, output: 2}, retires: "2026-12-11"}
  openai/gpt-5-nano: {price: {input: 0.05, cache_read: 0.005, output: 0.4}, retires: "2026-12-11"}
  openai/gpt-5-pro: {price: {input: 15, output: 120}, retires: "2026-12-11"}
  openai/gpt-5.1: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2027-04-01"}
  openai/gpt-5.1-chat-latest: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5.1-codex: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5.1-codex-max: {price: {input: 1.25, cache_read: 0.125, output: 10}, retires: "2026-07-23"}
  openai/gpt-5.1-codex-mini: {price: {input: 0.25, cache_read: 0.025, output: 2}, retires: "2026-07-23"}
  openai/gpt-5.2: {price: {input: 1.75, cache_read: 0.175, output: 14}}
  openai/gpt-5.2-chat-latest: {price: {input: 1.75, cache_read: 0.175, output: 14}, retires: "2026-08-10"}
  openai/gpt-5.2-codex: {price: {input: 1.75, cache_read: 0.175, output: 14}, retires: "2026-07-23"}
  openai/gpt-5.2-pro: {price: {input: 21, output: 168}}
  openai/gpt-5.3-chat-latest: {price: {input: 1.75, cache_read: 0.175, output: 14}, retires: "2026-08-10"}
  openai/gpt-5.3-codex: {price: {input: 1.75, cache_read: 0.175, output: 14}, retires: "2027-04-01"}
  openai/gpt-5.4: {price: {input: 2.5, cache_read: 0.25, output: 15, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.4-mini: {price: {input: 0.75, cache_read: 0.075, output: 4.5}}
  openai/gpt-5.4-nano: {price: {input: 0.2, cache_read: 0.02, output: 1.25}, retires: "2027-04-01"}
  openai/gpt-5.4-pro: {price: {input: 30, output: 180, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.5: {price: {input: 5, cache_read: 0.5, output: 30, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.5-cyber: {price: {input: 12.5, cache_read: 1.25, output: 75}}
  openai/gpt-5.5-cyber-preview: {price: {input: 12.5, cache_read: 1.25, output: 75}, retires: "2027-02-01"}
  openai/gpt-5.5-pro: {price: {input: 30, output: 180, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.6: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 30, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.6-cyber: {price: {input: 12.5, cache_read: 1.25, cache_write: 15.625, output: 75}}
  openai/gpt-5.6-luna: {price: {input: 0.2, cache_read: 0.02, cache_write: 0.25, output: 1.2, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.6-sol: {price: {input: 5, cache_read: 0.5, cache_write: 6.25, output: 30, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-5.6-terra: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 12, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-astra: {price: {input: 10, cache_read: 1, cache_write: 12.5, output: 50, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-astra-healthcare: {price: {input: 10, cache_read: 1, output: 50, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-astra-law: {price: {input: 10, cache_read: 1, output: 50, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-cyber: {price: {input: 20, cache_read: 2, cache_write: 25, output: 100, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-luna: {price: {input: 0.1, cache_read: 0.01, cache_write: 0.125, output: 0.5, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-rosalind: {price: {input: 10, cache_read: 1, cache_write: 12.5, output: 50, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6-sol: {price: {input: 2, cache_read: 0.2, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.1-sol: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.1-sol-healthcare: {price: {input: 2, cache_read: 0.1, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.1-terra: {price: {input: 1, cache_read: 0.05, cache_write: 1.25, output: 5, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.2-astra: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.2-astra-healthcare: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.2-astra-law: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.2-sol: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.2-sol-healthcare: {price: {input: 2, cache_read: 0.1, cache_write: 2.5, output: 10, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-6.3-astra: {price: {input: 8, cache_read: 0.4, cache_write: 10, output: 40, long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}}
  openai/gpt-rosalind-discovery: {price: {input: 5, cache_read: 0.5, output: 25}}
  openai/o1: {price: {input: 15, cache_read: 7.5, output: 60}, retires: "2026-10-23"}
  openai/o1-pro: {price: {input: 150, output: 600}, retires: "2026-10-23"}
  openai/o3: {price: {input: 2, cache_read: 0.5, output: 8}, retires: "2026-12-11"}
  openai/o3-mini: {price: {input: 1.1, cache_read: 0.55, output: 4.4}, retires: "2026-10-23"}
  openai/o3-pro: {price: {input: 20, output: 80}, retires: "2026-12-11"}
  openai/o4-mini: {price: {input: 1.1, cache_read: 0.275, output: 4.4}, retires: "2026-10-23"}
  xai/grok-4.20: {price: {input: 1.25, cache_read: 0.2, output: 2.5, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.20-0309-non-reasoning: {price: {input: 1.25, cache_read: 0.2, output: 2.5, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.20-0309-reasoning: {price: {input: 1.25, cache_read: 0.2, output: 2.5, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.3: {price: {input: 1.25, cache_read: 0.2, output: 2.5, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.3-latest: {price: {input: 1.25, cache_read: 0.2, output: 2.5, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.5: {price: {input: 2, cache_read: 0.3, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.5-latest: {price: {input: 2, cache_read: 0.3, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.6: {price: {input: 2, cache_read: 0.5, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.6-latest: {price: {input: 2, cache_read: 0.5, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.7: {price: {input: 2, cache_read: 0.5, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-4.7-latest: {price: {input: 2, cache_read: 0.5, output: 6, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}}
  xai/grok-build-0.1: {price: {input: 1, cache_read: 0.2, output: 2, long_prompt_tokens: 199999, long_input_factor: 2, long_output_factor: 2}, retires: "2026-11-19"}
  xai/grok-code-fast: {retires: "2026-05-15"}
  xai/grok-code-fast-1: {retires: "2026-05-15"}
  xai/grok-code-fast-1-0825: {retires: "2026-05-15"}
