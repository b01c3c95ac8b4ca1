#include "review/baseline.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "config/files.h"
#include "review/likeness.h"
#include "review/secrets.h"
#include "review/system.h"
#include "json/builder.h"
#include "json/document.h"
#include "json/writer.h"

#define USUAL_PATH ".tenon/baseline.json"
#define SAME_TITLE 0.9 /* the least likeness of two titles */
#define REWORDED 0.45  /* or else of the whole texts, on the same line */
#define ALIKE 0.6      /* and where the line says less about which finding it is */
/* Findings share these whatever they are about, as they do the words of their line. */
#define COMMON_WORDS                                                                               \
    "the and that this with without when which from into for not can may will are has its any "    \
    "because missing possible potential"

enum {
    FORMAT = 1,
    HASH_DIGITS = 16,
    NEARBY_ROWS = 3,        /* a model may point beside the line that it named before */
    SHORTEST_DISTINCT = 12, /* a shorter line, such as "return err", says little */
};

static tenon_status check_entries(const tenon_json *document, const tenon_source *source,
                                  tenon_error *err)
{
    static const char *const keys[] = {"file", "severity", "title", "description", "line_hash"};
    const tenon_json *entries = tenon_json_get(document, "findings");
    if (tenon_json_double_or(tenon_json_get(document, "tenon_baseline"), 0) != FORMAT ||
        !tenon_json_is(entries, TENON_JSON_ARRAY))
        return tenon_fail_at(err, TENON_ERR_INPUT, source, document->offset,
                             "a baseline has \"tenon_baseline\": 1 and a list of \"findings\"; "
                             "--update-baseline writes one");
    for (size_t i = 0; i < entries->len; i++) {
        const tenon_json *entry = &entries->items[i];
        for (size_t k = 0; k < TENON_COUNT(keys); k++) {
            if (!tenon_json_cstr(tenon_json_get(entry, keys[k])))
                return tenon_fail_at(err, TENON_ERR_INPUT, source, entry->offset,
                                     "this entry needs \"%s\", as a string", keys[k]);
        }
        if (review_severity_named(tenon_json_text_at(entry, "severity")) == REVIEW_SEVERITIES)
            return tenon_fail_at(
                err, TENON_ERR_INPUT, source, entry->offset,
                "this entry's severity is not critical, high, medium, low or info");
    }
    return TENON_OK;
}

bool review_baseline_parse(tenon_json *entries, review_context *context, const char *name,
                           tenon_str bytes)
{
    tenon_source source = {.name = name};
    tenon_json document = tenon_json_null();
    tenon_error err;
    *entries = tenon_json_array();
    tenon_status status = tenon_text_from_bytes(&source.text, &context->arena, name, bytes, &err);
    if (status == TENON_OK && tenon_str_trim(source.text).len == 0)
        return true;
    if (status == TENON_OK)
        status =
            tenon_document_read(&document, &context->arena, &source, &tenon_limits_default, &err);
    if (status == TENON_OK)
        status = check_entries(&document, &source, &err);
    if (status != TENON_OK)
        return review_fail(context, "%s", err.message);
    *entries = *tenon_json_get(&document, "findings");
    return true;
}

bool review_baseline_load(review_baseline *out, review_context *context, const review_repo *repo,
                          const review_options *options)
{
    const char *named = options->baseline;
    const char *in_repo = !named       ? USUAL_PATH
                          : repo->base ? review_repo_path_of(context, repo, named)
                                       : NULL;
    tenon_str bytes = {0};
    *out = (review_baseline){
        .merge_base = repo->merge_base,
        .name = named ? named : USUAL_PATH,
        .path = named ? named : tenon_arena_printf(&context->arena, "%s/" USUAL_PATH, repo->root)};
    if (options->no_baseline)
        return true;
    if (in_repo && repo->base)
        out->name = tenon_arena_printf(&context->arena, "%s:%s", repo->base, in_repo);
    bool is_new = options->update_baseline && access(out->path, F_OK) != 0;
    if (in_repo ? !review_repo_file(&bytes, context, repo, in_repo)
                : !is_new && !review_read_file(&bytes, context, named))
        return false;
    out->is_missing = !bytes.ptr;
    return !bytes.ptr || review_baseline_parse(&out->entries, context, out->name, bytes);
}

