// A file of cases is one program, whose first argument names the case to run. A comment states each one's verdict:
//
//     // case NAME [OPTIONS] [NUMBER...] => clean | unraced | pass | inconclusive | fail | warn [KIND [@TAG]] ["WORDS"]
//
// `clean` allows no finding at all, and `unraced` no data-race warning. A TAG is the line that ends with `// @TAG`.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) if (strcmp(argv[1], #name) == 0)
#define NUMBER(i) atoi(argv[1 + (i)])

static inline int *ints(int count) {
    int *memory;
    cudaMalloc(&memory, count * sizeof(int));
    cudaMemset(memory, 0, count * sizeof(int));
    return memory;
}

static inline int done() {
    return cudaDeviceSynchronize() != cudaSuccess;
}

static inline int expect(const int *at, int wanted) {
    int found;
    if (cudaMemcpy(&found, at, sizeof found, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
    if (found != wanted) printf("found %d, wanted %d\n", found, wanted);
    return found != wanted;
}
