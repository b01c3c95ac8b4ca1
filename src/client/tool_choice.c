/* Reads OpenAI's `tool_choice`. */
#include "client/messages.h"
#include "json/builder.h"
#include "json/writer.h"

static bool read_word(tenon_tool_choice_kind *out, const tenon_json *word)
{
    static const char *const words[] = {[TENON_CHOICE_AUTO] = "auto",
                                        [TENON_CHOICE_REQUIRED] = "required",
                                        [TENON_CHOICE_NONE] = "none"};
    for (size_t i = 0; i < TENON_COUNT(words); i++) {
        if (tenon_json_is_text(word, words[i])) {
            *out = (tenon_tool_choice_kind)i;
            return true;
        }
    }
    return false;
}

static const tenon_json *name_of(const tenon_json *tool)
{
    const tenon_json *name = tenon_json_at_path(tool, "function.name");
    name = name ? name : tenon_json_get(tool, "name");
    return tenon_json_is(name, TENON_JSON_STRING) ? name : NULL;
}

static bool read_allowed(tenon_request *request, tenon_arena *arena, const tenon_json *allowed)
{
    const tenon_json *tools = tenon_json_get(allowed, "tools");
    tenon_json *names = tenon_arena_alloc(arena, sizeof *names);
    if (!names || !tenon_json_is(tools, TENON_JSON_ARRAY))
        return false;
    *names = tenon_json_array();
    for (size_t i = 0; i < tools->len; i++) {
        const tenon_json *name = name_of(&tools->items[i]);
        if (!name)
            return false;
        tenon_json_append(arena, names, *name);
    }
    request->allowed_tools = names;
    return read_word(&request->tool_choice.kind, tenon_json_get(allowed, "mode"));
}

tenon_status tenon_tool_choice_read(tenon_request *request, tenon_arena *arena,
                                    const tenon_json *choice, tenon_error *err)
{
    tenon_tool_choice *out = &request->tool_choice;
    out->kind = TENON_CHOICE_AUTO;
    out->name = tenon_json_cstr(name_of(choice));
    bool read = !choice || choice->type == TENON_JSON_NULL || read_word(&out->kind, choice);
    if (tenon_json_is_text(tenon_json_get(choice, "type"), "allowed_tools")) {
        const tenon_json *inner = tenon_json_get(choice, "allowed_tools");
        read = read_allowed(request, arena, inner ? inner : choice);
    } else if (out->name) {
        out->kind = TENON_CHOICE_NAMED;
        read = true;
    }
    if (read || arena->failed)
        return tenon_arena_check(arena, err);
    return tenon_fail(err, TENON_ERR_INPUT,
                      "tool_choice takes \"auto\", \"required\", \"none\" or a function's name as "
                      "{\"type\": \"function\", \"function\": {\"name\": NAME}}, not %s",
                      tenon_json_excerpt(arena, choice, 80));
}
