#!/bin/bash
# Runs every cell of the notebook, as two visits with nothing kept between them but the exported zip.
# not sanitized: it builds a binary of its own
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/checkout.sh
. "$ROOT/tests/support/checkout.sh"
clone_checkout cuda-tutor

jq -c '.cells[] | select(.cell_type == "code") | {tag: .metadata.tags[0], text: (.source | add)}' "$ROOT/docs/notebook.ipynb" >cells
is 'every cell is a shell cell' "$(jq -r '.text | split("\n")[0]' cells | uniq)" %%bash
run_cell() { run bash -c "$(jq -r .text <<<"$1" | tail -n +2)" </dev/null; }
first() { cuda-tutor/tutor list --json | jq -r ".lessons[0].$1"; }

while read -r cell; do
    run_cell "$cell"
    exits "$(jq -r '.text | split("\n")[-1]' <<<"$cell")" 0
    [[ $(jq -r .tag <<<"$cell") == check ]] || continue
    has 'the starter fails' "$out" 'fail:'
    cp "$(first reference)" "$(first file)"
    run_cell "$cell"
    has 'and the fix passes' "$out" 'pass:'
done <cells

passed=$(first status)
rm -r cuda-tutor/workspace
run_cell "$(jq -c 'select(.tag == "restore")' cells)"
is 'the next visit has the progress' "$(first status)" "$passed"
check 'and the file' cmp "$(first reference)" "$(first file)"

# The T4 of free notebooks is the oldest GPU that a lesson must build for.
nvcc=$(jq -r '.configurations[0].compilerPath' cuda-tutor/workspace/.vscode/c_cpp_properties.json)
cuda-tutor/tutor list --json | jq -r '.lessons[] | .starter, .reference' >files
# As one file, so that the headers are read once. Included first, they stay out of the namespaces.
xargs -d '\n' grep -h '^#include <' <files | sort -u >course.cu
awk '{ printf "namespace file%d {\n#include \"%s\"\n}\n", NR, $0 }' files >>course.cu
run "$nvcc" -cubin -std=c++17 -arch=sm_75 -Xcompiler -fopenmp course.cu
exits 'every starter and reference compiles for sm_75' 0
