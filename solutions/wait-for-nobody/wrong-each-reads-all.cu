// expect: own-reading
// The mean temperature at each station, in tenths of a degree.

constexpr int OFFLINE = -9999;

__global__ void average(const int *readings, int *means) {
    int sum = 0, working = 0;
    for (int i = 0; i < blockDim.x; i++) {
        int reading = readings[blockIdx.x * blockDim.x + i];
        if (reading == OFFLINE) continue;
        sum += reading;
        working++;
    }
    if (threadIdx.x == 0) means[blockIdx.x] = working > 0 ? sum / working : OFFLINE;
}

void station_means(const int *readings, int stations, int thermometers, int *means) {
    average<<<stations, thermometers>>>(readings, means);
}
