#include "compile/describe.h"

#include "compile/restate.h"
#include "json/writer.h"

enum {
    SHOWN_DEFAULT_BYTES = 200
};

static void begin_sentence(tenon_buf *text, const char *start)
{
    if (text->len)
        tenon_buf_putc(text, ' ');
    tenon_buf_puts(text, start);
}

static const char *encoding_of(const tenon_form *form)
{
    switch (form->kind) {
    case TENON_FORM_TEXT:
        return form->types == TENON_TYPE_OBJECT      ? "A JSON object, written out in a string."
               : form->types == TENON_TYPE_ARRAY     ? "A JSON array, written out in a string."
               : form->types == TENON_TYPE_CONTAINER ? "A JSON object or array, written out in a "
                                                       "string."
                                                     : "A JSON value, written out in a string.";
    case TENON_FORM_MAP:
        return "An object, as a list of its entries. No key may repeat.";
    case TENON_FORM_RECORD:
        return "An array, with one property for each position.";
    default:
        return "";
    }
}

/* These need no description, since other text or the structure already says them. */
static tenon_keywords told_elsewhere(const tenon_form *form, const tenon_part *part)
{
    tenon_keywords told = TENON_KW(TYPE);
    if (form->count == form->named)
        return told;
    told |= TENON_KW(ADDITIONAL_PROPERTIES);
    for (size_t i = 0; i < part->node->pattern_properties.count; i++)
        if (!part->node->pattern_properties.items[i].schema->types)
            return told;
    return told | TENON_KW(PATTERN_PROPERTIES);
}

tenon_str tenon_describe_form(tenon_arena *arena, const tenon_form *form)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_puts(&text, encoding_of(form));
    size_t listed = 0;
    for (size_t i = 0; form->view && i < form->view->parts.count; i++) {
        const tenon_part *part = &form->view->parts.items[i];
        tenon_keywords keywords = tenon_form_misses(form, part) & ~told_elsewhere(form, part);
        if (form->kind == TENON_FORM_OBJECT)
            keywords &= ~TENON_KW(PROPERTIES);
        tenon_json rules = tenon_restate_briefly(arena, part->node, keywords);
        for (size_t r = 0; r < rules.len; r++) {
            if (listed++)
                tenon_buf_puts(&text, ", ");
            else
                begin_sentence(&text, "Must satisfy ");
            const tenon_json_member *rule = &rules.members[r];
            tenon_buf_printf(&text, "%s: ", rule->key.text);
            /* Quoting would double a pattern's backslashes. */
            if (rule->value.type == TENON_JSON_STRING)
                tenon_buf_add(&text, tenon_json_text(&rule->value));
            else
                tenon_json_write(&text, &rule->value);
        }
    }
    return tenon_buf_finish(&text, arena);
}

tenon_str tenon_describe_slot(tenon_arena *arena, const tenon_slot *slot)
{
    tenon_buf text = TENON_BUF_INIT;
    if (slot->key && !tenon_str_equal(tenon_json_text(slot->key), tenon_json_text(&slot->name))) {
        begin_sentence(&text, "Stands for the property ");
        tenon_json_write(&text, slot->key);
        tenon_buf_putc(&text, '.');
    }
    const tenon_json *fallback = slot->place.fallback;
    if (fallback && fallback->type != TENON_JSON_NULL) {
        begin_sentence(&text, "Default: ");
        tenon_buf_printf(&text, "%s.", tenon_json_excerpt(arena, fallback, SHOWN_DEFAULT_BYTES));
    }
    if (slot->presence == TENON_PRESENCE_NULLABLE)
        begin_sentence(&text, "Optional: null leaves it out.");
    return tenon_buf_finish(&text, arena);
}

tenon_str tenon_describe_class(tenon_arena *arena, const tenon_form *form, const tenon_slot *slot)
{
    if (slot->pattern)
        return tenon_str_of(
            tenon_arena_printf(arena, "For keys that match %s", tenon_json_cstr(slot->key)));
    return form->count - form->named > 1 ? TENON_STR("For any other key.") : TENON_STR("");
}

static char next_letter(tenon_str *text)
{
    while (text->len) {
        char c = text->ptr[0];
        *text = tenon_str_skip(*text, 1);
        if (c != ' ' && c != '_' && c != '-')
            return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    return 0;
}

bool tenon_title_echoes(const tenon_json *title, tenon_str name)
{
    tenon_str text = tenon_json_text(title);
    while (text.len || name.len)
        if (next_letter(&text) != next_letter(&name))
            return false;
    return true;
}