/* Without blanks, so that it outlives a change of indentation. */
static tenon_str squeezed(tenon_arena *arena, const review_row *row)
{
    char *text = review_alloc(arena, row->text.len + 2, 1);
    size_t len = 0;
    text[len++] = row->kind == REVIEW_ROW_REMOVED ? '-' : '+';
    for (size_t i = 0; i < row->text.len; i++) {
        if (!isspace((unsigned char)row->text.ptr[i]))
            text[len++] = row->text.ptr[i];
    }
    return (tenon_str){text, len};
}

/* A hash, so that the file repeats no code. "" for a finding that has no line in the diff. */
static const char *line_hash(tenon_arena *arena, const review_row *row)
{
    tenon_digest digest = {{0}};
    if (row)
        arena->failed |= tenon_digest_of(&digest, squeezed(arena, row), NULL) != TENON_OK;
    return tenon_arena_printf(arena, "%.*s", HASH_DIGITS, digest.hex);
}

static bool is_distinct(tenon_arena *arena, const review_finding *finding)
{
    tenon_str line = squeezed(arena, finding->row);
    size_t copies = 0;
    for (size_t i = 0; i < finding->source->rows.count; i++)
        copies += tenon_str_equal(squeezed(arena, &finding->source->rows.items[i]), line);
    return line.len > SHORTEST_DISTINCT && copies == 1;
}

/* The row that has the entry's line: the finding's own, or one beside it. */
static const review_row *row_with(tenon_arena *arena, const char *hash,
                                  const review_finding *finding)
{
    if (strcmp(hash, line_hash(arena, finding->row)) == 0)
        return finding->row;
    const review_file *file = finding->source;
    size_t at = (size_t)(finding->row - file->rows.items);
    for (size_t i = at > NEARBY_ROWS ? at - NEARBY_ROWS : 0;
         i <= at + NEARBY_ROWS && i < file->rows.count; i++) {
        /* A line that the change adds is not excused by an old one beside it. */
        if (file->rows.items[i].kind == finding->row->kind &&
            strcmp(hash, line_hash(arena, &file->rows.items[i])) == 0)
            return &file->rows.items[i];
    }
    return NULL;
}

/* Whether the change adds `row` as one more copy of a line that the base's file has. The entry is
 * then about that line, which the diff may not show. */
static bool is_new_copy(const char *merge_base, const review_file *file, const review_row *row)
{
    if (!merge_base || file->created || row->kind != REVIEW_ROW_ADDED)
        return false;
    review_context scratch = {0};
    tenon_arena *arena = &scratch.arena;
    tenon_str line = squeezed(arena, row);
    int gained = 0;
    for (size_t i = 0; i < file->rows.count; i++) {
        review_row other = {.text = file->rows.items[i].text};
        char kind = file->rows.items[i].kind;
        if (tenon_str_equal(squeezed(arena, &other), line))
            gained += (kind == REVIEW_ROW_ADDED) - (kind == REVIEW_ROW_REMOVED);
    }
    tenon_str rest = {0};
    const char *object = tenon_arena_printf(arena, "%s:%s", merge_base, file->old_path);
    bool is_copy =
        gained > 0 && !review_git_output(&rest, &scratch, REVIEW_GIT("cat-file", "blob", object));
    for (review_row old = {0}; !is_copy && tenon_str_take_line(&old.text, &rest);)
        is_copy = tenon_str_equal(squeezed(arena, &old), line);
    review_context_release(&scratch);
    return is_copy;
}

/* Above 0 if the entry is about this finding, and higher for a closer match. */
static double match(tenon_arena *arena, const review_baseline *baseline, const tenon_json *entry,
                    const review_finding *finding)
{
    const char *file = tenon_json_text_at(entry, "file");
    const char *hash = tenon_json_text_at(entry, "line_hash");
    if ((strcmp(file, finding->file) != 0 &&
         !(finding->source && strcmp(file, finding->source->old_path) == 0)) ||
        finding->severity < review_severity_named(tenon_json_text_at(entry, "severity")))
        return 0;
    const review_row *row = finding->row ? row_with(arena, hash, finding) : NULL;
    if (!row && (finding->row || *hash))
        return 0;
    double needed = row && row == finding->row && is_distinct(arena, finding) ? REWORDED : ALIKE;
    const char *title = tenon_json_text_at(entry, "title");
    tenon_str code = row ? row->text : TENON_STR("");
    double titles = review_likeness(title, finding->title, "");
    double texts = review_likeness(
        tenon_arena_printf(arena, "%s %s", title, tenon_json_text_at(entry, "description")),
        tenon_arena_printf(arena, "%s %s", finding->title, finding->description),
        tenon_arena_printf(arena, COMMON_WORDS " %.*s", TENON_STR_ARG(code)));
    if ((titles < SAME_TITLE && texts < needed) ||
        (row && is_new_copy(baseline->merge_base, finding->source, row)))
        return 0;
    return titles + texts - needed + 1;
}

