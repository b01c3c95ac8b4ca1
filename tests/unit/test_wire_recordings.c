/* Real tool conversations and log-probabilities, from ../shared/data/recordings-tools, and the
 * replies of the clouds, from recordings-clouds. */
#include "support/unit.h"

#include <math.h>
#include <openssl/evp.h>

#include "support/arena.h"
#include "support/decoding.h"
#include "support/folder.h"

#define RECORDINGS "../shared/data/recordings-tools/"

enum {
    MOST_BYTES_TO_SPLIT_IN_TWO = 4096
};

static tenon_arena catalog_arena;
static const tenon_catalog *catalog;

static int set_up(void **state)
{
    (void)state;
    return (int)tenon_catalog_load(&catalog, &catalog_arena, NULL, NULL, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    tenon_arena_release(&catalog_arena);
    return 0;
}

static void ignore(tenon_arena *arena, const char *path, tenon_str bytes)
{
    (void)arena, (void)path, (void)bytes;
}

static void need_recordings(void)
{
    if (each_project_file(RECORDINGS "README.md", ignore) > 0)
        return;
    if (tenon_str_is(tenon_str_of(getenv("CI")), "true"))
        fail_msg("%s", "CI=true allows no skip, and ../shared is absent");
    skip();
}

static const char *text_at(const tenon_json *node, const char *path)
{
    return tenon_json_cstr(tenon_json_at_path(node, path));
}

static tenon_str body_of(tenon_arena *arena, const tenon_json *response)
{
    tenon_str body = tenon_json_text(tenon_json_get(response, "body"));
    if (!tenon_json_is_text(tenon_json_get(response, "body_form"), "base64"))
        return body;
    unsigned char *bytes = tenon_arena_alloc(arena, body.len);
    int len = EVP_DecodeBlock(bytes, (const unsigned char *)body.ptr, (int)body.len);
    size_t padding = body.len - strcspn(body.ptr, "=");
    assert_true(len > 0);
    return (tenon_str){(const char *)bytes, (size_t)len - padding};
}

static script *script_of(tenon_arena *arena, const tenon_json *recording)
{
    static const tenon_json any_object = {.type = TENON_JSON_OBJECT};
    const char *provider = text_at(recording, "provider");
    if (strcmp(provider, "openai-chat") == 0)
        provider = "openai";
    else if (strcmp(provider, "ollama-native") == 0)
        provider = "ollama";
    tenon_str status = tenon_json_text(tenon_json_at_path(recording, "response.status"));
    const char *line =
        tenon_arena_printf(arena, "%s/claude-m prompt %.*s\n", provider, TENON_STR_ARG(status));
    script *s = tenon_arena_alloc(arena, sizeof *s);
    if (!script_read(s, arena, catalog, tenon_str_of(line)))
        abort();
    tenon_offered_tool *tool = tenon_arena_alloc(arena, sizeof *tool);
    *tool = (tenon_offered_tool){
        .name = "f", .schema = &any_object, .dialect = s->conversation.model->tool_dialect};
    s->conversation.tools = tool;
    s->conversation.tool_count = 1;
    s->conversation.plain_text = s->conversation.logprobs = true;
    s->body = body_of(arena, tenon_json_get(recording, "response"));
    return s;
}

static void assert_calls(tenon_arena *arena, const tenon_reply *reply, const tenon_json *calls)
{
    assert_int_equal(reply->tool_call_count, tenon_json_count(calls));
    for (size_t i = 0; i < reply->tool_call_count; i++) {
        const tenon_tool_call *call = &reply->tool_calls[i];
        const tenon_json *expected = tenon_json_at(calls, i);
        tenon_json arguments = json_of(arena, call->arguments.ptr);
        assert_true(tenon_str_equal(tenon_str_of(call->id), tenon_str_of(text_at(expected, "id"))));
        assert_string_equal(call->name, text_at(expected, "name"));
        assert_true(tenon_json_equal(&arguments, tenon_json_get(expected, "arguments"), arena));
    }
}

static void assert_tokens(const tenon_reply *reply, const tenon_json *tokens)
{
    assert_int_equal(reply->token_count, tenon_json_count(tokens));
    for (size_t i = 0; i < reply->token_count; i++) {
        assert_string_equal(reply->tokens[i].bytes.ptr, tenon_json_at(tokens, i)->text);
        assert_true(isfinite(reply->tokens[i].logprob) && reply->tokens[i].logprob <= 0);
    }
}

static void assert_expected(tenon_arena *arena, const tenon_reply *reply, const tenon_json *expect)
{
    const tenon_json *status = tenon_json_get(expect, "status");
    tenon_outcome outcome = TENON_OUTCOME_OK;
    if (tenon_json_is_text(status, "provider_error"))
        outcome = TENON_OUTCOME_PROVIDER_ERROR;
    else if (tenon_json_is_text(status, "truncated"))
        outcome = TENON_OUTCOME_TRUNCATED;
    else if (tenon_json_is_text(status, "refusal"))
        outcome = TENON_OUTCOME_REFUSAL;
    assert_int_equal(reply->outcome, outcome);
    if (outcome == TENON_OUTCOME_PROVIDER_ERROR || !text_at(expect, "finish"))
        return;
    assert_string_equal(reply->finish_reason, text_at(expect, "finish"));
    assert_true(tenon_str_equal(reply->text, tenon_json_text(tenon_json_get(expect, "text"))));
    assert_calls(arena, reply, tenon_json_get(expect, "calls"));
    assert_tokens(reply, tenon_json_get(expect, "tokens"));
}

static size_t replayed;

static void replay(tenon_arena *arena, const char *path, tenon_str bytes)
{
    (void)path;
    tenon_json recording = tenon_json_parse_or_null(arena, bytes);
    const script *s = script_of(arena, &recording);
    const tenon_reply *reply = script_decode_whole(arena, s);
    assert_expected(arena, reply, tenon_json_get(&recording, "expect"));
    const char *whole = reply_describe(arena, reply);
    assert_string_equal(reply_describe(arena, script_decode(arena, s, 1, 1)), whole);
    for (size_t at = 0; s->body.len <= MOST_BYTES_TO_SPLIT_IN_TWO && at < s->body.len; at++) {
        tenon_arena scratch = TENON_ARENA_INIT;
        assert_string_equal(reply_describe(&scratch, script_decode(&scratch, s, at, SIZE_MAX)),
                            whole);
        tenon_arena_release(&scratch);
    }
    replayed++;
}

static void each_recording_decodes_as_expected_however_it_is_split(void **state)
{
    (void)state;
    need_recordings();
    each_project_file(RECORDINGS "*/*.json", replay);
    assert_true(replayed >= 36);
    assert_true(each_project_file(RECORDINGS "../recordings-clouds/*/*.json", replay) >= 37);
}

static tenon_json recording_named(tenon_arena *arena, const char *name, const char *suffix)
{
    const char *path = tenon_arena_printf(arena, RECORDINGS "%s%s.json", name, suffix);
    return tenon_json_parse_or_null(arena, read_project_file(arena, path));
}

/* The request that carries a reply back, as a caller returns it. */
static tenon_json next_request(tenon_arena *arena, const script *s, const tenon_reply *reply)
{
    const tenon_provider *provider = s->conversation.model->provider;
    tenon_json none = tenon_json_null();
    tenon_json state = json_of(
        arena, tenon_json_dump(arena, reply->reasoning_state ? reply->reasoning_state : &none).ptr);
    const tenon_turn turns[] = {s->conversation.turns[0],
                                {.kind = TENON_TURN_ASSISTANT,
                                 .text = reply->text,
                                 .calls = reply->tool_calls,
                                 .call_count = reply->tool_call_count,
                                 .reasoning = {provider->name, provider->wire, &state}},
                                {.kind = TENON_TURN_TOOL_RESULTS}};
    tenon_conversation conversation = s->conversation;
    conversation.turns = turns;
    conversation.turn_count = TENON_COUNT(turns);
    tenon_notes warnings = {0};
    tenon_http_request request;
    assert_int_equal(tenon_wire_encode(&request, &warnings, arena, s->adapter, &conversation, NULL),
                     TENON_OK);
    return json_of(arena, request.body.ptr);
}

static void a_turn_goes_back_as_the_provider_accepted_it(void **state)
{
    static const struct {
        const char *name;
        const char *list;
        size_t items; /* that the assistant's turn has, after the question */
    } rows[] = {
        {"anthropic/thinking-replay", "messages", 1},
        {"bedrock/parallel", "messages", 1},
        {"gemini/parallel-signature-stream", "contents", 1},
        {"gemini/tools-and-schema", "contents", 1},
        {"openai-chat/tools-and-schema", "messages", 1},
        {"anthropic/parallel-and-schema", "messages", 1},
        {"openai-responses/reasoning-replay", "input", 2},
    };
    tenon_arena *arena = *state;
    need_recordings();
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        tenon_json first = recording_named(arena, rows[i].name, "-1");
        tenon_json second = recording_named(arena, rows[i].name, "-2");
        const script *s = script_of(arena, &first);
        tenon_json ours = next_request(arena, s, script_decode_whole(arena, s));
        const tenon_json *theirs = tenon_json_at_path(&second, "request.body");
        for (size_t j = 1; j <= rows[i].items; j++) {
            const tenon_json *sent = tenon_json_at(tenon_json_get(&ours, rows[i].list), j);
            if (!tenon_json_equal(sent, tenon_json_at(tenon_json_get(theirs, rows[i].list), j),
                                  arena))
                fail_msg("%s sends %s", rows[i].name, tenon_json_dump(arena, sent).ptr);
        }
    }
}

static void a_real_rejection_of_logprobs_names_them(void **state)
{
    tenon_arena *arena = *state;
    need_recordings();
    tenon_json recording = recording_named(arena, "mistral/error-400-logprobs", "");
    const tenon_reply *reply = script_decode_whole(arena, script_of(arena, &recording));
    assert_int_equal(reply->rejection.kind, TENON_REJECTED_PARAM);
    assert_string_equal(reply->rejection.param, "logprobs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_recording_decodes_as_expected_however_it_is_split),
        arena_test(a_turn_goes_back_as_the_provider_accepted_it),
        arena_test(a_real_rejection_of_logprobs_names_them),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
