// expect: missed-signal | lock-cycle
// Runs are split only if they are over 34 pixels, which is one too many.

// Decodes a run-length encoded image, one block for each row. One
// warp expands runs into a ring. The other takes pixels out a full
// warp at a time, looks up their colours, and stores them.

constexpr int WARP = 32;
constexpr int RING = 64;

// The consumer may be stuck with WARP - 1 pixels, so the producer
// must never need more room than is left beside them.
constexpr int PIECE = RING - (WARP - 1);

struct Run {
    int length; // 1 to 64
    int colour;
};

// Both counters only rise. Pixel p lives in ring[p % RING].
__shared__ int written, taken;
__shared__ int ring[RING];

// A whole warp calls these two.
__device__ void wait_for(int *counter, int least) {
    if (threadIdx.x % WARP == 0) {
        while (atomicAdd(counter, 0) < least) {
        }
        __threadfence_block();
    }
    __syncwarp();
}

__device__ void announce(int *counter, int value) {
    __syncwarp();
    if (threadIdx.x % WARP == 0) {
        __threadfence_block();
        atomicExch(counter, value);
    }
}

__device__ void expand(const Run *runs, int width) {
    for (int at = 0; at < width; runs++) {
        int run_end = at + runs->length;
        while (at < run_end) {
            int end = min(at + (runs->length > PIECE + 1 ? PIECE : runs->length), run_end);
            wait_for(&taken, end - RING);
            for (int p = at + threadIdx.x; p < end; p += WARP) {
                ring[p % RING] = runs->colour;
            }
            announce(&written, end);
            at = end;
        }
    }
}

__device__ void store(const int *palette, int *row, int width) {
    for (int at = 0; at < width;) {
        int end = min(at + WARP, width);
        wait_for(&written, end);
        int p = at + threadIdx.x % WARP;
        if (p < end) row[p] = palette[ring[p % RING]];
        announce(&taken, end);
        at = end;
    }
}

__global__ void decode_row(const Run *runs, const int *first_run, const int *palette, int *image, int width) {
    if (threadIdx.x == 0) written = taken = 0;
    __syncthreads();

    if (threadIdx.x < WARP) {
        expand(runs + first_run[blockIdx.x], width);
    } else {
        store(palette, image + blockIdx.x * width, width);
    }
}

// The runs of each row add up to exactly `width` pixels.
void decode(const Run *runs, const int *first_run, const int *palette, int *image, int width, int height) {
    decode_row<<<height, 2 * WARP>>>(runs, first_run, palette, image, width);
}
