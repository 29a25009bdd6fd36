# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs checks without stopping at a failure, and counts them. Source it after setup.sh.
# shellcheck shell=bash disable=SC2154

# The tally is a file with a line "PASSED FAILED SKIPPED" for each run of tests. The outermost
# script creates it and prints its sums.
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
    echo 1 0 0 >>"$VKF_TALLY"
  else
    echo "FAILED  $1"
    echo 0 1 0 >>"$VKF_TALLY"
  fi
}

# count_skipped NUMBER
count_skipped() {
  echo 0 0 "$1" >>"$VKF_TALLY"
}

# A command that run_meson_tests puts ahead of `meson test`.
meson_launcher=()

# run_meson_tests DIRECTORY [ARGUMENT...]
run_meson_tests() {
  local patience=()

  # The timeouts in meson.build are for the sets `quick` and `long`.
  [[ ${VKF_TEST_SETS:-} != *full* ]] || patience=(--timeout-multiplier 20)
  # The log's name depends on the arguments.
  rm -f "$1"/meson-logs/testlog*.json
  attempt "${meson_launcher[@]}" meson test --no-rebuild --print-errorlogs "${patience[@]}" -C "$@"
  /usr/bin/python3 "$root/tests/scripts/count_results.py" "$1"/meson-logs/testlog*.json "$status" \
    >>"$VKF_TALLY"
}

# Ends the script. The outermost script prints the tally, and fails if any test did.
finish() {
  local passed failed skipped

  $owns_tally || exit 0
  read -r passed failed skipped < <(
    awk '{ p += $1; f += $2; s += $3 } END { print p + 0, f + 0, s + 0 }' "$VKF_TALLY"
  )
  rm "$VKF_TALLY"
  echo "$skipped skipped"
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
