#include "answer/path.h"

#include "json/pointer.h"

void tenon_path_write(tenon_buf *pointer, const tenon_path *path)
{
    for (size_t i = 0; i < path->count; i++) {
        const tenon_step *step = &path->items[i];
        if (step->key)
            tenon_json_pointer_add_key(pointer, tenon_json_text(step->key));
        else
            tenon_json_pointer_add_index(pointer, step->index);
    }
}

tenon_str tenon_path_pointer(tenon_arena *arena, const tenon_path *path)
{
    tenon_buf pointer = TENON_BUF_INIT;
    tenon_path_write(&pointer, path);
    return tenon_json_pointer_finish(&pointer, arena);
}
