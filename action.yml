name: clawprof compare
description: Compare a clawprof metrics file with a baseline, write the job summary, and fail on a regression.
inputs:
  metrics:
    description: The metrics file to judge.
    required: true
  baseline:
    description: A baseline's path, or its name in ./baselines. Leave it empty to check only the budgets.
    default: default
  budgets:
    description: Absolute limits such as score=500 or ttft_ms=3000, separated by white space.
    default: ""
  language:
    description: The summary's language, en or zh.
    default: en
outputs:
  report:
    description: The path of the HTML report.
    value: ${{ steps.compare.outputs.report }}
runs:
  using: composite
  steps:
    - id: compare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/github_action.sh"
      env:
        INPUT_METRICS: ${{ inputs.metrics }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BUDGETS: ${{ inputs.budgets }}
        INPUT_LANGUAGE: ${{ inputs.language }}
