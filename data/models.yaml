# What models can do and what they cost, over their provider's `defaults`. docs/providers.md
# describes every key. Prices are US dollars for a million tokens, and stand only on whole names.
checked: "2026-12-25"

models:
  # OpenAI
  openai/gpt-6*-astra | gpt-6.1-sol | gpt-6.2-sol:
    efforts: [low, medium, high, xhigh, max]
    by_wire:
      openai-chat: {modes: [schema, json, prompt]} # no tools while it reasons, and it always does
  openai/gpt-6.1-terra | gpt-6-sol | gpt-6-luna | gpt-5.6-*:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh, max]
    sampling_needs_no_reasoning: true
    by_wire:
      openai-chat: {efforts: [none, low, medium, high, xhigh], tool_effort: none}
      openai-responses: &no_seed {params: [temperature, top_p, reasoning_effort]}
  openai/gpt-5.5 | gpt-5.5-mini | gpt-5.5-nano | gpt-5.4 | gpt-5.4-mini | gpt-5.4-nano:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh]
    sampling_needs_no_reasoning: true
    by_wire:
      openai-chat: {tool_effort: none}
      openai-responses: *no_seed
  openai/gpt-5.2 | gpt-5.1:
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [none, low, medium, high, xhigh]
    sampling_needs_no_reasoning: true
    by_wire:
      openai-responses: *no_seed
  openai/gpt-5.1: {efforts: [none, low, medium, high]}
  openai/gpt-5 | gpt-5-mini | gpt-5-nano: {efforts: [minimal, low, medium, high]}
  openai/o3 | o4-mini: {efforts: [low, medium, high]}
  openai/gpt-4.1* | gpt-4o* | ft:gpt-4*:
    params: [temperature, top_p, seed]
    by_wire:
      openai-responses: {params: [temperature, top_p]}
  openai/ft:*: {schema_dialect: openai-fine-tuned, tool_dialect: openai-fine-tuned}

  openai/gpt-6.3-astra:
    price: {input: 8, cache_write: 10, output: 40,
            long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}
  openai/gpt-6.2-astra:
    price: {input: 8, cache_read: 0.40, cache_write: 10, output: 40,
            long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}
  openai/gpt-6.2-sol:
    price: {input: 2, cache_write: 2.50, output: 10,
            long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}
  openai/gpt-6.1-terra:
    price: {input: 1, cache_read: 0.05, cache_write: 1.25, output: 5,
            long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}
  openai/gpt-6-luna:
    price: {input: 0.10, cache_read: 0.01, cache_write: 0.125, output: 0.50,
            long_prompt_tokens: 272000, long_input_factor: 2, long_output_factor: 1.5}
  openai/gpt-5.5: {price: {input: 5, cache_read: 0.50, output: 30}}
  openai/gpt-5.4-mini: {price: {input: 0.75, cache_read: 0.075, output: 4.50}}
  openai/gpt-4.1: {price: {input: 2, cache_read: 0.50, output: 8}}
  openai/gpt-4o-mini: {price: {input: 0.15, cache_read: 0.075, output: 0.60}}

  # Anthropic. The newest models reject a forced tool and sampling, as the defaults assume.
  anthropic/claude-opus-5-5 | claude-sonnet-5-5 | claude-fable-5 | claude-fable-5-1 | claude-fable-5-2:
    traps: &up_to_5_5 [reasoning_field, optional_before_required, enum_case]
    max_output_tokens: 128000
  anthropic/claude-haiku-5-5 | claude-opus-5 | claude-sonnet-5 | claude-opus-4-8 | claude-opus-4-7:
    traps: *up_to_5_5
    forces_tool: true
    max_output_tokens: 128000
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

  anthropic/claude-opus-5-6 | claude-opus-5-5:
    price: {input: 4, cache_read: 0.20, cache_write: 5, output: 20}
  anthropic/claude-sonnet-5-6 | claude-sonnet-5-5:
    price: {input: 2, cache_read: 0.10, cache_write: 2.50, output: 10}
  anthropic/claude-haiku-5-5: # its lowest tier
    price: {input: 0.10, cache_read: 0.01, cache_write: 0.125, output: 0.50}
  anthropic/claude-fable-5-1: {price: {input: 10, cache_read: 0.25, cache_write: 12.50, output: 50}}
  anthropic/claude-opus-5: {price: {input: 5, cache_read: 0.50, cache_write: 6.25, output: 25}}
  anthropic/claude-sonnet-4-6: {price: {input: 3, cache_read: 0.30, cache_write: 3.75, output: 15}}
  anthropic/claude-haiku-4-5: {price: {input: 1, cache_read: 0.10, cache_write: 1.25, output: 5}}

  # Gemini. Sampling has no effect from 3.6 Flash and 3.5 Flash-Lite on.
  gemini/gemini-2.5-*: {params: [temperature, top_p, seed]}
  gemini/gemini-3-* | gemini-3.1-* | gemini-3.5-flash:
    params: [temperature, top_p, seed, reasoning_effort]
  gemini/gemini-3-flash* | gemini-3.5-* | gemini-3.6-* | gemini-3*-flash-lite*:
    efforts: [minimal, low, medium, high]
  gemini/gemini-4-hydrogen | gemini-4-neon: {efforts: [low, medium, high, xhigh]}

  gemini/gemini-4-argon | gemini-4-carbon: {price: {input: 4, cache_read: 0.20, output: 20}}
  gemini/gemini-4-neon: {price: {input: 3, output: 15}}
  gemini/gemini-3.7-flash: # announced to double on 2027-01-01
    price: {input: 0.75, cache_read: 0.075, output: 3.75}
  gemini/gemini-3.5-flash-lite | gemini-2.5-flash:
    price: {input: 0.30, cache_read: 0.03, output: 2.50}
  gemini/gemini-3.1-pro-preview:
    price: {input: 2, cache_read: 0.20, output: 12,
            long_prompt_tokens: 200000, long_input_factor: 2, long_output_factor: 1.5}

  mistral/mistral-large-2512: {price: {input: 0.50, cache_read: 0.05, output: 1.50}}
  mistral/mistral-small-2603: {price: {input: 0.15, cache_read: 0.015, output: 0.60}}

  cohere/*-vision-* | command-a-plus-*: {takes_images: true}
  cohere/command-a-03-2025: {price: {input: 2.50, output: 10}}
  cohere/command-r7b-12-2024: {price: {input: 0.0375, output: 0.15}}

  groq/openai/gpt-oss-20b | openai/gpt-oss-120b:
    auto_modes: [schema, tool, json, prompt]
    schema_dialect: groq
    takes_images: false
    params: [temperature, top_p, seed, reasoning_effort]
    efforts: [low, medium, high]
  groq/openai/gpt-oss-120b: {price: {input: 0.15, cache_read: 0.075, output: 0.60}}
  groq/openai/gpt-oss-20b: {price: {input: 0.075, cache_read: 0.0375, output: 0.30}}

  deepseek/deepseek-v4-flash: {price: {input: 0.14, cache_read: 0.0028, output: 0.28}}
  deepseek/deepseek-v4-pro: {price: {input: 0.435, cache_read: 0.003625, output: 0.87}}

  ollama/gpt-oss* | deepseek-r1* | qwen3 | qwen3:*: {efforts: [none, low, medium, high]}
