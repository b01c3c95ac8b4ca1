#include "request/redact.h"

#include "base/buf.h"

enum {
    /* Local servers take any key. People set words such as "ollama", which a reply may well hold.
     */
    SHORTEST_SECRET = 8,
    /* A message may be cut in the middle of a key, so this much of its start is hidden too. */
    MATCHED_PREFIX = 12,
    SHORTEST_REAL_KEY = 20,
};

static bool is_listed(const char *const *secrets, const char *secret)
{
    while (*secrets && strcmp(*secrets, secret) != 0)
        secrets++;
    return *secrets != NULL;
}

const char *const *tenon_secrets_with(tenon_arena *arena, const char *const *secrets,
                                      const char *const *more)
{
    for (; *more; more++) {
        if (is_listed(secrets, *more))
            continue;
        size_t count = 0;
        while (secrets[count])
            count++;
        const char **longer = tenon_arena_array(arena, count + 2, sizeof *longer);
        if (!longer)
            break;
        for (size_t i = 0; i < count; i++)
            longer[i] = secrets[i];
        longer[count] = tenon_arena_strdup(arena, *more);
        longer[count + 1] = NULL;
        secrets = longer;
    }
    return secrets;
}

static tenon_str matched_part(tenon_str secret)
{
    return (tenon_str){secret.ptr, secret.len < MATCHED_PREFIX ? secret.len : MATCHED_PREFIX};
}

static void add_without(tenon_buf *out, tenon_str text, tenon_str secret)
{
    tenon_str start = matched_part(secret);
    for (const char *found; (found = tenon_str_find(text, start));) {
        size_t before = (size_t)(found - text.ptr);
        size_t len = start.len;
        while (len < secret.len && before + len < text.len && found[len] == secret.ptr[len])
            len++;
        tenon_buf_add(out, (tenon_str){text.ptr, before});
        tenon_buf_puts(out, TENON_REDACTED);
        text = tenon_str_skip(text, before + len);
    }
    tenon_buf_add(out, text);
}

tenon_str tenon_redact(tenon_arena *arena, tenon_str text, const char *const *secrets)
{
    bool copied = false;
    for (; *secrets; secrets++) {
        tenon_str secret = tenon_str_of(*secrets);
        if (secret.len < SHORTEST_SECRET || !tenon_str_find(text, matched_part(secret)))
            continue;
        tenon_buf clean = TENON_BUF_INIT;
        add_without(&clean, text, secret);
        text = tenon_buf_finish(&clean, arena);
        copied = true;
    }
    return copied ? text : tenon_arena_copy(arena, text);
}

const char *tenon_redact_name(tenon_arena *arena, const char *text, const char *const *secrets)
{
    return text ? tenon_redact(arena, tenon_str_of(text), secrets).ptr : NULL;
}

tenon_notes tenon_redact_notes(tenon_arena *arena, const tenon_notes *notes,
                               const char *const *secrets)
{
    tenon_notes clean = {0};
    for (size_t i = 0; i < notes->count; i++) {
        const tenon_note *note = &notes->items[i];
        tenon_note *copy = TENON_PUSH(arena, &clean);
        if (copy)
            *copy = (tenon_note){tenon_arena_strdup(arena, note->code),
                                 tenon_redact(arena, note->path, secrets),
                                 tenon_redact_name(arena, note->message, secrets)};
    }
    return clean;
}

tenon_json tenon_redact_json(tenon_arena *arena, const tenon_json *value,
                             const char *const *secrets)
{
    if (value->type == TENON_JSON_STRING) {
        tenon_str text = tenon_redact(arena, tenon_json_text(value), secrets);
        return (tenon_json){.type = TENON_JSON_STRING, .len = (uint32_t)text.len, .text = text.ptr};
    }
    if (value->type != TENON_JSON_ARRAY && value->type != TENON_JSON_OBJECT)
        return *value;
    tenon_json clean = value->type == TENON_JSON_ARRAY ? tenon_json_array() : tenon_json_object();
    for (size_t i = 0; i < value->len; i++) {
        if (value->type == TENON_JSON_ARRAY)
            tenon_json_append(arena, &clean, tenon_redact_json(arena, &value->items[i], secrets));
        else
            tenon_json_add(arena, &clean, tenon_redact_json(arena, &value->members[i].key, secrets),
                           tenon_redact_json(arena, &value->members[i].value, secrets));
    }
    return clean;
}

bool tenon_holds_secret(tenon_str text, const char *const *secrets)
{
    for (; *secrets; secrets++) {
        tenon_str secret = tenon_str_of(*secrets);
        if (secret.len >= SHORTEST_REAL_KEY && tenon_str_find(text, secret))
            return true;
    }
    return false;
}

bool tenon_json_holds_secret(const tenon_json *value, const char *const *secrets)
{
    for (size_t i = 0; i < tenon_json_count(value); i++) {
        if (tenon_json_holds_secret(&value->items[i], secrets))
            return true;
    }
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++) {
        if (tenon_json_holds_secret(&value->members[i].key, secrets) ||
            tenon_json_holds_secret(&value->members[i].value, secrets))
            return true;
    }
    tenon_str text = tenon_json_text(value);
    return text.len >= SHORTEST_REAL_KEY && tenon_holds_secret(text, secrets);
}

size_t tenon_secret_start(tenon_str text, size_t from, const char *const *secrets)
{
    size_t first = text.len;
    for (; *secrets; secrets++) {
        tenon_str secret = tenon_str_of(*secrets);
        size_t at = from > SHORTEST_SECRET ? from - SHORTEST_SECRET : 0;
        for (; secret.len >= SHORTEST_REAL_KEY && at + SHORTEST_SECRET <= text.len && at < first;
             at++) {
            size_t len = text.len - at < secret.len ? text.len - at : secret.len;
            if (text.ptr[at] == secret.ptr[0] && memcmp(text.ptr + at, secret.ptr, len) == 0)
                first = at;
        }
    }
    return first;
}
