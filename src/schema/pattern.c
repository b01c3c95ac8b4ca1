/* PCRE2's match limit restarts at each position of the subject and ignores scanning. So it cannot
 * bound the work on a long subject, or say how much was done. Each pattern is therefore compiled
 * twice. The plain version is for short subjects, under a small match limit. The other has a
 * callout before every item, which counts the steps. */
#include "schema/pattern.h"

#include <pcre2.h>

#include "base/fork_guard.h"
#include "schema/ecma.h"
#include "json/writer.h"

#define LONGEST_PATTERN ((size_t)64 << 10)
#define SHORT_SUBJECT 128
#define QUICK_MATCH_LIMIT 100
#define QUICK_MATCH_LIMIT_UNANCHORED 12 /* at each position */
#define STEPS_PER_MATCH 8
#define BYTES_PER_STEP 16
#define BACKTRACKING_BYTES ((size_t)96 << 20)
#define FIRST_STACK_BYTES (BACKTRACKING_BYTES / 64)

struct tenon_pattern {
    pcre2_code *quick;
    pcre2_code *metered; /* NULL if the callouts make it too large for PCRE2 */
    pcre2_match_context *quick_limit;
    size_t steps_per_item;
    bool anchored;
    bool has_backreference;
    bool unicode;
    bool has_unicode_words;
};

static void release(void *object)
{
    tenon_pattern *pattern = object;
    tenon_fork_guard_enter();
    pcre2_code_free(pattern->quick);
    pcre2_code_free(pattern->metered);
    tenon_fork_guard_leave();
    pcre2_match_context_free(pattern->quick_limit);
}

static pcre2_code *compile(const tenon_translation *translation, uint32_t options, int *code)
{
    tenon_str text = tenon_buf_str(&translation->text);
    PCRE2_SIZE offset;
    options |= PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_UNSET_BACKREF | PCRE2_DUPNAMES;
    /* Groups that nothing refers to need not capture, which makes backtracking cheaper. */
    if (!translation->has_backreference)
        options |= PCRE2_NO_AUTO_CAPTURE;
    return pcre2_compile((PCRE2_SPTR)text.ptr, text.len, options, code, &offset, NULL);
}

/* The caller releases translation->text, whatever happens. */
static tenon_status compile_plainly(pcre2_code **out, tenon_translation *translation,
                                    tenon_str text, bool strict, bool unicode, tenon_error *cause)
{
    if (text.len > LONGEST_PATTERN)
        return tenon_fail(cause, TENON_ERR_CONTRACT, "it is longer than %zu bytes",
                          LONGEST_PATTERN);
    *translation = tenon_ecma_translate(text, strict, unicode);
    if (translation->text.status != TENON_OK)
        return tenon_fail_nomem(cause);
    if (translation->flaw)
        return tenon_fail(cause, TENON_ERR_CONTRACT, "%s", translation->flaw);
    int code;
    *out = compile(translation, 0, &code);
    if (*out)
        return TENON_OK;
    if (code == PCRE2_ERROR_HEAP_FAILED)
        return tenon_fail_nomem(cause);
    PCRE2_UCHAR words[160];
    pcre2_get_error_message(code, words, sizeof words);
    return tenon_fail(cause, TENON_ERR_CONTRACT, "%s", (const char *)words);
}

tenon_status tenon_pattern_check_syntax(tenon_str text)
{
    tenon_translation translation = {0};
    pcre2_code *code = NULL;
    tenon_status status = compile_plainly(&code, &translation, text, true, false, NULL);
    pcre2_code_free(code);
    tenon_buf_release(&translation.text);
    return status;
}

