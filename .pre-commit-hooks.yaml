- id: tenon-review
  name: tenon review
  description: Have a model review the staged changes, with the tenon that is on PATH.
  entry: tenon review --fail-on high
  language: system
  pass_filenames: false
  require_serial: true
  verbose: true # or findings that do not stop the commit would never be seen
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: tenon-review-build
  name: tenon review
  description: The same, with a tenon that pre-commit builds. It needs what the build needs.
  entry: tenon review --fail-on high
  language: python
  pass_filenames: false
  require_serial: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
