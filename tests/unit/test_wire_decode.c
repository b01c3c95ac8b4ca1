/* The responses in fuzz/corpus/stream are written for these tests, after each vendor's reference.
 */
#include "support/unit.h"

#include "support/arena.h"
#include "support/decoding.h"
#include "support/folder.h"

#define SEEDS "fuzz/corpus/stream/"
#define ANSWER "{\"café\":9007199254740993.10}"

static tenon_arena arena;
static const tenon_catalog *catalog;

enum {
    BYTES_BEFORE_EVENT_TYPE = 27 /* in a binary frame whose first header is that type */
};

static int set_up(void **state)
{
    (void)state;
    return (int)tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    tenon_arena_release(&arena);
    return 0;
}

static script script_of(tenon_str text)
{
    script s;
    if (!script_read(&s, &arena, catalog, text))
        abort();
    return s;
}

static script seed(const char *name)
{
    return script_of(read_project_file(&arena, tenon_arena_printf(&arena, SEEDS "%s", name)));
}

static const tenon_reply *decode(script s)
{
    script *kept = tenon_arena_alloc(&arena, sizeof s);
    *kept = s;
    return script_decode_whole(&arena, kept);
}

static void assert_same_when_split(const script *s, const char *whole, size_t first, size_t piece)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    assert_string_equal(reply_describe(&scratch, script_decode(&scratch, s, first, piece)), whole);
    tenon_arena_release(&scratch);
}

static void split_everywhere(tenon_arena *scratch, const char *path, tenon_str bytes)
{
    (void)path;
    script s = script_of(bytes);
    const char *whole = reply_describe(scratch, script_decode_whole(scratch, &s));
    assert_same_when_split(&s, whole, 1, 1);
    for (size_t at = 0; at < s.body.len; at++)
        assert_same_when_split(&s, whole, at, SIZE_MAX);
}

static void a_split_at_any_byte_changes_nothing(void **state)
{
    (void)state;
    assert_true(each_project_file(SEEDS "*", split_everywhere) >= 30);
}

static void split_recording(tenon_arena *scratch, const char *path, tenon_str bytes)
{
    tenon_json recording = tenon_json_parse_or_null(scratch, bytes);
    const char *provider = tenon_json_cstr(tenon_json_get(&recording, "provider"));
    if (strcmp(provider, "openai-chat") == 0 || strstr(path, "/recordings/ollama/"))
        provider = "openai-compatible";
    tenon_str status = tenon_json_text(tenon_json_at_path(&recording, "response.status"));
    const char *mode = tenon_json_at_path(&recording, "tool") ? "tool" : "prompt";
    script s = script_of(tenon_str_of(
        tenon_arena_printf(scratch, "%s/m %s %.*s\n", provider, mode, TENON_STR_ARG(status))));
    s.body = tenon_json_text(tenon_json_at_path(&recording, "response.body"));
    const char *whole = reply_describe(scratch, script_decode_whole(scratch, &s));
    assert_same_when_split(&s, whole, 1, 1);
    assert_same_when_split(&s, whole, 3, 37);
}

static void real_recordings_decode_alike_byte_by_byte(void **state)
{
    (void)state;
    if (each_project_file("../shared/data/recordings/*/*.json", split_recording) > 0 &&
        each_project_file("../shared/data/recordings-local/*.json", split_recording) > 0)
        return;
    if (tenon_str_is(tenon_str_of(getenv("CI")), "true"))
        fail_msg("%s", "CI=true allows no skip, and ../shared is absent");
    skip();
}

