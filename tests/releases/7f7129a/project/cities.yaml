# Saved on Windows, with an anchor and a list as its root.
version: 1.10
instructions: >
  Nenne die Städte
  im Text.
schema:
  type: array
  prefixItems: [&city {type: string, maxLength: 40}]
  items: {<<: *city, minLength: 2}
policy: {mode: prompt, repair: 2, fallback_on: [invalid], cache_seconds: 0}
