#include "contract/nearest.h"

#include <utf8proc.h>

#include "base/hash.h"
#include "contract/load.h"
#include "contract/row_reader.h"
#include "contract/setting.h"
#include "contract/text_index.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    DEFAULT_COUNT = 4
};

struct tenon_nearest {
    struct {
        tenon_example *items;
        size_t count;
        size_t capacity;
    } rows;
    uint64_t *fingerprints;
    size_t wanted;
    size_t with_attachments; /* the rows of the file that are left out */
    const tenon_text_index *index;
};

/* The input, or the prompt's variables if they are all that a request gives. */
static tenon_str text_to_compare(tenon_arena *arena, const tenon_contract *contract,
                                 tenon_str input, const tenon_json *vars)
{
    if (tenon_contract_takes_input(contract))
        return input;
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; tenon_contract_variable(contract, i).len > 0; i++) {
        const tenon_json *value = tenon_json_find(vars, tenon_contract_variable(contract, i));
        if (tenon_json_is(value, TENON_JSON_STRING))
            tenon_buf_add(&text, tenon_json_text(value));
        else if (value)
            tenon_json_write(&text, value);
        tenon_buf_putc(&text, '\n');
    }
    return tenon_buf_finish(&text, arena);
}

/* Texts that differ only in case and spacing have the same one. */
static uint64_t fingerprint_of(tenon_str text)
{
    uint64_t hash = 0;
    while (text.len > 0) {
        utf8proc_int32_t c;
        utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &c);
        if (c > ' ' && c != 0xFEFF && utf8proc_category(c) != UTF8PROC_CATEGORY_ZS)
            hash = tenon_hash_mix(hash, (uint64_t)utf8proc_tolower(c));
        text = tenon_str_skip(text, size > 0 ? (size_t)size : 1);
    }
    return hash;
}

typedef struct row_collector {
    tenon_load *load;
    struct tenon_nearest *nearest;
    const char *name;
} row_collector;

static tenon_example *add_row(tenon_load *load, struct tenon_nearest *nearest)
{
    load->example_steps = load->contract->schema->limits.steps;
    return TENON_PUSH(load->arena, &nearest->rows);
}

static tenon_status take_row(const tenon_row *row, tenon_arena *scratch, void *data,
                             tenon_error *err)
{
    (void)scratch;
    row_collector *rows = data;
    tenon_load *load = rows->load;
    /* An example is sent as text alone, which would not explain this row's answer. */
    if (tenon_json_count(tenon_json_get(&row->fields, "attachments")) > 0) {
        rows->nearest->with_attachments++;
        return TENON_OK;
    }
    tenon_example *example = add_row(load, rows->nearest);
    tenon_json *kept = tenon_arena_array(load->arena, 2, sizeof *kept);
    const tenon_json *vars = tenon_json_get(&row->fields, "vars");
    if (!example || !kept)
        return tenon_fail_nomem(err);
    kept[0] = tenon_json_copy(load->arena, row->expected);
    kept[1] = vars ? tenon_json_copy(load->arena, vars) : tenon_json_object();
    *example = (tenon_example){
        .input =
            tenon_arena_copy(load->arena, tenon_json_text(tenon_json_get(&row->fields, "input"))),
        .output = &kept[0],
        .vars = &kept[1],
    };
    const tenon_json *fault;
    tenon_status status = tenon_load_check_example(&fault, load, example);
    if (status == TENON_OK || status == TENON_ERR_NOMEM)
        return status;
    return tenon_fail(err, status, "%s:%zu: %s", rows->name, row->line, tenon_error_message(err));
}

static void read_file(tenon_load *load, struct tenon_nearest *nearest, const tenon_source *file)
{
    row_collector rows = {load, nearest, file->name};
    tenon_row_reader reader = {.contract = load->contract,
                               .limits = load->options.limits,
                               .name = file->name,
                               .labelled = true,
                               .needs_input = true,
                               .take = take_row,
                               .data = &rows};
    tenon_status status = tenon_rows_read_text(&reader, file->text, load->err);
    if (status == TENON_ERR_INPUT || status == TENON_ERR_USAGE)
        status = tenon_fail(load->err, TENON_ERR_CONTRACT, "%s", tenon_error_message(load->err));
    if (tenon_load_try(load, status) && nearest->rows.count == 0)
        load->status =
            tenon_fail(load->err, TENON_ERR_CONTRACT, "%s has no labelled rows%s", file->name,
                       nearest->with_attachments ? " without attachments" : "");
}

static void read_list(tenon_load *load, struct tenon_nearest *nearest, const tenon_json *list)
{
    if (list->len == 0)
        tenon_load_fail(load, list, "this list has no labelled rows");
    for (size_t i = 0; i < list->len && tenon_load_ok(load); i++) {
        tenon_example *example = add_row(load, nearest);
        if (example)
            tenon_load_example(load, example, &list->items[i], "expected");
    }
}

