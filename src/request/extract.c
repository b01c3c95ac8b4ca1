#include "request/extract.h"

#include "schema/node.h"
#include "json/reader.h"

static const struct {
    const char *open;
    const char *close;
} think_tags[] = {
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<reasoning>", "</reasoning>"},
};

bool tenon_is_empty_container(const tenon_json *value)
{
    return (value->type == TENON_JSON_OBJECT || value->type == TENON_JSON_ARRAY) && value->len == 0;
}

static tenon_str after(tenon_str text, const char *place, size_t skipped)
{
    return tenon_str_skip(text, (size_t)(place - text.ptr) + skipped);
}

/* Some chat templates open the block themselves, so the reply has only its end. That end must
 * stand at the start or end of a line, where no JSON string can hold it. */
static const char *find_unopened_end(tenon_str text, tenon_str close)
{
    for (const char *end; (end = tenon_str_find(text, close)); text = after(text, end, close.len)) {
        tenon_str rest = after(text, end, close.len);
        if ((end > text.ptr && end[-1] == '\n') || tenon_str_starts_with(rest, "\n") ||
            tenon_str_starts_with(rest, "\r\n"))
            return end;
    }
    return NULL;
}

/* False when a block never ends, since all that follows is then a draft. */
static bool skip_thinking(tenon_str *text, bool *skipped)
{
    for (size_t i = 0; i < TENON_COUNT(think_tags); i++) {
        tenon_str close = tenon_str_of(think_tags[i].close);
        bool opened = false;
        while (tenon_str_starts_with(*text, think_tags[i].open)) {
            const char *end = tenon_str_find(*text, close);
            if (!end)
                return false;
            *text = tenon_str_trim(after(*text, end, close.len));
            *skipped = opened = true;
        }
        if (opened || tenon_str_find(*text, tenon_str_of(think_tags[i].open)))
            continue;
        const char *end = find_unopened_end(*text, close);
        if (end) {
            *text = tenon_str_trim(after(*text, end, close.len));
            *skipped = true;
        }
    }
    return true;
}

