/* A segment's text: whatever can be read from it packs again to the same facts. */
#include "report/packing.h"

#include "require.h"

static const char *repacked(tenon_arena *arena, const char *text, bool *damaged)
{
    tenon_buf out = TENON_BUF_INIT;
    tenon_packing reader = {.arena = arena, .rest = text};
    tenon_packing writer = {.arena = arena, .out = &out};
    for (tenon_facts facts; tenon_packing_read(&facts, &reader);)
        tenon_packing_write(&writer, &facts);
    *damaged = reader.damaged;
    return tenon_buf_finish(&out, arena).ptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_arena arena = TENON_ARENA_INIT;
    bool damaged;
    const char *text = tenon_arena_copy(&arena, (tenon_str){(const char *)data, size}).ptr;
    const char *once = repacked(&arena, text, &damaged);
    const char *twice = repacked(&arena, once, &damaged);
    REQUIRE(!damaged && strcmp(once, twice) == 0);
    tenon_arena_release(&arena);
    return 0;
}
