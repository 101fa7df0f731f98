#!/bin/bash
# Every stock lesson is what its files say.
# slow: it compiles every starter, right answer and wrong fix.
# not sanitized: the other tests take the same paths under the sanitizers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Two seeds beyond the three fixed ones, to keep CI short.
run tutor author verify --backend sim --seeds 2 --json
exits "the course verifies" 0
report=$out
for id in $(tutor list --workspace work --json | jq -r '.lessons[].id'); do
    is "$id" "$(jq -r --arg id "$id" '.lessons[] | select(.id == $id) | .verdict, .faults[]' <<<"$report")" pass
done
