/* What hosts' errors and finish reasons are taken to mean. The messages follow what each host is
 * reported to send, with other names and figures. */
#include "support/unit.h"

#include "support/arena.h"
#include "support/decoding.h"

static tenon_arena arena;
static const tenon_catalog *catalog;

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

/* A script with ~ for ", whose request has a system text, a temperature and a cap of 4096. */
static script *script_of(const char *text)
{
    char *copy = tenon_arena_alloc(&arena, strlen(text) + 1);
    for (size_t i = 0; i <= strlen(text); i++)
        copy[i] = (char)(text[i] == '~' ? '"' : text[i]);
    script *s = tenon_arena_alloc(&arena, sizeof *s);
    tenon_json *params = tenon_arena_alloc(&arena, sizeof *params);
    assert_true(script_read(s, &arena, catalog, tenon_str_of(copy)));
    *params = tenon_json_parse_or_null(
        &arena, TENON_STR("{\"temperature\":0,\"reasoning_effort\":\"low\"}"));
    s->conversation.system = TENON_STR("Be brief.");
    s->conversation.params = params;
    return s;
}

static const tenon_reply *decode(const char *text)
{
    return script_decode_whole(&arena, script_of(text));
}

#define HOST "openai-compatible/m "
#define SAYS(status, message) HOST "schema " #status "\n{~error~:{~message~:~" message "~}}"
#define CODE(status, code) HOST "schema " #status "\n{~error~:{~message~:~No.~,~code~:~" code "~}}"
#define EVENT(error) HOST "schema 200\ndata: {~error~:{" error "}}\n\n"

typedef struct coded {
    const char *script;
    const char *code; /* NULL for ok */
} coded;

static void assert_codes(const coded *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tenon_reply *reply = decode(rows[i].script);
        if (!tenon_str_equal(tenon_str_of(reply->code), tenon_str_of(rows[i].code)))
            fail_msg("%s gives %s", rows[i].script, reply_describe(&arena, reply));
    }
}

static void filters_are_refusals(void **state)
{
    static const char *const scripts[] = {
        CODE(400, "data_inspection_failed"),
        CODE(400, "cyber_policy"),
        CODE(400, "1301"),
        CODE(451, "censorship_blocked"),
        CODE(403, "input_moderation_failed"),
        SAYS(400, "litellm.ContentPolicyViolationError: blocked"),
        SAYS(451, "The content you provided is blocked."),
        SAYS(500, "output new_sensitive (1027)"),
        HOST "json 400\n{~error~:{~message~:~Flagged.~,~code~:~invalid_prompt~}}",
        SAYS(400, "Content Exists Risk"),
        "gemini/m json "
        "200\n{~candidates~:[{~finishReason~:~OTHER~,~safetyRatings~:[{~blocked~:true}]}]}",
        SAYS(403, "Request blocked: a guardrail matched."),
        SAYS(400, "Output blocked by content filtering policy"),
        SAYS(400,
             "Invalid prompt: your prompt was flagged as potentially violating our usage policy."),
        SAYS(403, "m requires moderation on Acme. Your input was flagged for violence."),
        HOST "json 403\n{~code~:~permission-denied~,~error~:~Content violates usage guidelines.~}",
        HOST "json 400\n{~error~:{~innererror~:{~code~:~ResponsibleAIPolicyViolation~}}}",
        HOST "json 400\nThe response was filtered due to the content management policy.",
        HOST "json 502\n{~error~:{~message~:~Provider returned error~,~metadata~:"
             "{~raw~:~{\\~error\\~:{\\~code\\~:\\~content_filter\\~}}~}}}",
        EVENT("~code~:502,~metadata~:{~error_type~:~content_policy_violation~}"),
        EVENT("~message~:~Output data may contain inappropriate content.~"),
        HOST "json 200\n{~choices~:[{~message~:{~content~:~{}~},~finish_reason~:~stop~,"
             "~content_filter_results~:{~hate~:{~filtered~:true}}}]}",
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(scripts); i++) {
        const tenon_reply *reply = decode(scripts[i]);
        if (reply->outcome != TENON_OUTCOME_REFUSAL || reply->rejection.kind)
            fail_msg("%s gives %s", scripts[i], reply_describe(&arena, reply));
    }
}