static void a_stream_gives_what_the_whole_reply_does(void **state)
{
    static const struct {
        const char *name;
        const char *replayed; /* what the provider wants back in a repair */
    } rows[] = {
        {"chat-text", "\"role\":\"assistant\""},
        {"chat-tool", "\"reasoning_content\":\"Let me see.\""},
        {"responses-text", "\"phase\":\"commentary\""},
        {"responses-tool", "\"encrypted_content\":\"c2VhbGVk\""},
        {"anthropic-text", "\"thinking\":\"Let me see.\",\"signature\":\"c2ln\""},
        {"anthropic-tool", "\"input\":" ANSWER},
        {"gemini-text", "{\"text\":\"\",\"thoughtSignature\":\"c2ln\"}"},
        {"gemini-tool", "\"args\":" ANSWER "},\"thoughtSignature\":\"c2ln\""},
        {"ollama-text", "\"role\":\"assistant\""},
        {"ollama-tool", "\"arguments\":" ANSWER},
        {"bedrock-text", "{\"text\":\"Let me see.\",\"signature\":\"c2ln\"}"},
        {"bedrock-tool", "\"input\":" ANSWER},
        {"cohere-text", "\"role\":\"assistant\""},
        {"cohere-tool", "\"tool_plan\":\"Let me see.\""},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        script s = seed(tenon_arena_printf(&arena, "%s-stream", rows[i].name));
        const tenon_reply *reply = decode(s);
        const tenon_reply *whole =
            decode(seed(tenon_arena_printf(&arena, "%s-whole", rows[i].name)));
        assert_string_equal(reply_describe(&arena, reply), reply_describe(&arena, whole));

        bool calls = s.conversation.mode == TENON_MODE_TOOL;
        assert_int_equal(reply->outcome, TENON_OUTCOME_OK);
        assert_int_equal(reply->tool_call_count, calls);
        assert_string_equal(calls ? reply->tool_calls[0].arguments.ptr : reply->text.ptr, ANSWER);
        assert_int_equal(reply->usage.input_tokens, 30);
        assert_int_equal(reply->usage.output_tokens, 9);
        assert_int_equal(reply->usage.cached_input_tokens, strstr(rows[i].name, "ollama") ? 0 : 10);

        tenon_http_request repair;
        assert_int_equal(script_repair(&repair, &arena, &s, reply), TENON_OK);
        assert_holds(repair.body.ptr, rows[i].replayed);
    }
}

static void cut_everywhere(tenon_arena *scratch, const char *path, tenon_str bytes)
{
    if (strstr(path, "-in-stream"))
        return;
    script s = script_of(bytes);
    size_t end = s.body.len; /* of the last event, after which only framing is left */
    while (strchr("\r\n", s.body.ptr[end - 1]) ||
           (s.body.ptr[0] == '[' && s.body.ptr[end - 1] == ']'))
        end--;
    /* Bedrock's last frame holds only the usage, and the frame with the finish reason ends it. */
    const char *usage =
        strstr(path, "/bedrock-") ? tenon_str_find(s.body, TENON_STR("metadata")) : NULL;
    if (usage)
        end = (size_t)(usage - s.body.ptr) - BYTES_BEFORE_EVENT_TYPE;
    for (s.body.len = 0; s.body.len < end; s.body.len++) {
        if (script_decode_whole(scratch, &s)->outcome == TENON_OUTCOME_OK)
            fail_msg("%s is complete after %zu of %zu bytes", path, s.body.len, end);
    }
}

static void a_reply_without_its_end_is_never_complete(void **state)
{
    (void)state;
    assert_true(each_project_file(SEEDS "*-stream", cut_everywhere) >= 12);
    assert_int_equal(each_project_file(SEEDS "*-whole", cut_everywhere), 14);
}

static void failures_in_the_seeds_are_named(void **state)
{
    static const char *const rows[][3] = {
        {"chat-refusal", "refused", "I cannot."},
        {"chat-error-in-stream", "server_error", "upstream fell over"},
        {"chat-failed-generation", "malformed_json", "Failed to generate JSON."},
        {"chat-web-page", "server_error", "an HTML page titled \"502 Bad Gateway\""},
        {"responses-quota-in-stream", "quota_exceeded", "No credit."},
        {"anthropic-overloaded-in-stream", "overloaded", "Overloaded"},
        {"bedrock-throttled-in-stream", "rate_limited", "Too many tokens"},
        {"gemini-bare-error-in-stream", "overloaded", "Try later {}"},
        {"gemini-retry-delay", "rate_limited", "Slow down."},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        const tenon_reply *reply = decode(seed(rows[i][0]));
        assert_string_equal(reply->code, rows[i][1]);
        assert_holds(reply->message, rows[i][2]);
    }
    assert_int_equal(decode(seed("gemini-retry-delay"))->retry_after_ms, 4500);
    assert_string_equal(decode(seed("chat-failed-generation"))->replay_text.ptr, "{oops");
    assert_string_equal(decode(seed("chat-chunked-content"))->text.ptr, ANSWER);
}

#define CHAT(reason)                                                                               \
    "openai/m json 200\n{'choices':[{'message':{'content':'{}'},'finish_reason':" reason "}]}"
#define RESPONSES(rest) "openai-responses/m json 200\n{'object':'response'," rest "}"
#define INCOMPLETE(reason)                                                                         \
    RESPONSES("'status':'incomplete','incomplete_details':{'reason':'" reason "'}")
#define ANTHROPIC(reason)                                                                          \
    "anthropic/m schema 200\n{'content':[{'type':'text','text':'{}'}],'stop_reason':'" reason "'}"
