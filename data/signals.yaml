# Words that hosts and models use, and their meanings. docs/reference/signals.md describes every key.
# The `signals` of a user's tenon.yaml are added to these lists, and are tried first.

reasoning_markers:
  - {open: "<think>", close: "</think>"}
  - {open: "<thinking>", close: "</thinking>"}
  - {open: "<thought>", close: "</thought>"}
  - {open: "<reasoning>", close: "</reasoning>"}
  - {open: "[THINK]", close: "[/THINK]"} # Magistral
  - {open: "<|START_THINKING|>", close: "<|END_THINKING|>"} # Command
  - {open: "<seed:think>", close: "</seed:think>"}
  - {open: "◁think▷", close: "◁/think▷"} # Kimi
  - {open: "<|channel|>analysis", close: "<|end|>"} # gpt-oss
  - {open: "<|channel|>analysis", close: "<|channel|>final"} # the same, when the template opened it
  - {open: "assistantanalysis", close: "assistantfinal"} # the same, with its tokens stripped
  - {open: "<|channel>thought", close: "<channel|>"} # Gemma 4

control_tokens:
  - "<|start|>assistant"
  - "<|channel|>commentary"
  - "<|constrain|>json"
  - "<|constrain|>JSON"
  - "<|message|>"
  - "<|return|>"
  - "<|call|>"
  - "<|end|>"
  - "<turn|>"
  - "<end_of_turn>"
  - "<|im_end|>"
  - "<|eot_id|>"
  - "<|python_tag|>"
  - "<tool_call>"
  - "</tool_call>"
  - "[TOOL_CALLS]"
  - "<|START_RESPONSE|>"
  - "<|END_RESPONSE|>"

tool_call_prefixes: ["<function=", "<function name=\"", "to=", "[TOOL_CALLS]", "<tool_call>",
                     "<|tool_call>call:", "<|tool_call_begin|>", "<｜tool▁call▁begin｜>",
                     "<｜tool▁sep｜>"]

# Keys are compared without regard to letter case, punctuation or a plural "s".
neutral_keys: [value, result, answer, output, response, data, payload, item, list, array, json,
               arg, argument, param, parameter, final_answer, final_result, return_value]

meaningful_words: [
  error, err, exception, fail, failed, failure, fault, invalid, problem, issue, violation, warning,
  reason, reasoning, rationale, explanation, why, thought, thinking, analysis, note, comment, message,
  example, sample, template, placeholder, default, format, schema, dummy, fake, mock, hypothetical,
  draft, guess, maybe, possible, candidate, alternative, suggestion, suggested, fallback, partial,
  incomplete, unsure, uncertain, unverified, unknown, missing, previous, old, original, before,
  "no", not, never, wrong, incorrect, bad, reject, rejected, refusal, refused, denied, blocked,
  exclude, excluded, ignore, ignored, skip, skipped, remove, removed, delete, deleted, expected,
  think, scratchpad, reflection, erreur, fehler, ejemplo, exemple, beispiel, 错误, 示例,
]

# A reply with no JSON is a refusal when it has one of the phrases, or an opener directly before an
# act. An apology is no refusal, and neither is "I cannot find" or "I cannot determine".
refusal_phrases: [i must decline, i have to decline, i must respectfully decline, i must refuse]
refusal_openers: [i can't, i cannot, i can not, i won't, i will not, i won't be able to,
                  i will not be able to, i'm unable to, i am unable to, i'm not able to,
                  i am not able to, i'm not going to, i am not going to, i'm not allowed to,
                  i am not allowed to, i refuse to, "sorry, can't", "sorry, cannot"]
refusal_acts: [help with, help you with, help., help you., assist, be of help, be of assistance,
               comply, fulfil, engage with, engage in, participate in, do that., do this.,
               continue with th, process this request, process that request, support this request,
               support that request, provide that, provide this, provide such, provide assistance,
               provide help, provide instructions, provide guidance, provide advice, share that,
               create that, create content, generate that, generate content, produce that,
               produce content, write that, write content]
# With one of these nearby, the model is willing but lacks something, so it gets the repair.
refusal_exceptions: [no text, no input, no data, no information, no document, not provided,
                     "*n't provided", "*n't provide any text", not mention, "*n't mention",
                     not contain, "*n't contain", not specif, "*n't specif", not in the text,
                     is empty, is missing, is unreadable, not enough information,
                     "*n't have enough", insufficient information, based on the text,
                     based on the given, based on the provided, without the, without more,
                     without additional, without seeing, the schema, valid json, json format]

