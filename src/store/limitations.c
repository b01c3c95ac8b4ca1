#include "store/limitations.h"

#include "json/builder.h"

#include <fnmatch.h>

/* Every sentence of the release whose records have no `generated_limitations`. */
static const char *const first_release_lines[] = {
    "the provider turned down * mode, so * mode is used",
    "the provider takes a strict schema, but does not always enforce it",
    "the provider enforces nothing; tenon checks the whole schema",
    "checked by tenon, not by the provider: *",
    "in * mode for * the schema has *, so *",
    "example * is left out for *, whose schema cannot express it; *",
    "a refusal has no signal, so it is reported as invalid",
    "no streamed call gave a valid answer",
    "the provider rejected a pressure prompt",
    "a token cap did not cut the reply, so truncation was not seen",
    "the provider answers a request that has no messages",
    "the provider rejected a streamed call",
    "*_*: [0-9]* of [0-9]* held",
};

void tenon_limitations_add(tenon_arena *arena, tenon_json *lines, const char *line)
{
    if (!tenon_json_array_has_text(lines, line))
        tenon_json_append(arena, lines, tenon_json_literal(line));
}

bool tenon_limitations_include(const tenon_json *lines, const tenon_json *part)
{
    for (size_t i = 0; i < tenon_json_count(part); i++) {
        const char *line = tenon_json_cstr(tenon_json_at(part, i));
        if (line && !tenon_json_array_has_text(lines, line))
            return false;
    }
    return true;
}

static bool was_generated(const tenon_matrix_record *record, const char *line)
{
    const tenon_json *generated = tenon_json_get(&record->json, "generated_limitations");
    if (generated || record->manual)
        return tenon_json_array_has_text(generated, line);
    for (size_t i = 0; i < TENON_COUNT(first_release_lines); i++) {
        if (fnmatch(first_release_lines[i], line, 0) == 0)
            return true;
    }
    return false;
}

void tenon_limitations_add_manual(tenon_arena *arena, tenon_json *lines,
                                  const tenon_matrix_record *record)
{
    for (size_t i = 0; i < tenon_json_count(record->limitations); i++) {
        const char *line = tenon_json_cstr(tenon_json_at(record->limitations, i));
        if (line && !was_generated(record, line))
            tenon_limitations_add(arena, lines, line);
    }
}