#define GEMINI(reason) "gemini/m json 200\n{'candidates':[{'finishReason':'" reason "'}]}"
#define COHERE(reason) "cohere/m json 200\n{'finish_reason':'" reason "'}"

/* With ' for ", to be readable. */
static script quoted(const char *text)
{
    char *copy = tenon_arena_alloc(&arena, strlen(text) + 1);
    for (size_t i = 0; i <= strlen(text); i++)
        copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    return script_of(tenon_str_of(copy));
}

static void each_ending_and_error_has_its_code(void **state)
{
    static const struct {
        const char *script;
        const char *code;
        bool transient;
    } rows[] = {
        {CHAT("'length'"), "token_limit", false},
        {CHAT("'content_filter'"), "content_filtered", false},
        {CHAT("'insufficient_system_resource'"), "overloaded", true},
        {CHAT("'novel'"), "unexpected_finish", false},
        {CHAT("null"), "cut_off", false},
        {"openai/m json 200\n{'choices':[]}", "empty_reply", true},
        {"openai/m json 200\n{'hello':1}", "unexpected_reply", false},
        {"openai/m json 200\n<html>", "unexpected_reply", false},
        {"openai/m json 200\n", "incomplete_reply", true},
        {"openai/m json 200\ndata: {oops}\n\n", "malformed_reply", true},
        {"openai/m json 301\n", "redirect_not_followed", false},
        {"openai/m json 401\n{'error':{'message':'No.'}}", "authentication_failed", false},
        {"openai/m json 409\n{}", "server_error", true},
        {"openai/m json 429\n{'error':{'code':'rate_limit_exceeded'}}", "rate_limited", true},
        {"openai/m json 429\n{'error':{'type':'insufficient_quota'}}", "quota_exceeded", false},
        {"openai/m schema 400\n{'error':{'message':'Invalid schema for x'}}", "schema_rejected",
         false},
        {"openai/m prompt 400\n{'error':{'message':'Invalid schema for x'}}", "bad_request", false},
        {"azure/m json 400\n{'error':{'code':'content_filter'}}", "content_filtered", false},
        {"mistral/m json 422\n{'detail':[{'type':'extra_forbidden'}]}", "bad_request", false},
        {INCOMPLETE("max_output_tokens"), "token_limit", false},
        {INCOMPLETE("reasoning_deadline_exceeded"), "cut_off", false},
        {INCOMPLETE("content_filter"), "content_filtered", false},
        {RESPONSES("'status':'failed','error':{'code':'bio_policy'}"), "content_filtered", false},
        {RESPONSES("'status':'failed','error':{'code':'server_error'}"), "server_error", true},
        {RESPONSES("'status':'failed','error':{'code':'invalid_prompt'}"), "bad_request", false},
        {RESPONSES("'status':'queued'"), "unexpected_finish", false},
        {RESPONSES("'status':'completed','output':[{'type':'message','content':"
                   "[{'type':'refusal','refusal':'No.'}]}]"),
         "refused", false},
        {ANTHROPIC("max_tokens"), "token_limit", false},
        {ANTHROPIC("model_context_window_exceeded"), "cut_off", false},
        {ANTHROPIC("refusal"), "refused", false},
        {ANTHROPIC("schema_enforcement_failed"), "schema_enforcement_failed", false},
        {ANTHROPIC("pause_turn"), "unexpected_finish", false},
        {"anthropic/m tool 529\n{'type':'error','error':{'type':'overloaded_error'}}", "overloaded",
         true},
        {"anthropic/m tool 429\n{'error':{'type':'rate_limit_error','details':"
         "{'error_code':'enforced_spend_limit_reached'}}}",
         "quota_exceeded", false},
        {GEMINI("MAX_TOKENS"), "token_limit", false},
        {GEMINI("CONTINUATION"), "cut_off", false},
        {GEMINI("RECITATION"), "content_filtered", false},
        {GEMINI("MALFORMED_FUNCTION_CALL"), "tool_call_mismatch", false},
        {GEMINI("MISSING_THOUGHT_SIGNATURE"), "unexpected_finish", false},
        {"gemini/m json 200\n{'promptFeedback':{'blockReason':'OTHER'}}", "content_filtered",
         false},
        {"gemini/m json 200\n{'usageMetadata':{}}", "empty_reply", true},
        {"gemini/m json 400\n{'error':{'details':[{'reason':'API_KEY_INVALID'}]}}",
         "authentication_failed", false},
        {"gemini/m json 429\n{'error':{'details':[{'violations':[{'quotaId':'CallsPerDay'}]}]}}",
         "quota_exceeded", false},
        {"gemini/m schema 400\n{'error':{'message':'has too many states'}}", "schema_rejected",
         false},
        {"ollama/m json 200\n{'done':true,'done_reason':'load'}", "unexpected_finish", false},
        {"ollama/m tool 400\n{'error':'m does not support tools'}", "schema_rejected", false},
        {"ollama/m json 404\n404 page not found", "not_found", false},
        {COHERE("MAX_TOKENS"), "token_limit", false},
        {COHERE("TIMEOUT"), "provider_timeout", true},
        {"cohere/m json 402\n{'message':'Pay up.'}", "quota_exceeded", false},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        const tenon_reply *reply = decode(quoted(rows[i].script));
        if (!tenon_str_is(tenon_str_of(reply->code), rows[i].code) ||
            reply->transient != rows[i].transient)
            fail_msg("%s gives %s", rows[i].script, reply_describe(&arena, reply));
    }
}

