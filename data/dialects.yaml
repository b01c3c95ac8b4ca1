# The subset of JSON Schema that each provider accepts. When a setting is left out, a flag is false,
# a choice takes its first option, and a size has no limit. So an empty entry is the most cautious
# dialect. If a change here alters a request, raise TENON_COMPILER_VERSION.
#
# strict               The provider is asked to enforce the schema.
# can_relax            The same schema can also be sent without asking for enforcement.
# best_effort          The host is not known to enforce it, so the ledger says `local`.
# openapi              Write Gemini's typed Schema message rather than JSON Schema.
# as_written           Lower nothing but the root.
#
# object_root          The root must be an object.
# optional_properties  A property may be left out of `required`.
# open_objects         `additionalProperties` may be a schema.
# mixed_objects        It may be a schema even when the object also has `properties`.
# empty_objects        An object may have no properties.
# property_ordering    Send `propertyOrdering`.
# tuples               `prefixItems` is enforced for a list of fixed length.
# type_lists           `type` may be a list.
# refs                 `$ref` and `$defs` are understood.
# ref_siblings         A description may sit beside `$ref`.
# inline_refs          Definitions are written out in place, unless they recurse or grow too large.
# distinct_first_keys  Objects in one `anyOf` may not start with the same key, unless it is a tag.
# recursion            none | optional (only through a property that is not required) | any
# free_form            A value of no fixed shape goes as: text (JSON in a string) | typed | untyped
# names, tool_names    Property names, always and in tool mode: any | word (letters, digits and
#                      _ . -, at most 64) | identifier (the same without . - or a leading digit)
# plain_literals       Names and enum members may hold no quote, backslash or control character.
# number_enums         `enum` may hold numbers.
# boolean_enums        `enum` may hold booleans.
#
# enforced             Value keywords that are sent and enforced.
# unconfirmed          Keywords that are sent but not known to be enforced, so they are `local`.
# formats              The values of `format` that may be sent.
# grammar_patterns     Patterns are rewritten into forms that llama.cpp's converter can handle.
# one_string_rule      Only the first of pattern, format and length takes effect.
# integer_bounds_only  Bounds work only on integers, and only when they are whole.
# flat_counts_only     No minItems or maxItems on a list that holds lists.
# grammar_buffer       The grammar must fit Ollama's buffer, which is sized by the schema's length.
# largest_min_items, largest_count, largest_length, largest_repeat
#                      A larger minItems, item count, string length or {n,m} is not sent.
# largest_lone_bound   With integer_bounds_only, a larger minimum is sent only beside a maximum; and
#                      likewise below zero.
# preferred_optional   Optional properties past this many are sent as nullable, up to max_unions.
#
# If a schema exceeds any of these, `auto` takes a weaker mode:
# max_properties, max_depth (levels of objects), max_characters (of names and enum members),
# max_enum_values, max_long_enum_characters (in one enum of more than long_enum members),
# max_optional, max_unions (properties with a union, nullable ones included).
#
# With tools, those sizes are summed over the answer and the tools. A tool that does not fit, or
# that comes after the first max_strict_tools, is sent without asking for enforcement.

# OpenAI's structural rules with no value keywords. This form is also safe for Ollama and
# llama-server.
mistral: &closed
  strict: true
  can_relax: true
  object_root: true
  empty_objects: true
  type_lists: true
  refs: true
  recursion: any
  plain_literals: true
  number_enums: true
  boolean_enums: true

# Strict mode rejects a $ref to an enum inside anyOf.
groq:
  <<: *closed
  inline_refs: true

# For an unknown host. It may be Ollama or llama-server, or it may ignore the schema.
compatible:
  <<: *closed
  best_effort: true

openai-fine-tuned: &openai-structure
  <<: *closed
  enforced: [const]
  distinct_first_keys: true
  max_properties: 5000
  max_depth: 10
  max_characters: 120000
  max_enum_values: 1000
  long_enum: 250
  max_long_enum_characters: 15000

# Sources disagree on minLength and maxLength, so they are not sent.
openai:
  <<: *openai-structure
  enforced: [const, pattern, format, minimum, maximum, exclusiveMinimum, exclusiveMaximum,
             multipleOf, minItems, maxItems]
  formats: [date-time, time, date, duration, email, hostname, ipv4, ipv6, uuid]

azure:
  <<: *openai-structure
  max_properties: 100
  max_depth: 5

