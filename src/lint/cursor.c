#include "lint/cursor.h"

int tenon_place_order(const tenon_source *a, size_t a_offset, const tenon_source *b,
                      size_t b_offset)
{
    int order = a == b ? 0 : strcmp(a->name, b->name);
    return order != 0 ? order : (a_offset > b_offset) - (a_offset < b_offset);
}

tenon_position tenon_cursor_move(tenon_cursor *cursor, const tenon_source *source, size_t offset)
{
    if (cursor->source != source || offset < cursor->offset || offset > source->text.len)
        *cursor = (tenon_cursor){.source = source, .position = {1, 1}};
    tenon_source rest = {source->name, tenon_str_skip(source->text, cursor->offset)};
    tenon_position step = tenon_source_position(&rest, offset - cursor->offset);
    cursor->position.line += step.line - 1;
    cursor->position.column = step.column + (step.line == 1 ? cursor->position.column - 1 : 0);
    cursor->offset = offset;
    return cursor->position;
}
