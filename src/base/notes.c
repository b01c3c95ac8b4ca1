#include "base/notes.h"

void tenon_notes_add(tenon_notes *notes, tenon_arena *arena, const char *code, tenon_str path,
                     const char *format, ...)
{
    tenon_note *note = TENON_PUSH(arena, notes);
    if (!note)
        return;
    va_list args;
    va_start(args, format);
    *note =
        (tenon_note){code, tenon_arena_copy(arena, path), tenon_arena_vprintf(arena, format, args)};
    va_end(args);
}

static bool holds(const tenon_notes *notes, size_t count, const tenon_note *wanted)
{
    for (size_t i = 0; i < count; i++) {
        const tenon_note *note = &notes->items[i];
        if (strcmp(note->code, wanted->code) == 0 && tenon_str_equal(note->path, wanted->path) &&
            strcmp(note->message, wanted->message) == 0)
            return true;
    }
    return false;
}

void tenon_notes_merge(tenon_notes *notes, tenon_arena *arena, const tenon_notes *more)
{
    size_t held = notes->count;
    for (size_t i = 0; i < more->count; i++) {
        const tenon_note *note = &more->items[i];
        if (!holds(notes, held, note))
            tenon_notes_add(notes, arena, note->code, note->path, "%s", note->message);
    }
}
