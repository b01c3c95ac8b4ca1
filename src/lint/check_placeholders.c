/* Finds placeholders outside the prompt, where nothing fills them. */
#include "lint/linter.h"

#include "base/ascii.h"

static bool is_placeholder_character(char c)
{
    return tenon_ascii_is_alnum(c) || c == '_' || c == '-' || c == '.' || (unsigned char)c >= 0x80;
}

/* The first "{{name}}" in `text`, or an empty string. Other braces, as in JSON, do not count. */
static tenon_str find_placeholder(tenon_str text)
{
    enum {
        LONGEST = 100
    };
    for (const char *open; (open = tenon_str_find(text, TENON_STR("{{")));) {
        text = tenon_str_skip(text, (size_t)(open - text.ptr));
        const char *close = tenon_str_find(tenon_str_clip(text, LONGEST), TENON_STR("}}"));
        tenon_str name =
            tenon_str_trim((tenon_str){open + 2, close ? (size_t)(close - open) - 2 : 0});
        size_t len = 0;
        while (len < name.len && is_placeholder_character(name.ptr[len]))
            len++;
        if (len > 0 && len == name.len)
            return (tenon_str){open, (size_t)(close - open) + 2};
        text = tenon_str_skip(text, 1);
    }
    return TENON_STR("");
}

void tenon_lint_check_placeholders(tenon_linter *linter)
{
    const tenon_contract *contract = linter->contract;
    const tenon_schema *schema = contract->schema;
    tenon_str found = find_placeholder(contract->instructions);
    if (found.len > 0)
        tenon_lint_report(
            linter, TENON_LINT_UNFILLED_PLACEHOLDER,
            (tenon_lint_site){.node = schema->root,
                              .setting = tenon_json_get(contract->document, "instructions")},
            NULL, "%.*s in `instructions` is sent as it is written", TENON_STR_ARG(found));
    for (size_t i = 0; i < schema->node_count; i++) {
        const tenon_schema_node *node = schema->nodes[i];
        found = find_placeholder(tenon_json_text(tenon_json_get(node->json, "description")));
        /* A description may be about templates, so only tenon's own placeholders count there. */
        if (tenon_str_find(found, TENON_STR("vars.")) || tenon_str_is(found, "{{input}}"))
            tenon_lint_report(linter, TENON_LINT_UNFILLED_PLACEHOLDER,
                              (tenon_lint_site){.node = node, .keyword = "description"}, NULL,
                              "%.*s in a description is sent as it is written",
                              TENON_STR_ARG(found));
    }
}
