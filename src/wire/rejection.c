#include "wire/rejection.h"

#include "base/buf.h"
#include "contract/policy.h"
#include "wire/params.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    /* A smaller number in a message is a version, an index or the low end of a range. */
    SMALLEST_MAXIMUM = 64,
    FEWEST_CHARACTERS_PER_TOKEN = 3, /* in ordinary text */
    HTTP_BAD_REQUEST = 400,
    HTTP_UNPROCESSABLE = 422,
};

/* Hosts word this in many ways, but their maximum is always the largest number below the cap. */
static int64_t stated_maximum(const tenon_conversation *conversation, tenon_str message)
{
    int64_t cap = tenon_wire_token_cap(conversation);
    int64_t largest = tenon_signals_number(
                          &conversation->model->signals->token_counts.exclusive_maximum, message) -
                      1;
    if (largest >= SMALLEST_MAXIMUM && largest < cap)
        return largest;
    largest = 0;
    for (size_t at = 1; at < message.len; at++) {
        int64_t number;
        if (!strchr(" `'\"[(,:=<>", message.ptr[at - 1]))
            continue;
        at += tenon_signals_read_number(&number, tenon_str_skip(message, at));
        bool is_status = number == HTTP_BAD_REQUEST || number == HTTP_UNPROCESSABLE;
        if (number >= SMALLEST_MAXIMUM && number < cap && number > largest && !is_status)
            largest = number;
    }
    return largest;
}

static tenon_rejection of_token_cap(tenon_arena *arena, const tenon_conversation *conversation,
                                    tenon_str message)
{
    tenon_rejection rejection = {.kind = TENON_REJECTED_TOKEN_CAP,
                                 .max_tokens = stated_maximum(conversation, message)};
    if (rejection.max_tokens > 0)
        rejection.setting =
            tenon_arena_printf(arena, "max_output_tokens: %lld", (long long)rejection.max_tokens);
    return rejection;
}

static tenon_rejection of_token_cap_field(tenon_arena *arena,
                                          const tenon_conversation *conversation)
{
    tenon_conversation changed = *conversation;
    changed.other_cap_field = !conversation->other_cap_field;
    const char *other = tenon_wire_token_cap_field(&changed);
    if (!other)
        return (tenon_rejection){0};
    return (tenon_rejection){.kind = TENON_REJECTED_TOKEN_CAP_FIELD,
                             .setting = tenon_arena_printf(arena, "max_tokens_field: %s", other)};
}

static const char *params_without(tenon_arena *arena, const tenon_conversation *conversation,
                                  const char *rejected)
{
    const tenon_json *params = conversation->model->quirks.params;
    tenon_buf list = TENON_BUF_INIT;
    for (size_t i = 0; i < tenon_json_count(params); i++) {
        const char *name = params->items[i].text;
        if (strcmp(name, rejected) != 0 && !tenon_wire_omits(conversation, name))
            tenon_buf_printf(&list, "%s%s", list.len > 0 ? ", " : "", name);
    }
    return tenon_arena_printf(arena, "params: [%s]", tenon_buf_finish(&list, arena).ptr);
}

static tenon_rejection of_param(tenon_arena *arena, const tenon_conversation *conversation,
                                const char *name)
{
    const tenon_quirks *quirks = &conversation->model->quirks;
    tenon_rejection rejection = {.kind = TENON_REJECTED_PARAM, .param = name};
    bool sent;
    if (strcmp(name, "stream") == 0) {
        sent = tenon_wire_streams(conversation);
        rejection.setting = tenon_arena_printf(arena, "unstreamed_modes: [%s]",
                                               tenon_mode_name(conversation->mode));
    } else if (strcmp(name, "stream_options") == 0) {
        sent = tenon_wire_streams(conversation) && quirks->stream_options;
        rejection.setting = "stream_options: false";
    } else if (strcmp(name, "parallel_tool_calls") == 0) {
        sent = tenon_wire_switches_off_parallel_calls(conversation);
        rejection.setting = "single_tool_call: false";
    } else if (strcmp(name, "logprobs") == 0) {
        sent = tenon_wire_wants_logprobs(conversation);
        rejection.setting = "logprobs: false";
    } else {
        tenon_notes unused = {0};
        tenon_json params = tenon_wire_choose_params(&unused, arena, conversation);
        sent = tenon_json_get(&params, name);
        rejection.setting = tenon_wire_param_field(conversation, name)
                                ? tenon_arena_printf(arena, "param_fields: {%s: null}", name)
                                : params_without(arena, conversation, name);
    }
    return sent && !tenon_wire_omits(conversation, name) ? rejection : (tenon_rejection){0};
}

