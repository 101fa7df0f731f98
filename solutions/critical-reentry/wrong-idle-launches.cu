// expect: several-host-threads
// Draws a Julia set. OpenMP threads share out the rows, and each
// launches its own in a stream of its own.

constexpr int STEPS = 12;
constexpr int ONE = 1 << 10; // coordinates are in fixed point

struct View {
    int width, height;
    int cx, cy;
    int tint;
};

__global__ void fill_palette(int *palette, int tint) {
    palette[threadIdx.x] = tint * (threadIdx.x + 1) / (STEPS + 1);
}

__global__ void draw_row(View view, int row, const int *palette, int *image) {
    int x = 3 * ONE * (int)threadIdx.x / view.width - 3 * ONE / 2;
    int y = 2 * ONE * row / view.height - ONE;
    int step = 0;
    for (; step < STEPS && x * x + y * y <= 4 * ONE * ONE; step++) {
        int next_x = (x * x - y * y) / ONE + view.cx;
        y = 2 * x * y / ONE + view.cy;
        x = next_x;
    }
    image[row * view.width + threadIdx.x] = palette[step];
}

__global__ void keep_busy() {
}

static int *shared_palette;

// Whichever thread needs the palette first makes it.
static const int *get_palette(int tint) {
#pragma omp critical
    if (!shared_palette) {
        cudaMalloc(&shared_palette, (STEPS + 1) * sizeof(int));
        fill_palette<<<1, STEPS + 1>>>(shared_palette, tint);
        cudaDeviceSynchronize();
    }
    return shared_palette;
}

static void submit(View view, int row, int *image, cudaStream_t stream) {
    const int *palette = get_palette(view.tint);
    draw_row<<<1, view.width, 0, stream>>>(view, row, palette, image);
}

void draw(View view, int *image) {
#pragma omp parallel num_threads(3)
    {
        cudaStream_t stream;
        cudaStreamCreate(&stream);

        keep_busy<<<1, 1, 0, stream>>>();

#pragma omp single
        for (int row = 0; row < view.height; row++) {
            // CUDA calls need no lock, and get_palette takes its own.
            submit(view, row, image, stream);
        }

        cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
    }

    cudaFree(shared_palette);
    shared_palette = nullptr;
}