static tenon_status prepare(tenon_pattern *pattern, const tenon_translation *translation)
{
    int code;
    uint32_t options = 0;
    pattern->metered = compile(translation, PCRE2_AUTO_CALLOUT, &code);
    pattern->quick_limit = pcre2_match_context_create(NULL);
    if (!pattern->quick_limit || (!pattern->metered && code == PCRE2_ERROR_HEAP_FAILED))
        return TENON_ERR_NOMEM;
    /* Where there is no JIT, the interpreter gives the same answers. */
    tenon_fork_guard_enter();
    pcre2_jit_compile(pattern->quick, PCRE2_JIT_COMPLETE);
    if (pattern->metered)
        pcre2_jit_compile(pattern->metered, PCRE2_JIT_COMPLETE);
    tenon_fork_guard_leave();
    pcre2_pattern_info(pattern->quick, PCRE2_INFO_ALLOPTIONS, &options);
    pattern->anchored = options & PCRE2_ANCHORED;
    pcre2_set_match_limit(pattern->quick_limit,
                          pattern->anchored ? QUICK_MATCH_LIMIT : QUICK_MATCH_LIMIT_UNANCHORED);
    pattern->has_backreference = translation->has_backreference;
    pattern->has_unicode_words = translation->has_unicode_words;
    /* A long repeat can scan far and then fail without moving the position, so charge for it
     * here. */
    pattern->steps_per_item = 1 + translation->longest_repeat / 64;
    return TENON_OK;
}

tenon_status tenon_pattern_compile(const tenon_pattern **out, tenon_arena *arena, tenon_str text,
                                   bool unicode, tenon_error *err)
{
    tenon_pattern *pattern = tenon_arena_zalloc(arena, sizeof *pattern);
    *out = NULL;
    if (!pattern || !tenon_arena_defer(arena, release, pattern))
        return tenon_fail_nomem(err);
    pattern->unicode = unicode;
    tenon_translation translation = {0};
    tenon_error cause;
    tenon_status status =
        compile_plainly(&pattern->quick, &translation, text, false, unicode, &cause);
    if (status == TENON_OK)
        status = prepare(pattern, &translation);
    tenon_buf_release(&translation.text);
    if (status == TENON_ERR_NOMEM || !tenon_arena_charge(arena, tenon_pattern_bytes(pattern)))
        return tenon_fail_nomem(err);
    if (status != TENON_OK) {
        tenon_json shown = tenon_json_string(arena, tenon_str_clip(text, 200));
        return tenon_fail(err, status, "the pattern %s is malformed: %s",
                          tenon_json_excerpt(arena, &shown, 120), cause.message);
    }
    *out = pattern;
    return TENON_OK;
}

bool tenon_pattern_is_unicode(const tenon_pattern *pattern)
{
    return pattern && pattern->unicode;
}

bool tenon_pattern_has_unicode_words(const tenon_pattern *pattern)
{
    return pattern && pattern->has_unicode_words;
}

const tenon_pattern *tenon_pattern_of(const tenon_schema_node *node)
{
    return node->plan.pattern;
}

static size_t code_bytes(const pcre2_code *code)
{
    size_t interpreted = 0;
    size_t native = 0;
    if (code) {
        pcre2_pattern_info(code, PCRE2_INFO_SIZE, &interpreted);
        pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &native);
    }
    return interpreted + native;
}

size_t tenon_pattern_bytes(const tenon_pattern *pattern)
{
    return code_bytes(pattern->quick) + code_bytes(pattern->metered);
}

typedef struct meter {
    const tenon_pattern *pattern;
    size_t steps;
    size_t position;
} meter;

static bool spend(size_t *steps, size_t cost)
{
    bool enough = *steps >= cost;
    *steps = enough ? *steps - cost : 0;
    return enough;
}

static int meter_item(pcre2_callout_block *block, void *data)
{
    meter *used = data;
    size_t position = block->current_position;
    size_t scanned = position > used->position ? position - used->position : 0;
    if (used->pattern->has_backreference && position > block->start_match)
        scanned += position - block->start_match;
    used->position = position;
    return spend(&used->steps, used->pattern->steps_per_item + scanned / BYTES_PER_STEP)
               ? 0
               : PCRE2_ERROR_CALLOUT;
}

