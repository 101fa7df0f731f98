#include "harness.h"

struct Match {
    int home, away;
};

void plan_season(const Match *matches, int n, int *weeks, unsigned *busy, int *locks);

static bool share_a_team(Match a, Match b) {
    return a.home == b.home || a.home == b.away || a.away == b.home || a.away == b.away;
}

void test(Harness &h) {
    const int n = h.size, teams = h.small ? 2 : n < 48 ? 12 : n / 8 * 2 + 2;
    auto matches = h.input<Match>("matches", n);
    auto weeks = h.output<int>("weeks", n);
    auto busy = h.scratch<unsigned>("busy", teams);
    auto locks = h.scratch<int>("locks", teams);
    // Each shuffle pairs all the teams off for two matches, so no team plays more than 8.
    int *order = h.array<int>(teams);
    for (int team = 0; team < teams; team++) order[team] = team;
    for (int i = 0; i < n; i += 2) {
        if (i % teams == 0) h.shuffle(order, teams);
        matches[i] = {order[i % teams], order[i % teams + 1]};
        matches[i + 1] = {matches[i].away, matches[i].home};
    }
    // The second warp or block starts with the first's return match, so that taking turns within one is no
    // fix.
    for (int i = 32; i < n; i *= 2) matches[i] = matches[1];

    h.run([&] { plan_season(matches.ptr, n, weeks.ptr, busy.ptr, locks.ptr); });

    for (int i = 0; i < n; i++)
        h.require(weeks[i] >= 0 && weeks[i] < 32, "match %d has no week: weeks[%d] is %d", i, i, weeks[i]);
    for (int i = 0; i < n; i++) {
        unsigned taken = 0;
        for (int j = 0; j < n; j++) {
            if (j == i || !share_a_team(matches[i], matches[j])) continue;
            h.require(weeks[j] != weeks[i], "matches %d and %d share a team, and both are in week %d", i, j,
                      weeks[i]);
            taken |= 1u << weeks[j];
        }
        for (int week = 0; week < weeks[i]; week++)
            h.require(taken >> week & 1, "match %d is in week %d, but both teams are free in week %d", i,
                      weeks[i], week);
    }
}