static void what_must_not_be_replayed_is_not(void **state)
{
    (void)state;
    const tenon_reply *discarded = decode(quoted(ANTHROPIC("schema_enforcement_failed")));
    assert_null(discarded->replay);
    assert_int_equal(discarded->replay_text.len, 0);

    const tenon_reply *broken =
        decode(quoted("openai/m tool 200\n{'choices':[{'finish_reason':'tool_calls','message':"
                      "{'tool_calls':[{'id':'c','function':{'name':'f','arguments':'{x'}}]}}]}"));
    assert_null(broken->replay);
    assert_string_equal(broken->replay_text.ptr, "{x");
}

static void headers_advise_on_retrying(void **state)
{
    static const struct {
        tenon_header header;
        int64_t delay;
        bool transient;
    } rows[] = {
        {{"retry-after", "2"}, 2000, true},
        {{"retry-after", " 0.25 "}, 250, true},
        {{"retry-after-ms", "75"}, 75, true},
        {{"retry-after", "Thu, 01 Jan 1970 00:01:00 GMT"}, 50000, true},
        {{"retry-after", "99999999999999999999999"}, 31622400000, true},
        {{"retry-after", "soon"}, -1, true},
        {{"x-should-retry", "false"}, -1, false},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        script s = quoted("openai/m json 429\n{}");
        tenon_header header = rows[i].header;
        s.head.headers = (tenon_headers){&header, 1, 1};
        s.head.received_unix_ms = 10000;
        const tenon_reply *reply = decode(s);
        assert_int_equal(reply->retry_after_ms, rows[i].delay);
        assert_int_equal(reply->transient, rows[i].transient);
    }
}

static void a_providers_words_are_one_harmless_line(void **state)
{
    (void)state;
    const tenon_reply *reply =
        decode(quoted("openai/m json 400\n{'error':{'message':'a\\n\\u001b[2Jb\\u009bc'}}"));
    assert_string_equal(reply->message, "the request was rejected (HTTP 400): a [2Jb c");
}

static void a_missing_local_model_comes_with_the_command_that_fetches_it(void **state)
{
    (void)state;
    const tenon_reply *reply =
        decode(quoted("ollama/tiny:1b json 404\n{'error':'model not found'}"));
    assert_string_equal(reply->code, "model_not_found");
    assert_holds(reply->message, "`ollama pull tiny:1b`");
}

static void a_reply_past_the_limit_is_refused(void **state)
{
    (void)state;
    script s = seed("anthropic-text-whole");
    s.limits.reply_bytes = s.body.len;
    assert_int_equal(decode(s)->outcome, TENON_OUTCOME_OK);
    s.limits.reply_bytes--;
    assert_string_equal(decode(s)->code, "reply_too_large");
    assert_holds(decode(s)->message, "limits.reply_bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_at_any_byte_changes_nothing),
        cmocka_unit_test(real_recordings_decode_alike_byte_by_byte),
        cmocka_unit_test(a_stream_gives_what_the_whole_reply_does),
        cmocka_unit_test(a_reply_without_its_end_is_never_complete),
        cmocka_unit_test(failures_in_the_seeds_are_named),
        cmocka_unit_test(each_ending_and_error_has_its_code),
        cmocka_unit_test(what_must_not_be_replayed_is_not),
        cmocka_unit_test(headers_advise_on_retrying),
        cmocka_unit_test(a_providers_words_are_one_harmless_line),
        cmocka_unit_test(a_missing_local_model_comes_with_the_command_that_fetches_it),
        cmocka_unit_test(a_reply_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
