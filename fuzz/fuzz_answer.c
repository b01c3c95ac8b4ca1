/* An answer that is ok is valid, drops no data, and would not have been hung up on as a stream.
 * The input is a line of schema and then what a model wrote. An input that does not start with a
 * schema gives the choices for one reply of answer_property.h. */
#include <ctype.h>
#include <strings.h>

#include "answer_property.h"
#include "require.h"
#include "json/reader.h"

enum {
    LONGEST_INPUT = 1000 /* too short for whitespace to count as endless */
};

static bool mentions(tenon_str text, tenon_str word)
{
    for (size_t at = 0; at + word.len <= text.len; at++) {
        if (strncasecmp(text.ptr + at, word.ptr, word.len) == 0)
            return true;
    }
    return false;
}

/* Each plain word and whole number in `part` is somewhere in `output`. */
static void require_kept(tenon_str output, const tenon_json *part)
{
    tenon_str text = tenon_json_text(part);
    bool is_plain = text.len > 0 && !mentions(text, TENON_STR("e"));
    for (size_t i = 0; i < text.len; i++)
        is_plain &= isalnum((unsigned char)text.ptr[i]) != 0;
    REQUIRE(!is_plain || mentions(output, text));
    for (size_t i = 0; i < tenon_json_count(part); i++)
        require_kept(output, &part->items[i]);
    for (size_t i = 0; part->type == TENON_JSON_OBJECT && i < part->len; i++)
        require_kept(output, &part->members[i].value);
}

/* Any object or list of several items that can be read anywhere in the text is data. */
static void require_nothing_dropped(tenon_arena *arena, const tenon_answer *answer)
{
    for (size_t i = 0; i < answer->recoveries.count; i++) {
        if (strcmp(answer->recoveries.items[i].code, "think_block") == 0)
            return;
    }
    tenon_str output = tenon_json_dump(arena, &answer->value);
    /* With these, the same number or word can be spelled in two ways. */
    if (mentions(answer->text, TENON_STR("\\")) || mentions(output, TENON_STR(".")) ||
        mentions(answer->text, TENON_STR("e0")) || mentions(answer->text, TENON_STR("e1")))
        return;
    for (size_t at = 0; at < answer->text.len; at++) {
        tenon_json part;
        size_t end;
        if (tenon_json_read_prefix(&part, &end, arena, tenon_str_skip(answer->text, at), NULL,
                                   NULL) == TENON_OK &&
            (part.type == TENON_JSON_OBJECT || tenon_json_count(&part) > 1))
            require_kept(output, &part);
    }
}

static void check_text(tenon_arena *arena, const tenon_prepared *prepared, tenon_str text)
{
    const tenon_schema *schema = prepared->contract->schema;
    tenon_answer_options options = tenon_prepared_answer_options(prepared, &tenon_policy_default);
    tenon_answer answer = tenon_answer_of(arena, &options, &(tenon_reply){.text = text});
    bool aborted = is_aborted(arena, &options, text, 1) || is_aborted(arena, &options, text, 17);
    if (answer.outcome != TENON_OUTCOME_OK) {
        REQUIRE(answer.validation.errors.count > 0);
        return;
    }
    REQUIRE(tenon_schema_validate(NULL, arena, schema, schema->root, &answer.value) ==
            TENON_VERDICT_VALID);
    /* In tool mode, only the arguments of a call are followed as a stream. */
    REQUIRE(!aborted || prepared->compiled->mode == TENON_MODE_TOOL);
    if (prepared->compiled->mode == TENON_MODE_PROMPT)
        require_nothing_dropped(arena, &answer);
}

static void check_choices(const tenon_prepared *const *prepared, tenon_str input)
{
    tenon_arena arena = TENON_ARENA_INIT;
    sample s = {.arena = &arena, .bytes = input};
    const char *fault = check_property(&s, prepared[pick(&s, PROPERTY_CONTRACTS)]);
    if (fault)
        fprintf(stderr, "%s:\n%s\n", fault, s.text);
    REQUIRE(!fault);
    tenon_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static const tenon_model *model;
    static const tenon_prepared *fixed[PROPERTY_CONTRACTS];
    const tenon_catalog *catalog;
    REQUIRE(model ||
            (tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK &&
             tenon_catalog_model(&model, &lasting, catalog, "openai/gpt-4.1", NULL) == TENON_OK &&
             prepare_property(fixed, &lasting, model)));
    const tenon_str input = {(const char *)data, size};
    if (!tenon_str_starts_with(input, "{")) {
        check_choices(fixed, input);
        return 0;
    }
    const char *newline = tenon_str_find(input, TENON_STR("\n"));
    if (!newline || size > LONGEST_INPUT || tenon_str_utf8_prefix(input) < size)
        return -1;
    const tenon_source source = {"fuzz.json", {input.ptr, (size_t)(newline - input.ptr)}};
    tenon_limits limits = tenon_limits_default;
    limits.steps = 100000;
    tenon_contract *contract;
    if (tenon_contract_read(&contract, &source, &(tenon_schema_options){.limits = &limits}, NULL))
        return -1;
    for (size_t i = 0; i < TENON_COUNT(property_modes); i++) {
        tenon_arena arena = TENON_ARENA_INIT;
        const tenon_prepared *prepared;
        if (tenon_prepare(&prepared, &arena, contract, model, property_modes[i], 0, NULL) ==
            TENON_OK)
            check_text(&arena, prepared,
                       tenon_arena_copy(&arena, tenon_str_skip(input, source.text.len + 1)));
        tenon_arena_release(&arena);
    }
    tenon_contract_release(contract);
    return 0;
}
