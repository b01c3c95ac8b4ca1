/* Model names against the patterns in the keys of `models`. */
#include "catalog/internal.h"

#define MODEL "{model}"

enum {
    LONGEST_NAME =
        2048 /* of an ARN. The search for a form is quadratic, so it skips longer ones. */
};

/* "*" stands for any run of characters. */
static bool fits(tenon_str pattern, tenon_str name)
{
    size_t at = 0;
    size_t seen = 0;
    size_t after_star = 0;
    size_t swallowed = 0;
    while (seen < name.len) {
        if (at < pattern.len && pattern.ptr[at] == '*') {
            after_star = ++at;
            swallowed = seen;
        } else if (at < pattern.len && pattern.ptr[at] == name.ptr[seen]) {
            at++;
            seen++;
        } else if (after_star > 0) {
            at = after_star;
            seen = ++swallowed;
        } else {
            return false;
        }
    }
    while (at < pattern.len && pattern.ptr[at] == '*')
        at++;
    return at == pattern.len;
}

/* In `shape`, "#" stands for a digit. */
static bool ends_in_shape(tenon_str name, tenon_str shape)
{
    if (name.len <= shape.len)
        return false;
    const char *tail = name.ptr + name.len - shape.len;
    for (size_t i = 0; i < shape.len; i++) {
        bool digit = tail[i] >= '0' && tail[i] <= '9';
        if (shape.ptr[i] == '#' ? !digit : tail[i] != shape.ptr[i])
            return false;
    }
    return true;
}

static tenon_str without_date(tenon_str name)
{
    static const char *const dates[] = {"-20##-##-##", "-20######", "@20######"};
    for (size_t i = 0; i < TENON_COUNT(dates); i++) {
        tenon_str date = tenon_str_of(dates[i]);
        if (ends_in_shape(name, date))
            return (tenon_str){name.ptr, name.len - date.len};
    }
    return name;
}

tenon_name_match tenon_name_matches(tenon_str patterns, tenon_str name)
{
    tenon_name_match best = TENON_NAME_MATCH_NONE;
    tenon_str undated = without_date(name);
    while (patterns.len > 0) {
        const char *bar = memchr(patterns.ptr, '|', patterns.len);
        size_t len = bar ? (size_t)(bar - patterns.ptr) : patterns.len;
        tenon_str pattern = tenon_str_trim((tenon_str){patterns.ptr, len});
        patterns = tenon_str_skip(patterns, bar ? len + 1 : len);
        if (tenon_str_equal(pattern, name))
            return TENON_NAME_MATCH_EXACT;
        if (tenon_str_equal(pattern, undated))
            best = TENON_NAME_MATCH_SNAPSHOT;
        else if (best == TENON_NAME_MATCH_NONE && (fits(pattern, name) || fits(pattern, undated)))
            best = TENON_NAME_MATCH_WILDCARD;
    }
    return best;
}

/* `name` without the shortest start and end that fit the parts of `form` around "{model}". */
static tenon_str without_form(tenon_str form, tenon_str name)
{
    const char *place = tenon_str_find(form, TENON_STR(MODEL));
    if (!place)
        return name;
    tenon_str before = {form.ptr, (size_t)(place - form.ptr)};
    tenon_str after = tenon_str_skip(form, before.len + strlen(MODEL));
    size_t start = 0;
    size_t end = name.len;
    while (start < end && !fits(before, (tenon_str){name.ptr, start}))
        start++;
    while (start < end && !fits(after, tenon_str_skip(name, end)))
        end--;
    return start < end ? (tenon_str){name.ptr + start, end - start} : name;
}

tenon_model_names tenon_model_names_of(const tenon_provider *provider, tenon_str name)
{
    tenon_model_names names = {{name}, 1};
    size_t count = name.len <= LONGEST_NAME ? tenon_json_count(provider->name_forms) : 0;
    for (size_t i = 0; i < count && names.count < TENON_MOST_MODEL_NAMES; i++) {
        tenon_str shorter = without_form(tenon_json_text(&provider->name_forms->items[i]), name);
        if (shorter.len < name.len)
            name = names.items[names.count++] = shorter;
    }
    return names;
}

tenon_name_match tenon_names_match(tenon_str patterns, const tenon_model_names *names)
{
    tenon_name_match best = tenon_name_matches(patterns, names->items[0]);
    for (size_t i = 1; i < names->count && best < TENON_NAME_MATCH_SNAPSHOT; i++) {
        tenon_name_match match = tenon_name_matches(patterns, names->items[i]);
        if (match > best)
            best = match == TENON_NAME_MATCH_EXACT ? TENON_NAME_MATCH_SNAPSHOT : match;
    }
    return best;
}
