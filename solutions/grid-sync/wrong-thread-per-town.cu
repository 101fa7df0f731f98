// expect: api-misuse
// A block has a thread for each town, which stops at 1,024 towns.

__global__ void relax(int *distance, int n, int k) {
    int row = blockIdx.x, to = threadIdx.x;
    int detour = distance[row * n + k] + distance[k * n + to];
    if (detour < distance[row * n + to]) distance[row * n + to] = detour;
}

void shortest_paths(int *distance, int n) {
    for (int k = 0; k < n; k++) relax<<<n, n>>>(distance, n, k);
}
