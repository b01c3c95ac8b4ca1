#include "answer/written_calls.h"

#include "answer/tool_call.h"
#include "json/reader.h"
#include "json/writer.h"

#define NAMED_TAG "<function="

static const char *const opening_tags[] = {"<tool_call>",
                                           "<tool_calls>",
                                           "[TOOL_CALLS]",
                                           "<|python_tag|>",
                                           "<function_call>",
                                           "<|tool_call|>",
                                           NULL};
static const char *const separators[] = {"</tool_call>",
                                         "</tool_calls>",
                                         "</function>",
                                         "</function_call>",
                                         "```json",
                                         "```",
                                         ",",
                                         ";",
                                         NULL};

static bool take_any(tenon_str *text, const char *const *words)
{
    while (*words && !tenon_str_take_prefix(text, *words))
        words++;
    return *words != NULL;
}

static tenon_str without_reasoning(tenon_str text)
{
    const tenon_str closing = TENON_STR("</think>");
    const char *end = tenon_str_starts_with(text, "<think>") ? tenon_str_find(text, closing) : NULL;
    return end ? tenon_str_skip(text, (size_t)(end - text.ptr) + closing.len) : text;
}

static void add_call(tenon_written_calls *calls, tenon_arena *arena, tenon_str name,
                     const tenon_json *arguments)
{
    tenon_tool_call *call = TENON_PUSH(arena, calls);
    if (call)
        *call = (tenon_tool_call){.name = tenon_arena_copy(arena, name).ptr,
                                  .arguments = tenon_json_dump(arena, arguments)};
}

/* `value` is one call or a list of them. */
static bool add_calls(tenon_written_calls *calls, tenon_arena *arena, const tenon_schema *schema,
                      const tenon_json *value)
{
    const tenon_json *list = value->len == 1 ? tenon_json_get(value, "tool_calls") : NULL;
    list = list && tenon_json_count(list) > 1 ? list : value;
    size_t count = list->type == TENON_JSON_ARRAY ? list->len : 1;
    for (size_t i = 0; i < count; i++) {
        tenon_written_call call;
        if (!tenon_read_written_call(&call, schema,
                                     list->type == TENON_JSON_ARRAY ? &list->items[i] : list))
            return false;
        add_call(calls, arena, call.name, call.arguments);
    }
    return count > 0;
}

/* Takes one value, with the tag that names its tool if it has one. */
static bool take_calls(tenon_written_calls *calls, tenon_arena *arena, const tenon_schema *schema,
                       tenon_str *text)
{
    tenon_str name = {0};
    if (tenon_str_take_prefix(text, NAMED_TAG)) {
        const char *end = tenon_str_find(*text, TENON_STR(">"));
        calls->tagged = true;
        if (!end)
            return false;
        name = (tenon_str){text->ptr, (size_t)(end - text->ptr)};
        *text = tenon_str_skip(*text, name.len + 1);
    }
    tenon_json value;
    size_t end;
    tenon_status status = tenon_json_read_prefix(&value, &end, arena, *text, &schema->limits, NULL);
    arena->failed |= status == TENON_ERR_NOMEM;
    if (status != TENON_OK)
        return false;
    *text = tenon_str_skip(*text, end);
    if (!name.ptr)
        return add_calls(calls, arena, schema, &value);
    add_call(calls, arena, name, &value);
    return true;
}

tenon_written_calls tenon_read_written_calls(tenon_arena *arena, const tenon_schema *schema,
                                             tenon_str text)
{
    tenon_written_calls calls = {0};
    text = without_reasoning(tenon_str_trim(text));
    while ((text = tenon_str_trim(text)).len > 0) {
        if (take_any(&text, opening_tags))
            calls.tagged = true;
        else if (!take_any(&text, separators) && !take_calls(&calls, arena, schema, &text))
            return (tenon_written_calls){.tagged = calls.tagged};
    }
    return calls;
}

static bool may_start_with(tenon_str start, const char *word)
{
    size_t len = strlen(word);
    return memcmp(start.ptr, word, start.len < len ? start.len : len) == 0;
}

bool tenon_may_start_written_calls(tenon_str start)
{
    static const char *const others[] = {"{",       "[{",    "[\n",     "[ ",
                                         "```json", "```\n", NAMED_TAG, "<think>"};
    start = tenon_str_trim(without_reasoning(tenon_str_trim(start)));
    bool may = start.len == 0;
    for (size_t i = 0; !may && i < TENON_COUNT(others); i++)
        may = may_start_with(start, others[i]);
    for (const char *const *tag = opening_tags; !may && *tag; tag++)
        may = may_start_with(start, *tag);
    return may;
}

tenon_str tenon_after_call_tag(tenon_str text)
{
    const char *at = tenon_str_find(text, TENON_STR(NAMED_TAG));
    for (const char *const *tag = opening_tags; !at && *tag; tag++)
        at = tenon_str_find(text, tenon_str_of(*tag));
    return at ? tenon_str_skip(text, (size_t)(at - text.ptr) + 1) : TENON_STR("");
}
