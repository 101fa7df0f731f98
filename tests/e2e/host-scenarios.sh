#!/usr/bin/env bash
# Every scenario of tests/host gets the verdict, the finding and the lines that its comments ask for. With
# arguments, only those files, or FILE:SCENARIO.
# slow: compiles nine programs, and searches the schedules of over a hundred scenarios
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# judge FILE NAME VERDICT KIND WORDS
judge() {
    local file=$ROOT/tests/host/$1.cu name=$2 verdict=$3 kind=$4 words=$5 lines
    lines=$(grep -nE "@$name( |$)" "$file" | cut -d: -f1 | paste -sd,)
    run tutor diagnose --backend sim --json --budget 20000000 "$file" -- "$name" </dev/null
    # shellcheck disable=SC2016
    local summary='[.verdict, (.findings | if $kind == "" then length == 0 else any(
        .kind == $kind and (tostring | contains($words)) and ($lines - [.locations[].line] == [])) end)]'
    if [[ $(jq -c --arg kind "$kind" --arg words "$words" --argjson lines "[$lines]" "$summary" <<<"$out") == "[\"$verdict\",true]" ]]; then
        pass "$1: $name"
    else
        fail "$1: $name" "expected: $verdict $kind '$words' at lines $lines" \
            "$(jq -c '.verdict, (.findings[] | [.kind, .message, .locations[].line])' <<<"$out")" "$err"
    fi
}

(($#)) || set -- streams copies threads openmp runtime mapped pinned_atomics graphs graph_nodes
for choice; do
    program=${choice%:*}
    while read -r name verdict kind words; do
        [[ $choice == *:* && $name != "${choice#*:}" ]] && continue
        if sampled; then judge "$program" "$name" "$verdict" "$kind" "$words"; fi
    done < <(sed -nE '/^\/\/ expect: /{s///;h};/^SCENARIO/{s/.*\((.*)\).*/\1/;G;s/\n/ /p}' "$ROOT/tests/host/$program.cu")
done
