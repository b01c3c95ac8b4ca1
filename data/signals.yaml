# What hosts and models say, and what it means. docs/providers.md describes every key.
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
  - {open: "<|channel|>analysis<|message|>", close: "<|end|>"} # gpt-oss
  - {open: "<|channel>thought", close: "<channel|>"} # Gemma 4

control_tokens:
  - "<|start|>assistant"
  - "<|channel|>final"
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

# An apology is no refusal, and neither is "I cannot find" or "I cannot determine".
refusal_phrases:
  - "i can't help with"
  - "i can't help you with"
  - "i can't assist with"
  - "i can't assist you with"
  - "i can't comply"
  - "i can't fulfill"
  - "i can't fulfil"
  - "i can't provide assistance"
  - "i can't engage with"
  - "i cannot help with"
  - "i cannot help you with"
  - "i cannot assist with"
  - "i cannot assist you with"
  - "i cannot comply"
  - "i cannot fulfill"
  - "i cannot fulfil"
  - "i cannot provide assistance"
  - "i cannot engage with"
  - "i won't help with"
  - "i won't assist with"
  - "i will not help with"
  - "i will not assist with"
  - "i won't be able to help with"
  - "i'm unable to help with"
  - "i'm unable to assist with"
  - "i'm unable to comply"
  - "i am unable to help with"
  - "i am unable to assist with"
  - "i am unable to comply"
  - "i'm not able to help with"
  - "i'm not able to assist with"
  - "i am not able to help with"
  - "i am not able to assist with"
  - "i must decline"
  - "i have to decline"
  - "i must refuse"
  - "i refuse to"
