#include "contract/snapshot.h"

#include "contract/load.h"
#include "json/number.h"

static tenon_status read_and_keep(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                                  const char *path, size_t limit, const char *limit_name,
                                  tenon_error *err)
{
    tenon_load *load = self->data;
    tenon_status status =
        load->loader->read(out, arena, load->loader, path, limit, limit_name, err);
    if (status == TENON_OK)
        tenon_json_set(load->arena, &load->files, tenon_arena_strdup(load->arena, path),
                       tenon_json_string(load->arena, *out));
    return status;
}

void tenon_load_begin_recording(tenon_load *load)
{
    load->files = tenon_json_object();
    load->loader = load->options.loader;
    load->recorder = (tenon_loader){.read = read_and_keep, .data = load};
    if (load->loader)
        load->options.loader = &load->recorder;
}

void tenon_load_end_recording(tenon_load *load)
{
    tenon_arena *arena = load->arena;
    const tenon_schema_options *options = &load->options;
    tenon_json refs = tenon_json_array();
    for (size_t i = 0; i < options->ref_count; i++) {
        tenon_json ref = tenon_json_array();
        tenon_json_append(arena, &ref,
                          tenon_json_string(arena, tenon_str_of(options->refs[i].uri)));
        tenon_json_append(arena, &ref,
                          tenon_json_string(arena, tenon_str_of(options->refs[i].path)));
        tenon_json_append(arena, &refs, ref);
    }
    tenon_json *kept = &load->contract->dependencies;
    *kept = tenon_json_object();
    tenon_json_set(arena, kept, "draft", tenon_json_integer(arena, options->draft));
    tenon_json_set(arena, kept, "no_formats", tenon_json_boolean(options->no_formats));
    tenon_json_set(arena, kept, "refs", refs);
    tenon_json_set(arena, kept, "files", load->files);
}

tenon_json tenon_contract_snapshot(tenon_arena *arena, const tenon_contract *contract)
{
    tenon_json snapshot = contract->dependencies;
    snapshot.capacity = 0; /* its members are the contract's */
    tenon_json_set(arena, &snapshot, "name", tenon_json_literal(contract->source->name));
    tenon_json_set(arena, &snapshot, "text", tenon_json_string(arena, contract->source->text));
    return snapshot;
}

tenon_json tenon_contract_snapshot_to_judge(tenon_arena *arena, const tenon_contract *contract)
{
    tenon_json snapshot = tenon_contract_snapshot(arena, contract);
    const tenon_json *kept = contract->labels_path ? tenon_json_get(&snapshot, "files") : NULL;
    if (!kept)
        return snapshot;
    tenon_json files = *kept;
    files.capacity = 0;
    tenon_json_set(arena, &files, contract->labels_path, tenon_json_null());
    tenon_json_set(arena, &snapshot, "files", files);
    return snapshot;
}

tenon_status tenon_contract_set_in_memory(tenon_contract *contract, tenon_error *err)
{
    tenon_json_set(&contract->arena, &contract->dependencies, "in_memory",
                   tenon_json_boolean(true));
    return tenon_arena_check(&contract->arena, err);
}

bool tenon_contract_is_in_memory(const tenon_contract *contract)
{
    return tenon_json_is_true(tenon_json_get(&contract->dependencies, "in_memory"));
}

static tenon_status read_kept(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                              const char *path, size_t limit, const char *limit_name,
                              tenon_error *err)
{
    (void)limit;
    (void)limit_name;
    const tenon_json *text = tenon_json_get(self->data, path);
    if (!text)
        return tenon_fail(err, TENON_ERR_IO, "%s was not kept with the contract", path);
    *out = text->type == TENON_JSON_NULL ? (tenon_str){0}
                                         : tenon_arena_copy(arena, tenon_json_text(text));
    return tenon_arena_check(arena, err);
}

tenon_status tenon_contract_restore(tenon_contract **out, const tenon_json *snapshot,
                                    const tenon_limits *limits, tenon_error *err)
{
    const tenon_json *pairs = tenon_json_get(snapshot, "refs");
    tenon_source source = {tenon_json_cstr(tenon_json_get(snapshot, "name")),
                           tenon_json_text(tenon_json_get(snapshot, "text"))};
    int64_t draft;
    *out = NULL;
    if (!source.name || !tenon_json_to_int64(&draft, tenon_json_get(snapshot, "draft")) ||
        draft < TENON_DRAFT_2020_12 || draft > TENON_DRAFT_4)
        return tenon_fail(err, TENON_ERR_CONTRACT, "the kept copy of the contract is damaged");

    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_schema_ref *refs = tenon_arena_array(&scratch, tenon_json_count(pairs), sizeof *refs);
    for (size_t i = 0; refs && i < tenon_json_count(pairs); i++)
        refs[i] = (tenon_schema_ref){tenon_json_text(tenon_json_at(&pairs->items[i], 0)).ptr,
                                     tenon_json_text(tenon_json_at(&pairs->items[i], 1)).ptr};
    tenon_schema_options options = {
        .draft = (tenon_draft)draft,
        .no_formats = tenon_json_is_true(tenon_json_get(snapshot, "no_formats")),
        .refs = refs,
        .ref_count = tenon_json_count(pairs),
        .loader = &(tenon_loader){read_kept, (void *)tenon_json_get(snapshot, "files")},
        .limits = limits,
    };
    tenon_status status = tenon_arena_check(&scratch, err);
    if (status == TENON_OK)
        status = tenon_contract_read(out, &source, &options, err);
    tenon_arena_release(&scratch);
    return status;
}
