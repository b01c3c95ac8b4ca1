#include "base/join.h"

const char *tenon_join(tenon_arena *arena, const char *const *parts)
{
    size_t size = 1;
    for (const char *const *part = parts; *part; part++)
        size += strlen(*part);
    char *text = tenon_arena_alloc(arena, size);
    if (!text)
        return "";
    *text = '\0';
    for (char *end = text; *parts; parts++)
        end = stpcpy(end, *parts);
    return text;
}
