#include "lint/diff.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "lint/cursor.h"
#include "lint/within.h"

bool tenon_diff_version_changed(const tenon_contract *before, const tenon_contract *after)
{
    return after->version_is_explicit && strcmp(before->version, after->version) != 0;
}

/* Comparing the text is the only way to show that a schema with dynamic references, or a very large
 * one, is unchanged. */
static bool is_written_alike(const tenon_schema *a, const tenon_schema *b, tenon_arena *scratch)
{
    if (a->document_count != b->document_count)
        return false;
    for (size_t i = 0; i < a->document_count; i++)
        if (!tenon_str_equal(a->documents[i]->text, b->documents[i]->text))
            return false;
    return tenon_json_equal(a->root->json, b->root->json, scratch);
}

static tenon_status compare_schemas(tenon_changes *out, tenon_arena *arena, const tenon_schema *old,
                                    const tenon_schema *now, bool values_only, tenon_error *err)
{
    tenon_differ differ = {.arena = arena,
                           .changes = out,
                           .path = TENON_BUF_INIT,
                           .place = now->root,
                           .values_only = values_only};
    tenon_prover *prover = &differ.prover;
    tenon_prover_init(prover, now, old);
    bool holds = is_written_alike(old, now, &prover->arena) ||
                 tenon_within(&differ, tenon_outline_and(prover, TENON_OUTLINE_ANY, now->root, now),
                              (tenon_subschema){old->root, old});
    if (!holds && (prover->gave_up || out->count == 0)) {
        prover->steps = SIZE_MAX;
        tenon_differ_unsure(&differ, "anything else changed: the comparison ran past limits.steps "
                                     "or went too deep");
    }
    tenon_status status = tenon_buf_check(&differ.path, "a path", err);
    tenon_buf_release(&differ.path);
    return tenon_prover_finish(prover, err) == TENON_OK ? status : TENON_ERR_NOMEM;
}

static bool is_word_byte(char c)
{
    return tenon_ascii_is_alnum(c) || c == '_';
}

/* The text of a rule's check, without the whitespace that cannot change its meaning. */
static tenon_str plain_check(tenon_arena *arena, const tenon_rule *rule)
{
    tenon_str text = tenon_str_trim(tenon_json_text(rule->text));
    if (tenon_str_find(text, TENON_STR("\\")) || tenon_str_find(text, TENON_STR("//")) ||
        tenon_str_find(text, TENON_STR("\"\"\"")) || tenon_str_find(text, TENON_STR("'''")))
        return text;
    tenon_buf plain = TENON_BUF_INIT;
    char quote = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '"' || c == '\'')
            quote = (char)(quote == 0 ? c : quote == c ? 0 : quote);
        if (quote || (unsigned char)c > ' ')
            tenon_buf_putc(&plain, c);
        else if (plain.len > 0 && is_word_byte(plain.data[plain.len - 1]) &&
                 is_word_byte(text.ptr[i + 1]))
            tenon_buf_putc(&plain, ' ');
    }
    return tenon_buf_finish(&plain, arena);
}

static void compare_rule(tenon_changes *out, tenon_arena *arena, const tenon_contract *before,
                         const tenon_rule *rule, const tenon_contract *after,
                         const tenon_str *checks)
{
    tenon_str check = plain_check(arena, rule);
    const tenon_rule *namesake = NULL;
    for (size_t i = 0; i < after->rule_count; i++) {
        if (!after->rules[i].advisory && tenon_str_equal(checks[i], check))
            return;
        if (strcmp(after->rules[i].name, rule->name) == 0)
            namesake = &after->rules[i];
    }
    bool reworded = namesake && !namesake->advisory;
    tenon_change *change = TENON_PUSH(arena, out);
    if (!change)
        return;
    *change = (tenon_change){
        .code = reworded ? "undecided" : "rule_removed",
        .path = TENON_STR(""),
        .message = reworded
                       ? tenon_arena_printf(arena,
                                            "cannot tell whether the rule \"%s\" still refuses all "
                                            "that it did: its check changed",
                                            rule->name)
                       : tenon_arena_printf(arena, "the rule \"%s\" is %s", rule->name,
                                            namesake ? "now only advisory" : "gone"),
        .certain = !reworded,
        .source = namesake ? after->source : before->source,
        .offset = (namesake ? namesake : rule)->text->offset,
    };
}