typedef struct pairing {
    double score;
    size_t entry;
    size_t finding;
} pairing;

static int best_first(const void *left, const void *right)
{
    const pairing *a = left;
    const pairing *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->finding > b->finding) - (a->finding < b->finding);
}

void review_baseline_apply(const review_baseline *baseline, tenon_arena *arena,
                           review_findings *findings)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    size_t count = tenon_json_count(&baseline->entries);
    bool *used = review_alloc(arena, count + 1, sizeof *used);
    struct {
        pairing *items;
        size_t count;
        size_t capacity;
    } pairs = {0};
    for (size_t i = 0; i < findings->count; i++) {
        for (size_t entry = 0; !findings->items[i].hidden && entry < count; entry++) {
            double score =
                match(&scratch, baseline, &baseline->entries.items[entry], &findings->items[i]);
            if (score > 0)
                *REVIEW_PUSH(arena, &pairs) = (pairing){score, entry, i};
            review_check_memory(&scratch);
            tenon_arena_reset(&scratch);
        }
    }
    tenon_arena_release(&scratch);
    if (pairs.count > 0)
        qsort(pairs.items, pairs.count, sizeof *pairs.items, best_first);
    for (size_t i = 0; i < pairs.count; i++) {
        review_finding *finding = &findings->items[pairs.items[i].finding];
        if (!finding->hidden && !used[pairs.items[i].entry]) {
            finding->hidden = REVIEW_BASELINED;
            used[pairs.items[i].entry] = true;
        }
    }
}

/* Entries stay in the order of their files, so that two branches seldom add at the same place. */
static void insert_entry(tenon_json *entries, tenon_arena *arena, const review_finding *finding)
{
    tenon_json entry = TENON_OBJECT(
        arena, {"file", tenon_json_literal(finding->file)},
        {"line", tenon_json_integer(arena, finding->line)},
        {"line_hash", tenon_json_literal(line_hash(arena, finding->row))},
        {"severity", tenon_json_literal(review_severity_names[finding->severity])},
        {"title", tenon_json_literal(review_mask_text(arena, finding->title))},
        {"description", tenon_json_literal(review_mask_text(arena, finding->description))});
    tenon_json_append(arena, entries, entry);
    review_check_memory(arena);
    size_t at = entries->len - 1;
    for (; at > 0 && strcmp(tenon_json_text_at(&entries->items[at - 1], "file"), finding->file) > 0;
         at--)
        entries->items[at] = entries->items[at - 1];
    entries->items[at] = entry;
}

bool review_baseline_update(size_t *out_added, const review_baseline *baseline,
                            review_context *context, const review_findings *findings)
{
    tenon_arena *arena = &context->arena;
    review_baseline now = {.entries = tenon_json_array()}; /* it may differ from the base's */
    tenon_str bytes;
    bool exists = access(baseline->path, F_OK) == 0;
    if (exists && !(review_read_file(&bytes, context, baseline->path) &&
                    review_baseline_parse(&now.entries, context, baseline->path, bytes)))
        return false;
    /* Those that the baseline has hidden go in too, so that each keeps its own entry. */
    review_findings wanted = {0};
    for (size_t i = 0; i < findings->count; i++) {
        review_finding finding = findings->items[i];
        if (finding.hidden == REVIEW_SHOWN || finding.hidden == REVIEW_BASELINED) {
            finding.hidden = REVIEW_SHOWN;
            *REVIEW_PUSH(arena, &wanted) = finding;
        }
    }
    review_baseline_apply(&now, arena, &wanted);
    size_t before = now.entries.len;
    for (size_t i = 0; i < wanted.count; i++) {
        if (!wanted.items[i].hidden)
            insert_entry(&now.entries, arena, &wanted.items[i]);
    }
    *out_added = now.entries.len - before;
    tenon_json document = TENON_OBJECT(arena, {"tenon_baseline", tenon_json_integer(arena, FORMAT)},
                                       {"findings", now.entries});
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write_pretty(&text, &document);
    tenon_buf_putc(&text, '\n');
    tenon_str content = tenon_buf_finish(&text, arena);
    review_check_memory(arena);
    return (exists && *out_added == 0) || review_replace_file(context, baseline->path, content);
}
