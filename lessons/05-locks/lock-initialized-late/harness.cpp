#include "harness.h"

struct Entry {
    int total, player;
};

void rank_players(const int *scores, int players, Entry *board, int *lock);

void test(Harness &h) {
    const int games = 32, places = 4, players = h.size;
    auto scores = h.input<int>("scores", players * games);
    auto board = h.inout<int>("board", 2 * places); // as ints, so that a difference prints as numbers
    auto lock = h.uninitialized<int>("lock", 1);
    // Totals differ by rank, which the first game's score makes sure of.
    int *by_rank = h.array<int>(players), *totals = h.array<int>(players);
    for (int i = 0; i < players; i++) by_rank[i] = i;
    h.shuffle(by_rank, players);
    for (int i = 0; i < players * games; i++) scores[i] = h.between(0, 9);
    for (int rank = 0; rank < players; rank++) scores[by_rank[rank] * games] += 300 * (players - rank);
    // Where some miss the board, the worst player has not scored at all.
    for (int i = 0; i < games && players > places; i++) scores[by_rank[players - 1] * games + i] = 0;
    for (int i = 0; i < players * games; i++) totals[i / games] += scores[i];

    h.run([&] { rank_players(scores.ptr, players, (Entry *)board.ptr, lock.ptr); });

    for (int place = 0; place < places && place < players; place++) {
        h.expect(board, 2 * place, totals[by_rank[place]]);
        h.expect(board, 2 * place + 1, by_rank[place]);
    }
}
