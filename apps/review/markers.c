#include "review/markers.h"

#include <ctype.h>
#include <strings.h>

#define SUFFIX "-ignore"

enum {
    EVERY_SEVERITY = (1U << REVIEW_SEVERITIES) - 1,
    LONGEST_REASON = 200,
};

/* Whether `text` ends in `name`, as a word of its own. It then loses it. */
static bool take_name(tenon_str *text, const char *name)
{
    size_t len = strlen(name);
    if (text->len < len || strncasecmp(text->ptr + text->len - len, name, len) != 0 ||
        (text->len > len && isalnum((unsigned char)text->ptr[text->len - len - 1])))
        return false;
    text->len -= len;
    return true;
}

static bool is_only_comment(tenon_str before)
{
    static const char *const openers[] = {"//", "# ", "-- ", "/*"};
    before = tenon_str_trim(before);
    for (size_t i = 0; i < TENON_COUNT(openers); i++) {
        if (tenon_str_starts_with(before, openers[i]))
            return true;
    }
    for (size_t i = 0; i < before.len; i++) {
        if (isalnum((unsigned char)before.ptr[i]))
            return false;
    }
    return true;
}

/* The bits of a list such as "high, low"; 0 if any name is unknown. */
static unsigned read_severities(tenon_arena *arena, tenon_str list)
{
    unsigned bits = 0;
    while (list.len > 0) {
        const char *comma = memchr(list.ptr, ',', list.len);
        tenon_str name = {list.ptr, comma ? (size_t)(comma - list.ptr) : list.len};
        review_severity severity =
            review_severity_named(tenon_arena_copy(arena, tenon_str_trim(name)).ptr);
        if (severity == REVIEW_SEVERITIES)
            return 0;
        bits |= 1U << severity;
        list = tenon_str_skip(list, name.len + (comma != NULL));
    }
    return bits;
}

static const char *read_reason(tenon_arena *arena, tenon_str text)
{
    static const char *const closers[] = {"*/", "-->", "#}", "%>", "*)"};
    for (size_t i = 0; i < TENON_COUNT(closers); i++) {
        const char *end = tenon_str_find(text, tenon_str_of(closers[i]));
        text.len = end ? (size_t)(end - text.ptr) : text.len;
    }
    return review_printable_line(arena, tenon_str_clip(tenon_str_trim(text), LONGEST_REASON));
}

/* `rest` follows the marker's name. CommitBrief takes a marker that has no reason. */
static void read_marker(review_marker *marker, tenon_arena *arena, tenon_str rest,
                        bool needs_reason)
{
    rest = tenon_str_trim(rest);
    const char *close = tenon_str_starts_with(rest, "[") ? memchr(rest.ptr, ']', rest.len) : NULL;
    marker->severities = EVERY_SEVERITY;
    if (close) {
        size_t len = (size_t)(close - rest.ptr);
        marker->severities = read_severities(arena, (tenon_str){rest.ptr + 1, len - 1});
        rest = tenon_str_trim(tenon_str_skip(rest, len + 1));
    }
    bool has_colon = tenon_str_take_prefix(&rest, ":");
    marker->reason = read_reason(arena, rest);
    if (!has_colon || (needs_reason && !*marker->reason))
        marker->fault = "it needs a colon and a reason, as in `tenon-ignore: REASON`";
    else if (!marker->severities)
        marker->fault = "its brackets take critical, high, medium, low or info";
}

static bool find_marker(review_marker *marker, tenon_arena *arena, tenon_str line)
{
    const size_t len = strlen(SUFFIX);
    for (size_t at = 0; at + len <= line.len; at++) {
        if (line.ptr[at] != '-' || strncasecmp(line.ptr + at, SUFFIX, len) != 0)
            continue;
        tenon_str before = {line.ptr, at};
        bool is_ours = take_name(&before, "tenon");
        if (is_ours || take_name(&before, "commitbrief")) {
            marker->stands_alone = is_only_comment(before);
            read_marker(marker, arena, tenon_str_skip(line, at + len), is_ours);
            return true;
        }
    }
    return false;
}

review_markers review_markers_find(tenon_arena *arena, const review_diff *diff)
{
    review_markers markers = {0};
    for (size_t index = 0; index < diff->count; index++) {
        const review_file *file = &diff->items[index];
        for (size_t i = 0; i < file->rows.count; i++) {
            review_marker marker = {.file = file, .row = &file->rows.items[i]};
            if (marker.row->number > 0 && marker.row->kind != REVIEW_ROW_REMOVED &&
                find_marker(&marker, arena, marker.row->text))
                *REVIEW_PUSH(arena, &markers) = marker;
        }
    }
    return markers;
}

bool review_marker_is_at(const review_marker *marker, const review_finding *finding)
{
    int below = finding->nearest_line - marker->row->number;
    return finding->row && finding->source == marker->file &&
           (below == 0 || (below == 1 && marker->stands_alone));
}

bool review_marker_is_new(const review_marker *marker, const review_finding *finding)
{
    const review_row *end = marker->file->rows.items + marker->file->rows.count;
    const review_row *next = marker->row + 1;
    /* An edit of the line under it shows first as that line's removal. */
    bool covers_next = marker->stands_alone && next < end && next->kind != REVIEW_ROW_ADDED;
    int last_covered = marker->row->number + covers_next;
    if (marker->row->kind == REVIEW_ROW_ADDED)
        return true;
    if (finding->row->kind == REVIEW_ROW_REMOVED)
        return !covers_next || finding->row != next;
    for (const review_row *row = marker->file->rows.items; row < end; row++) {
        /* A finding on a removed line has the number of whichever line took its place. */
        if (row->kind == REVIEW_ROW_REMOVED && row->number == finding->line &&
            finding->row->kind == REVIEW_ROW_CONTEXT)
            return true;
        /* A finding that starts on the marked line may be about lines that were put in after it. */
        if (row->kind == REVIEW_ROW_ADDED && row->number > last_covered &&
            row->number <= finding->line_end && finding->row->kind == REVIEW_ROW_CONTEXT)
            return true;
    }
    return finding->line > last_covered;
}
