// expect: carry-on-device
#include <vector>

constexpr int TILE = 32;
constexpr unsigned ALL = 0xffffffff;

__global__ void scan_tiles(const int *price, int days, int *best, int *carry) {
    int day = blockIdx.x * TILE + threadIdx.x;
    int mine = day < days ? price[day] : 0;
    for (int step = 1; step < TILE; step *= 2) mine = max(mine, __shfl_down_sync(ALL, mine, step));
    if (day < days) best[day] = mine;
    if (threadIdx.x == 0) carry[blockIdx.x] = mine;
}

__global__ void add_later_tiles(int days, int *best, const int *carry) {
    int day = blockIdx.x * TILE + threadIdx.x;
    if (day < days && blockIdx.x + 1 < gridDim.x) best[day] = max(best[day], carry[blockIdx.x + 1]);
}

void best_prices(const int *price, int days, int *best, int *carry, int *) {
    int tiles = (days + TILE - 1) / TILE;
    scan_tiles<<<tiles, TILE>>>(price, days, best, carry);
    std::vector<int> later(tiles);
    cudaMemcpy(later.data(), carry, tiles * sizeof(int), cudaMemcpyDeviceToHost);
    for (int tile = tiles - 2; tile >= 0; tile--) later[tile] = max(later[tile], later[tile + 1]);
    cudaMemcpy(carry, later.data(), tiles * sizeof(int), cudaMemcpyHostToDevice);
    add_later_tiles<<<tiles, TILE>>>(days, best, carry);
}
