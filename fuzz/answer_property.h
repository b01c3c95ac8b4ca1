/* The property of local recovery, shared by the `answer` fuzzer and its seeded unit test. It makes
 * a valid value, writes it as models do, and judges the reply whole and streamed. A harmless form
 * must give that value back, and a form with other data beside the value must fail. */
#ifndef TENON_FUZZ_ANSWER_PROPERTY_H
#define TENON_FUZZ_ANSWER_PROPERTY_H

#include "answer/answer.h"
#include "answer/stream_check.h"
#include "request/prepare.h"
#include "json/builder.h"
#include "json/writer.h"

#define CLOSED(properties, required)                                                               \
    "{\"type\":\"object\",\"additionalProperties\":false,\"required\":[" required                  \
    "],\"properties\":{" properties "}}"
#define LIST_OF(items) "{\"type\":\"array\",\"maxItems\":4,\"items\":" items "}"
#define TEXT "{\"type\":\"string\",\"maxLength\":60}"
#define COUNT "{\"type\":\"integer\",\"maximum\":1000}"
#define FLAG "{\"type\":\"boolean\"}"
#define COLOUR "{\"enum\":[\"red\",\"blue\"]}"

static const char *const property_schemas[] = {
    CLOSED("\"name\":" TEXT ",\"n\":" COUNT ",\"on\":" FLAG ",\"tags\":" LIST_OF(COLOUR),
           "\"name\",\"n\",\"on\",\"tags\""),
    CLOSED("\"stops\":" LIST_OF(TEXT), "\"stops\""),
    LIST_OF(COUNT),
    LIST_OF(TEXT),
    LIST_OF(CLOSED("\"n\":" COUNT, "\"n\"")),
    COUNT,
    FLAG,
    TEXT,
    COLOUR,
};

static const tenon_mode property_modes[] = {TENON_MODE_PROMPT, TENON_MODE_SCHEMA, TENON_MODE_TOOL};

/** Choices come from `bytes` while they last, and then from the seed. */
typedef struct sample {
    tenon_arena *arena;
    tenon_str bytes;
    uint64_t seed;
    bool plain;     /* values are written as strict JSON */
    bool must_fail; /* the reply has data beside the value, or has lost some */
    bool may_fail;  /* it holds only the value, but in a form that need not be recovered */
    const char *text;
} sample;

static size_t pick(sample *s, size_t count)
{
    s->seed = s->seed * 6364136223846793005U + 1442695040888963407U;
    if (s->bytes.len == 0)
        return (size_t)(s->seed >> 33) % count;
    size_t byte = (unsigned char)s->bytes.ptr[0];
    s->bytes = tenon_str_skip(s->bytes, 1);
    return byte % count;
}

#define PICK(s, list) ((list)[pick((s), TENON_COUNT(list))])

/* Never an empty list, which may not be taken out of anything. */
static tenon_json make_value(sample *s, const tenon_schema_node *node)
{
    static const char *const texts[] = {
        "north",
        "it's \"so\"",
        "a,]",
        "two\nlines\tand a tab",
        "True",
        "17",
        "{\"n\": 1}",
        "é😀",
        "</think>",
        "<think> x",
        "```json\n[1]\n```",
        "back\\slash",
        "I can't help with that",
        "",
    };
    tenon_json value = node->types == TENON_TYPE_ARRAY ? tenon_json_array() : tenon_json_object();
    if (node->enumeration)
        return node->enumeration->items[pick(s, node->enumeration->len)];
    if (node->types == TENON_TYPE_STRING)
        return tenon_json_literal(PICK(s, texts));
    if (node->types == TENON_TYPE_BOOLEAN)
        return tenon_json_boolean(pick(s, 2));
    if (node->types == TENON_TYPE_INTEGER)
        return tenon_json_integer(s->arena, (int64_t)pick(s, 200) - 20);
    for (size_t left = node->items ? 1 + pick(s, 3) : 0; left > 0; left--)
        tenon_json_append(s->arena, &value, make_value(s, node->items));
    for (size_t i = 0; i < node->properties.count; i++)
        tenon_json_add(s->arena, &value, *node->properties.items[i].key,
                       make_value(s, node->properties.items[i].schema));
    return value;
}

static bool slips(sample *s)
{
    return !s->plain && pick(s, 5) == 1;
}