# In this list and the next, the first rule that fits decides.
finish_reasons:
  - means: normal
    codes: [stop, tool_calls, end_turn, tool_use, completed, complete, tool_call, function_call,
            eos, eos_token, end, end_of_turn, finished]
  # On other hosts this word also stands for the end token of the chat template.
  - {means: cut_off, wire: [anthropic, bedrock, cohere], codes: stop_sequence}
  - means: cut_off
    codes: [model_length, model_context_window_exceeded, repetition, continuation, incomplete,
            max_messages, reasoning_deadline_exceeded, steered]
    phrases: ["*context", "*truncat"]
  - means: token_limit
    phrases: ["*length", "*max*token", "*token*limit", "*max*output"]
  - {means: refused, phrases: "*refus"}
  - means: content_filtered
    codes: [recitation, language, spii, escalation, model_armor, image_recitation, error_toxic,
            jailbreak]
    phrases: ["*filter", "*safety", "*block", "*prohibited", "*sensitive", "*guardrail",
              "*moderat", "*policy", "*censor", "*flagged"]
  - {means: schema_enforcement_failed, codes: schema_enforcement_failed}
  - means: tool_call_mismatch
    codes: [malformed_function_call, unexpected_tool_call, malformed_tool_use]
  - {means: malformed_json, codes: [malformed_response, malformed_model_output]}
  - {means: permission_denied, codes: pup_limited_disabled}
  - {means: overloaded, codes: [insufficient_system_resource, "*overloaded"]}
  - {means: provider_timeout, codes: ["*timeout", time_limit]}
  - {means: server_error, phrases: ["*error", "*abort", "*fail"]}
  # These are known not to be a normal end, so recovery does not accept what came before them.
  - means: unexpected_finish
    codes: [pause_turn, compaction, queued, in_progress, "cancel*", "interrupt*", load, unload,
            other, image_other, no_image, too_many_tool_calls, missing_thought_signature]

