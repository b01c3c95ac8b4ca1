#include "store/basis.h"

#include "json/writer.h"

enum {
    DIGITS_KEPT = 32
};

/* Takes over `text`. */
static tenon_json short_digest(tenon_arena *arena, tenon_buf *text)
{
    tenon_digest digest = {0};
    if (text->status != TENON_OK || tenon_digest_of(&digest, tenon_buf_str(text), NULL) != TENON_OK)
        arena->failed = true;
    tenon_buf_release(text);
    return tenon_json_string(arena, (tenon_str){digest.hex, DIGITS_KEPT});
}

static void add_contract(tenon_arena *arena, tenon_json *basis, const tenon_contract *contract)
{
    /* Each part is named after the first of its keys in the contract's meaning. */
    static const char *const parts[][5] = {
        {"schema", "documents", "draft", "formats"},
        {"rules"},
        {"instructions"},
        {"prompt"},
        {"examples"},
    };
    for (size_t i = 0; i < TENON_COUNT(parts); i++) {
        tenon_buf text = TENON_BUF_INIT;
        for (const char *const *key = parts[i]; *key; key++)
            tenon_json_write(&text, tenon_json_get(&contract->meaning, *key));
        tenon_json_set(arena, basis, parts[i][0], short_digest(arena, &text));
    }
}

tenon_json tenon_basis_of(tenon_arena *arena, const tenon_prepared *prepared, const char *shown_url)
{
    const tenon_compiled *compiled = prepared->compiled;
    tenon_json basis = tenon_json_object();
    add_contract(arena, &basis, prepared->contract);
    tenon_json_set(arena, &basis, "mode", tenon_json_literal(tenon_mode_name(compiled->mode)));
    tenon_json_set(arena, &basis, "endpoint", tenon_json_literal(shown_url));
    tenon_json_set(arena, &basis, "compiler", tenon_json_literal(TENON_COMPILER_VERSION));
    tenon_json_set(arena, &basis, "adapter",
                   tenon_json_literal(tenon_adapter_version(prepared->adapter)));

    /* The catalog can change what is sent while every version stays the same. */
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "%d", compiled->strict);
    tenon_json_write(&text, compiled->schema);
    tenon_json_write(&text, prepared->model->quirks.body);
    tenon_buf_add(&text, prepared->system);
    tenon_json_set(arena, &basis, "lowering", short_digest(arena, &text));
    return basis;
}

tenon_json tenon_basis_params(tenon_arena *arena, const tenon_json *params,
                              const tenon_policy *policy)
{
    tenon_json all = *params;
    all.capacity = 0;
    tenon_json_set(arena, &all, "max_output_tokens",
                   tenon_json_integer(arena, policy->max_output_tokens));
    return all;
}

bool tenon_matrix_record_is_fresh(const tenon_matrix_record *record, const tenon_json *basis,
                                  const tenon_json *params, tenon_arena *scratch)
{
    return tenon_json_equal(record->basis, basis, scratch) &&
           tenon_json_equal(record->params, params, scratch);
}

tenon_json tenon_matrix_record_changes(tenon_arena *arena, const tenon_matrix_record *record,
                                       const tenon_json *basis, const tenon_json *params)
{
    tenon_json changes = tenon_json_array();
    for (size_t i = 0; i < basis->len; i++) {
        const tenon_json_member *part = &basis->members[i];
        const tenon_json *tested = tenon_json_get(record->basis, part->key.text);
        /* The lowering follows from the parts before it, so it is news only when they are not. */
        bool follows = changes.len > 0 && tenon_json_is_text(&part->key, "lowering");
        if (!follows && !(tested && tenon_json_equal(tested, &part->value, arena)))
            tenon_json_append(arena, &changes, part->key);
    }
    if (!tenon_json_equal(record->params, params, arena))
        tenon_json_append(arena, &changes, tenon_json_literal("params"));
    if (changes.len == 0 && record->basis->len != basis->len)
        tenon_json_append(arena, &changes, tenon_json_literal("release of tenon"));
    return changes;
}

const char *tenon_names_joined(tenon_arena *arena, const tenon_json *names)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < tenon_json_count(names); i++)
        tenon_buf_printf(&text, "%s%.*s", i > 0 ? ", " : "",
                         TENON_STR_ARG(tenon_json_text(tenon_json_at(names, i))));
    return tenon_buf_finish(&text, arena).ptr;
}