tenon_rejection tenon_rejection_of_part(tenon_arena *arena, const tenon_conversation *conversation,
                                        const char *part, tenon_str message)
{
    tenon_rejection rejection = {0};
    if (strcmp(part, "token_cap") == 0) {
        rejection = of_token_cap(arena, conversation, message);
    } else if (strcmp(part, "token_cap_field") == 0) {
        rejection = of_token_cap_field(arena, conversation);
    } else if (strcmp(part, "system_role") == 0) {
        if (conversation->system.len > 0 && !tenon_wire_folds_system(conversation))
            rejection = (tenon_rejection){.kind = TENON_REJECTED_SYSTEM_ROLE,
                                          .setting = "system_in_user_turn: true"};
    } else if (strcmp(part, "schema") == 0) {
        if (conversation->mode != TENON_MODE_PROMPT)
            rejection.kind = TENON_REJECTED_SCHEMA;
    } else if (strcmp(part, "reasoning_state") == 0) {
        for (size_t i = 0; i < conversation->turn_count; i++) {
            if (tenon_wire_state_to_send(conversation, &conversation->turns[i]))
                rejection.kind = TENON_REJECTED_REASONING_STATE;
        }
    } else if (strcmp(part, "param_or_schema") == 0) {
        rejection.kind = TENON_REJECTED_PARAM_OR_SCHEMA;
    } else {
        rejection = of_param(arena, conversation, part);
    }
    return rejection;
}

static tenon_rejection room_for(int64_t tokens)
{
    if (tokens <= 0)
        return (tenon_rejection){0};
    return (tenon_rejection){.kind = TENON_REJECTED_CAP_FOR_PROMPT, .max_tokens = tokens};
}

tenon_rejection tenon_rejection_of_context(const tenon_conversation *conversation,
                                           tenon_str message)
{
    const tenon_token_counts *phrases = &conversation->model->signals->token_counts;
    int64_t cap = tenon_wire_token_cap(conversation);
    int64_t limit = tenon_signals_number(&phrases->limit, message);
    int64_t prompt = tenon_signals_number(&phrases->prompt, message);
    int64_t total = tenon_signals_number(&phrases->total, message);
    /* The total also counts the tools, which the figure for the prompt may not. */
    if (total - cap > prompt)
        prompt = total - cap;
    if (limit > 0 && prompt >= limit)
        return (tenon_rejection){0};
    if (limit > 0 && prompt > 0 && !tenon_signals_match(&phrases->lower_bound, message))
        return room_for(limit - prompt < cap ? limit - prompt : 0);
    if (!tenon_signals_match(&phrases->cap_was_counted, message))
        return (tenon_rejection){0};
    int64_t room = limit > 0 ? 0 : tenon_signals_number(&phrases->room, message);
    if (room > 0 && room < cap)
        return room_for(room);
    /* The size of the prompt is unknown, so it gets half of the context. */
    return (tenon_rejection){.kind = TENON_REJECTED_CAP_FOR_PROMPT,
                             .max_tokens = limit / 2 < cap ? limit / 2 : 0};
}

typedef struct prompt_size {
    int64_t bytes;
    int64_t characters; /* a run of spaces counts as one, because it takes few tokens */
    bool has_files;     /* their size in tokens is unknown */
} prompt_size;

static void measure(prompt_size *size, tenon_str text)
{
    size->bytes += (int64_t)text.len;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        bool continues_space = byte <= ' ' && i > 0 && (unsigned char)text.ptr[i - 1] <= ' ';
        size->characters += (byte & 0xC0) != 0x80 && !continues_space;
    }
}

static prompt_size size_of_prompt(tenon_arena *arena, const tenon_conversation *conversation)
{
    prompt_size size = {0};
    measure(&size, conversation->system);
    if (conversation->mode & (TENON_MODE_SCHEMA | TENON_MODE_TOOL))
        measure(&size, tenon_json_dump(arena, conversation->schema));
    for (size_t i = 0; i < conversation->tool_count; i++) {
        measure(&size, conversation->tools[i].description);
        measure(&size, tenon_json_dump(arena, conversation->tools[i].schema));
    }
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        measure(&size, turn->text);
        size.has_files |= turn->attachment_count > 0;
        for (size_t j = 0; j < turn->call_count; j++)
            measure(&size, turn->calls[j].arguments);
        for (size_t j = 0; j < turn->result_count; j++) {
            measure(&size, turn->results[j].text);
            size.has_files |= turn->results[j].attachment_count > 0;
        }
    }
    return size;
}

/* Hosts do not say whether their total includes the cap. It is taken to when the cap alone is over
 * the limit, or when the prompt is too short to be the total but long enough to be the rest. */
tenon_rejection tenon_rejection_of_allowance(tenon_arena *arena,
                                             const tenon_conversation *conversation,
                                             tenon_str message)
{
    const tenon_token_counts *phrases = &conversation->model->signals->token_counts;
    int64_t cap = tenon_wire_token_cap(conversation);
    int64_t limit = tenon_signals_number(&phrases->limit, message);
    int64_t total = tenon_signals_number(&phrases->total, message);
    prompt_size size = size_of_prompt(arena, conversation);
    int64_t prompt = total - cap;
    bool includes_cap = cap >= limit || (size.characters / FEWEST_CHARACTERS_PER_TOKEN < total &&
                                         (prompt <= size.bytes || size.has_files));
    return room_for(includes_cap && prompt > 0 && total > limit ? limit - prompt : 0);
}

/* Only the extra room for reasoning is given up. With less credit than an ordinary cap needs, the
 * host's error says more than a reply that is cut off. */
tenon_rejection tenon_rejection_of_credit(const tenon_conversation *conversation, tenon_str message)
{
    int64_t tokens =
        tenon_signals_number(&conversation->model->signals->token_counts.affordable, message);
    return room_for(tokens >= TENON_DEFAULT_TOKEN_CAP ? tokens : 0);
}
