%YAML 1.2
---
a: |
  é
b: >-
  x
  y
c: 'it''s' # note
d: "\x41\u00e9"
...