static void errors_get_the_code_of_their_cause(void **state)
{
    static const coded rows[] = {
        {SAYS(429, "Your project has exceeded its monthly spending cap."), "quota_exceeded"},
        {SAYS(400, "You have reached your specified workspace API usage limits."),
         "quota_exceeded"},
        {SAYS(403, "Key limit exceeded (total limit)."), "quota_exceeded"},
        {SAYS(429, "Your team has either used all available credits or more."), "quota_exceeded"},
        {SAYS(429, "Request too large for m on tokens per min: Limit 30000, Requested 40000."),
         "request_too_large"},
        {SAYS(400, "acme/x is not a valid model ID"), "model_not_found"},
        {SAYS(429, "Tokens per minute: Limit 6000, Requested 9100."), "request_too_large"},
        {SAYS(429, "Tokens per minute. Limit: 6,000, Requested: 9,100."), "request_too_large"},
        {SAYS(400, "Model Not Exist"), "model_not_found"},
        {SAYS(400, "The requested model 'm' does not exist."), "model_not_found"},
        {SAYS(404, "No endpoints found for acme/x."), "model_not_found"},
        {HOST "json 400\n{~code~:~invalid-argument~,~error~:~Incorrect API key provided: x.~}",
         "authentication_failed"},
        {HOST "json 400\n{~error~:{~type~:~too_many_prompt_tokens~,~code~:400}}",
         "context_length_exceeded"},
        {SAYS(400, "This model's maximum prompt length is 131072 but the request has 537812."),
         "context_length_exceeded"},
        {EVENT("~message~:~The tokens to keep are greater than the context length~"),
         "context_length_exceeded"},
        {EVENT("~type~:~invalid_request_error~,~message~:~response_format is wrong~"),
         "schema_rejected"},
        {SAYS(400, "Could not finish the message because max_tokens was reached."), "token_limit"},
    };
    (void)state;
    assert_codes(rows, TENON_COUNT(rows));
}

static void a_word_in_passing_is_not_taken_for_the_cause(void **state)
{
    static const coded rows[] = {
        {SAYS(429, "You exceeded your current quota, please check your plan and billing."),
         "rate_limited"},
        {SAYS(429,
              "Rate limit reached on tokens per minute: Limit 6000, Used 5900, Requested 400."),
         "rate_limited"},
        {SAYS(429, "Too many tokens, please wait before trying again."), "rate_limited"},
        {SAYS(503, "The content filter is unavailable."), "overloaded"},
        {CODE(500, "content_filter_error"), "server_error"},
        {CODE(400, "invalid_prompt"), "bad_request"},
        {SAYS(400, "response_format 'moderation': 'required' lacks 'flagged'"), "schema_rejected"},
        {SAYS(400, "response_format: property 'temperature' has no type"), "schema_rejected"},
        {SAYS(403, "Your region is not supported by our policy."), "permission_denied"},
        {SAYS(400, "Invalid schema for x: 'input was flagged' is not a type."), "schema_rejected"},
        {SAYS(400, "tools.0.input_schema.properties.temperature: bad type"), "schema_rejected"},
        {SAYS(500, "Failed to parse input at pos 3: the prompt is too long"), "server_error"},
        {HOST "json 422\n{~detail~:[{~loc~:[~body~,~x~],~msg~:~bad~,~input~:~credit balance~}]}",
         "bad_request"},
        {HOST "json 400\n{~error~:{~code~:~json_validate_failed~,"
              "~failed_generation~:~{\\~note\\~: \\~max tokens reached~}}",
         "malformed_json"},
    };
    (void)state;
    assert_codes(rows, TENON_COUNT(rows));
}

