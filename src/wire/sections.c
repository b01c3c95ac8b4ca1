#include "wire/sections.h"

static tenon_cache_marks take_marks(tenon_sections *sections, tenon_arena *arena, size_t end)
{
    const tenon_cache_marks *all = &sections->turn->marks;
    tenon_cache_marks marks = {0};
    for (; sections->marks_done < all->count; sections->marks_done++) {
        const tenon_cache_mark *given = &all->items[sections->marks_done];
        tenon_cache_mark *mark = given->end <= end ? TENON_PUSH(arena, &marks) : NULL;
        if (!mark)
            break;
        *mark = (tenon_cache_mark){given->end - sections->text_done, given->cache_control};
    }
    return marks;
}

bool tenon_sections_next(tenon_sections *sections, tenon_arena *arena)
{
    const tenon_turn *turn = sections->turn;
    size_t first = sections->files_done;
    if (sections->has_begun && first == turn->attachment_count)
        return false;
    size_t next = first + sections->has_begun;
    while (next < turn->attachment_count && turn->attachments[next].follows.len == 0)
        next++;
    tenon_str text = tenon_str_skip(turn->text, sections->text_done);
    bool is_last = next == turn->attachment_count;
    if (!is_last) {
        /* The text is searched, since a prompt may have put words of its own around it. */
        tenon_str follows = turn->attachments[next].follows;
        const char *at = tenon_str_find(text, follows);
        text.len = at ? (size_t)(at - text.ptr) + follows.len : 0;
    }
    sections->current = (tenon_turn){
        .text = text,
        .attachments = next > first ? turn->attachments + first : NULL,
        .attachment_count = next - first,
        .marks = take_marks(sections, arena, is_last ? SIZE_MAX : sections->text_done + text.len)};
    sections->files_done = next;
    sections->text_done += text.len;
    sections->has_begun = true;
    return true;
}
