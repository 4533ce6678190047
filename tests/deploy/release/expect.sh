# shellcheck shell=bash
# What the checks expect of a server.

fail() { echo "FAILED: $*" >&2 && exit 1; }

# Servers and their clients run on a network of their own, where the default ports are free.
touch "$SCRATCH/network"
unshare --net="$SCRATCH/network" ip link set lo up
offline=(nsenter --net="$SCRATCH/network")

await() {
  local until=$((SECONDS + 60))
  until "$@" &>/dev/null; do
    ((SECONDS < until)) || fail "this never succeeded: $*"
    sleep 0.2
  done
}

# Reads trackbot's report.
expect_clean_laps() {
  jq -en 'input.cars | length == 2 and all(.laps == 1 and .off_track_ticks == 0)' >/dev/null ||
    fail "the bots did not lap cleanly"
}

expect_editor() {
  local script
  script=$("${offline[@]}" curl --fail --silent --noproxy '*' http://127.0.0.1:7451/editor.js) ||
    fail "there is no editor"
  [[ $script == *trackd-session* ]] || fail "editor.js is not the editor"
}