static void a_rejection_names_the_part_and_the_room(void **state)
{
    static const struct {
        const char *script;
        tenon_rejection_kind kind;
        int64_t max_tokens;
        const char *setting;
    } rows[] = {
#define CAP(message, most)                                                                         \
    {SAYS(400, message), TENON_REJECTED_TOKEN_CAP, most, "max_output_tokens: " #most}
        CAP("max_tokens is too large: 4096. This model supports at most 2048 completion tokens.",
            2048),
        CAP("max_tokens: 4096 > 1024, which is the maximum allowed for m-3-20240307", 1024),
        CAP("Invalid max_tokens value, the valid range of max_tokens is [1, 2000]", 2000),
        CAP("<400> Range of max_tokens should be [1, 256]", 256),
        CAP("`max_tokens` must be less than or equal to `1024`, less than the context window",
            1024),
        CAP("maxOutputTokens of 4096, but the range is from 1 (inclusive) to 2049 (exclusive).",
            2048),
        CAP("Requests with max_tokens > 2,048 must have stream=true", 2048),
        CAP("too many tokens: max tokens must be less than or equal to 4000", 4000),
        {SAYS(400, "max_tokens is too large"), TENON_REJECTED_TOKEN_CAP, 0, NULL},
        {SAYS(400, "max_tokens must be greater than thinking.budget_tokens"), 0, 0, NULL},
#define ROOM(message, room)                                                                        \
    {SAYS(400, message), (room) ? TENON_REJECTED_CAP_FOR_PROMPT : 0, room, NULL}
        ROOM("The maximum context length is 4096 tokens. However, you requested 4191 tokens (95 in "
             "the messages, 4096 in the completion).",
             4001),
        ROOM("'max_tokens' is too large: 4096. This model's maximum context length is 6000 tokens "
             "and your request has 2104 input tokens (4096 > 6000 - 2104).",
             3896),
        ROOM("input length and `max_tokens` exceed context limit: 199000 + 4096 > 200000", 1000),
        ROOM("`inputs` tokens + `max_new_tokens` must be <= 4097. Given: 97 `inputs` tokens and "
             "4096 `max_new_tokens`",
             4000),
        ROOM("The maximum context length is 4096 tokens. However, you requested about 4396 tokens "
             "(100 of text input, 200 of tool input, 4096 in the output).",
             3796),
        ROOM("The maximum context length is 4096 tokens. However, you requested 4096 output tokens "
             "and your prompt contains at least 1 input tokens.",
             2048),
        ROOM("max_tokens=4096 cannot be greater than max_model_len=max_total_tokens=2048.", 1024),
        ROOM("The maximum context length is 4096 tokens. However, you requested 9096 tokens (5000 "
             "in the messages, 4096 in the completion).",
             0),
        ROOM("The maximum context length is 8192 tokens. However, your messages resulted in 8545 "
             "tokens.",
             0),
        ROOM("max_tokens must be at most 500 for this prompt.", 500),
        {SAYS(400, "The sum of the prompt (95) and max_tokens (4096) exceeds 4096."),
         TENON_REJECTED_CAP_FOR_PROMPT, 0, NULL},
        ROOM("prompt is too long: 213462 tokens > 200000 maximum", 0),
        ROOM("Request too large for m on tokens per minute (TPM): Limit 3000, Requested 4196",
             2900),
        ROOM("Request too large for m on tokens per minute (TPM): Limit 6000, Requested 9100", 0),
#define FIELD(script)                                                                              \
    {script, TENON_REJECTED_TOKEN_CAP_FIELD, 0, "max_tokens_field: max_completion_tokens"}
        FIELD(
            SAYS(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
        FIELD(HOST "json "
                   "422\n{~message~:{~detail~:[{~type~:~extra_forbidden~,~loc~:[~body~,~max_tokens~"
                   "],~input~:4096}]}}"),
        FIELD(HOST "json 422\nFailed to deserialize the body: unknown field `max_tokens`"),
#define SYSTEM(status, message)                                                                    \
    {SAYS(status, message), TENON_REJECTED_SYSTEM_ROLE, 0, "system_in_user_turn: true"}
        SYSTEM(400,
               "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        SYSTEM(400, "This model doesn\xE2\x80\x99t support system messages."),
        SYSTEM(400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        SYSTEM(400, "messages[0].role must be one of user, assistant"),
        SYSTEM(400, "The first message must be from the user."),
        SYSTEM(500, "Jinja Exception: System role not supported"),
        {SAYS(400, "Unsupported parameter: 'temperature'"), TENON_REJECTED_PARAM, 0,
         "params: [top_p, seed, reasoning_effort]"},
        {SAYS(400, "Argument not supported on this model: reasoningEffort"), TENON_REJECTED_PARAM,
         0, "params: [temperature, top_p, seed]"},
        {SAYS(400, "Unsupported parameter: 'seed'"), TENON_REJECTED_UNNAMED, 0,
         NULL}, /* not sent */
        {SAYS(400, "'response_format.type' must be 'text'"), TENON_REJECTED_SCHEMA, 0, NULL},
        {SAYS(501, "response_format is not implemented"), TENON_REJECTED_SCHEMA, 0, NULL},
        {SAYS(404, "No endpoints found that support tool use."), TENON_REJECTED_SCHEMA, 0, NULL},
        {SAYS(404, "No endpoints found that can handle the requested parameters."),
         TENON_REJECTED_PARAM_OR_SCHEMA, 0, NULL},
        {SAYS(404, "No endpoints found that support image input"), 0, 0, NULL},
        {SAYS(400, "Request contains an invalid argument."), TENON_REJECTED_UNNAMED, 0, NULL},
        {HOST "json 400\n", TENON_REJECTED_UNNAMED, 0, NULL},
        {SAYS(400, "Could not process image"), 0, 0, NULL},
        {SAYS(500, "temperature sensor failed"), 0, 0, NULL},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        const tenon_reply *reply = decode(rows[i].script);
        const tenon_rejection *got = &reply->rejection;
        if (got->kind != rows[i].kind || got->max_tokens != rows[i].max_tokens ||
            !tenon_str_equal(tenon_str_of(got->setting), tenon_str_of(rows[i].setting)) ||
            (got->kind && reply->transient))
            fail_msg("%s gives %s, kind %d, room %d, %s", rows[i].script, reply->code,
                     (int)got->kind, (int)got->max_tokens,
                     got->setting ? got->setting : "no setting");
    }
}

static int64_t room_beside_a_prompt_of(size_t bytes, const char *text)
{
    script *s = script_of(text);
    s->conversation.system = tenon_str_of(tenon_arena_printf(&arena, "%0*d", (int)bytes, 0));
    return script_decode_whole(&arena, s)->rejection.max_tokens;
}

static void a_minutes_allowance_blames_the_cap_only_if_it_was_counted(void **state)
{
    const char *error = SAYS(413, "Request too large (TPM): Limit 6000, Requested 6596");
    (void)state;
    assert_int_equal(room_beside_a_prompt_of(10000, error), 3500);
    assert_int_equal(room_beside_a_prompt_of(26000, error), 0);
}

static void what_was_already_changed_is_not_blamed_again(void **state)
{
    (void)state;
    script *s = script_of(SAYS(400, "System role not supported"));
    s->conversation.system_in_user_turn = true;
    assert_int_equal(script_decode_whole(&arena, s)->rejection.kind, TENON_REJECTED_UNNAMED);

    s = script_of(SAYS(400, "Unknown parameter: stream_options"));
    s->conversation.stream = true;
    assert_string_equal(script_decode_whole(&arena, s)->rejection.param, "stream_options");
    tenon_json omitted = tenon_json_array_of_one(&arena, tenon_json_literal("stream_options"));
    s->conversation.omitted_params = &omitted;
    assert_int_equal(script_decode_whole(&arena, s)->rejection.kind, TENON_REJECTED_UNNAMED);
}

#define WHOLE(choice) HOST "json 200\n{~choices~:[{~message~:{~content~:~{}~}," choice "}]"
#define FINISH(reason) WHOLE("~finish_reason~:~" reason "~") "}"
#define CHUNK(choice) "data: {~choices~:[{" choice "}]}\n\n"
#define END(reason) CHUNK("~delta~:{},~finish_reason~:~" reason "~")
#define STREAM(rest) HOST "json 200\n" CHUNK("~delta~:{~content~:~{}~}") rest
#define DONE "data: [DONE]\n\n"

static void a_finish_reason_means_the_same_from_any_host(void **state)
{
    static const coded rows[] = {
        {FINISH("STOP"), NULL},
        {FINISH("end_turn"), NULL},
        {FINISH("max_tokens"), "token_limit"},
        {FINISH("maxPredictedTokensReached"), "token_limit"},
        {FINISH("sensitive"), "content_filtered"},
        {FINISH("content_filter: PROHIBITED_CONTENT"), "content_filtered"},
        {FINISH("refusal"), "refused"},
        {FINISH("network_error"), "server_error"},
        {WHOLE("~finish_reason~:~stop~,~native_finish_reason~:~SAFETY~") "}", "content_filtered"},
        {WHOLE("~finish_reason~:~stop~,~native_finish_reason~:~max_tokens~") "}", "token_limit"},
        {WHOLE("~finish_reason~:~stop~,~native_finish_reason~:~novel~") "}", NULL},
        {STREAM(END("length") END("stop") DONE), "token_limit"},
        {STREAM(END("content_filter") END("stop") DONE), "content_filtered"},
        {STREAM(END("length") END("content_filter") END("length") DONE), "content_filtered"},
        {STREAM(END("stop") END("length") DONE), "token_limit"},
        {STREAM(END("null") END("stop") DONE), NULL},
        {"gemini/m json 200\ndata: {~candidates~:[{~finishReason~:~SAFETY~}]}\n\n"
         "data: {~candidates~:[{~finishReason~:~STOP~}]}\n\n",
         "content_filtered"},
        {"openai-responses/m json 200\n{~object~:~response~,~status~:~incomplete~,"
         "~incomplete_details~:{~reason~:~novel~}}",
         "cut_off"},
    };
    (void)state;
    assert_codes(rows, TENON_COUNT(rows));
}

static void only_a_whole_reply_under_the_cap_may_lack_its_finish(void **state)
{
    static const struct {
        const char *script;
        bool unconfirmed;
    } rows[] = {
        {WHOLE("~finish_reason~:null") "}", true},
        {FINISH("novel"), true},
        {STREAM(DONE), true},
        {"anthropic/m schema 200\n{~type~:~message~,~content~:[{~type~:~text~,~text~:~{}~}]}",
         true},
        {"gemini/m json 200\n{~candidates~:[{~content~:{~parts~:[{~text~:~{}~}]}}]}", true},
        {FINISH("stop"), false},
        {FINISH("cancelled"), false},
        {STREAM(""), false},
        {STREAM(END("novel")), false},
        {STREAM(END("length") END("novel") DONE), false},
        {STREAM("data: {~error~:{~message~:~No.~}}\n\n" DONE), false},
        {WHOLE("~finish_reason~:null") ",~usage~:{~completion_tokens~:4096}}", false},
        {"ollama/m json 200\n{~message~:{~content~:~{}~},~done~:false}", false},
        {"gemini/m json 200\ndata: {~candidates~:[{~content~:{~parts~:[{~text~:~{}~}]}}]}\n\n",
         false},
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        if (decode(rows[i].script)->finish_unconfirmed != rows[i].unconfirmed)
            fail_msg("%s", rows[i].script);
    }
}

static void a_message_beside_a_delta_is_read_once(void **state)
{
#define BOTH(delta, message) "~delta~:{~content~:~" delta "~},~message~:{~content~:~" message "~}"
#define STOP ",~finish_reason~:~stop~"
    static const char *const scripts[] = {
        HOST "json 200\n{~choices~:[{" BOTH("", "12") STOP "}]}",
        HOST "json 200\n{~choices~:[{" BOTH("12", "12") STOP "}]}",
        HOST "json 200\n" CHUNK(BOTH("1", "1")) CHUNK(BOTH("2", "12") STOP) DONE,
        HOST "json 200\n" CHUNK(BOTH("", "")) CHUNK(BOTH("", "12") STOP) DONE,
    };
    (void)state;
    for (size_t i = 0; i < TENON_COUNT(scripts); i++) {
        const tenon_reply *reply = decode(scripts[i]);
        assert_int_equal(reply->outcome, TENON_OUTCOME_OK);
        assert_string_equal(reply->text.ptr, "12");
    }
}

static void a_call_in_the_older_form_is_a_call(void **state)
{
#define CALL(members) CHUNK("~delta~:{~function_call~:{" members "}}")
    (void)state;
    const tenon_reply *reply = decode(HOST "tool 200\n" CALL("~name~:~f~,~arguments~:~{~")
                                          CALL("~arguments~:~}~") END("function_call") DONE);
    assert_int_equal(reply->tool_call_count, 1);
    assert_string_equal(reply->tool_calls[0].arguments.ptr, "{}");
    assert_int_equal(
        decode(STREAM(CALL("~name~:~~,~arguments~:~~") END("stop") DONE))->tool_call_count, 0);
}

static void a_cut_says_when_thinking_used_the_cap(void **state)
{
#define CUT(message, usage)                                                                        \
    HOST "json 200\n{~choices~:[{~message~:{" message "},~finish_reason~:~length~}]" usage "}"
    (void)state;
    assert_holds(decode(CUT("", ",~usage~:{~completion_tokens~:4096,~completion_tokens_details~:{~"
                                "reasoning_tokens~:4000}}"))
                     ->message,
                 "thinking used 4000 tokens of the cap of 4096");
    assert_holds(decode(CUT("~reasoning~:~Let me see~", ""))->message, "thinking used most");
    assert_holds(decode(CUT("~content~:~<think>Let me see~", ""))->message, "thinking used most");
    assert_null(strstr(decode(CUT("~content~:~[1, 2~,~reasoning~:~So~", ""))->message, "thinking"));
}

static void streamed_reasoning_details_go_back_joined(void **state)
{
#define DETAIL(members) CHUNK("~delta~:{~reasoning_details~:[{" members "}]}")
#define TEXT(index, rest) DETAIL("~type~:~reasoning.text~,~index~:" #index "," rest)
#define SEALED(data) DETAIL("~type~:~reasoning.encrypted~,~index~:1,~data~:~" data "~")
    (void)state;
    script *s = script_of("openrouter/m json 200\n" TEXT(0, "~text~:~Let ~,~signature~:~~")
                              TEXT(0, "~text~:~me~") TEXT(0, "~signature~:~c2ln~")
                                  TEXT(1, "~text~:~see~") SEALED("YQ") SEALED("Yg")
                                      CHUNK("~delta~:{~content~:~{}~}") END("stop") DONE);
    tenon_http_request repair;
    assert_int_equal(script_repair(&repair, &arena, s, script_decode_whole(&arena, s)), TENON_OK);
    assert_holds(
        repair.body.ptr,
        "[{\"type\":\"reasoning.text\",\"index\":0,\"text\":\"Let me\",\"signature\":\"c2ln\"},"
        "{\"type\":\"reasoning.text\",\"index\":1,\"text\":\"see\"},"
        "{\"type\":\"reasoning.encrypted\",\"index\":1,\"data\":\"YQ\"},"
        "{\"type\":\"reasoning.encrypted\",\"index\":1,\"data\":\"Yg\"}]");

    /* The fragments of two items may alternate. */
    s = script_of("openrouter/m json 200\n" TEXT(0, "~text~:~Let ~") TEXT(1, "~text~:~see~")
                      TEXT(0, "~text~:~me~") TEXT(1, "~signature~:~Yg~") TEXT(0, "~signature~:~YQ~")
                          CHUNK("~delta~:{~content~:~{}~}") END("stop") DONE);
    assert_int_equal(script_repair(&repair, &arena, s, script_decode_whole(&arena, s)), TENON_OK);
    assert_holds(
        repair.body.ptr,
        "[{\"type\":\"reasoning.text\",\"index\":0,\"text\":\"Let me\",\"signature\":\"YQ\"},"
        "{\"type\":\"reasoning.text\",\"index\":1,\"text\":\"see\",\"signature\":\"Yg\"}]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_are_refusals),
        cmocka_unit_test(errors_get_the_code_of_their_cause),
        cmocka_unit_test(a_word_in_passing_is_not_taken_for_the_cause),
        cmocka_unit_test(a_rejection_names_the_part_and_the_room),
        cmocka_unit_test(a_minutes_allowance_blames_the_cap_only_if_it_was_counted),
        cmocka_unit_test(what_was_already_changed_is_not_blamed_again),
        cmocka_unit_test(a_finish_reason_means_the_same_from_any_host),
        cmocka_unit_test(only_a_whole_reply_under_the_cap_may_lack_its_finish),
        cmocka_unit_test(a_message_beside_a_delta_is_read_once),
        cmocka_unit_test(a_call_in_the_older_form_is_a_call),
        cmocka_unit_test(a_cut_says_when_thinking_used_the_cap),
        cmocka_unit_test(streamed_reasoning_details_go_back_joined),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
