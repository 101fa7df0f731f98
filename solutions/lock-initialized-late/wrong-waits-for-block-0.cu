// expect: not-resident
// Keeps the four highest totals on a board, best first.
// A block adds up one player's games. No two totals are equal.

constexpr int GAMES = 32;
constexpr int PLACES = 4;

struct Entry {
    int total, player;
};

__device__ void insert(Entry *board, Entry entry) {
    for (int place = 0; place < PLACES; place++) {
        Entry there = board[place];
        if (entry.total > there.total) {
            board[place] = entry;
            entry = there;
        }
    }
}

__device__ int cleared;

__global__ void rank_player(const int *scores, Entry *board, int *lock) {
    __shared__ int total;
    int player = blockIdx.x;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();

    atomicAdd(&total, scores[player * GAMES + threadIdx.x]);
    __syncthreads();

    if (threadIdx.x == 0) {
        if (player == 0) {
            atomicExch(lock, 0);
            __threadfence();
            atomicExch(&cleared, 1);
        }
        while (atomicAdd(&cleared, 0) == 0) {
        }
        __threadfence();
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        __threadfence();
        insert(board, {total, player});
        __threadfence();
        atomicExch(lock, 0);
    }
}

// `board` starts as zeros. `lock` is one int, fresh from cudaMalloc.
void rank_players(const int *scores, int players, Entry *board, int *lock) {
    const int zero = 0;
    cudaMemcpyToSymbol(cleared, &zero, sizeof zero);
    rank_player<<<players, GAMES>>>(scores, board, lock);
}
