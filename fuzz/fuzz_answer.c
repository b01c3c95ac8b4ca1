/* An answer that the watch gives up on could not have been valid, and one that is ok is valid.
 * The input is a line of schema, and then what a model wrote. */
#include "request/answer.h"
#include "request/watch.h"
#include "require.h"

enum {
    LONGEST_INPUT = 1000 /* too short for whitespace to count as endless */
};

static void check_event(const char *event, void *data)
{
    (void)data;
    REQUIRE(event[0] == '{' && !strchr(event, '\n'));
}

static bool is_lost(tenon_arena *arena, const tenon_prepared *prepared, tenon_str text,
                    size_t piece)
{
    const tenon_request request = {.policy = tenon_policy_default, .on_event = check_event};
    tenon_events events = {.request = &request};
    tenon_watch *watch = tenon_watch_new(arena, prepared->compiled, &events);
    for (size_t len = piece; len < text.len; len += piece)
        tenon_watch_read(watch, (tenon_str){text.ptr, len});
    return tenon_watch_read(watch, text) == TENON_PROSPECT_LOST;
}

static void check(tenon_arena *arena, const tenon_prepared *prepared, tenon_str text)
{
    const tenon_schema *schema = prepared->contract->schema;
    const tenon_reply reply = {.text = text};
    tenon_answer answer = tenon_answer_of(arena, prepared, &reply, NULL, true);
    bool lost = is_lost(arena, prepared, text, 1) || is_lost(arena, prepared, text, 17);
    if (answer.outcome != TENON_OUTCOME_OK) {
        REQUIRE(answer.judgement.errors.count > 0);
        return;
    }
    REQUIRE(tenon_schema_validate(NULL, arena, schema, schema->root, &answer.value) ==
            TENON_VERDICT_VALID);
    /* Any text at all can be disowned by the end of a think block that was never opened. */
    REQUIRE(!lost || tenon_str_find(text, TENON_STR("</")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static const tenon_model *model;
    const tenon_catalog *catalog;
    REQUIRE(model ||
            (tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK &&
             tenon_catalog_model(&model, &lasting, catalog, "openai/gpt-4.1", NULL) == TENON_OK));
    const tenon_str input = {(const char *)data, size};
    const char *newline = tenon_str_find(input, TENON_STR("\n"));
    if (!newline || size > LONGEST_INPUT || tenon_str_utf8_prefix(input) < size)
        return -1;
    const tenon_source source = {"fuzz.json", {input.ptr, (size_t)(newline - input.ptr)}};
    tenon_limits limits = tenon_limits_default;
    limits.steps = 100000;
    tenon_contract *contract;
    if (tenon_contract_read(&contract, &source, &(tenon_schema_options){.limits = &limits}, NULL))
        return -1;
    const tenon_mode modes[] = {TENON_MODE_SCHEMA, TENON_MODE_JSON};
    for (size_t i = 0; i < TENON_COUNT(modes); i++) {
        tenon_arena arena = TENON_ARENA_INIT;
        const tenon_prepared *prepared;
        if (tenon_prepare(&prepared, &arena, contract, model, modes[i], 0, NULL) == TENON_OK)
            check(&arena, prepared,
                  tenon_arena_copy(&arena, tenon_str_skip(input, source.text.len + 1)));
        tenon_arena_release(&arena);
    }
    tenon_contract_release(contract);
    return 0;
}
