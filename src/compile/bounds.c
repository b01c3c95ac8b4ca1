#include "compile/bounds.h"

#include "compile/regex.h"
#include "json/number.h"

/* Providers read numbers as doubles, and grammars as 64-bit integers. */
#define LARGEST_WHOLE INT64_C(9007199254740992)
#define LARGEST_NUMBER 1e300
#define SMALLEST_NUMBER 1e-300

bool tenon_dialect_takes(const tenon_dialect *dialect, tenon_keyword keyword)
{
    return ((dialect->enforced | dialect->unconfirmed) & TENON_KEYWORD_BIT(keyword)) != 0;
}

/* `implied` names the keywords of the written schema that are enforced once this one is sent. */
static bool send(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect,
                 tenon_keyword keyword, tenon_json value, tenon_keywords implied)
{
    if (!tenon_dialect_takes(dialect, keyword) || value.type == TENON_JSON_NULL)
        return false;
    tenon_json_set(arena, &form->rules, tenon_keyword_names[keyword], value);
    if (dialect->enforced & TENON_KEYWORD_BIT(keyword))
        form->enforced |= implied;
    return true;
}

static bool fits_double(const tenon_json *number)
{
    double value = 0;
    if (!tenon_json_to_double(&value, number))
        return false;
    value = value < 0 ? -value : value;
    return value < LARGEST_NUMBER &&
           (value > SMALLEST_NUMBER ||
            tenon_number_compare(tenon_json_text(number), TENON_STR("0")) == 0);
}

/* The bound as an inclusive one on integers. `inward` is 1 for a lower and -1 for an upper one. */
static bool whole_bound(int64_t *out, const tenon_form *form, tenon_bound bound, int inward)
{
    if (form->types != TENON_TYPE_INTEGER || !tenon_json_to_int64(out, bound.value) ||
        *out <= -LARGEST_WHOLE || *out >= LARGEST_WHOLE)
        return false;
    *out += bound.exclusive ? inward : 0;
    return true;
}

static void send_bound(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect,
                       int inward)
{
    tenon_bound bound = inward > 0 ? form->view->lower : form->view->upper;
    tenon_bound opposite = inward > 0 ? form->view->upper : form->view->lower;
    tenon_keyword inclusive = inward > 0 ? TENON_KEYWORD_MINIMUM : TENON_KEYWORD_MAXIMUM;
    tenon_keyword exclusive =
        inward > 0 ? TENON_KEYWORD_EXCLUSIVE_MINIMUM : TENON_KEYWORD_EXCLUSIVE_MAXIMUM;
    tenon_keywords both = TENON_KEYWORD_BIT(inclusive) | TENON_KEYWORD_BIT(exclusive);
    if (!fits_double(bound.value))
        return;
    if (!dialect->integer_bounds_only &&
        send(form, arena, dialect, bound.exclusive ? exclusive : inclusive, *bound.value, both))
        return;
    int64_t whole = 0;
    if (!whole_bound(&whole, form, bound, inward))
        return;
    bool alone = !whole_bound(&(int64_t){0}, form, opposite, -inward);
    if (!alone || whole * inward < 0 || (uint64_t)(whole * inward) <= dialect->largest_lone_bound)
        send(form, arena, dialect, inclusive, tenon_json_integer(arena, whole), both);
}

void tenon_bound_number(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect)
{
    const tenon_view *view = form->view;
    send_bound(form, arena, dialect, 1);
    send_bound(form, arena, dialect, -1);
    if (fits_double(view->multiple_of))
        send(form, arena, dialect, TENON_KEYWORD_MULTIPLE_OF, *view->multiple_of,
             TENON_KW(MULTIPLE_OF));
}

static void send_size(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect,
                      tenon_keyword keyword, size_t size, size_t largest)
{
    if (size <= largest && size <= INT32_MAX)
        send(form, arena, dialect, keyword, tenon_json_integer(arena, (int64_t)size),
             TENON_KEYWORD_BIT(keyword));
}

static const tenon_pattern *compiled_pattern(const tenon_view *view)
{
    for (size_t i = 0; i < view->parts.count; i++)
        if (view->parts.items[i].node->pattern == view->pattern)
            return tenon_pattern_of(view->parts.items[i].node);
    return NULL;
}

void tenon_bound_string(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect)
{
    const tenon_view *view = form->view;
    if (view->pattern && tenon_dialect_takes(dialect, TENON_KEYWORD_PATTERN))
        send(
            form, arena, dialect, TENON_KEYWORD_PATTERN,
            tenon_regex_for(arena, dialect, tenon_json_text(view->pattern), compiled_pattern(view)),
            TENON_KW(PATTERN));
    if (dialect->one_string_rule && form->rules.len)
        return;
    if (view->format && dialect->formats &&
        tenon_literal_index(arena, dialect->formats, view->format) < dialect->formats->len)
        send(form, arena, dialect, TENON_KEYWORD_FORMAT, *view->format, TENON_KW(FORMAT));
    if (dialect->one_string_rule && form->rules.len)
        return;
    if (view->length.min)
        send_size(form, arena, dialect, TENON_KEYWORD_MIN_LENGTH, view->length.min,
                  dialect->largest_length);
    send_size(form, arena, dialect, TENON_KEYWORD_MAX_LENGTH, view->length.max,
              dialect->largest_length);
}

void tenon_bound_count(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect,
                       tenon_schema_range count)
{
    if (count.min && count.min <= dialect->largest_min_items)
        send_size(form, arena, dialect, TENON_KEYWORD_MIN_ITEMS, count.min, dialect->largest_count);
    send_size(form, arena, dialect, TENON_KEYWORD_MAX_ITEMS, count.max, dialect->largest_count);
}
