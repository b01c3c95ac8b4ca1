#include "contract/setting.h"

#include "json/number.h"
#include "json/writer.h"

tenon_status tenon_setting_refuse(const char *name, const char *expected, const tenon_json *value,
                                  tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_error_set(err, TENON_ERR_USAGE, "%s must be %s, not %s", name, expected,
                    tenon_json_excerpt(&scratch, value, 60));
    tenon_arena_release(&scratch);
    return TENON_ERR_USAGE;
}

tenon_status tenon_setting_number(const char *name, tenon_bounds bounds, const tenon_json *value,
                                  tenon_error *err)
{
    tenon_str text = tenon_json_text(value);
    if (tenon_json_is(value, TENON_JSON_NUMBER) &&
        (!bounds.whole || tenon_number_is_integer(text)) &&
        tenon_number_compare(text, tenon_str_of(bounds.least)) >= 0 &&
        tenon_number_compare(text, tenon_str_of(bounds.most)) <= 0)
        return TENON_OK;
    tenon_buf expected = TENON_BUF_INIT;
    tenon_buf_printf(&expected, "a %snumber from %s to %s", bounds.whole ? "whole " : "",
                     bounds.least, bounds.most);
    tenon_status status = tenon_setting_refuse(name, tenon_buf_str(&expected).ptr, value, err);
    tenon_buf_release(&expected);
    return status;
}

static void add_alternatives(tenon_buf *out, const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        if (i > 0)
            tenon_buf_puts(out, names[i + 1] ? ", " : " or ");
        tenon_buf_puts(out, names[i]);
    }
}

tenon_status tenon_setting_choice(size_t *out, const char *name, const char *const *choices,
                                  const tenon_json *value, tenon_error *err)
{
    for (*out = 0; choices[*out]; ++*out)
        if (tenon_json_is_text(value, choices[*out]))
            return TENON_OK;
    tenon_buf expected = TENON_BUF_INIT;
    add_alternatives(&expected, choices);
    tenon_status status = tenon_setting_refuse(name, tenon_buf_str(&expected).ptr, value, err);
    tenon_buf_release(&expected);
    return status;
}

tenon_status tenon_setting_unknown(const char *what, tenon_str typed, const char *const *known,
                                   tenon_error *err)
{
    tenon_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; known[i]; i++)
        tenon_suggestion_offer(&suggestion, known[i]);
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write_string(&text, tenon_str_clip(typed, 60));
    if (suggestion.best) {
        tenon_buf_printf(&text, "; did you mean \"%s\"?", suggestion.best);
    } else {
        tenon_buf_puts(&text, "; use ");
        add_alternatives(&text, known);
    }
    tenon_error_set(err, TENON_ERR_USAGE, "unknown %s %s", what, tenon_buf_str(&text).ptr);
    tenon_buf_release(&text);
    return TENON_ERR_USAGE;
}
