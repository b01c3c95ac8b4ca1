name: tenon review
description: Have a model review a pull request, with annotations and a step summary.

inputs:
  model:
    description: The model, as provider/model. Give its API key in `env`.
    required: true
  base:
    description: The commit to review against. The checkout needs its history.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: Fail for a finding of this severity or worse. `none` never fails for a finding.
    default: high
  max-cost:
    description: The most that the review may cost, in US dollars. Empty means no limit.
    default: ""
  args:
    description: More arguments for `tenon review`, with spaces between them.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      name: Identify tenon's source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" identify'
    - name: Restore tenon
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tenon-bin
        key: tenon-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - name: Install tenon
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
    - name: Review
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" review'
      env: # so that no input is ever read as shell code
        MODEL: ${{ inputs.model }}
        BASE: ${{ inputs.base }}
        PR_HEAD: ${{ github.event.pull_request.head.sha }}
        FAIL_ON: ${{ inputs.fail-on }}
        MAX_COST: ${{ inputs.max-cost }}
        ARGS: ${{ inputs.args }}
