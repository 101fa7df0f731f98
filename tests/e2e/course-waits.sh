#!/bin/bash
# A wait that gives up fails, however it counts and however high its limit, and one that holds out passes.
# Where the simulator cannot tell which it is, it says so.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

cp -r "$ROOT/tests/support/dodges" pack
while IFS=: read -r file line wait; do
    sampled || continue
    # Each schedule that sees a kernel's wait through takes the same paths, and is slow under the sanitizers.
    fewer=()
    [[ -n $SANITIZED && $file == device/* ]] && fewer=(--schedules 4)
    sed -i "s/^sizes = .*/sizes = $line/" pack/lessons/*/center/lesson.ini
    run tutor check center --pack pack --backend sim "${fewer[@]}" --json --file "$ROOT/tests/$file"
    expected='["pass",false]'
    [[ $wait == *GIVES_UP* ]] && expected='["fail",true]'
    [[ $wait == *MAY_LEAVE* ]] && expected='["inconclusive",false]'
    json "${file%/*}: ${wait#    }" '[.verdict, any(.findings[]; .kind == "data-race" or .kind == "wrong-result")]' "$expected"
done < <(cd "$ROOT/tests" && grep -nE '^ +(GIVES_UP|MAY_LEAVE|HOLDS_OUT) ' device/limits.cu host/limits.cu)
