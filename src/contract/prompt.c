/* The template of the user's turn. */
#include "base/ascii.h"
#include "contract/load.h"
#include "json/writer.h"

typedef enum part_kind {
    PART_TEXT,
    PART_INPUT,
    PART_VARIABLE,
} part_kind;

typedef struct part {
    part_kind kind;
    tenon_str text; /* or the variable's name */
} part;

struct tenon_template {
    part *items;
    size_t count;
    size_t capacity;
};

static bool is_name_start(char c)
{
    return tenon_ascii_is_letter(c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool is_variable_name(tenon_str name)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (!is_name_start(c) && !(c >= '0' && c <= '9') && c != '-')
            return false;
    }
    return name.len > 0;
}

/* A placeholder starts with two braces and a word. Other braces, as in JSON, are plain text. */
static bool starts_placeholder(tenon_str text)
{
    if (!tenon_str_starts_with(text, "{{"))
        return false;
    size_t at = 2;
    while (at < text.len && (text.ptr[at] == ' ' || text.ptr[at] == '\t'))
        at++;
    return at < text.len && is_name_start(text.ptr[at]);
}

static void add_part(tenon_load *load, struct tenon_template *template, part added)
{
    part *slot = TENON_PUSH(load->arena, template);
    if (slot)
        *slot = added;
}

/* The position in the source of `piece`, a part of `prompt`. If escapes make it hard to find, this
 * is the position of `prompt` itself. */
static tenon_json place_of(const tenon_load *load, const tenon_json *prompt, tenon_str piece)
{
    tenon_str source = load->source->text;
    const char *found = tenon_str_find(tenon_str_skip(source, prompt->offset), piece);
    return (tenon_json){.offset = found ? (uint32_t)(found - source.ptr) : prompt->offset};
}

/* Gives the length of the placeholder that `text` starts with. */
static size_t read_placeholder(tenon_load *load, struct tenon_template *template,
                               const tenon_json *prompt, tenon_str text)
{
    const char *end = tenon_str_find(text, TENON_STR("}}"));
    tenon_str whole = {text.ptr, end ? (size_t)(end + 2 - text.ptr) : text.len};
    tenon_str name = tenon_str_trim((tenon_str){text.ptr + 2, end ? whole.len - 4 : 0});
    if (tenon_str_is(name, "input")) {
        add_part(load, template, (part){.kind = PART_INPUT});
    } else if (tenon_str_starts_with(name, "vars.") && is_variable_name(tenon_str_skip(name, 5))) {
        add_part(load, template, (part){PART_VARIABLE, tenon_str_skip(name, 5)});
    } else {
        tenon_json shown = tenon_json_string(load->arena, tenon_str_clip(whole, 40));
        tenon_json at = place_of(load, prompt, tenon_json_text(&shown));
        tenon_load_fail(load, &at, "%s placeholder %s; write {{input}} or {{vars.NAME}}",
                        end ? "unknown" : "unclosed", tenon_json_dump(load->arena, &shown).ptr);
    }
    return whole.len;
}

void tenon_load_prompt(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_json *prompt =
        contract->bare ? NULL
                       : tenon_load_typed(load, contract->document, "prompt", TENON_JSON_STRING);
    struct tenon_template *template = tenon_arena_zalloc(load->arena, sizeof *template);
    contract->prompt = template;
    if (!template || !tenon_load_ok(load))
        return;
    if (!prompt || tenon_json_is_text(prompt, "{{input}}")) {
        add_part(load, template, (part){.kind = PART_INPUT});
        return;
    }
    tenon_load_means(load, "prompt", prompt);
    tenon_str whole = tenon_json_text(prompt);
    for (tenon_str rest = whole; rest.len > 0 && tenon_load_ok(load);) {
        size_t len = 0;
        while (len < rest.len && !starts_placeholder(tenon_str_skip(rest, len)))
            len++;
        if (len > 0)
            add_part(load, template, (part){PART_TEXT, {rest.ptr, len}});
        else
            len = read_placeholder(load, template, prompt, rest);
        rest = tenon_str_skip(rest, len);
    }
    if (tenon_str_trim(whole).len == 0)
        tenon_load_fail(load, prompt, "the prompt is empty; remove it to send the input alone");
    if (!tenon_contract_takes_input(contract) && tenon_str_find(whole, TENON_STR("{input}"))) {
        tenon_json at = place_of(load, prompt, TENON_STR("{input}"));
        tenon_load_fail(load, &at, "a placeholder has two braces; did you mean {{input}}?");
    }
}

bool tenon_contract_takes_input(const tenon_contract *contract)
{
    for (size_t i = 0; i < contract->prompt->count; i++)
        if (contract->prompt->items[i].kind == PART_INPUT)
            return true;
    return false;
}

tenon_str tenon_contract_variable(const tenon_contract *contract, size_t index)
{
    for (size_t i = 0; i < contract->prompt->count; i++)
        if (contract->prompt->items[i].kind == PART_VARIABLE && index-- == 0)
            return contract->prompt->items[i].text;
    return TENON_STR("");
}

tenon_status tenon_contract_prompt(tenon_buf *out, const tenon_contract *contract, tenon_str input,
                                   const tenon_json *vars, tenon_error *err)
{
    for (size_t i = 0; i < contract->prompt->count; i++) {
        const part *next = &contract->prompt->items[i];
        if (next->kind != PART_VARIABLE) {
            tenon_buf_add(out, next->kind == PART_INPUT ? input : next->text);
            continue;
        }
        const tenon_json *value = tenon_json_find(vars, next->text);
        if (!value)
            return tenon_fail(err, TENON_ERR_INPUT,
                              "the prompt uses {{vars.%.*s}}, but no variable \"%.*s\" was given",
                              TENON_STR_ARG(next->text), TENON_STR_ARG(next->text));
        if (value->type == TENON_JSON_STRING)
            tenon_buf_add(out, tenon_json_text(value));
        else
            tenon_json_write(out, value);
    }
    return tenon_buf_check(out, "the prompt", err);
}
