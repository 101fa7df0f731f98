#!/bin/bash
# Grades a generated class, in which every file differs, from a cold cache, and checks every grade.
# STUDENTS (200) and LESSONS (5) set its size. Cores are compared on its first SAMPLE (a fifth) students.
set -eu
ROOT=$(cd "$(dirname "$0")/.." && pwd)
TUTOR=${TUTOR:-$ROOT/build/bin/cuda-tutor}
STUDENTS=${STUDENTS:-200} LESSONS=${LESSONS:-5}
SAMPLE=${SAMPLE:-$(((STUDENTS + 4) / 5))}
export LC_ALL=C
# shellcheck source=tests/support/class.sh
. "$ROOT/tests/support/class.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkfifo never
nvcc=$(command -v "${TUTOR_NVCC:-nvcc}" || echo "${XDG_DATA_HOME:-$HOME/.local/share}/cuda-tutor/cuda/bin/nvcc")
mapfile -t cores < <(taskset -cp $$ | sed 's/.*: //' | tr , '\n' | while IFS=- read -r from to; do seq "$from" "${to:-$from}"; done)
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }
since() { awk -v a="$1" -v b="$EPOCHREALTIME" 'BEGIN { printf "%.1f", b - a }'; }

# grade CLASS CORES: sets $seconds, and $peak, the grader's own highest resident size in KiB.
grade() {
    local start=$EPOCHREALTIME run key value _
    run=$(mktemp -d "$work/run-XXXXXX")
    XDG_CACHE_HOME=$run/cache taskset -c "$2" "$TUTOR" grade "$1/class" --assignment "$1/assignment.ini" \
        --backend sim --out "$run/grades" >"$run/table" &
    while kill -0 $! 2>/dev/null; do
        while read -r key value _; do [[ $key != VmHWM: ]] || peak=$value; done 2>/dev/null <"/proc/$!/status" || true
        read -rt 0.1 <>never || true
    done
    wait $! || { cat "$run/table" && exit 1; }
    seconds=$(since "$start")
    class_grades "$run/grades" | diff "$1/expected" - || { echo 'these grades are not the expected ones' && exit 1; }
}

make_class whole "$STUDENTS" "$LESSONS"
make_class sample "$SAMPLE" "$LESSONS"
files=$(find whole/class -name '*.cu' | wc -l)

# compile_half 0|1: adds the time that every other file takes to $bare.
compile_half() {
    local start=$EPOCHREALTIME
    find whole/class -name '*.cu' | sort | sed -n "$(($1 + 1))~2p" |
        xargs -d '\n' -P "${#cores[@]}" -I FILE "$nvcc" -c -std=c++17 -arch=sm_80 -Xcompiler -fopenmp FILE -o FILE.o 2>/dev/null || true
    bare=$(awk -v a="$bare" -v b="$(since "$start")" 'BEGIN { print a + b }')
    find whole/class -name '*.o' -delete
}

# A shared machine's speed drifts, so the peer is timed half before and half after.
bare=0
compile_half 0
grade whole "$(IFS=, && echo "${cores[*]}")"
compile_half 1
echo "$STUDENTS students, $LESSONS lessons, $files files, ${#cores[@]} cores: every grade is as expected"
echo "grade $seconds s, bare nvcc -c $bare s: $(ratio "$seconds" "$bare") times (at most 1.5)"
whole_peak=$peak

grade sample "${cores[0]}"
echo "the grader's memory: $peak KiB for $SAMPLE students, $whole_peak KiB for $STUDENTS"
((${#cores[@]} > 1)) || exit 0
one=$seconds
grade sample "${cores[0]},${cores[1]}"
echo "$SAMPLE students on one core $one s, on two $seconds s: $(ratio "$one" "$seconds") times as fast (at least 1.7)"
