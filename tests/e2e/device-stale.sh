#!/usr/bin/env bash
# The verdicts that tests/device/stale.cu states for its cases.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/device.sh
. "$ROOT/tests/support/device.sh"

device_cases stale
