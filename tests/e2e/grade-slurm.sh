#!/bin/bash
# grade --slurm, against a real one-node Slurm on loopback.
# slow: it waits for a scheduler
# not sanitized: grade-class.sh takes the same grader through the sanitizers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/class.sh
. "$ROOT/tests/support/class.sh"
# shellcheck source=tests/support/slurm.sh
. "$ROOT/tests/support/slurm.sh"

start_slurm
make_class . 5 2
slurm=(grade class --assignment assignment.ini --backend sim --slurm --partition teaching)
queue_is() { [[ $(squeue --noheader --array --states="$1" --format=%i | wc -l) == "$2" ]]; }

"$TUTOR" "${slurm[@]}" --chunk 3 --throttle 1 --gres seat:1 --json >graded 2>errors &
grader=$!
wait_for 120 queue_is running 1
lost=$(squeue --noheader --array --states=pending --format=%i | tail -n 1)
array=$(scontrol show job "$lost")
scancel "$lost"
wait $grader
status=$? out=$(<graded) err=$(<errors)
exits 'the array ends well' 0
matches 'eight files in threes make three tasks' "$lost" '_2$'
has 'the throttle reaches Slurm' "$array" 'ArrayTaskThrottle=1'
has 'and the partition' "$array" 'Partition=teaching'
matches 'and --gres' "$array" 'seat[:=]1'
is 'the grades are those of a local run' "$(class_grades grades)" "$(<expected)"
is 'the lost task was submitted again' "$(find grades/slurm -name '*.log' | sed 's/-[0-9]*.log//' | sort -u | wc -l)" 2
json 'the nodes confine' '[.students[].lessons[].confined | values] | unique' '[true]'
run tutor grade class --assignment assignment.ini --backend sim --json
json 'a local run finds nothing left to judge' .judged 0

"$TUTOR" "${slurm[@]}" --out held --sbatch=--hold 2>errors &
grader=$!
wait_for 120 queue_is pending 1
kill -TERM $grader
wait $grader
is 'an interrupted grader says so' "$?: $(grep -c cancelled errors)" '3: 1'
check 'and cancels its array' wait_for 60 queue_is pending 0

run tutor grade class --out nowhere --slurm --partition nosuch
exits 'a refusal by Slurm is a failure of the machine' 3
has 'in its own words' "$err" 'nvalid partition'
