/* What the spelling of a name or a keyword suggests. */
#include "catalog/keyword.h"
#include "lint/linter.h"
#include "json/writer.h"

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

tenon_str tenon_lint_words(tenon_arena *arena, tenon_str name)
{
    name = tenon_str_clip(name, 1024);
    char *words = tenon_arena_alloc(arena, name.len * 2 + 3);
    size_t len = 0;
    if (!words)
        return TENON_STR("");
    words[len++] = ' ';
    for (size_t i = 0; i <= name.len; i++) {
        char c = (char)(i < name.len ? name.ptr[i] : ' ');
        bool in_word = is_upper(c) || is_lower(c) || (unsigned char)c >= 0x80;
        if (words[len - 1] != ' ' && (!in_word || (is_upper(c) && is_lower(name.ptr[i - 1]))))
            words[len++] = ' ';
        if (in_word)
            words[len++] = (char)(is_upper(c) ? c | 0x20 : c);
    }
    words[len] = '\0';
    return (tenon_str){words, len};
}

/* The keyword that `key` was probably meant to be, or NULL. */
static const char *meant_keyword(tenon_str key)
{
    static const char *const own[] = {"x-tenon-routing", "x-tenon-lint",     "x-tenon-decimal",
                                      "x-tenon-match",   "x-tenon-evidence", "x-tenon-unicode",
                                      "x-tenon-default", "x-tenon-changed",  NULL};
    /* Keys in real use that lie close to a keyword. */
    static const char *const others[] = {
        "id",   "$id",   "$defs",     "title",   "name",     "optional", "dependencies",
        "note", "notes", "enumNames", "example", "examples", "formats",  NULL};
    const char *const *const lists[] = {others, own, tenon_keyword_names};
    tenon_suggestion suggestion = {.typed = key};
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (const char *const *name = lists[list]; *name; name++) {
            if (tenon_str_is(key, *name))
                return NULL;
            if (lists[list] != others && strlen(*name) > 3)
                tenon_suggestion_offer(&suggestion, *name);
        }
    }
    /* An underscore in front is how JSON, having no comments, switches a keyword off. */
    bool is_foreign = tenon_str_starts_with(key, "_") ||
                      (tenon_str_starts_with(key, "x-") && !tenon_str_starts_with(key, "x-t"));
    return is_foreign || (key.len < 7 && suggestion.distance > 1) ? NULL : suggestion.best;
}

void tenon_lint_check_spelling(tenon_linter *linter, const tenon_schema_node *node)
{
    const tenon_json *json = node->json;
    for (size_t i = 0; json->type == TENON_JSON_OBJECT && i < json->len; i++) {
        const tenon_json_member *member = &json->members[i];
        tenon_lint_site site = {.node = node, .keyword = member->key.text};
        const char *meant = meant_keyword(tenon_json_text(&member->key));
        if (meant && !tenon_json_get(json, meant))
            tenon_lint_report(linter, TENON_LINT_MISSPELT_KEYWORD, site, NULL,
                              "%s is ignored; did you mean \"%s\"?",
                              tenon_json_excerpt(linter->arena, &member->key, 60), meant);
        if (tenon_json_is_text(&member->key, "x-tenon-routing") &&
            member->value.type != TENON_JSON_BOOLEAN)
            tenon_lint_report(linter, TENON_LINT_MISSPELT_KEYWORD, site, NULL,
                              "x-tenon-routing is ignored unless it is true or false");
    }
}
