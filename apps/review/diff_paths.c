#include "review/diff_paths.h"

static bool is_octal(tenon_str text, size_t at)
{
    return at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= '7';
}

/* `text` starts with a quote, and is moved past the closing one. */
static const char *take_quoted(tenon_arena *arena, tenon_str *text)
{
    static const char letters[] = "abtnvfr"; /* of the characters from 7 on */
    char *path = review_alloc(arena, text->len + 1, 1);
    size_t len = 0;
    size_t at = 1;
    while (at < text->len && text->ptr[at] != '"') {
        unsigned byte = (unsigned char)text->ptr[at++];
        if (byte == '\\' && is_octal(*text, at)) {
            byte = 0;
            for (size_t end = at + 3; at < end && is_octal(*text, at); at++)
                byte = byte * 8 + (unsigned)(text->ptr[at] - '0');
        } else if (byte == '\\' && at < text->len) {
            const char *letter = memchr(letters, text->ptr[at], sizeof letters - 1);
            byte = letter ? '\a' + (unsigned)(letter - letters) : (unsigned char)text->ptr[at];
            at++;
        }
        path[len++] = (char)byte;
    }
    *text = tenon_str_skip(*text, at + (at < text->len));
    return path;
}

const char *review_read_path(tenon_arena *arena, tenon_str text)
{
    if (tenon_str_starts_with(text, "\""))
        return take_quoted(arena, &text);
    const char *tab = memchr(text.ptr, '\t', text.len);
    return tenon_arena_copy(arena, (tenon_str){text.ptr, tab ? (size_t)(tab - text.ptr) : text.len})
        .ptr;
}

static const char *without(const char *prefix, const char *path)
{
    return tenon_str_starts_with(tenon_str_of(path), prefix) ? path + strlen(prefix) : path;
}

void review_name_file(review_file *file, const char *old_path, const char *new_path)
{
    const char *old_rest = strchr(old_path, '/');
    const char *new_rest = strchr(new_path, '/');
    if (strcmp(old_path, "/dev/null") == 0) {
        file->created = true;
        old_path = new_path = without("b/", new_path);
    } else if (strcmp(new_path, "/dev/null") == 0) {
        file->deleted = true;
        old_path = new_path = without("a/", old_path);
    } else if (strcmp(old_path, new_path) != 0) {
        bool only_prefixes_differ = old_rest && new_rest && strcmp(old_rest, new_rest) == 0;
        old_path = only_prefixes_differ ? old_rest + 1 : without("a/", old_path);
        new_path = only_prefixes_differ ? new_rest + 1 : without("b/", new_path);
    }
    file->old_path = without("./", old_path);
    file->path = without("./", new_path);
}

void review_name_file_from_pair(review_file *file, tenon_arena *arena, tenon_str pair,
                                const char *separator)
{
    const char *old_path;
    size_t gap = strlen(separator);
    if (tenon_str_starts_with(pair, "\"")) {
        old_path = take_quoted(arena, &pair);
    } else {
        /* Paths may hold the separator, but two sides of one file are equally long. */
        size_t at = pair.len > gap ? (pair.len - gap) / 2 : 0;
        if (!tenon_str_starts_with(tenon_str_skip(pair, at), separator)) {
            for (at = 0;
                 at < pair.len && !tenon_str_starts_with(tenon_str_skip(pair, at), separator);)
                at++;
        }
        old_path = tenon_arena_copy(arena, (tenon_str){pair.ptr, at}).ptr;
        pair = tenon_str_skip(pair, at);
    }
    tenon_str_take_prefix(&pair, separator);
    review_name_file(file, old_path, review_read_path(arena, pair));
}
