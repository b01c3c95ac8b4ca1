#include "contract/nearest.h"

#include <utf8proc.h>

#include "base/hash.h"
#include "contract/load.h"
#include "contract/setting.h"
#include "contract/text_index.h"
#include "json/document.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    DEFAULT_COUNT = 4
};

struct tenon_nearest {
    tenon_example *rows;
    uint64_t *fingerprints;
    size_t row_count;
    size_t wanted;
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

static void read_row(tenon_load *load, struct tenon_nearest *nearest, const tenon_json *row)
{
    if (row->type != TENON_JSON_OBJECT)
        tenon_load_fail(load, row, "a labelled row is an object with \"input\" and \"expected\"");
    /* An example is sent as text alone, which would not explain this row's answer. */
    if (!tenon_load_ok(load) || tenon_json_count(tenon_json_get(row, "attachments")) > 0)
        return;
    load->example_steps = load->contract->schema->limits.steps;
    tenon_load_example(load, &nearest->rows[nearest->row_count++], row, "expected");
}

/* Gives the hash of what the rows would send, so that their ids and layout do not count. */
static tenon_json index_rows(tenon_load *load, struct tenon_nearest *nearest)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_buf content = TENON_BUF_INIT;
    tenon_digest digest = {{0}};
    tenon_str *texts = tenon_arena_array(&scratch, nearest->row_count, sizeof *texts);
    for (size_t i = 0; texts && i < nearest->row_count; i++) {
        tenon_example *row = &nearest->rows[i];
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
                                                    nearest->row_count, load->err));
    tenon_buf_release(&content);
    tenon_arena_release(&scratch);
    return tenon_json_string(load->arena, tenon_str_of(digest.hex));
}

static void read_rows(tenon_load *load, struct tenon_nearest *nearest, const tenon_json *from)
{
    bool in_place = from->type == TENON_JSON_ARRAY;
    const tenon_source *file = in_place ? load->source : tenon_load_file(load, from);
    if (!file)
        return;
    load->source = file;
    tenon_json rows = in_place ? *from : tenon_load_rows(load);
    nearest->rows = tenon_arena_array(load->arena, rows.len, sizeof *nearest->rows);
    nearest->fingerprints = tenon_arena_array(load->arena, rows.len, sizeof(uint64_t));
    for (size_t i = 0; i < rows.len && tenon_load_ok(load); i++)
        read_row(load, nearest, &rows.items[i]);
    load->source = load->contract->source;
    if (nearest->row_count == 0)
        tenon_load_fail(load, from, "%s has no labelled rows%s",
                        in_place ? "this list" : file->name,
                        rows.len > 0 ? " without attachments" : "");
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
    read_rows(load, nearest, from);
    if (!tenon_load_ok(load))
        return;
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
    for (size_t row = nearest->row_count; row-- > 0;) {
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
        for (size_t row = 0; scored && row < nearest->row_count; row++)
            if (nearest->fingerprints[row] == own)
                scores[row] = 0;
        count = rank(best, nearest, scores);
        for (size_t i = 0; i < count; i++)
            picked[count - 1 - i] = nearest->rows[best[i]];
    }
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return (tenon_examples){picked, count};
}
