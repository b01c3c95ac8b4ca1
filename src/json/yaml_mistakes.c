#include "json/yaml_mistakes.h"

static size_t line_start(tenon_str text, size_t offset)
{
    while (offset > 0 && text.ptr[offset - 1] != '\n')
        offset--;
    return offset;
}

static tenon_str without_spaces(tenon_str text)
{
    while (tenon_str_starts_with(text, " "))
        text = tenon_str_skip(text, 1);
    return text;
}

/* What follows the first word of `text` if that ends in a colon, or follows its dash. */
static tenon_str after_key(tenon_str text)
{
    size_t len = 0;
    while (len < text.len && text.ptr[len] != ':' && (unsigned char)text.ptr[len] > ' ')
        len++;
    if (len < text.len && text.ptr[len] == ':')
        return tenon_str_skip(text, len + 1);
    return tenon_str_starts_with(text, "-") ? tenon_str_skip(text, 1) : text;
}

const char *tenon_yaml_false_space(tenon_str text)
{
    const tenon_str places[] = {text, after_key(text)};
    for (size_t i = 0; i < TENON_COUNT(places); i++) {
        if (tenon_str_starts_with(places[i], "\u00A0"))
            return places[i].ptr;
    }
    return NULL;
}

static const char *point_at(size_t *offset, tenon_str text, const char *place, const char *cause)
{
    *offset = (size_t)(place - text.ptr);
    return cause;
}

const char *tenon_yaml_mistake(size_t *offset, tenon_str text, bool in_flow)
{
    size_t start = line_start(text, *offset);
    tenon_str line = without_spaces(tenon_str_without_bom(tenon_str_skip(text, start)));
    tenon_str entry =
        tenon_str_starts_with(line, "- ") ? without_spaces(tenon_str_skip(line, 1)) : line;
    tenon_str value = without_spaces(after_key(entry));
    if (tenon_str_starts_with(line, "\t") && !in_flow)
        return "this line is indented with a tab: YAML needs spaces";
    if (tenon_str_starts_with(line, "```"))
        return "a Markdown code fence: give the YAML alone";

    /* After a no-break space, YAML joins this line to the next, and reports the error there. */
    const char *space = tenon_yaml_false_space(line);
    if (!space && start > 0)
        space = tenon_yaml_false_space(
            without_spaces(tenon_str_skip(text, line_start(text, start - 1))));
    if (space)
        return point_at(offset, text, space, TENON_YAML_SPACE_FAULT);

    if (tenon_str_starts_with(value, "!") && !tenon_str_starts_with(value, "!!"))
        return point_at(offset, text, value.ptr, TENON_YAML_TAG_FAULT);
    return NULL;
}

const char *tenon_yaml_advice(const char *problem)
{
    static const char *const advice[][2] = {
        {"mapping values are not allowed",
         ": check the indentation, or put quotes around text that holds \": \""},
        {"cannot start any token", ": put quotes around text that starts with it"},
        {"unknown escape character", ": in double quotes write a backslash as \\\\, or use single "
                                     "quotes"},
        {"expected key", ": check the indentation, and that quotes enclose the whole value"},
        {"expected ':'", ": write \"key: value\", with a space after the colon"},
        {"expected alphabetic or numeric", ": put quotes around text that starts with * or &"},
        {"expected comment or line break", ": put quotes around text that starts with > or |"},
    };
    for (size_t i = 0; i < TENON_COUNT(advice); i++) {
        if (strstr(problem, advice[i][0]))
            return advice[i][1];
    }
    return "";
}
