name: limen
description: Audit evaluation logs, and fail the job on a regression or a gap that is not real.
branding:
  icon: bar-chart-2
  color: blue

inputs:
  logs:
    description: Files, folders or URLs to audit, one on each line.
    required: true
  baseline:
    description: Logs or a `limen table` export. With it, `limen diff` judges the logs against it.
    default: ""
  diff-args:
    description: More arguments for `limen diff`, one on each line, such as --margin=0.02.
    default: ""
  out:
    description: The folder for the report and junit.xml, or for the diff.
    default: limen-report
  report-args:
    description: More arguments for `limen report`, one on each line, such as --metric=acc.
    default: ""
  gate:
    description: Whether the verdict may fail the job, true or false.
    default: "true"
  gate-args:
    description: Arguments for `limen gate`, one on each line. They override [tool.limen].
    default: ""
  python:
    description: The Python to run limen with, 3.11 or later. Its own packages are left alone.
    default: python3

outputs:
  verdict:
    description: The gate's PASS, FAIL or UNEVALUABLE or, with a baseline, the diff's verdict.
    value: ${{ steps.audit.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Install limen
      shell: bash
      env:
        LIMEN_PYTHON: ${{ inputs.python }}
        LIMEN_OUT: ${{ inputs.out }}
      run: |
        # An earlier job's passes must not outlive this one, even if the install fails.
        if grep -qs '^<testsuites .* name="limen gate">$' -- "$LIMEN_OUT/junit.xml"; then
          rm -- "$LIMEN_OUT/junit.xml"
        fi
        if grep -qs '^## limen diff: ' -- "$LIMEN_OUT/diff.md"; then rm -- "$LIMEN_OUT/diff.md"; fi
        "$LIMEN_PYTHON" -m venv "$RUNNER_TEMP/limen"
        "$RUNNER_TEMP/limen/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Audit
      id: audit
      shell: bash
      env:
        LIMEN_LOGS: ${{ inputs.logs }}
        LIMEN_BASELINE: ${{ inputs.baseline }}
        LIMEN_DIFF_ARGS: ${{ inputs.diff-args }}
        LIMEN_OUT: ${{ inputs.out }}
        LIMEN_REPORT_ARGS: ${{ inputs.report-args }}
        LIMEN_GATE: ${{ inputs.gate }}
        LIMEN_GATE_ARGS: ${{ inputs.gate-args }}
      run: |
        # Names in the logs are printed, and must not be taken for workflow commands.
        token=$("$RUNNER_TEMP/limen/bin/python" -c 'import secrets; print(secrets.token_hex())')
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        exec 2>&1

        add_lines() {
          while read -r line; do
            if [ -n "$line" ]; then call+=("${2:-}$line"); fi
          done <<< "$1"
        }

        case "$LIMEN_GATE" in
          true | false) ;;
          *) echo "error: gate must be true or false."; exit 2 ;;
        esac

        refuse() {
          echo "error: $1"
          echo "verdict=UNEVALUABLE" >> "$GITHUB_OUTPUT"
          exit 2
        }

        if [ -n "${LIMEN_BASELINE//[[:space:]]/}" ]; then
          if [ -n "$LIMEN_REPORT_ARGS$LIMEN_GATE_ARGS" ]; then
            refuse "with a baseline, report-args and gate-args are not used. Use diff-args."
          fi
          call=("$RUNNER_TEMP/limen/bin/limen" diff)
          add_lines "$LIMEN_DIFF_ARGS"
          call+=("--out=$LIMEN_OUT" --)
          add_lines "$LIMEN_BASELINE" baseline=
          add_lines "$LIMEN_LOGS" candidate=
          code=0
          told=$("${call[@]}") || code=$?
          printf '%s\n' "$told"
          case "${told%%:*}" in
            IMPROVED | HOLDS | REGRESSED | UNDECIDED | INCOMPLETE) ;;
            *) refuse "limen diff gave no verdict." ;;
          esac
          echo "verdict=${told%%:*}" >> "$GITHUB_OUTPUT"
          if [ "$LIMEN_GATE" = false ]; then exit 0; fi
          exit "$code"
        fi
        if [ -n "$LIMEN_DIFF_ARGS" ]; then refuse "diff-args needs a baseline."; fi

        call=("$RUNNER_TEMP/limen/bin/limen" report)
        add_lines "$LIMEN_REPORT_ARGS"
        call+=("--out=$LIMEN_OUT" --) # last, so that the gate reads the report just made
        add_lines "$LIMEN_LOGS"
        if ! "${call[@]}"; then
          if [ "$LIMEN_GATE" = true ]; then echo "verdict=UNEVALUABLE" >> "$GITHUB_OUTPUT"; fi
          exit 2
        fi
        if [ "$LIMEN_GATE" = false ]; then exit 0; fi

        call=("$RUNNER_TEMP/limen/bin/limen" gate "--junit=$LIMEN_OUT/junit.xml")
        add_lines "$LIMEN_GATE_ARGS"
        code=0
        "${call[@]}" -- "$LIMEN_OUT/report.json" || code=$?
        verdicts=(PASS FAIL)
        echo "verdict=${verdicts[code]:-UNEVALUABLE}" >> "$GITHUB_OUTPUT"
        exit "$code"
