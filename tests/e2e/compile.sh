#!/bin/bash
# What nvcc refuses never passes, and is told at the user's own line; what it accepts is accepted however the
# file was saved and wherever it lies.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

diagnose() { run tutor diagnose --json --backend sim --schedules 1 "$@"; }

# refused NAME LINE WORDS: of bad.cu
refused() {
    diagnose bad.cu
    json "$1" ".findings[0] | [.kind, (.locations[0].file | endswith(\"bad.cu\")), .locations[0].line, (.message | test(\"$3\"))]" \
        "[\"compile-error\",true,$2,true]"
}

printf 'int main() {}\n__global__ void k() {\n    missing();\n}\n' >bad.cu
refused 'an undefined name' 3 'is undefined'
exits 'a compile error fails' 1
json "the compiler's words name the user's file alone" '.compiler_output | [test("error"), test("unit.cu")]' '[true,false]'
printf '#include <latch>\n#include <cstddef>\nstd::latch gate(1);\nint main() {}\n' >bad.cu
diagnose bad.cu
json 'a name from C++20' '.findings[0].notes[0] | test("C..17.*cuda::std")' true
printf '__global__ void k() { asm volatile("barrier.cluster.arrive;"); }\nint main() {}\n' >bad.cu
diagnose bad.cu
json 'an instruction of a later GPU' '.findings[0].notes[0] | test("compiled for sm_80")' true
printf 'int main() {}\n#include "absent.h"\n' >bad.cu
refused 'a missing header' 2 'absent.h: No such file'
printf 'void host() {}\n__global__ void k() {\n#ifdef __CUDA_ARCH__\n    host();\n#endif\n}\nint main() {}\n' >bad.cu
refused 'an error that only the device half sees' 4 'host'
printf 'int main() {}\n__global__ void k() {\n    asm volatile("nonsense;");\n}\n' >bad.cu
refused 'an error that only ptxas sees' 3 'nonsense'
printf '__global__ void k(int *p) { __shared__ int s[20000]; s[*p] = 1; *p = s[p[1]]; }\nint main() {}\n' >bad.cu
refused 'too much shared memory' 1 'too much shared'
printf 'void absent();\nint main() {\n    absent();\n}\n' >bad.cu
refused 'an error that only the linker sees' 3 'undefined reference to .absent'
printf '#include <array>\nstruct A {};\nint main() {\n    return std::min(A(), A()), 0;\n}\n' >bad.cu
refused "an error inside a library's template" 4 'operator'
printf 'int main() {\n    asm("nonsense");\n}\n' >bad.cu
refused 'an error that only the assembler sees' 2 'nonsense'
: >bad.cu
refused 'an empty file' 1 'main'

printf 'int main() {}\n' | iconv -t UTF-16 >bad.cu
refused 'UTF-16' 1 'UTF-16.*save it as UTF-8'
printf 'int main() {}\n' | iconv -t UTF-16LE >bad.cu
refused 'UTF-16 with no mark' 1 'UTF-16'
printf '#include <cstdio>\nint main() {\n    puts(\u201chi\u201d); // \u2013\n}\n' >bad.cu
refused 'curly quotes' 3 'curly quote'
printf '#include <cstdio>\nint main() {\n    puts(\x93hi\x94);\n}\n' >bad.cu
refused 'curly quotes in a Windows code page' 3 'curly quote'
printf 'int main() {\n\u00a0\u00a0return 0;\n}\n' >bad.cu
refused 'non-breaking spaces' 2 'non-breaking space'
printf 'int main() {\n    return absent("\u201cquoted\u201d");\n}\n' >bad.cu
refused 'curly quotes inside a string are not blamed' 2 'is undefined'

{
    echo '#define A0 x x x x x x x x x x'
    for i in {1..12}; do echo "#define A$i $(printf "A$((i - 1)) %.0s" {1..10})"; done
    echo A12
} >bad.cu
TUTOR_COMPILE_SECONDS=1 refused 'a file that compiles for ever' 1 'longer than 1 s'

spin=$'// d\xc3\xa9j\xc3\xa0 vu, caf\xe9\n#include "the flag.h"\n__global__ void k() {\n\twhile (!flag) {}\n}\nint main() { k<<<1, 1>>>(); }'
folder=$'it\'s a "f\xc3\xb6lder" $HOME `x`, \xe6\x97\xa5\xe6\x9c\xac\\'
mkdir -p "$folder/in, c"
echo '__device__ volatile int flag;' >"$folder/in, c/the flag.h"
printf '\xef\xbb\xbf%s' "${spin//$'\n'/$'\r\n'}" >"$folder/-a b.cu"
diagnose "$folder/-a b.cu" -I "$folder/in, c"
json 'a BOM, CRLF, accents, a tab, no last newline and an odd path change nothing' \
    '.findings[0].locations[0] | [.line, .file]' "$(jq -nc --arg file "$TMP/$folder/-a b.cu" '[4, $file]')"

cat >main.cu <<'END'
extern __device__ int scale;
__device__ int times(int);
extern "C" int expected(void);
namespace { __global__ void k(int *out) { *out = times(N) + scale; } }
int main() {
    int *out, got = 0;
    cudaMalloc(&out, sizeof got);
    k<<<1, 1>>>(out);
    cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
    return got != expected();
}
END
echo '__device__ int scale = 6; namespace { __global__ void k(int *) {} } __device__ int times(int x) { return scale * x; }' >times.cu
echo 'int expected(void) { int class = 42; return class; }' >expected.c
diagnose main.cu times.cu expected.c -D 'N=(0, 6)'
exits 'device code is shared between files, and C is C' 0
echo '__device__ int scale = 6;' >times.cu
diagnose main.cu times.cu expected.c -D 'N=(0, 6)'
json 'a device function that no file defines' '.findings[0] | [.kind, (.message | test("times"))]' '["compile-error",true]'

printf 'extern "C" int cublasCreate_v2(void *);\nint main(int argc, char **) { return argc > 1 && cublasCreate_v2(0); }\n' >blas.cu
diagnose blas.cu
exits 'a call that is not simulated does not matter until it is reached' 0
diagnose blas.cu -- reach
json 'and is then named' '[.verdict, (.findings[0].message | test("cublasCreate"))]' '["inconclusive",true]'
