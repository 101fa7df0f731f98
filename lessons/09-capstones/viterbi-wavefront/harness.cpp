#include "harness.h"

struct Model {
    int states, steps;
    const int *emit;
    int move[3];
};

void viterbi(Model m, int *cost, int *path, unsigned *arrived);

// How far the cheapest path into state `s` moved; the shortest move wins a tie.
static int best_move(const Model &m, const int *previous, int s) {
    int best = 0;
    for (int by = 1; by <= 2 && by <= s; by++)
        if (previous[s - by] + m.move[by] < previous[s - best] + m.move[best]) best = by;
    return best;
}

void test(Harness &h) {
    // The shortest chains get more steps than a warp has lanes.
    const int states = h.size, steps = h.small || states > 1000 ? 4 : states < 8 ? 33 : 9;
    auto emit = h.input<int>("emit", steps * states);
    auto cost = h.inout<int>("cost", steps * states);
    auto path = h.output<int>("path", steps);
    auto arrived = h.scratch<unsigned>("arrived", 1);
    for (int i = 0; i < emit.count; i++) emit[i] = h.between(1, 99);
    // Where the tiles are full, every cost is in the millions, though still far below NEVER.
    for (int i = 0; i < emit.count && states % 64 == 0; i++) emit[i] += 2000000;
    for (int s = 0; s < states; s++) cost[s] = emit[s];
    const Model m = {states, steps, emit.ptr, {h.between(5, 20), h.between(1, 10), h.between(5, 20)}};

    h.run([&] { viterbi(m, cost.ptr, path.ptr, arrived.ptr); });

    // Each column is checked before the next is computed from it.
    for (int s = 0; s < states; s++) h.expect(cost, s, emit[s]);
    for (int k = 1; k < steps; k++) {
        const int *previous = &cost[(k - 1) * states];
        for (int s = 0; s < states; s++) {
            int by = best_move(m, previous, s);
            h.expect(cost, k * states + s, previous[s - by] + m.move[by] + emit[k * states + s]);
        }
    }
    for (int k = steps - 1, s = states - 1; k >= 0; k--) {
        h.expect(path, k, s);
        if (k > 0) s -= best_move(m, &cost[(k - 1) * states], s);
    }
}