# The documented limit is 24 optional properties, but grammars have failed to compile from 11.
anthropic:
  strict: true
  object_root: true
  optional_properties: true
  empty_objects: true
  type_lists: true
  refs: true
  ref_siblings: true
  tool_names: word
  number_enums: true
  boolean_enums: true
  enforced: [const, pattern, format, minItems]
  formats: [date-time, time, date, duration, email, hostname, uri, ipv4, ipv6, uuid]
  largest_min_items: 1
  largest_repeat: 64
  preferred_optional: 10
  max_optional: 24
  max_unions: 16
  max_strict_tools: 20

# For Bedrock's models other than Claude. Several of them mishandle $ref.
bedrock:
  strict: true
  object_root: true
  optional_properties: true
  empty_objects: true
  type_lists: true
  refs: true
  inline_refs: true
  tool_names: word
  number_enums: true
  boolean_enums: true
  enforced: [const]
  unconfirmed: [minLength, maxLength, minItems]
  largest_min_items: 1

# Gemini's responseJsonSchema. Large or nested item counts cause its "too many states" error.
gemini: &gemini
  strict: true
  optional_properties: true
  open_objects: true
  mixed_objects: true
  empty_objects: true
  property_ordering: true
  tuples: true
  refs: true
  recursion: optional
  free_form: untyped
  number_enums: true
  enforced: [minimum, maximum, minItems, maxItems]
  flat_counts_only: true
  largest_count: 100

# Gemini's parametersJsonSchema, for tools.
gemini-tool:
  <<: *gemini
  object_root: true

# Gemini's older responseSchema and parameters, which accept some keywords and then ignore them.
gemini-openapi:
  strict: true
  openapi: true
  object_root: true
  optional_properties: true
  property_ordering: true
  tool_names: identifier
  unconfirmed: [minimum, maximum, minItems, maxItems]
  flat_counts_only: true
  largest_count: 100

# A grammar checks only the shape of a format, so it admits the 31st of April. Without a maximum, a
# minimum of 1000 admits 10, and a minimum of 16 digits takes all the server's memory.
llamacpp: &grammar
  strict: true
  optional_properties: true
  open_objects: true
  empty_objects: true
  tuples: true
  type_lists: true
  refs: true
  ref_siblings: true
  recursion: any
  free_form: typed
  plain_literals: true
  number_enums: true
  boolean_enums: true
  enforced: [const, pattern, minLength, maxLength, minItems, maxItems, minimum, maximum,
             exclusiveMinimum, exclusiveMaximum]
  unconfirmed: [format]
  formats: [date-time, time, date, uuid]
  grammar_patterns: true
  one_string_rule: true
  integer_bounds_only: true
  largest_count: 1000
  largest_length: 1999
  largest_repeat: 500
  largest_lone_bound: 99

ollama:
  <<: *grammar
  grammar_buffer: true

# Ollama constrains no tool call, and strips $ref and every value keyword before the model sees it.
ollama-tool:
  object_root: true
  optional_properties: true
  empty_objects: true
  type_lists: true
  free_form: typed
  number_enums: true
  boolean_enums: true

# Every object needs a required property, and patterns cannot be anchored.
cohere:
  strict: true
  object_root: true
  refs: true
  number_enums: true
  boolean_enums: true
  enforced: [const, format]
  formats: [date-time, time, date, uuid]
  max_properties: 200

# What is enforced depends on the backend that the server picks for each request.
vllm:
  strict: true
  object_root: true
  optional_properties: true
  open_objects: true
  empty_objects: true
  type_lists: true
  refs: true
  ref_siblings: true
  recursion: any
  free_form: typed
  plain_literals: true
  number_enums: true
  boolean_enums: true
  enforced: [const]
  unconfirmed: [pattern, format, minLength, maxLength, minItems, maxItems, minimum, maximum,
                exclusiveMinimum, exclusiveMaximum]
  formats: [date-time, time, date, duration, email, hostname, uri, ipv4, ipv6, uuid]
  grammar_patterns: true
  one_string_rule: true
  largest_count: 1000
  largest_length: 1999
  largest_repeat: 500

plain-tool: &plain-tool
  as_written: true
  object_root: true
  tool_names: word

# For gpt-oss, whose chat template leaves out a tool's $defs.
inline-tool:
  <<: *plain-tool
  inline_refs: true