static void write_string(sample *s, tenon_buf *out, tenon_str text)
{
    char quote = slips(s) ? '\'' : '"';
    bool raw = slips(s);
    tenon_buf_putc(out, quote);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == quote || c == '\\')
            tenon_buf_printf(out, "\\%c", c);
        else if (!raw && (c == '\n' || c == '\t'))
            tenon_buf_puts(out, c == '\n' ? "\\n" : "\\t");
        else
            tenon_buf_putc(out, c);
    }
    tenon_buf_putc(out, quote);
}

static void write_value(sample *s, tenon_buf *out, const tenon_json *value)
{
    static const char *const gaps[] = {"", " ", "\n  ", "\r\n"};
    bool is_object = value->type == TENON_JSON_OBJECT;
    if (value->type == TENON_JSON_STRING) {
        bool is_member = tenon_json_is_text(value, "red") && slips(s);
        write_string(s, out, is_member ? TENON_STR("Red") : tenon_json_text(value));
    } else if (value->type == TENON_JSON_BOOLEAN && slips(s)) {
        tenon_buf_printf(out, pick(s, 2) ? "%s" : "\"%s\"", value->len ? "True" : "False");
    } else if (value->type == TENON_JSON_NUMBER && slips(s)) {
        write_string(s, out, tenon_json_text(value));
    } else if (!is_object && value->type != TENON_JSON_ARRAY) {
        tenon_json_write(out, value);
    } else {
        tenon_buf_putc(out, is_object ? '{' : '[');
        for (size_t i = 0; i < value->len; i++) {
            tenon_buf_puts(out, PICK(s, gaps));
            if (is_object) {
                write_string(s, out, tenon_json_text(&value->members[i].key));
                tenon_buf_puts(out, ": ");
            }
            write_value(s, out, is_object ? &value->members[i].value : &value->items[i]);
            tenon_buf_puts(out, i + 1 < value->len || slips(s) ? "," : "");
        }
        tenon_buf_printf(out, "%s%c", PICK(s, gaps), is_object ? '}' : ']');
    }
}

static const char *written(sample *s, const tenon_json *value)
{
    tenon_buf out = TENON_BUF_INIT;
    write_value(s, &out, value);
    return tenon_buf_finish(&out, s->arena).ptr;
}

/* In `form`, @ stands for the text so far and # for `other`. */
static void apply(sample *s, const char *form, const char *other)
{
    tenon_buf out = TENON_BUF_INIT;
    for (; *form; form++)
        tenon_buf_add(&out, *form == '@'   ? tenon_str_of(s->text)
                            : *form == '#' ? tenon_str_of(other)
                                           : (tenon_str){form, 1});
    s->text = tenon_buf_finish(&out, s->arena).ptr;
}

/* Put the value in another shape. */
static void reshape(sample *s, const tenon_json *value, const char *other)
{
    static const char *const neutral[] = {"{\"result\": @}", "{\"$ARGS\": @}", "{'Data': @,}"};
    static const char *const for_objects[] = {"{\"kiln\": @}", "[@]", "[{\"payload\": @}]"};
    static const char *const telling[] = {
        "{\"error\": @}",
        "{\"reasons\": @}",
        "{\"example\": @}",
        "{\"sampleOutput\": @}",
        "{\"not\": @}",
        "{\"result\": @, \"error\": \"x\"}",
        "{\"result\": @, \"data\": #}",
        "{\"result\": {\"error\": @}}",
    };
    size_t choice = pick(s, 12);
    bool is_object = value->type == TENON_JSON_OBJECT;
    const tenon_json *only_list = tenon_json_get(value, "stops");
    if (choice == 1) {
        apply(s, PICK(s, neutral), "");
    } else if (choice == 2 && is_object && !tenon_json_get(value, "value")) {
        apply(s, PICK(s, for_objects), "");
    } else if (choice == 3 && only_list) {
        s->text = written(s, only_list);
    } else if (choice == 4 && (is_object || value->type == TENON_JSON_ARRAY)) {
        const tenon_json string = tenon_json_literal(s->text);
        /* A string root that was lowered to an object would read that string as its own value. */
        s->text = tenon_json_get(value, "value") ? s->text : written(s, &string);
    } else if (choice == 5) {
        apply(s, PICK(s, telling), other);
        s->must_fail = true;
    }
}

