/* Conversations with tools: each format's round trip, changed state, and every allocation failing.
 */
#include "support/unit.h"

#include "support/arena.h"
#include "support/decoding.h"
#include "support/folder.h"
#include "support/nomem.h"
#include "wire/call_ids.h"
#include "wire/reasoning_state.h"

static tenon_arena shared;
static const tenon_catalog *catalog;

static int set_up(void **state)
{
    (void)state;
    return (int)tenon_catalog_load(&catalog, &shared, NULL, NULL, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    tenon_arena_release(&shared);
    return 0;
}

/* JSON written with ' for ". */
static const char *quoted(const char *text)
{
    char *copy = (char *)tenon_arena_copy(&shared, tenon_str_of(text)).ptr;
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const tenon_json *value_of(const char *text)
{
    tenon_json *value = tenon_arena_alloc(&shared, sizeof *value);
    *value = json_of(&shared, quoted(text));
    return value;
}

static script chat_with_tools(tenon_str text)
{
    script s;
    if (!script_read(&s, &shared, catalog, text))
        abort();
    tenon_conversation *conversation = &s.conversation;
    tenon_offered_tool *tool = tenon_arena_alloc(&shared, sizeof *tool);
    *tool = (tenon_offered_tool){.name = "answer",
                                 .schema = conversation->schema,
                                 .dialect = conversation->model->tool_dialect,
                                 .strict = true};
    conversation->mode = TENON_MODE_PROMPT;
    conversation->tools = tool;
    conversation->tool_count = 1;
    conversation->plain_text = true;
    conversation->params = value_of("{'stop':'END','user':'u','logprobs':true,'top_logprobs':1}");
    return s;
}

/* The body that carries the reply back twice over, and then asks for its repair. */
static const char *next_body(tenon_arena *arena, const script *s)
{
    static const tenon_json ephemeral = {.type = TENON_JSON_OBJECT};
    static const tenon_attachment file = {.name = "a.png",
                                          .media_type = "image/png",
                                          .bytes = {"png", 3},
                                          .cache_control = &ephemeral};
    static const tenon_tool_result result = {
        .text = {"No.", 3}, .attachments = &file, .attachment_count = 1, .is_error = true};
    const tenon_reply *reply = script_decode(arena, s, 100, 100);
    if (!reply)
        return NULL;
    const tenon_provider *provider = s->conversation.model->provider;
    tenon_cache_mark mark = {2, &ephemeral};
    const tenon_turn said = {.kind = TENON_TURN_ASSISTANT,
                             .text = reply->text,
                             .calls = reply->tool_calls,
                             .call_count = reply->tool_call_count,
                             .reasoning = {provider->name, provider->wire, reply->reasoning_state}};
    const tenon_turn ran = {.kind = TENON_TURN_TOOL_RESULTS, .results = &result, .result_count = 1};
    const tenon_turn turns[] = {
        {.text = TENON_STR("Which?"), .marks = {&mark, 1, 1}},
        said,
        ran,
        said,
        ran,
        {.kind = TENON_TURN_REPAIR, .text = TENON_STR("Again."), .reply = reply}};
    tenon_conversation conversation = s->conversation;
    conversation.turns = turns;
    conversation.turn_count = TENON_COUNT(turns);
    tenon_notes warnings = {0};
    tenon_http_request request;
    if (tenon_wire_encode(&request, &warnings, arena, s->adapter, &conversation, NULL) != TENON_OK)
        return NULL;
    return request.body.ptr;
}

typedef struct round_trip {
    script script;
    const char *expected;
} round_trip;

static tenon_status go_round(void *data)
{
    const round_trip *trip = data;
    tenon_arena arena = TENON_ARENA_INIT;
    const char *body = next_body(&arena, &trip->script);
    if (body)
        assert_string_equal(body, trip->expected);
    tenon_arena_release(&arena);
    return body ? TENON_OK : TENON_ERR_NOMEM;
}

static void starve_seed(tenon_arena *arena, const char *path, tenon_str bytes)
{
    (void)path;
    round_trip trip = {.script = chat_with_tools(bytes)};
    trip.expected = next_body(arena, &trip.script);
    assert_int_equal(json_of(arena, trip.expected).type, TENON_JSON_OBJECT);
    fail_each_allocation(go_round, &trip);
}

static void a_round_trip_survives_each_fault(void **state)
{
    (void)state;
    assert_true(each_project_file("fuzz/corpus/stream/*", starve_seed) > 0);
}

static const char *parts_of(const char *text, const char *state)
{
    static const tenon_tool_call calls[] = {{.name = "f"}, {.name = "g"}};
    const tenon_turn turn = {.text = tenon_str_of(text), .calls = calls, .call_count = 2};
    tenon_turn_parts parts = tenon_turn_parts_of(&shared, &turn, value_of(state));
    const char *words = "";
    for (size_t i = 0; i < parts.count; i++) {
        const tenon_turn_part *part = &parts.items[i];
        words = tenon_arena_printf(&shared, "%s[%.*s%s%.*s]", words, TENON_STR_ARG(part->text),
                                   part->call ? part->call->name : "",
                                   TENON_STR_ARG(tenon_json_text(part->state)));
    }
    return words;
}

static void a_turn_loses_nothing_whatever_its_state_says(void **state)
{
    static const char *const interleaved =
        "[{'state':1},{'text':2},{'call':'f','state':2},{'state':3},{'text':1},{'call':'g'}]";
    (void)state;
    assert_string_equal(parts_of("ABC", interleaved), "[1][AB][f2][3][C][g]");
    assert_string_equal(parts_of("Edited", interleaved), "[1][f2][3][Edited][g]");
    assert_string_equal(parts_of("Aé", interleaved), "[1][f2][3][Aé][g]");
    assert_string_equal(parts_of("", interleaved), "[1][f2][3][g]");
    assert_string_equal(parts_of("A", "[{'state':1},{'call':'f'}]"), "[1][A][f][g]");
    assert_string_equal(parts_of("A", "[{'call':'other','state':1}]"), "[A][f][g]");
    assert_string_equal(parts_of("A", "[7,null,{'text':-1},{'text':9e99},{'call':[]}]"),
                        "[A][f][g]");
    assert_string_equal(parts_of("A", "'no list'"), "[A][f][g]");
}

static void many_equal_ids_all_come_to_differ(void **state)
{
    enum {
        COUNT = 1500
    };
    static const char *given[COUNT];
    (void)state;
    tenon_call_ids ids = tenon_call_ids_new(&shared, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        /* Every third is one that was made before. */
        given[i] = tenon_call_ids_fit(&ids, i % 3 == 2 ? given[i - 1] : "a.b", TENON_CALL_ID_SHORT);
        assert_int_equal(strlen(given[i]), 9);
        for (size_t j = 0; j < i; j++)
            assert_true(strcmp(given[i], given[j]) != 0);
    }
}

static const tenon_reply *decoded(const char *text)
{
    script *s = tenon_arena_alloc(&shared, sizeof *s);
    *s = chat_with_tools(tenon_str_of(quoted(text)));
    return script_decode(&shared, s, 1, 1);
}

#define SHOWN_THEN(text)                                                                           \
    "openai-responses/m prompt 200\ndata: {'type':'response.output_text.delta','delta':'ab'}\n\n"  \
    "data: {'type':'response.completed','response':{'status':'completed','output':[{'type':"       \
    "'message','content':[{'type':'output_text','text':'" text "'}]}]}}\n\n"

static void plain_text_is_every_block_and_only_grows(void **state)
{
    (void)state;
    assert_string_equal(decoded("anthropic/m prompt 200\n{'stop_reason':'end_turn','content':["
                                "{'type':'text','text':'a'},{'type':'thinking','thinking':'x'},"
                                "{'type':'text','text':' '},{'type':'text','text':'b'}]}")
                            ->text.ptr,
                        "a b");
    assert_string_equal(decoded(SHOWN_THEN("abc"))->text.ptr, "abc");
    assert_string_equal(decoded(SHOWN_THEN("xyz"))->text.ptr, "ab");
}

static void each_shape_of_logprobs_gives_the_same_tokens(void **state)
{
    static const char *const scripts[] = {
        "openai/m prompt 200\n{'choices':[{'finish_reason':'stop','message':{'content':'a'},"
        "'logprobs':{'content':[{'token':'?','bytes':[97],'logprob':-1.5}]}}]}",
        "gemini/m prompt 200\n{'candidates':[{'finishReason':'STOP','logprobsResult':"
        "{'chosenCandidates':[{'token':'a','logProbability':-1.5}]}}]}",
        "cohere/m prompt "
        "200\n{'finish_reason':'COMPLETE','logprobs':[{'text':'a','logprobs':[-1,-0.5]}]}",
        "cohere/m prompt 200\ndata: "
        "{'type':'content-delta','delta':{},'logprobs':{'text':'a','logprobs':[-1.5]}}\n\n",
        "ollama/m prompt "
        "200\n{'done':true,'logprobs':[{'token':'a','bytes':[999],'logprob':-1.5}]}",
        "openai-responses/m prompt "
        "200\n{'status':'completed','output':[{'type':'message','content':"
        "[{'type':'output_text','text':'a','logprobs':[{'token':'a','logprob':-1.5}]}]}]}",
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(scripts); i++) {
        const tenon_reply *reply = decoded(scripts[i]);
        assert_int_equal(reply->token_count, 1);
        assert_string_equal(reply->tokens->bytes.ptr, "a");
        assert_true(reply->tokens->logprob == -1.5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_trip_survives_each_fault),
        cmocka_unit_test(a_turn_loses_nothing_whatever_its_state_says),
        cmocka_unit_test(many_equal_ids_all_come_to_differ),
        cmocka_unit_test(plain_text_is_every_block_and_only_grows),
        cmocka_unit_test(each_shape_of_logprobs_gives_the_same_tokens),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