static int compare_changes(const void *first, const void *second)
{
    const tenon_change *a = first;
    const tenon_change *b = second;
    int order = tenon_place_order(a->source, a->offset, b->source, b->offset);
    return order != 0 ? order : strcmp(a->message, b->message);
}

static void place_changes(tenon_changes *changes)
{
    tenon_cursor cursor = {0};
    if (changes->count > 0)
        qsort(changes->items, changes->count, sizeof *changes->items, compare_changes);
    for (size_t i = 0; i < changes->count; i++) {
        tenon_change *change = &changes->items[i];
        change->position = tenon_cursor_move(&cursor, change->source, change->offset);
    }
}

static tenon_status compare_values(tenon_changes *out, tenon_arena *arena,
                                   const tenon_contract *before, const tenon_contract *after,
                                   tenon_error *err)
{
    tenon_status status = compare_schemas(out, arena, before->schema, after->schema, false, err);
    tenon_str *checks = tenon_arena_array(arena, after->rule_count, sizeof *checks);
    for (size_t i = 0; checks && i < after->rule_count; i++)
        checks[i] = plain_check(arena, &after->rules[i]);
    for (size_t i = 0; checks && i < before->rule_count; i++)
        if (!before->rules[i].advisory)
            compare_rule(out, arena, before, &before->rules[i], after, checks);
    return status;
}

static void add_change(tenon_changes *out, tenon_arena *arena, const char *code,
                       const tenon_source *source, size_t offset, const char *message)
{
    tenon_change *change = TENON_PUSH(arena, out);
    if (change)
        *change = (tenon_change){.code = code,
                                 .path = TENON_STR(""),
                                 .message = message,
                                 .certain = true,
                                 .source = source,
                                 .offset = offset};
}

/* Each tool of `contract` that `other` lacks. */
static void add_lone_tools(tenon_changes *out, tenon_arena *arena, const tenon_contract *contract,
                           const tenon_contract *other, const char *code, const char *state)
{
    const tenon_json *written = tenon_json_get(contract->document, "tools");
    for (size_t i = 0; i < contract->tool_count; i++) {
        const char *name = contract->tools[i].contract->name;
        if (!tenon_contract_tool(other, tenon_str_of(name)))
            add_change(out, arena, code, contract->source, written->items[i].offset,
                       tenon_arena_printf(arena, "the tool %s is %s", name, state));
    }
}

static tenon_status compare_tools(tenon_changes *out, tenon_arena *arena,
                                  const tenon_contract *before, const tenon_contract *after,
                                  tenon_error *err)
{
    add_lone_tools(out, arena, after, before, "tool_added",
                   "new, so a consumer may get calls that it does not know");
    add_lone_tools(out, arena, before, after, "tool_removed", "gone");
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < after->tool_count; i++) {
        const tenon_contract *now = after->tools[i].contract;
        const tenon_tool *old = tenon_contract_tool(before, tenon_str_of(now->name));
        tenon_changes own = {0};
        if (old)
            status = compare_values(&own, arena, old->contract, now, err);
        for (size_t k = 0; k < own.count; k++) {
            tenon_change *change = TENON_PUSH(arena, out);
            own.items[k].message =
                tenon_arena_printf(arena, "the tool %s: %s", now->name, own.items[k].message);
            if (change)
                *change = own.items[k];
        }
    }
    return status;
}

tenon_status tenon_diff(tenon_changes *out, tenon_arena *arena, const tenon_contract *before,
                        const tenon_contract *after, tenon_error *err)
{
    *out = (tenon_changes){0};
    tenon_status status = TENON_OK;
    bool is_text = after->output == TENON_OUTPUT_TEXT;
    if (is_text == (before->output == TENON_OUTPUT_TEXT))
        status = compare_values(out, arena, before, after, err);
    else
        add_change(out, arena, "output_changed", after->source, after->document->offset,
                   is_text ? "the answer was JSON, and is now plain text"
                           : "the answer was plain text, and is now JSON");
    if (status == TENON_OK)
        status = compare_tools(out, arena, before, after, err);
    place_changes(out);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

tenon_status tenon_diff_values(tenon_changes *out, tenon_arena *arena, const tenon_schema *before,
                               const tenon_schema *after, tenon_error *err)
{
    *out = (tenon_changes){0};
    tenon_status status = compare_schemas(out, arena, before, after, true, err);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