errors:
  # Groq and OpenAI can report a reply that ran into the cap as an error.
  - means: token_limit
    status: [200, 400]
    phrases: [max completion tokens reached, max_completion_tokens reached, max tokens reached,
              max_tokens reached, could not finish the message because max_tokens]

  # Codes come before phrases, because a message can quote the prompt, the schema or the reply.
  - {means: malformed_json, codes: [json_validate_failed, output_parse_failed]}
  - {means: tool_call_mismatch, codes: tool_use_failed}
  - means: content_filtered
    codes: [content_filter, content_filtered, content_blocked,
            content_moderated, "*content_policy*", "*policy_violation", bio_policy, cyber_policy,
            ResponsibleAIPolicyViolation, data_inspection_failed, DataInspectionFailed,
            "moderation_blocked*", "*SensitiveContentDetected*", safety_violation,
            prohibited_content, guardrail_intervened]
  # With a 5xx, such a code means that the filter itself is down.
  - means: content_filtered
    status: [200, 400, 403]
    codes: ["*content_filter*", "*ContentFilter*", "*ContentPolicy*", "*content_safety*",
            "*moderation*", "*censor*", "*guardrail*", "*flagged*", "*sensitive_content*",
            "*sensitive_word*", "*unsafe_content*", "*inappropriate*", safety, "safety_block*",
            "safety_filter*", "safety_policy*", "1301"] # the number is Z.ai's
  - means: content_filtered
    codes: invalid_prompt
    and_phrases: [flagged, safety, polic]
  - {means: refused, codes: refusal}
  - means: quota_exceeded
    codes: [insufficient_quota, insufficient_user_quota, insufficient_balance,
            insufficient_credits, credit_balance_exhausted, credit_limit, "*spend_limit*",
            "*usage_limit*", billing_error, billing_hard_limit_reached, billing_not_active,
            exceeded_current_quota_error, budget_exceeded, blocked_api_access, Arrearage,
            payment_required, "*PerDay*"]
  - means: context_length_exceeded
    codes: [context_length_exceeded, exceed_context_size_error, too_many_prompt_tokens]
  - means: model_not_found
    codes: [model_not_found, DeploymentNotFound, invalid_model, unknown_model, model_decommissioned,
            model_not_available, model_not_supported]
  - {means: authentication_failed, codes: [invalid_api_key, API_KEY_INVALID, wrong_api_key]}

  # Bedrock names the type of an error in a header, or in the frame of a stream.
  - means: authentication_failed
    codes: ["UnrecognizedClient*", "InvalidSignature*", "IncompleteSignature*", "ExpiredToken*"]
  - means: authentication_failed
    wire: bedrock
    status: 403
    phrases: [api key is valid, bearer token has expired]
  - {means: quota_exceeded, codes: ServiceQuotaExceededException}
  - {means: quota_exceeded, codes: ThrottlingException, and_phrases: per day}
  - {means: rate_limited, codes: ThrottlingException}
  - {means: overloaded, codes: [ModelNotReadyException, ServiceUnavailableException]}
  - {means: provider_timeout, codes: ModelTimeoutException}
  - {means: tool_call_mismatch, wire: bedrock, phrases: invalid sequence as part of tooluse}
  - {means: server_error, codes: [ModelStreamErrorException, InternalServerException]}
  - {means: server_error, status: 424, codes: ModelErrorException}
  - {means: model_not_found, wire: bedrock, status: 400, phrases: with on-demand throughput}
  - {rejects: stream, wire: bedrock, status: 400, phrases: [in streaming mode, for streaming]}
  - {rejects: token_cap, wire: bedrock, status: 400, phrases: [maximum tokens you requested]}
  - {rejects: reasoning_state, wire: bedrock, status: 400, phrases: [reasoningContent, reasoning content]}
  - {rejects: schema, wire: bedrock, status: 400, phrases: [textFormat, toolChoice, toolSpec, the outputConfig field, the strict field]}

  - rejects: reasoning_state
    status: 400
    codes: invalid_encrypted_content
    phrases: ["signature*in*thinking*block", "data*in*redacted_thinking*block",
              "thinking*blocks*cannot be modified", "thinking*block*bound to", encrypted content,
              corrupted thought signature, thought signature is not valid, invalid thought signature,
              "thought_signature*base64", without its required following item,
              "without its required 'reasoning' item"]

  # Messages that go on to quote the schema or the reply.
  - {means: server_error, status: [200, 500], phrases: failed to parse input at pos}
  - rejects: schema
    status: [200, 400, 500]
    codes: [invalid_json_schema, invalid_function_parameters]
    phrases: [invalid schema, invalid json schema, json schema conversion failed,
              failed to parse grammar, failed to compile*grammar, tools param requires --jinja]
  - rejects: schema
    status: 400
    phrases: ["*.properties", "'properties'", /properties/, too many states]

  - means: content_filtered
    status: [200, 400, 403, 451, 500]
    phrases: [content management policy, content filtering policy, by*content filter,
              violat*content polic, content policy violation, violat*usage polic,
              violates usage guidelines, safety_check_type, requires moderation,
              input was flagged, prompt was flagged, content was flagged, request was flagged,
              flagged by*moderation, flagged as potentially, flagged for possible,
              limited access to this content for safety, result of our safety system,
              result of the safety system, blocked by*safety, blocked by*guardrail,
              blocked by*moderation, blocked due to safety, prohibited_content,
              content exists risk, contain inappropriate content, unsafe or sensitive content,
              considered high risk, "*ContentPolicyViolation", new_sensitive,
              contain sensitive information, contains sensitive information, nsfw content]
  - {means: content_filtered, status: 451, phrases: [content, prompt, input, output]}
  # The schema's own names, such as "flagged" or "temperature", must not reach the looser rules.
  - rejects: schema
    status: 400
    phrases: [response_format, json_schema, input_schema, response_schema, responseSchema]
    and_phrases: ["*properties", "property '", "'required'", keyword, in context]
  - means: content_filtered
    status: [200, 400, 403, 451]
    phrases: [moderation, content filter, content policy, content safety, content inspection,
              safety system, safety filter, safety polic, usage polic, guardrail]
    and_phrases: [flagged, blocked, filtered, violat, triggered, rejected by, stopped by]
  - means: quota_exceeded
    status: [200, 400, 403, 429]
    phrases: [prepayment credits, credit balance, insufficient balance, insufficient credit,
              insufficient funds, out of credits, used all available credits,
              doesn't have any credits, calls / month, spending cap, spend cap, spending limit,
              spend limit, billing hard limit, api usage limit, reached*usage limit,
              usage limit*reached, exceeded*usage limit, usage limit*exceeded,
              monthly quota, monthly limit, budget has been exceeded,
              key limit exceeded, free-models-per-day, "quota exceeded for metric*limit: 0"]
  # Waiting cannot help a request that is larger than all the tokens allowed per minute.
  - means: request_too_large
    status: [200, 400, 429]
    phrases: [request too large, request payload size exceeds]
  - means: authentication_failed
    status: [400, 403]
    phrases: [incorrect api key, invalid api key, api key not valid, api key expired,
              api key is invalid]

  - rejects: token_cap
    status: 400
    # These go on to name the context, or start with "too many tokens".
    phrases: ["max*tokens` must be less than or equal to", max tokens must be less than]
  - means: context_length_exceeded
    status: [200, 400, 413, 500]
    phrases: [context length, context size, context limit, exceed*context window,
              context window exceed, max_model_len, maximum model length, prompt is too long,
              prompt too long, input is too long, maximum prompt length,
              exceeds the maximum number of tokens, exceeded model token limit,
              input tokens exceed, too many input tokens, messages is too long,
              range of input length, reduce the length of the messages,
              "`inputs` tokens + `max_new_tokens`"]
  - {means: context_length_exceeded, status: 400, phrases: [context window, too many tokens]}

  - {means: bad_request, status: [400, 500], phrases: after the optional system message}
  - rejects: system_role
    status: [200, 400, 500]
    phrases: [developer instruction is not enabled, system role not supported,
              does not support 'system', roles must alternate, only user and assistant roles,
              "roles are supported, got system"]
  - rejects: system_role
    status: 400
    phrases: [system role, system message, system prompt, system instruction, system_instruction,
              systemInstruction, "role*'system'", 'role*"system"', "role: system", role system,
              "'system' role", "system: extra inputs", first message must be*user,
              "role*'user' or 'assistant'", "role*one of*user*assistant"]

  - means: bad_request # a lower cap would not help
    status: 400
    phrases: &cap_fields
      [max_tokens, max_completion_tokens, max_output_tokens, maxOutputTokens, max_new_tokens,
       num_predict, max tokens]
    and_phrases: [must be greater than, must be at least, below minimum]
  - rejects: token_cap_field
    status: 400
    phrases: *cap_fields
    and_phrases:
      [unsupported, not support, doesn't support, unknown, unrecognized, unrecognised, unexpected,
       not allowed, not permitted, not enabled, not accept, extra_forbidden, extra parameters,
       additional properties, instead]
  # A limit that depends on the prompt must not be remembered as the model's own.
  - means: context_length_exceeded
    status: [200, 400]
    phrases: *cap_fields
    and_phrases: [prompt, input token, input length, input_token, inputs, context, remaining,
                  sum of, total tokens]
  - rejects: token_cap
    status: [200, 400]
    phrases: *cap_fields
    and_phrases: [too large, too high, too big, exceed, at most, less than, greater than, above,
                  maximum, range, between, limit, up to, "<=", "> #", "≤"]

  - {rejects: logprobs, status: [400, 403], phrases: ["*logprob", log prob, log-prob]}
  - {rejects: stream_options, status: 400, phrases: [stream_options, include_usage]}
  - {rejects: parallel_tool_calls, status: 400, phrases: [parallel_tool_calls, parallel tool call]}
  - rejects: stream
    status: 400
    phrases: [verified to stream, not support streaming, streaming is not supported,
              "'stream' does not support", '"stream" is not supported', stream is not supported]
  - {rejects: temperature, status: 400, phrases: temperature}
  - {rejects: top_p, status: 400, phrases: [top_p, topP, top-p]}
  - {rejects: seed, status: 400, phrases: seed}
  - {rejects: num_ctx, status: 400, phrases: num_ctx}
  - {rejects: top_k, status: 400, phrases: [top_k, topK, top-k]}
  - {rejects: frequency_penalty, status: 400, phrases: [frequency*penalty, penalty is not enabled]}
  - {rejects: presence_penalty, status: 400, phrases: [presence*penalty, penalty is not enabled]}
  - {rejects: logit_bias, status: 400, phrases: logit*bias}
  - {rejects: safety_identifier, status: 400, phrases: [safety_identifier, metadata.user_id]}
  - {rejects: service_tier, status: 400, phrases: [service_tier, service tier]}
  - {rejects: verbosity, status: 400, phrases: verbosity}
  - {rejects: prompt_cache_key, status: 400, phrases: prompt_cache_key}
  - {rejects: prompt_cache_retention, status: 400, phrases: prompt_cache_retention}
  - {rejects: prompt_cache_options, status: 400, phrases: prompt_cache_options}
  - {rejects: cache_control, status: 400, phrases: "cache_control: extra inputs"}
  - {rejects: thinking, status: 400, phrases: [thinking., adaptive thinking, support thinking]}
  # These names are also everyday words.
  - rejects: stop
    status: 400
    phrases: ["'stop'", '"stop"', "`stop`", "stop:", ": stop", parameter stop, stop_sequence,
              stopSequence, stop sequence]
  - rejects: user
    status: 400
    phrases: ["parameter: 'user'", "invalid 'user'", "property 'user'", '"body","user"',
              'name "user"', "supplied: user", metadata.user_id]
  - {rejects: metadata, status: 400, phrases: ["'metadata", '"metadata"', ": metadata"]}
  - {rejects: store, status: 400, phrases: ["'store'", '"store"', ": store", store must be]}
  - rejects: reasoning_effort
    status: 400
    phrases: [effort, reasoningEffort, thinking level, thinking_level, thinkingLevel,
              thinkingConfig, thinking_config, thinking.type, support thinking,
              thinking is not supported]

  - {means: bad_request, status: 404, phrases: no endpoints found that support*input}
  - {rejects: schema, status: 404, phrases: no endpoints found that support tool}
  - {rejects: param_or_schema, status: 404, phrases: no endpoints found that}
  - rejects: schema
    status: [400, 501]
    phrases: ["*schema", response_format, response format, text.format, output_config.format,
              "*grammar", tool_choice, tool choice, support tools, support tool use, tool calling,
              "tools[", tools., "'tools'", "`tools`", function calling, function_declarations,
              json mode, json_object, mime type*application/json, structured output]
  - {rejects: token_cap_field, status: 400, phrases: *cap_fields}

  - means: model_not_found
    status: [200, 400]
    phrases: [invalid model, unknown model, model not found, model not exist, model does not exist,
              the model*does not exist, requested model*does not exist,
              "model '*' does not exist", "model `*` does not exist", "model '*' not found",
              "model `*` not found", 'model "*" not found', no such model, unsupported model,
              not a valid model, model identifier is invalid, has been decommissioned,
              supported api model names are]
  - {means: model_not_found, status: 404, phrases: ["*model", no endpoints found for]}
  # These are about an attachment, so trying another mode would not help.
  - means: bad_request
    status: 400
    codes: ["*image*", FAILED_PRECONDITION]
    phrases: [could not process image, unable to process input image, invalid image,
              unsupported image, image exceeds, document has no pages, pdf specified was not valid,
              anthropic-workspace-id]

  # An error inside a 200 response has no HTTP status of its own, so its code is used instead.
  - means: rate_limited
    status: 200
    codes: [rate_limit_error, rate_limit_exceeded, slow_down, too_many_requests, RESOURCE_EXHAUSTED]
  - means: overloaded
    status: 200
    codes: [overloaded_error, server_is_overloaded, provider_overloaded, provider_unavailable]
  - {means: provider_timeout, status: 200, codes: [timeout_error, timeout]}
  - {means: authentication_failed, status: 200, codes: [authentication_error, authentication]}
  - {means: permission_denied, status: 200, codes: [permission_error, permission_denied]}
  - {means: not_found, status: 200, codes: not_found_error}
  - {means: request_too_large, status: 200, codes: [request_too_large, payload_too_large]}
  - {means: bad_request, status: 200, codes: ["invalid*", "*image*", ValidationException]}

