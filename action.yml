name: physverify
description: Gate a merge on the physical correctness of a simulation.
branding:
  icon: activity
  color: blue

inputs:
  specs:
    description: Spec files, folders or globs, separated by spaces. Empty finds them.
    default: ""
  python-version:
    description: A Python to set up for the specs. Empty uses the job's own environment.
    default: ""
  install:
    description: Arguments to `pip install` for what the specs need. The job's environment is not changed.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  fail-on:
    description: The severity that closes the gate (low, medium or high). Empty uses pyproject.toml, or medium.
    default: ""
  functional:
    description: JUnit XML files or globs from the project's own tests, separated by spaces.
    default: ""
  against:
    description: A branch or commit to compare with. Empty is the base of a pull request or a merge group; `none` compares with nothing.
    default: ""
  only-new:
    description: With `true`, what already failed on the base does not close the gate.
    default: "false"
  weakening-label:
    description: The label on a pull request that lets deleted and weakened checks through.
    default: allow-weakening
  extra-args:
    description: More arguments to `physverify run`.
    default: ""
  html-report:
    description: The name of the artifact that holds the reports. Empty skips the upload.
    default: physverify-report

outputs:
  severity:
    description: The run's severity (NONE, LOW, MEDIUM or HIGH).
    value: ${{ steps.gate.outputs.severity }}
  score:
    description: The functional pass rate, halved at MEDIUM and zero at HIGH.
    value: ${{ steps.gate.outputs.score }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.gate.outputs.json }}
  junit:
    description: The path of the JUnit XML report.
    value: ${{ steps.gate.outputs.junit }}
  markdown:
    description: The path of the Markdown summary.
    value: ${{ steps.gate.outputs.markdown }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.gate.outputs.html }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.python-version != ''
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: gate
      shell: bash
      env:
        PHYSVERIFY_PYTHON: ${{ steps.python.outputs.python-path }}
        PHYSVERIFY_SPECS: ${{ inputs.specs }}
        PHYSVERIFY_INSTALL: ${{ inputs.install }}
        PHYSVERIFY_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        PHYSVERIFY_FAIL_ON: ${{ inputs.fail-on }}
        PHYSVERIFY_FUNCTIONAL: ${{ inputs.functional }}
        PHYSVERIFY_AGAINST: ${{ inputs.against }}
        PHYSVERIFY_ONLY_NEW: ${{ inputs.only-new }}
        PHYSVERIFY_WEAKENING_LABEL: ${{ inputs.weakening-label }}
        PHYSVERIFY_EXTRA_ARGS: ${{ inputs.extra-args }}
        PHYSVERIFY_HTML_REPORT: ${{ inputs.html-report }}
        PHYSVERIFY_JOB_INDEX: ${{ strategy.job-index }}
        PHYSVERIFY_JOB_TOTAL: ${{ strategy.job-total }}
      run: |
        if [ -n "$PHYSVERIFY_PYTHON" ] && [ "$RUNNER_OS" = Linux ]; then
          # setup-python exports this only if it may change the job's environment.
          export LD_LIBRARY_PATH="${PHYSVERIFY_PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        python="${PHYSVERIFY_PYTHON:-$(command -v python || command -v python3 || true)}"
        if [ -z "$python" ]; then
          echo "::error title=physverify::The job has no Python; set the python-version input."
          exit 2
        fi
        "$python" "$GITHUB_ACTION_PATH/physverify/action.py"

    - if: ${{ !cancelled() && inputs.html-report != '' && steps.gate.outputs.reports != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.reports }}
