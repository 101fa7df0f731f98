# shellcheck shell=bash disable=SC2154
# Runs the cases of a file in tests/device, whose cases.h gives their form.

# findings_with SEVERITY KIND LINE WORDS: how many the last `run` has. An empty value matches any.
findings_with() {
    jq --arg severity "$1" --arg kind "$2" --arg line "$3" --arg words "$4" '[.findings[] | select(
        .severity == $severity and ($kind == "" or .kind == $kind) and
        ($line == "" or any(.locations[]; (.line | tostring) == $line)) and (tostring | contains($words)))] | length' <<<"$out"
}

# device_case FILE COMMENT
device_case() {
    local file=$1 name=${2#// case } words='' line='' options=() numbers=() asked verdict kind tag word
    [[ $name != *\"* ]] || words=$(cut -d'"' -f2 <<<"$name")
    read -ra asked <<<"${name%% =>*}"
    read -r verdict kind tag _ <<<"$(cut -d'"' -f1 <<<"${name#*=> }")"
    for word in "${asked[@]:1}"; do
        if [[ $word =~ ^-?[0-9]+$ && ${options[*]: -1} != --* ]]; then numbers+=("$word"); else options+=("$word"); fi
    done
    [[ -z $tag ]] || line=$(grep -n "// $tag\$" "$file" | cut -d: -f1)
    run tutor diagnose --backend sim --json --jobs 1 --schedules 24 "${options[@]}" "$file" -- "${asked[0]}" "${numbers[@]}"
    local actual
    actual=$(jq -r .verdict <<<"$out")
    if [[ -z $tag || -n $line ]] && case $verdict in
        clean) [[ $actual == pass && $(jq '.findings | length' <<<"$out") == 0 ]] ;;
        unraced) [[ $actual == pass ]] && ((!$(findings_with warning data-race "" ""))) ;;
        pass) [[ $actual == pass ]] ;;
        warn) [[ $actual == pass ]] && (($(findings_with warning "$kind" "$line" "$words"))) ;;
        fail) [[ $actual == fail ]] && (($(findings_with error "$kind" "$line" "$words"))) ;;
        *) [[ $actual == "$verdict" ]] && (($(findings_with warning "$kind" "$line" "$words"))) ;;
    esac then
        pass "$name"
    else
        fail "$name" "$(jq -r '.verdict, (.findings[] | "\(.severity) \(.kind) \([.locations[].line]) \(.message)")' <<<"$out")" "$err"
    fi
}

# device_cases NAME: all of tests/device/NAME.cu, or those whose comment matches $CASES.
device_cases() {
    local file=$ROOT/tests/device/$1.cu comments comment
    mapfile -t comments < <(grep '^// case ' "$file" | grep -E "${CASES:-.}")
    for comment in "${comments[@]}"; do
        if sampled; then device_case "$file" "$comment"; fi
    done
}
