/* The functions that make one string from another. */
#include <utf8proc.h>

#include "rules/evaluate.h"

/* Unicode's White_Space, which is what CEL trims. */
static bool is_space(utf8proc_int32_t c)
{
    utf8proc_category_t category = utf8proc_category(c);
    return (c >= '\t' && c <= '\r') || c == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

static tenon_str trimmed(tenon_str text)
{
    size_t start = 0;
    size_t end = 0;
    for (size_t at = 0, next; at < text.len; at = next) {
        utf8proc_int32_t c;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text.ptr + at,
                                                 (utf8proc_ssize_t)(text.len - at), &c);
        next = at + (size > 0 ? (size_t)size : 1);
        if (size > 0 && is_space(c))
            continue;
        start = end == 0 ? at : start;
        end = next;
    }
    return (tenon_str){text.ptr + start, end - start};
}

bool tenon_change_text(tenon_json *out, tenon_rule_evaluation *e, tenon_op op,
                       const tenon_json *string)
{
    tenon_str text = tenon_json_text(string);
    char *changed = tenon_evaluation_alloc(e, text.len);
    if (!changed)
        return false;
    if (op == TENON_OP_TRIM)
        text = trimmed(text);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        changed[i] = (char)(op == TENON_OP_LOWER_ASCII && c >= 'A' && c <= 'Z' ? c | 0x20 : c);
    }
    changed[text.len] = '\0';
    *out = (tenon_json){.type = TENON_JSON_STRING, .len = (uint32_t)text.len, .text = changed};
    return true;
}