/* Add data beside the value, or take some away. */
static void damage(sample *s, const char *other)
{
    static const char *const beside[] = {
        "@\n#",
        "#\n@",
        "@ #",
        "@, #",
        "@,",
        ",\n@",
        "@\nOr rather:\n#",
        "@\n]",
        "@}",
        "[\n@",
        "{\"a\":\n@",
        "@\n[7, 8]",
        "@\n{\"z\": 1}",
        "@\n\"z\": 1",
        "@\nz: 1",
        "@\n2048",
        "@\n[...]",
        "```\n@\n```\n```\n#\n```",
        "@\n<think>but",
        "@\nNo, it is #.",
    };
    static const char *const in_sentence[] = {"It is not @.", "```not @```", "@ is wrong", "- @"};
    static const char *const only_drafts[] = {"<think>@", "<thought>\n@\n</thought>",
                                              "@\n</think>"};
    size_t len = strlen(s->text);
    size_t choice = pick(s, 8);
    bool is_plain = !strpbrk(s->text + 1, "<'") && !strstr(s->text, "\\\"");
    if (choice == 0 && len > 1 && strchr("{[", s->text[0])) {
        s->text =
            tenon_arena_copy(s->arena, tenon_str_clip(tenon_str_of(s->text), 1 + pick(s, len - 1)))
                .ptr;
    } else if (choice == 1 && !strchr(s->text, '{')) {
        apply(s, PICK(s, in_sentence), "");
    } else if (choice == 2 && is_plain) {
        apply(s, PICK(s, only_drafts), "");
    } else {
        apply(s, PICK(s, beside), other);
    }
    s->must_fail = true;
}

/* Add what holds no data. A draft in reasoning is `other`. */
static void surround(sample *s, const char *other)
{
    static const char *const doubled[] = {"@\n@", "{}\n@", "@\n[]", "@\n\n@\n@"};
    static const char *const fenced[] = {"```json\n@\n```", "~~~\r\n@\r\n~~~\r\n", "```\n@\n```"};
    static const char *const prose[] = {"Here it is [see above]:\n@", "@\n\nHope that's useful!",
                                        "Sure, for {you}:\n\n@\nAnything else?"};
    static const char *const reasoned[] = {
        "<think>Perhaps #?</think>@",
        "Perhaps this.\n#\n</think>\n\n@",
        "<thinking>\n#\n</thinking>\n<thought>{</thought>\n@",
        "<|channel>thought\n#<channel|>@<turn|>",
        "<|channel|>analysis<|message|>#<|end|><|channel|>final<|message|>@<|return|>",
    };
    if (pick(s, 5) == 1)
        apply(s, PICK(s, doubled), "");
    if (pick(s, 3) == 1)
        apply(s, PICK(s, fenced), "");
    if (pick(s, 3) == 1)
        apply(s, PICK(s, prose), "");
    if (pick(s, 3) == 1)
        apply(s, PICK(s, reasoned), strchr(other, '<') ? "[1]" : other);
}

/** Whether a stream of `text`, in pieces of `piece` bytes, is hung up on as invalid. */
static bool is_aborted(tenon_arena *arena, const tenon_answer_options *options, tenon_str text,
                       size_t piece)
{
    tenon_stream_check *check = tenon_stream_check_new(arena, options, NULL, NULL);
    for (size_t len = piece; len < text.len; len += piece)
        tenon_stream_check_read(check, (tenon_str){text.ptr, len});
    return tenon_stream_check_read(check, text) == TENON_STREAM_INVALID;
}

/* What a listener has heard of a stream. */
typedef struct heard {
    size_t open; /* the values that have begun and not ended */
    bool in_string;
    bool is_out_of_order;
} heard;

static void hear_set(void *data, const tenon_path *path, const tenon_json *value, bool done)
{
    heard *so_far = data;
    so_far->is_out_of_order |= path->count > so_far->open;
    so_far->open = path->count + !done;
    so_far->in_string = !done && value->type == TENON_JSON_STRING;
}

static void hear_string(void *data, tenon_str text)
{
    heard *so_far = data;
    so_far->is_out_of_order |= !so_far->in_string || tenon_str_utf8_prefix(text) < text.len;
}

static void hear_item(void *data, const tenon_path *path, const tenon_json *value)
{
    (void)value;
    ((heard *)data)->is_out_of_order |= path->count != 1 || path->items[0].key;
}