static int search(const pcre2_code *code, tenon_str subject, pcre2_match_data *data,
                  pcre2_match_context *context)
{
    return pcre2_match(code, (PCRE2_SPTR)(subject.ptr ? subject.ptr : ""), subject.len, 0,
                       PCRE2_NO_UTF_CHECK, data, context);
}

/* Without callouts the steps cannot be counted, so they are divided among the starting
 * positions. */
static int search_unmetered(meter *used, tenon_str subject, pcre2_match_data *data,
                            pcre2_match_context *context)
{
    size_t starts = used->pattern->anchored ? 1 : subject.len + 1;
    size_t per_start = starts * (1 + subject.len / BYTES_PER_STEP);
    int result = PCRE2_ERROR_MATCHLIMIT;
    for (uint32_t limit = 16; result == PCRE2_ERROR_MATCHLIMIT && limit != 0; limit <<= 2) {
        if (per_start > used->steps / limit || !spend(&used->steps, per_start * limit))
            break;
        pcre2_set_match_limit(context, limit);
        result = search(used->pattern->quick, subject, data, context);
    }
    return result;
}

static int search_with(meter *used, tenon_str subject, pcre2_match_data *data,
                       pcre2_match_context *context)
{
    return used->pattern->metered ? search(used->pattern->metered, subject, data, context)
                                  : search_unmetered(used, subject, data, context);
}

static int search_metered(size_t *steps, const tenon_pattern *pattern, tenon_str subject,
                          pcre2_match_data *data)
{
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (!context)
        return PCRE2_ERROR_NOMEMORY;
    meter used = {pattern, *steps, 0};
    pcre2_set_callout(context, meter_item, &used);
    pcre2_set_match_limit(context, UINT32_MAX);
    pcre2_set_heap_limit(context, BACKTRACKING_BYTES >> 10);
    int result = search_with(&used, subject, data, context);
    /* Larger stacks are tried in turn, so that a memory budget is asked for about what is needed.
     * Only the last try counts as steps. */
    const meter before = used;
    for (size_t bytes = FIRST_STACK_BYTES;
         result == PCRE2_ERROR_JIT_STACKLIMIT && bytes <= BACKTRACKING_BYTES; bytes *= 8) {
        tenon_arena charged = TENON_ARENA_INIT;
        pcre2_jit_stack *stack = tenon_arena_charge(&charged, bytes)
                                     ? pcre2_jit_stack_create((size_t)1 << 20, bytes, NULL)
                                     : NULL;
        used = before;
        pcre2_jit_stack_assign(context, NULL, stack);
        result = stack ? search_with(&used, subject, data, context) : PCRE2_ERROR_NOMEMORY;
        pcre2_jit_stack_free(stack);
        tenon_arena_release(&charged);
    }
    *steps = used.steps;
    pcre2_match_context_free(context);
    return result;
}

tenon_status tenon_pattern_match(bool *out, size_t *steps, const tenon_pattern *pattern,
                                 tenon_str subject)
{
    bool is_short = subject.len <= SHORT_SUBJECT;
    size_t passes = is_short && !pattern->anchored ? 1 + subject.len / 8 : 1;
    *out = false;
    if (!spend(steps, STEPS_PER_MATCH + passes * subject.len / BYTES_PER_STEP))
        return TENON_ERR_LIMIT;
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    if (!data)
        return TENON_ERR_NOMEM;
    int result = PCRE2_ERROR_MATCHLIMIT;
    if (is_short)
        result = search(pattern->quick, subject, data, pattern->quick_limit);
    if (result < PCRE2_ERROR_NOMATCH)
        result = search_metered(steps, pattern, subject, data);
    pcre2_match_data_free(data);
    *out = result >= 0;
    if (result >= PCRE2_ERROR_NOMATCH)
        return TENON_OK;
    return result == PCRE2_ERROR_NOMEMORY ? TENON_ERR_NOMEM : TENON_ERR_LIMIT;
}
