#!/bin/bash
# A private pack, from the scaffold to a student edition; and that no cache gives a stale verdict.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

export TUTOR_WORKSPACE=$TMP/work
run tutor author new first --pack "my pack"
export TUTOR_PACK="$TMP/my pack"
lesson=$TUTOR_PACK/lessons/01-homework/first solutions=$TUTOR_PACK/solutions/first
cp -r "$TUTOR_PACK" pristine
restore() { cp -r pristine/. "$TUTOR_PACK"; }

run tutor author verify --backend sim
exits "the scaffold verifies" 0
run tutor author new first
exits "it is never written over" 2

# faulty SED-SCRIPT MESSAGE
faulty() {
    sed -i "$1" "$lesson/lesson.ini"
    run tutor author verify --backend sim
    has "$1" "$status $err$out" "lesson.ini: $2"
    restore
}
faulty 's/^title/titel/' "[lesson] titel: 'titel' is not known; did you mean 'title'?"
faulty 's/^order =/order:/' "write each line as"
faulty '$ a [rule own]\nrequire = bytes_read(nowhere) > 0\nmessage = No.' "[rule own] require: the harness has no buffer 'nowhere'"
faulty 's/^fails.*/&\nline = 999/' "[starter] line: if the starter is as you want it"
faulty '/^sizes/d' "[lesson] sizes: it is missing; add a line such as"
faulty 's/^sizes.*/sizes = 1,000/' "[lesson] sizes: '1,000' will not do"
faulty 's/^format.*/format = 2/' "[lesson] format: this tutor reads format 1"
faulty 's/^answer.*/&\nanswer = 1/' "[lesson] answer: it is set twice"
faulty 's/^fails.*/fails = data-rase/' "[starter] fails: 'data-rase' is neither a kind of finding nor a rule; write one, such as 'data-race'"
faulty 's/^\[rules/[rulse/' "[rulse]: 'rulse' is not known; did you mean 'rules'?"
faulty 's/= exact/= tolerance/' "[compare] out: write the tolerance"
faulty 's/^out =/output =/' "[compare] output: the harness has no such output; write one of: out"
faulty 's/^many.*/[rule a]\nrequire = blocks =\nmessage = m/' "[rule a] require: write an operator"

sed -i 's/^fails.*/fails = lock-leak/; s/^answer.*/&\nsmall = 64/' "$lesson/lesson.ini"
sed -i '/^## Hint 3/d' "$lesson/lesson.md"
sed -i '/BlockAdjacentDifference/d' "$solutions/debrief.md"
mv "$solutions/wrong-one-thread.cu" "$solutions/right-one-thread.cu"
run tutor author verify --backend sim
exits "a pack that is not what it says fails" 1
for part in "must fail with lock-leak" "Hint 3" "In production" "must pass without a warning" "two tempting" "passes at size 64"; do
    has "  $part" "$out" "$part"
done
rm "$solutions/right-one-thread.cu"
restore

before=$(tutor show first --json)
{ printf '\xef\xbb\xbf' && sed 's/ = /\t=\t/; s/$/ \r/' pristine/lessons/*/first/lesson.ini; } >"$lesson/lesson.ini"
sed 's/$/\r/' pristine/lessons/*/first/lesson.md | iconv -t UTF-16 >"$lesson/lesson.md"
is "a lesson saved on Windows reads the same" "$(tutor show first --json)" "$before"
restore

# verdict NAME VERDICT-AND-CACHED
verdict() {
    run tutor check first --file mine.cu --backend sim --json "${@:3}"
    json "$1" '"\(.verdict) \(.cached)"' "$2"
}
{ echo '#include "bias.h"' && sed 's/= difference;/= difference + BIAS;/' "$solutions/reference.cu"; } >mine.cu
echo '#define BIAS 0' >bias.h
verdict "a fix passes" "pass false"
verdict "an unchanged file comes from the cache" "pass true"
verdict "but not under another option" "pass false" --model lockstep
echo '#define BIAS 1' >bias.h
verdict "a changed header is seen" "fail false"
sed -i 's/= exact/= invariant/' "$lesson/lesson.ini"
sed -i 's/h.expect(out, i, /&1 + /' "$lesson/harness.cpp"
verdict "a changed lesson is seen, and its invariant decides" "pass false"
echo '#define BIAS 0' >bias.h
verdict "the invariant can fail" "fail false"
has "  with its own words" "$out" "but the CPU computes"
restore
sed -i 's/= difference;/= -difference;/' "$solutions/reference.cu"
verdict "a changed reference is seen" "fail false"
restore

run tutor author export --output handout
is "a student edition has no source but the starter" "$(find handout -name '*.cu' -o -name 'debrief*')" \
    handout/lessons/01-homework/first/starter.cu
check_not "nor the reference's text" grep -rq 'if (i < n) tile' handout
rm -r "$TUTOR_PACK"
export TUTOR_PACK=handout
verdict "it passes a fix on any seed" "pass false" --seed 987654321
echo '#define BIAS 1' >bias.h
verdict "and fails a wrong one" "fail false" --seed 987654321
run tutor solution first
exits "it has no solution to show" 2
run tutor author export --output handout
exits "an export never writes over a folder" 2
