#include "qualify/lint_with_records.h"

#include <unistd.h>

#include "store/limitations.h"

tenon_status tenon_lint_read_records(tenon_matrix *out, tenon_arena *arena,
                                     const tenon_config *config, tenon_error *err)
{
    *out = (tenon_matrix){0};
    if (!config->store || (!strstr(config->store, "://") && access(config->store, F_OK) != 0))
        return TENON_OK;
    tenon_store *store = NULL;
    tenon_status status =
        tenon_store_open(&store, &(tenon_store_options){config->store, config->store_wait_ms}, err);
    if (status == TENON_OK)
        status = tenon_matrix_list(out, arena, store, NULL, err);
    if (status != TENON_OK)
        *out = (tenon_matrix){0};
    tenon_store_close(store);
    return status;
}

/* An object from each model to its sentences. A model's latest test has taken over those of its
 * earlier tests, and the records come by model with the latest first. */
static tenon_json limitations_by_model(tenon_arena *arena, const tenon_matrix *records,
                                       const tenon_contract *contract)
{
    tenon_json by_model = tenon_json_object();
    for (size_t i = 0; i < records->count; i++) {
        const tenon_matrix_record *record = &records->items[i];
        const tenon_json *earlier = tenon_json_get(&by_model, record->model);
        if (!tenon_contract_has_workflow(contract, record->workflow) ||
            (earlier && !record->manual))
            continue;
        tenon_json lines = earlier ? *earlier : tenon_json_array();
        tenon_limitations_add_manual(arena, &lines, record);
        tenon_json_set(arena, &by_model, record->model, lines);
    }
    return by_model;
}

tenon_status tenon_lint_with_records(tenon_findings *findings, tenon_arena *arena,
                                     const tenon_contract *contract, const tenon_config *config,
                                     const tenon_matrix *records, const char *const *models,
                                     size_t model_count, tenon_error *err)
{
    tenon_json limitations = limitations_by_model(arena, records, contract);
    const tenon_lint_options options = {.catalog = config->catalog,
                                        .models = models,
                                        .model_count = model_count,
                                        .default_model = config->default_model,
                                        .limitations = &limitations};
    return tenon_lint(findings, arena, contract, &options, err);
}
