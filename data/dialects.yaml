# Each provider's subset of JSON Schema. A flag that is left out is false, a choice is its first
# option, and a size has no limit, so an empty entry is the most cautious dialect. A change here
# that alters a request must raise TENON_COMPILER_VERSION.
#
# strict               The provider is asked to enforce the schema.
# can_relax            The same schema can also be sent without asking that.
# best_effort          The host is not known to do as it is asked, so the ledger says `local`.
# openapi              Write Gemini's typed Schema message rather than JSON Schema.
# as_written           Lower nothing but the root.
#
# object_root          The root must be an object.
# optional_properties  A property may be left out of `required`.
# open_objects         `additionalProperties` may be a schema.
# mixed_objects        It may be one beside `properties` too.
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
# unconfirmed          Those that are sent, and reported as checked locally.
# formats              The values of `format` that may be sent.
# grammar_patterns     Patterns are rewritten into what llama.cpp's converter survives.
# one_string_rule      Only the first of pattern, format and length takes effect.
# integer_bounds_only  Bounds work only on integers, and only when they are whole.
# flat_counts_only     No minItems or maxItems on a list that holds lists.
# grammar_buffer       The grammar must fit Ollama's buffer, which is sized by the schema's length.
# largest_min_items, largest_count, largest_length, largest_repeat
#                      A larger minItems, item count, string length or {n,m} is not sent.
# largest_lone_bound   With integer_bounds_only, a larger minimum is sent only beside a maximum; and
#                      likewise below zero.
# preferred_optional   Optional properties past this many become nullable while unions last.
#
# Past any of these, `auto` steps down:
# max_properties, max_depth (levels of objects), max_characters (of names and enum members),
# max_enum_values, max_long_enum_characters (in one enum of more than long_enum members),
# max_optional, max_unions (properties with a union, nullable ones included).

# OpenAI's structure alone, in a form that is also safe for Ollama and llama-server.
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

# An unknown host, which may be either of those servers, or ignore the schema.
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

# responseJsonSchema. Large or nested item counts are what give "too many states".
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

# parametersJsonSchema.
gemini-tool:
  <<: *gemini
  object_root: true

# responseSchema and parameters, where some fields that exist are ignored.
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

# A grammar checks only the shape of a format: it admits the 31st of April. A lone minimum of
# 1000 admits 10, and one of 16 digits takes all the server's memory.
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
