# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs checks without stopping at a failure, and counts them. Source it after setup.sh.
# shellcheck shell=bash disable=SC2154

# The outermost script owns the tally: a file with a line "PASSED FAILED" for each run of tests.
owns_tally=false
if [[ -z ${VKF_TALLY:-} ]]; then
  VKF_TALLY=$(mktemp)
  export VKF_TALLY
  owns_tally=true
fi

# attempt COMMAND...: leaves the exit status in $status. An `if` or `||` would not do, as they switch
# off errexit inside a function given as the command.
attempt() {
  set +e
  (
    set -e
    "$@"
  )
  status=$?
  set -e
}

# check NAME COMMAND...: one test, which passes if the command does.
check() {
  attempt "${@:2}"
  if ((status == 0)); then
    echo "ok      $1"
    echo 1 0 >>"$VKF_TALLY"
  else
    echo "FAILED  $1"
    echo 0 1 >>"$VKF_TALLY"
  fi
}

# run_meson_tests DIRECTORY [ARGUMENT...]
run_meson_tests() {
  # The log's name depends on the arguments.
  rm -f "$1"/meson-logs/testlog*.json
  attempt meson test --no-rebuild --print-errorlogs -C "$@"
  /usr/bin/python3 "$root/tests/scripts/count_results.py" "$1"/meson-logs/testlog*.json "$status" \
    >>"$VKF_TALLY"
}

# Ends the script: its owner prints the tally, and fails if any test did.
finish() {
  local passed failed

  $owns_tally || exit 0
  read -r passed failed < <(awk '{ p += $1; f += $2 } END { print p + 0, f + 0 }' "$VKF_TALLY")
  rm "$VKF_TALLY"
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
