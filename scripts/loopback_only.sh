#!/bin/sh
# Runs its arguments in a network namespace that has only loopback, so that no agent under test can reach anything else.
# Where no such namespace can be made, it says so and runs them as they are.
set -eu
PATH=$PATH:/usr/sbin:/sbin
for flags in --net "--net --map-root-user"; do
  # shellcheck disable=SC2086 # $flags is a list
  if unshare $flags ip link set lo up 2>/dev/null; then
    exec unshare $flags sh -c 'ip link set lo up && exec "$@"' sh "$@"
  fi
done
if bwrap --dev-bind / / --unshare-net true 2>/dev/null; then
  exec bwrap --dev-bind / / --unshare-net --die-with-parent "$@"
fi
echo "No network namespace can be made here: running with the machine's network." >&2
exec "$@"