/** Whether each change in a stream of `text` has its place among the earlier ones. */
static bool changes_are_in_order(tenon_arena *arena, const tenon_answer_options *options,
                                 tenon_str text)
{
    heard so_far = {0};
    tenon_stream_check *check = tenon_stream_check_new(arena, options, NULL, &so_far);
    tenon_stream_check_listen(
        check, (tenon_stream_listener){
                   .on_set = hear_set, .on_string = hear_string, .on_item = hear_item, .list = ""});
    for (size_t len = 1; len < text.len; len++)
        tenon_stream_check_read(check, (tenon_str){text.ptr, len});
    return tenon_stream_check_read(check, text) != TENON_STREAM_INVALID && !so_far.is_out_of_order;
}

static tenon_answer judge_sample(sample *s, const tenon_answer_options *options, bool is_intact)
{
    tenon_str text = tenon_str_of(s->text);
    const tenon_tool_call call = {.name = options->contract->name, .arguments = text};
    tenon_reply reply = {.text = text, .tool_calls = &call};
    reply.tool_call_count = options->compiled->mode == TENON_MODE_TOOL && pick(s, 2);
    /* The host gives the text in two blocks. A cut number would be two numbers. */
    tenon_str blocks[2] = {tenon_str_clip(text, pick(s, text.len + 1))};
    blocks[1] = tenon_str_skip(text, blocks[0].len);
    if (is_intact && strchr("{[\"", text.ptr[0]) && blocks[0].len > 0 && blocks[1].len > 0 &&
        pick(s, 2)) {
        reply.text_blocks = blocks;
        reply.text_block_count = 2;
        s->may_fail = tenon_json_parse_or_null(s->arena, text).type == TENON_JSON_NULL;
    }
    return tenon_answer_of(s->arena, options, &reply);
}

/** Make and judge one reply, which is left in `s->text`. Gives what went wrong, or NULL. */
static const char *check_property(sample *s, const tenon_prepared *prepared)
{
    const tenon_schema_node *root = prepared->contract->schema->root;
    tenon_answer_options options = tenon_prepared_answer_options(prepared, &tenon_policy_default);
    tenon_json value = make_value(s, root);
    tenon_json rival = make_value(s, root);
    while (tenon_json_equal(&value, &rival, s->arena))
        rival = make_value(s, root);
    tenon_json sent;
    tenon_json rival_sent;
    if (!tenon_lower_value(&sent, s->arena, prepared->compiled, &value) ||
        !tenon_lower_value(&rival_sent, s->arena, prepared->compiled, &rival))
        return "the value cannot be lowered";
    const char *other = tenon_json_dump(s->arena, &rival_sent).ptr;
    s->plain = pick(s, 2);
    s->text = written(s, &sent);
    reshape(s, &sent, other);
    const char *intact = s->text;
    if (pick(s, 3) == 1)
        damage(s, other);
    if (!s->must_fail || (!strstr(s->text, "think>") && !strstr(s->text, "thought>")))
        surround(s, other);

    tenon_answer answer = judge_sample(s, &options, s->text == intact);
    if (answer.outcome != TENON_OUTCOME_OK)
        return s->must_fail || s->may_fail ? NULL : "a harmless form was not recovered";
    if (s->must_fail)
        return "a damaged reply was accepted";
    if (!tenon_str_equal(tenon_json_dump(s->arena, &answer.value),
                         tenon_json_dump(s->arena, &value)))
        return "another value came back";
    if (is_aborted(s->arena, &options, tenon_str_of(s->text), 1 + pick(s, 12)))
        return "the stream of an accepted reply was hung up on";
    if (!changes_are_in_order(s->arena, &options, tenon_str_of(s->text)))
        return "the changes in the stream of an accepted reply do not build on each other";
    return NULL;
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

/** Prepare each schema in each mode into `out`, for the life of `arena`. False on any failure. */
static bool prepare_property(const tenon_prepared **out, tenon_arena *arena,
                             const tenon_model *model)
{
    for (size_t i = 0; i < TENON_COUNT(property_schemas); i++) {
        const tenon_source source = {"lamp.json", tenon_str_of(property_schemas[i])};
        tenon_contract *contract;
        if (tenon_contract_read(&contract, &source, &(tenon_schema_options){0}, NULL) != TENON_OK ||
            !tenon_arena_defer(arena, release_contract, contract))
            return false;
        for (size_t mode = 0; mode < TENON_COUNT(property_modes); mode++) {
            if (tenon_prepare(out++, arena, contract, model, property_modes[mode], 0, NULL))
                return false;
        }
    }
    return true;
}

#define PROPERTY_CONTRACTS (TENON_COUNT(property_schemas) * TENON_COUNT(property_modes))

#endif
