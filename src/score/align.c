#include "score/align.h"

static int64_t weight_at(const tenon_weights *weights, size_t row, size_t column)
{
    return weights->cells[row * weights->columns + column];
}

static void clear_pairs(size_t *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pairs[i] = TENON_UNPAIRED;
}

/* The Hungarian method gives each item of the shorter list (a "seeker") one of the longer list (a
 * "target"). Both count from 1, and target 0 holds the seeker that is being placed. */
typedef struct target {
    size_t seeker;
    size_t reached_from;
    int64_t potential;
    int64_t slack;
    bool visited;
} target;

typedef struct assignment {
    const tenon_weights *weights;
    bool transposed;
    target *targets;
    size_t target_count;
    int64_t *potentials; /* of the seekers */
} assignment;

static int64_t cost_of(const assignment *state, size_t seeker, size_t at)
{
    return state->transposed ? -weight_at(state->weights, at - 1, seeker - 1)
                             : -weight_at(state->weights, seeker - 1, at - 1);
}

/* Visit `from`, and give the nearest target that is not visited yet. Among equals a free one ends
 * the search soonest. */
static size_t extend_path(assignment *state, size_t from)
{
    target *targets = state->targets;
    size_t seeker = targets[from].seeker;
    size_t nearest = 0;
    int64_t least = INT64_MAX;
    targets[from].visited = true;
    for (size_t at = 1; at <= state->target_count; at++) {
        if (targets[at].visited)
            continue;
        int64_t cost =
            cost_of(state, seeker, at) - state->potentials[seeker] - targets[at].potential;
        if (cost < targets[at].slack) {
            targets[at].slack = cost;
            targets[at].reached_from = from;
        }
        if (targets[at].slack < least ||
            (targets[at].slack == least && targets[nearest].seeker && !targets[at].seeker)) {
            least = targets[at].slack;
            nearest = at;
        }
    }
    for (size_t at = 0; at <= state->target_count; at++) {
        if (targets[at].visited) {
            state->potentials[targets[at].seeker] += least;
            targets[at].potential -= least;
        } else {
            targets[at].slack -= least;
        }
    }
    return nearest;
}

static void place_seeker(assignment *state, size_t seeker)
{
    target *targets = state->targets;
    size_t at = 0;
    for (size_t i = 0; i <= state->target_count; i++) {
        targets[i].slack = INT64_MAX;
        targets[i].visited = false;
    }
    targets[0].seeker = seeker;
    while (targets[at].seeker)
        at = extend_path(state, at);
    for (; at != 0; at = targets[at].reached_from)
        targets[at].seeker = targets[targets[at].reached_from].seeker;
}

int64_t tenon_align_freely(size_t *pairs, const tenon_weights *weights, tenon_arena *scratch)
{
    assignment state = {.weights = weights, .transposed = weights->rows > weights->columns};
    size_t seeker_count = state.transposed ? weights->columns : weights->rows;
    state.target_count = state.transposed ? weights->rows : weights->columns;
    state.targets = tenon_arena_array(scratch, state.target_count + 1, sizeof *state.targets);
    state.potentials = tenon_arena_array(scratch, seeker_count + 1, sizeof *state.potentials);
    clear_pairs(pairs, weights->rows);
    if (!state.targets || !state.potentials)
        return 0;
    for (size_t seeker = 1; seeker <= seeker_count; seeker++)
        place_seeker(&state, seeker);
    int64_t total = 0;
    for (size_t at = 1; at <= state.target_count; at++) {
        size_t seeker = state.targets[at].seeker;
        if (seeker == 0 || cost_of(&state, seeker, at) == 0)
            continue;
        total -= cost_of(&state, seeker, at);
        pairs[(state.transposed ? at : seeker) - 1] = (state.transposed ? seeker : at) - 1;
    }
    return total;
}

int64_t tenon_align_in_order(size_t *pairs, const tenon_weights *weights, tenon_arena *scratch)
{
    size_t width = weights->columns + 1;
    /* Each cell is the best total of the two lists from that row and column on. */
    uint32_t *best = tenon_arena_array(scratch, (weights->rows + 1) * width, sizeof *best);
    clear_pairs(pairs, weights->rows);
    if (!best)
        return 0;
    for (size_t row = weights->rows; row-- > 0;) {
        for (size_t column = weights->columns; column-- > 0;) {
            uint32_t *cell = &best[row * width + column];
            uint32_t paired = cell[width + 1] + (uint32_t)weight_at(weights, row, column);
            uint32_t skipped = cell[width] > cell[1] ? cell[width] : cell[1];
            *cell = paired > skipped ? paired : skipped;
        }
    }
    for (size_t row = 0, column = 0; row < weights->rows && column < weights->columns;) {
        const uint32_t *cell = &best[row * width + column];
        if (*cell == cell[width + 1] + weight_at(weights, row, column))
            pairs[row++] = column++;
        else if (*cell == cell[width])
            row++;
        else
            column++;
    }
    return best[0];
}
