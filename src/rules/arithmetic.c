#include "rules/arithmetic.h"

#include <inttypes.h>

#include <openssl/bn.h>
#include <openssl/crypto.h>

enum {
    WORD_DIGITS = 18,
    MOST_ZEROS = 20, /* written out; more become an exponent */
    BIGNUM_STEPS = 100,
};

/* Two whole numbers, each some digits followed by zeros, and the power of ten of the result. */
typedef struct operation {
    bool multiply;
    const tenon_decimal *operands[2];
    size_t zeros[2];
    int64_t power;
} operation;

static char *put(char *out, tenon_str text)
{
    return (char *)memcpy(out, text.ptr, text.len) + text.len;
}

static char *put_zeros(char *out, int64_t count)
{
    return (char *)memset(out, '0', (size_t)count) + count;
}

/* `digits`, which may start with "-", times ten to `power`. */
static tenon_json compose(tenon_arena *arena, tenon_str digits, int64_t power)
{
    for (; digits.len > 0 && digits.ptr[digits.len - 1] == '0'; digits.len--)
        power++;
    if (digits.len == 0)
        return tenon_json_number(arena, TENON_STR("0"));
    tenon_str sign = {"-", digits.ptr[0] == '-'};
    int64_t whole = (int64_t)(digits.len - sign.len) + power;
    if (power > MOST_ZEROS || whole < -MOST_ZEROS) {
        const char *text = tenon_arena_printf(arena, "%.*se%" PRId64, TENON_STR_ARG(digits), power);
        return tenon_json_number(arena, tenon_str_of(text));
    }
    char text[TENON_ARITHMETIC_DIGITS + MOST_ZEROS + sizeof "-0.0"];
    char *end = put(text, sign);
    digits = tenon_str_skip(digits, sign.len);
    if (power >= 0) {
        end = put_zeros(put(end, digits), power);
    } else if (whole <= 0) {
        end = put(put_zeros(put(end, TENON_STR("0.")), -whole), digits);
    } else {
        end = put(put(end, (tenon_str){digits.ptr, (size_t)whole}), TENON_STR("."));
        end = put(end, tenon_str_skip(digits, (size_t)whole));
    }
    return tenon_json_number(arena, (tenon_str){text, (size_t)(end - text)});
}

static tenon_json in_words(tenon_arena *arena, const operation *op)
{
    int64_t values[2];
    for (size_t i = 0; i < 2; i++) {
        const tenon_decimal *number = op->operands[i];
        int64_t magnitude = (int64_t)tenon_decimal_to_word(number, op->zeros[i]);
        values[i] = number->negative ? -magnitude : magnitude;
    }
    int64_t result = op->multiply ? values[0] * values[1] : values[0] + values[1];
    char text[WORD_DIGITS + 2];
    char *first = text + sizeof text;
    for (intmax_t rest = imaxabs(result); rest > 0; rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (result < 0)
        *--first = '-';
    return compose(arena, (tenon_str){first, (size_t)(text + sizeof text - first)}, op->power);
}

static tenon_json in_bignums(tenon_arena *arena, const operation *op)
{
    BN_CTX *pool = BN_CTX_new();
    BIGNUM *a = BN_new();
    BIGNUM *b = BN_new();
    bool done = pool && a && b && tenon_decimal_to_bignum(a, op->operands[0], op->zeros[0]) &&
                tenon_decimal_to_bignum(b, op->operands[1], op->zeros[1]) &&
                (op->multiply ? BN_mul(a, a, b, pool) : BN_add(a, a, b));
    char *digits = done ? BN_bn2dec(a) : NULL;
    arena->failed |= !digits;
    tenon_json result = compose(arena, tenon_str_of(digits), op->power);
    OPENSSL_free(digits);
    BN_free(b);
    BN_free(a);
    BN_CTX_free(pool);
    return result;
}

static tenon_status perform(tenon_json *out, size_t *cost, tenon_arena *arena, const operation *op,
                            size_t digits)
{
    if (digits > TENON_ARITHMETIC_DIGITS || imaxabs(op->power) >= TENON_DECIMAL_HUGE / 2)
        return TENON_ERR_LIMIT;
    bool small = digits <= WORD_DIGITS;
    *cost += small ? 4 : BIGNUM_STEPS + digits + digits * digits / 1000;
    *out = small ? in_words(arena, op) : in_bignums(arena, op);
    return arena->failed ? TENON_ERR_NOMEM : TENON_OK;
}

tenon_status tenon_decimal_add(tenon_json *out, size_t *cost, tenon_arena *arena,
                               const tenon_decimal *a, const tenon_decimal *b)
{
    /* A zero takes the other's power, so that it adds no digits. */
    int64_t powers[2] = {tenon_decimal_power(a->count > 0 ? a : b),
                         tenon_decimal_power(b->count > 0 ? b : a)};
    if (imaxabs(powers[0] - powers[1]) > TENON_ARITHMETIC_DIGITS)
        return TENON_ERR_LIMIT;
    operation op = {.operands = {a, b}, .power = powers[powers[1] < powers[0]]};
    size_t digits = 0;
    for (size_t i = 0; i < 2; i++) {
        op.zeros[i] = (size_t)(powers[i] - op.power);
        if (op.operands[i]->count + op.zeros[i] > digits)
            digits = op.operands[i]->count + op.zeros[i];
    }
    return perform(out, cost, arena, &op, digits);
}

tenon_status tenon_decimal_multiply(tenon_json *out, size_t *cost, tenon_arena *arena,
                                    const tenon_decimal *a, const tenon_decimal *b)
{
    if (a->count == 0 || b->count == 0)
        a = b = a->count == 0 ? a : b;
    int64_t power = tenon_decimal_power(a);
    /* Two huge powers that cancel are not known well enough to be added. */
    if (imaxabs(power) >= TENON_DECIMAL_HUGE / 2)
        return TENON_ERR_LIMIT;
    operation op = {.multiply = true, .operands = {a, b}, .power = power + tenon_decimal_power(b)};
    return perform(out, cost, arena, &op, a->count + b->count);
}
