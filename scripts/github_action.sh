#!/usr/bin/env bash
# The one step of action.yml. It installs only the packages that score.py names, and exits as score.py does.
set -euf

venv=$RUNNER_TEMP/clawprof-env
if [ ! -e "$venv/ready" ]; then
  python3 -m venv --clear "$venv"
  sed -n 's/^# dependencies = //p' "$GITHUB_ACTION_PATH/score.py" | tr -d '[]" \r' | tr , '\n' >"$venv/requirements.txt"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    -c "$GITHUB_ACTION_PATH/requirements.lock" -r "$venv/requirements.txt"
  touch "$venv/ready"
fi

work=$(mktemp -d "$RUNNER_TEMP/clawprof.XXXXXX")
set -- "--lang=$INPUT_LANGUAGE" --format=markdown "--out=$work/report.html"
# With neither a baseline nor a budget nothing could fail, so the missing baseline is then an error.
[ -z "$INPUT_BASELINE" ] && [ -n "$INPUT_BUDGETS" ] || set -- "$@" "--compare=${INPUT_BASELINE:-default}" --fail-on-regression
for budget in ${INPUT_BUDGETS//,[[:space:]]/ }; do set -- "$@" "--budget=$budget"; done

code=0
"$venv/bin/python" "$GITHUB_ACTION_PATH/score.py" "$@" -- "$INPUT_METRICS" >"$work/summary.md" 2>"$work/errors.txt" || code=$?
if [ -s "$work/summary.md" ]; then
  [ "$code" != 1 ] || printf '**%s**\n\n' "$(tail -n 1 "$work/errors.txt")"
  cat "$work/summary.md"
else
  sed 's/^/    /' "$work/errors.txt"
fi >>"$GITHUB_STEP_SUMMARY"
[ ! -e "$work/report.html" ] || echo "report=$work/report.html" >>"$GITHUB_OUTPUT"
# The prefix keeps a file's text from being read as a workflow command.
sed 's/^/clawprof: /' "$work/errors.txt" >&2
[ "$code" = 0 ] || echo "::error title=clawprof::$([ "$code" = 1 ] && echo 'The run is worse than its baseline or a budget.' || echo 'The files could not be compared.')"
exit "$code"
