#include "api/text.h"

#include <stdlib.h>
#include <tenon/tenon.h>

#include "json/writer.h"

tenon_status tenon_text_finish(char **out, tenon_status status, tenon_arena *arena,
                               const tenon_json *json, tenon_error *err)
{
    *out = NULL;
    if (status == TENON_OK) {
        const char *text = tenon_json_dump(arena, json).ptr;
        *out = arena->failed ? NULL : strdup(text);
        status = *out ? TENON_OK : tenon_fail_nomem(err);
    }
    tenon_arena_release(arena);
    return status;
}

void tenon_text_free(char *text)
{
    free(text);
}