/* Gives the hash of what the rows would send, so that their ids and layout do not count. */
static tenon_json index_rows(tenon_load *load, struct tenon_nearest *nearest)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_buf content = TENON_BUF_INIT;
    tenon_digest digest = {{0}};
    tenon_str *texts = tenon_arena_array(&scratch, nearest->rows.count, sizeof *texts);
    for (size_t i = 0; texts && i < nearest->rows.count; i++) {
        tenon_example *row = &nearest->rows.items[i];
        size_t before = content.len;
        texts[i] = text_to_compare(&scratch, load->contract, row->input, row->vars);
        nearest->fingerprints[i] = fingerprint_of(texts[i]);
        tenon_json_write_string(&content, row->input);
        tenon_json_write(&content, row->vars && row->vars->len > 0 ? row->vars : NULL);
        tenon_json_write(&content, row->output);
        row->bytes = content.len - before;
    }
    if (tenon_load_try(load, tenon_arena_check(&scratch, load->err)) &&
        tenon_load_try(load, tenon_buf_check(&content, "the labelled rows", load->err)) &&
        tenon_load_try(load, tenon_digest_of(&digest, tenon_buf_str(&content), load->err)))
        tenon_load_try(load, tenon_text_index_build(&nearest->index, load->arena, texts,
                                                    nearest->rows.count, load->err));
    tenon_buf_release(&content);
    tenon_arena_release(&scratch);
    return tenon_json_string(load->arena, tenon_str_of(digest.hex));
}

void tenon_load_nearest_examples(tenon_load *load)
{
    static const char *const keys[] = {"from", "count", NULL};
    const tenon_json *setting = tenon_load_get(load->contract->document, "nearest_examples");
    tenon_json unused = tenon_json_array();
    if (!setting || !tenon_load_entry(load, &unused, setting, keys, "\"nearest_examples\""))
        return;
    const tenon_json *from = tenon_load_get(setting, "from");
    const tenon_json *count = tenon_load_get(setting, "count");
    int64_t wanted = DEFAULT_COUNT;
    if (!tenon_json_is(from, TENON_JSON_STRING) && !tenon_json_is(from, TENON_JSON_ARRAY))
        tenon_load_fail(load, from ? from : setting,
                        "\"nearest_examples\" needs \"from\": the path of a file of labelled rows, "
                        "or a list of them");
    if (count && tenon_load_ok(load) &&
        tenon_load_try_at(
            load, count,
            tenon_setting_number("count", (tenon_bounds){"1", "100", true}, count, load->err)))
        tenon_json_to_int64(&wanted, count);
    struct tenon_nearest *nearest = tenon_arena_zalloc(load->arena, sizeof *nearest);
    if (!tenon_load_ok(load) || !nearest || !from)
        return;
    nearest->wanted = (size_t)wanted;
    const tenon_source *file = from->type == TENON_JSON_STRING ? tenon_load_file(load, from) : NULL;
    if (file && !file->text.ptr) /* A case's snapshot leaves it out. */
        return;
    if (file)
        read_file(load, nearest, file);
    else if (from->type == TENON_JSON_ARRAY)
        read_list(load, nearest, from);
    nearest->fingerprints = tenon_arena_array(load->arena, nearest->rows.count, sizeof(uint64_t));
    if (!tenon_load_ok(load))
        return;
    load->contract->labels_path = file ? file->name : NULL;
    tenon_json meaning = tenon_json_object();
    tenon_json_set(load->arena, &meaning, "count", tenon_json_integer(load->arena, wanted));
    tenon_json_set(load->arena, &meaning, "rows", index_rows(load, nearest));
    tenon_load_means(load, "nearest_examples", &meaning);
    load->contract->nearest = nearest;
}

/* Fills `best` from the highest score down, and gives how many it holds. Of equal rows the later
 * is the nearer, so that a correction added to the file outranks what it corrects. */
static size_t rank(size_t *best, const struct tenon_nearest *nearest, const double *scores)
{
    size_t count = 0;
    for (size_t row = nearest->rows.count; row-- > 0;) {
        bool full = count == nearest->wanted;
        if (scores[row] <= (full ? scores[best[count - 1]] : 0))
            continue;
        size_t at = full ? count - 1 : count++;
        for (; at > 0 && scores[best[at - 1]] < scores[row]; at--)
            best[at] = best[at - 1];
        best[at] = row;
    }
    return count;
}

tenon_examples tenon_nearest_examples(tenon_arena *arena, const tenon_contract *contract,
                                      tenon_str input, const tenon_json *vars, bool scored)
{
    const struct tenon_nearest *nearest = contract->nearest;
    if (!nearest)
        return (tenon_examples){0};
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_str text = text_to_compare(&scratch, contract, input, vars);
    double *scores = tenon_text_index_score(&scratch, nearest->index, text);
    size_t *best = tenon_arena_array(&scratch, nearest->wanted, sizeof *best);
    tenon_example *picked = tenon_arena_array(arena, nearest->wanted, sizeof *picked);
    size_t count = 0;
    if (scores && best && picked) {
        uint64_t own = scored ? fingerprint_of(text) : 0;
        for (size_t row = 0; scored && row < nearest->rows.count; row++)
            if (nearest->fingerprints[row] == own)
                scores[row] = 0;
        count = rank(best, nearest, scores);
        for (size_t i = 0; i < count; i++)
            picked[count - 1 - i] = nearest->rows.items[best[i]];
    }
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return (tenon_examples){picked, count};
}

void tenon_nearest_warn_of_skipped_rows(tenon_notes *warnings, tenon_arena *arena,
                                        const tenon_contract *contract)
{
    const struct tenon_nearest *nearest = contract->nearest;
    if (nearest->with_attachments > 0)
        tenon_notes_add(warnings, arena, "examples_skipped", TENON_STR(""),
                        "nearest_examples leaves out %zu of its %zu rows, since an example cannot "
                        "have attachments; remove those rows from the file",
                        nearest->with_attachments, nearest->with_attachments + nearest->rows.count);
}
