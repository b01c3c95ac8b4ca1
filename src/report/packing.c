/* A number is written five bits to a character, lowest first. A name is written out once, and is
 * its index after that. One set of functions both writes and reads, so the two cannot disagree. */
#include "report/packing.h"

enum {
    FIRST_DIGIT = '0',
    DIGIT_BITS = 5,
    MORE = 1 << DIGIT_BITS, /* another digit follows */
};

static void write_number(tenon_buf *out, uint64_t number)
{
    for (; number >= MORE; number >>= DIGIT_BITS)
        tenon_buf_putc(out, (char)(FIRST_DIGIT + MORE + number % MORE));
    tenon_buf_putc(out, (char)(FIRST_DIGIT + number));
}

static uint64_t read_number(tenon_packing *packing)
{
    const char *rest = packing->rest;
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        unsigned digit = (unsigned char)*rest++ - (unsigned)FIRST_DIGIT;
        if (digit >= 2 * MORE)
            break;
        number |= (uint64_t)(digit % MORE) << shift;
        if (digit < MORE) {
            packing->rest = rest;
            return number;
        }
    }
    packing->damaged = true;
    return 0;
}

static inline uint64_t move_number(tenon_packing *packing, uint64_t number)
{
    if (packing->out) {
        write_number(packing->out, number);
        return number;
    }
    unsigned digit = (unsigned char)*packing->rest - (unsigned)FIRST_DIGIT;
    if (digit >= MORE)
        return read_number(packing);
    packing->rest++;
    return digit;
}

/* For a figure that is -1 when it is unknown. */
static void move_figure(tenon_packing *packing, int64_t *figure)
{
    *figure = (int64_t)(move_number(packing, (uint64_t)*figure + 1) - 1);
}

/* The step from `*last`, with its sign in the lowest bit. */
static void move_step(tenon_packing *packing, int64_t *value, int64_t *last)
{
    uint64_t step = (uint64_t)*value - (uint64_t)*last;
    step = move_number(packing, step >> 63 ? ~(step << 1) : step << 1);
    *value = *last = (int64_t)((uint64_t)*last + (step & 1 ? ~(step >> 1) : step >> 1));
}

/* The count of things that each take at least a character. */
static size_t move_count(tenon_packing *packing, size_t count)
{
    count = (size_t)move_number(packing, count);
    packing->damaged |= !packing->out && count > 0 && strnlen(packing->rest, count) < count;
    return packing->damaged ? 0 : count;
}

static void write_name(tenon_packing *packing, const char *name)
{
    size_t known = packing->names.count;
    size_t index = tenon_name_set_add(&packing->names, packing->arena, name);
    write_number(packing->out, index);
    if (index == known) {
        write_number(packing->out, strlen(name));
        tenon_buf_puts(packing->out, name);
    }
}

static const char *read_new_name(tenon_packing *packing)
{
    size_t len = move_count(packing, 0);
    const char *name = tenon_arena_copy(packing->arena, (tenon_str){packing->rest, len}).ptr;
    const char **slot = TENON_PUSH(packing->arena, &packing->names);
    packing->rest += len;
    if (slot)
        *slot = name;
    return name;
}

static inline void move_name(tenon_packing *packing, const char **name)
{
    if (packing->out) {
        write_name(packing, *name);
        return;
    }
    uint64_t index = move_number(packing, 0);
    packing->damaged |= index > packing->names.count;
    *name = index < packing->names.count ? packing->names.items[index] : read_new_name(packing);
}

/* When reading, it makes the array. */
static void *move_array(tenon_packing *packing, void *items, size_t *count, size_t size)
{
    *count = move_count(packing, *count);
    if (!packing->out && *count > 0 && !(items = tenon_arena_zalloc(packing->arena, *count * size)))
        *count = 0;
    return items;
}

static void move_turn(tenon_packing *packing, tenon_model_turn *turn)
{
    move_name(packing, &turn->provider);
    move_name(packing, &turn->model);
    uint64_t bits = move_number(packing, (uint64_t)(turn->status | turn->first_pass_valid << 3 |
                                                    turn->unpriced << 4 | turn->repaired << 5 |
                                                    turn->reviewed << 6 | turn->is_plain_chat << 7 |
                                                    turn->doubt << 8));
    turn->status = bits & 7;
    turn->first_pass_valid = bits >> 3 & 1;
    turn->unpriced = bits >> 4 & 1;
    turn->repaired = bits >> 5 & 1;
    turn->reviewed = bits >> 6 & 1;
    turn->is_plain_chat = bits >> 7 & 1;
    turn->doubt = bits >> 8 & 3;
    move_figure(packing, &turn->cost);
    move_figure(packing, &turn->latency_ms);
    turn->faults = move_array(packing, turn->faults, &turn->fault_count, sizeof *turn->faults);
    for (size_t i = 0; i < turn->fault_count; i++) {
        move_name(packing, &turn->faults[i].path);
        move_name(packing, &turn->faults[i].code);
    }
}

static void move_facts(tenon_packing *packing, tenon_facts *facts, bool is_own_turn)
{
    move_step(packing, &facts->seq, &packing->seq);
    move_step(packing, &facts->time, &packing->time);
    move_name(packing, &facts->tenant);
    move_name(packing, &facts->origin);
    move_name(packing, &facts->workflow);
    move_name(packing, &facts->version);
    move_name(packing, &facts->response_model);
    move_name(packing, &facts->rejection);
    move_figure(packing, &facts->review_cost);
    move_turn(packing, &facts->whole);
    uint64_t bits = move_number(packing, (uint64_t)(facts->cached | is_own_turn << 1));
    facts->cached = bits & 1;
    if (bits & 2) {
        facts->turns = &facts->whole;
        facts->turn_count = 1;
        return;
    }
    facts->turns = move_array(packing, facts->turns, &facts->turn_count, sizeof *facts->turns);
    for (size_t i = 0; i < facts->turn_count; i++)
        move_turn(packing, &facts->turns[i]);
}

void tenon_packing_write(tenon_packing *packing, const tenon_facts *facts)
{
    tenon_facts copy = *facts;
    move_facts(packing, &copy, facts->turns == &facts->whole);
}

bool tenon_packing_read(tenon_facts *out, tenon_packing *packing)
{
    if (!*packing->rest)
        return false;
    static const tenon_facts empty; /* copying it is quicker than zeroing */
    *out = empty;
    move_facts(packing, out, false);
    return !packing->damaged && !packing->arena->failed;
}
