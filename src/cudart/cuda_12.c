/* CUDA 13 gave these functions one more parameter, or one fewer, and kept their names. In a program that nvcc
 * 12 built, the linker wraps those names, which brings their calls here. In any other, nothing here is
 * called. */
#include "cudart/runtime.h"

/* Parameters are passed on unread, and each fills one register or one slot of the stack. */
typedef uintptr_t Word;

/* CUDA 12 has the newer form too, as `_v2`. */
#define WITH_EDGE_DATA(function, suffix, old_parameters, old_arguments, parameters, arguments)               \
    __attribute__((weak)) int __real_##function##suffix parameters;                                          \
    int __wrap_##function##suffix old_parameters {                                                           \
        return __real_##function##suffix old_arguments;                                                      \
    }                                                                                                        \
    int function##_v2##suffix parameters {                                                                   \
        return __real_##function##suffix arguments;                                                          \
    }
#define DATA_THIRD_OF_4(function)                                                                            \
    WITH_EDGE_DATA(function, , (Word a, Word b, Word d), (a, b, 0, d), (Word a, Word b, Word c, Word d),     \
                   (a, b, c, d))
#define DATA_THIRD_OF_5(function, suffix)                                                                    \
    WITH_EDGE_DATA(function, suffix, (Word a, Word b, Word d, Word e), (a, b, 0, d, e),                      \
                   (Word a, Word b, Word c, Word d, Word e), (a, b, c, d, e))
#define DATA_FOURTH_OF_5(function)                                                                           \
    WITH_EDGE_DATA(function, , (Word a, Word b, Word c, Word e), (a, b, c, 0, e),                            \
                   (Word a, Word b, Word c, Word d, Word e), (a, b, c, d, e))

DATA_THIRD_OF_4(cudaGraphNodeGetDependencies)
DATA_THIRD_OF_4(cudaGraphNodeGetDependentNodes)
DATA_THIRD_OF_5(cudaStreamUpdateCaptureDependencies, )
DATA_THIRD_OF_5(cudaStreamUpdateCaptureDependencies, _ptsz)
DATA_FOURTH_OF_5(cudaGraphAddDependencies)
DATA_FOURTH_OF_5(cudaGraphRemoveDependencies)
DATA_FOURTH_OF_5(cudaGraphGetEdges)
WITH_EDGE_DATA(cudaGraphAddNode, , (Word a, Word b, Word c, Word e, Word f), (a, b, c, 0, e, f),
               (Word a, Word b, Word c, Word d, Word e, Word f), (a, b, c, d, e, f))

#define CAPTURE_INFO(suffix)                                                                                 \
    int cudaStreamGetCaptureInfo##suffix(Word a, Word b, Word c, Word d, Word e, Word data, Word count);     \
    int cudaStreamGetCaptureInfo_v2##suffix(Word a, Word b, Word c, Word d, Word e, Word count) {            \
        return cudaStreamGetCaptureInfo##suffix(a, b, c, d, e, 0, count);                                    \
    }                                                                                                        \
    int cudaStreamGetCaptureInfo_v3##suffix(Word a, Word b, Word c, Word d, Word e, Word data, Word count) { \
        return cudaStreamGetCaptureInfo##suffix(a, b, c, d, e, data, count);                                 \
    }

CAPTURE_INFO()
CAPTURE_INFO(_ptsz)

/* SIZE_MAX says that a failure is of no one copy. */
#define BATCH(suffix)                                                                                        \
    __attribute__((weak)) int __real_cudaMemcpyBatchAsync##suffix(Word a, Word b, Word c, Word d, Word e,    \
                                                                  Word f, Word g, Word stream);              \
    int __wrap_cudaMemcpyBatchAsync##suffix(Word a, Word b, Word c, Word d, Word e, Word f, Word g,          \
                                            size_t *failed, Word stream) {                                   \
        if (failed) *failed = SIZE_MAX;                                                                      \
        return __real_cudaMemcpyBatchAsync##suffix(a, b, c, d, e, f, g, stream);                             \
    }

BATCH()
BATCH(_ptsz)