static bool is_label_byte(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/* The content of a text that is one Markdown fence and nothing else. */
static bool unfence(tenon_str *out, tenon_str text)
{
    size_t width = 0;
    while (width < text.len && text.ptr[width] == text.ptr[0])
        width++;
    if (width < 3 || (text.ptr[0] != '`' && text.ptr[0] != '~'))
        return false;
    char mark = text.ptr[0];
    text = tenon_str_skip(text, width);
    while (text.len > 0 && text.ptr[text.len - 1] == mark)
        text.len--;
    size_t label = 0;
    while (label < text.len && is_label_byte(text.ptr[label]))
        label++;
    *out = tenon_str_skip(text, label);
    return true;
}

/* False when `rest` may yet become an opener. */
static bool find_opener(tenon_opening *opening, tenon_str rest, const char *open, const char *close)
{
    if (tenon_str_starts_with(rest, open))
        opening->awaited = close;
    return rest.len >= strlen(open) || memcmp(rest.ptr, open, rest.len) != 0;
}

bool tenon_skip_opening(tenon_opening *opening, tenon_str text)
{
    for (;;) {
        tenon_str rest = tenon_str_skip(text, opening->at);
        if (opening->awaited) {
            tenon_str awaited = tenon_str_of(opening->awaited);
            const char *end = tenon_str_find(rest, awaited);
            if (!end) {
                opening->at += rest.len > awaited.len ? rest.len - awaited.len : 0;
                return false;
            }
            rest = after(text, end, awaited.len);
            opening->awaited = NULL;
        }
        tenon_str word = tenon_str_trim(rest);
        opening->at = word.len > 0 ? (size_t)(word.ptr - text.ptr) : text.len;
        if (word.len == 0)
            return false;
        rest = tenon_str_skip(text, opening->at);
        bool decided = find_opener(opening, rest, "```", "\n");
        for (size_t i = 0; i < TENON_COUNT(think_tags); i++)
            decided &= find_opener(opening, rest, think_tags[i].open, think_tags[i].close);
        if (!opening->awaited)
            return decided;
    }
}

typedef struct scan {
    tenon_arena *arena;
    const tenon_limits *limits;
    unsigned types;
    tenon_json found;
    size_t found_count;
} scan;

/* The length of a bracketed aside such as [see note] or {name}; or 0 when it may be broken JSON,
 * from which no inner value may be taken. */
static size_t aside_length(tenon_str text)
{
    char close = text.ptr[0] == '{' ? '}' : ']';
    for (size_t at = 1; at < text.len; at++) {
        char c = text.ptr[at];
        if (c == close)
            return at + 1;
        if (c == '{' || c == '}' || c == '[' || c == ']' || c == '"' || (c == ':' && close == '}'))
            return 0;
    }
    return 0;
}

/* Whether a value is really a member of something whose brackets are missing. */
static bool is_fragment(tenon_str before, tenon_str following)
{
    before = tenon_str_trim(before);
    following = tenon_str_trim(following);
    bool member_follows = tenon_str_starts_with(following, ",") &&
                          tenon_str_starts_with(tenon_str_trim(tenon_str_skip(following, 1)), "\"");
    return member_follows || tenon_str_ends_with(before, "\":");
}

/* The bytes taken by what starts at the bracket at `at`, or 0 if it makes the text ambiguous. */
static size_t scan_bracket(scan *state, tenon_str text, size_t at)
{
    tenon_json value;
    size_t end;
    tenon_str rest = tenon_str_skip(text, at);
    if (tenon_json_read_prefix(&value, &end, state->arena, rest, state->limits, NULL) != TENON_OK) {
        /* Where a list is expected, [1, 2,] is a rival answer and not an aside. */
        size_t len = aside_length(rest);
        bool rival =
            rest.ptr[0] == '[' && (state->types & TENON_TYPE_ARRAY) && memchr(rest.ptr, ',', len);
        return rival ? 0 : len;
    }
    if (is_fragment((tenon_str){text.ptr, at}, tenon_str_skip(rest, end)))
        return 0;
    if (tenon_schema_type_of(&value) & state->types) {
        state->found = value;
        state->found_count++;
    }
    return end;
}

/* A think block within the prose holds only drafts. False when it never ends. */
static bool skip_aside_thinking(size_t *step, tenon_str text)
{
    for (size_t i = 0; i < TENON_COUNT(think_tags); i++) {
        tenon_str close = tenon_str_of(think_tags[i].close);
        /* An end without a start leaves it unclear where the drafts began. */
        if (tenon_str_starts_with(text, think_tags[i].close))
            return false;
        if (tenon_str_starts_with(text, think_tags[i].open)) {
            const char *end = tenon_str_find(text, close);
            if (!end)
                return false;
            *step = (size_t)(end - text.ptr) + close.len;
        }
    }
    return true;
}

static bool take_from_prose(tenon_json *out, tenon_arena *arena, tenon_str text, unsigned types,
                            const tenon_limits *limits)
{
    /* Each bracket costs a parse, and a reply with this many is not prose around one value. */
    size_t brackets_left = 1000;
    scan state = {.arena = arena, .limits = limits, .types = types};
    for (size_t at = 0, step; at < text.len && state.found_count < 2; at += step) {
        char c = text.ptr[at];
        step = 1;
        if (c == '{' || c == '[')
            step = brackets_left-- > 0 ? scan_bracket(&state, text, at) : 0;
        else if (c == '<' && !skip_aside_thinking(&step, tenon_str_skip(text, at)))
            return false;
        /* A stray closing bracket means that the value before it was closed too soon. */
        if (step == 0 || c == '}' || c == ']')
            return false;
    }
    *out = state.found;
    return state.found_count == 1 && !tenon_is_empty_container(out);
}

bool tenon_extract_value(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                         tenon_str text, unsigned types, const tenon_limits *limits)
{
    const tenon_str root = TENON_STR("");
    bool thought = false;
    tenon_str fenced;
    text = tenon_str_trim(tenon_str_without_bom(text));
    if (!skip_thinking(&text, &thought))
        return false;
    if (thought) {
        tenon_notes_add(recoveries, arena, "think_block", root,
                        "a think block before the value was left out");
        if (tenon_json_read(out, arena, text, limits, NULL) == TENON_OK)
            return true;
    }
    if (unfence(&fenced, text) && tenon_json_read(out, arena, fenced, limits, NULL) == TENON_OK) {
        tenon_notes_add(recoveries, arena, "code_fence", root,
                        "the value was taken out of a code fence");
        return true;
    }
    if (!take_from_prose(out, arena, text, types, limits))
        return false;
    tenon_notes_add(recoveries, arena, "surrounding_text", root,
                    "the value was taken out of the text around it");
    return true;
}