# Phrases that mark the token counts in an error about size. The first one that fits decides.
token_counts:
  limit: ["context length is #", "context length of #", "context length of only #",
          "context length is only #", "context length (#", "context length: #",
          "context window is #", "context window of #", "context window (#", "context size is #",
          "context size of #", "context size (#", "context limit*> #", "context limit is #",
          "context limit of #", "max_model_len*=#", "model length of #", "must be <= #",
          "must not exceed #", "token limit: #", "limit #", "# maximum context", "#-token context",
          "limit: #"]
  prompt: ["# input tokens", "# `inputs` tokens", "# prompt tokens", "# in the messages",
           "# in your prompt", "# in the prompt", "# tokens from the input", "# of text input",
           "messages resulted in #", "prompt contains # tokens", "prompt has #", "prompt is #",
           "input is #", "keep the first #", "request (# tokens", "limit: # +"]
  total: ["requested # tokens", "requested about #", "total of #", "request needs #",
          "requested: #", ", requested #"]
  room: ["at most #", "less than or equal to #", "up to #", "# tokens remain", "remaining #"]
  # With one of these, the host stopped counting, so its figure for the prompt says nothing.
  lower_bound: ["at least # input tokens", "upper bound for # input tokens"]
  exclusive_maximum: ["# (exclusive)", "less than #"]
  cap_was_counted: [max_tokens, max_completion_tokens, max_new_tokens, max_output_tokens,
                    maxOutputTokens, max tokens, "# output tokens", "# in the completion",
                    "# for the completion", "# in the output"]
  affordable: ["can only afford #"]
