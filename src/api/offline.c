/* What can be said about a request without calling a model. */
#include "api/text.h"
#include "client/preview.h"
#include "contract/inspect.h"
#include "lint/report.h"
#include "qualify/lint_with_records.h"

tenon_status tenon_request_validate(char **out, const tenon_request *request, const char *json,
                                    size_t len, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_inspection doc = {.source = {"document", {json, len}}, .line = 1};
    size_t limit = request->contract->schema->limits.input_bytes;
    *out = NULL;
    if (len > limit)
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "the document is over %zu bytes (limits.input_bytes)", limit);
    doc.input = (tenon_input){.text = request->input.len > 0 ? request->input : (tenon_str){0},
                              .as_given = request->input_as_given};
    tenon_inspect(&doc, &arena, request->contract, request->context);
    tenon_json verdict = tenon_inspection_json(&arena, &doc);
    return tenon_text_finish(out, TENON_OK, &arena, &verdict, err);
}

tenon_status tenon_request_lint(char **out, const tenon_request *request, const char *config_path,
                                tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_findings findings = {0};
    tenon_config *config = NULL;
    tenon_status status = tenon_config_load(&config, config_path, err);
    tenon_matrix records = {0};
    if (status == TENON_OK) {
        /* Lint is still of use while the store cannot be read. */
        tenon_lint_read_records(&records, &arena, config, NULL);
        status = tenon_lint_with_records(&findings, &arena, request->contract, config, &records,
                                         request->models.items, request->models.count, err);
    }
    tenon_config_free(config);
    tenon_json report = tenon_findings_json(&arena, &findings);
    return tenon_text_finish(out, status, &arena, &report, err);
}

tenon_status tenon_request_compile(char **out, const tenon_request *request,
                                   const char *config_path, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json previews = tenon_json_array();
    tenon_config *config = NULL;
    tenon_status status = tenon_config_load(&config, config_path, err);
    tenon_model_list models = {0};
    if (status == TENON_OK)
        models = tenon_request_models(&arena, request, config->catalog, config->default_model);
    if (status == TENON_OK && !models.count)
        status = tenon_fail(err, TENON_ERR_USAGE, "name a model, as PROVIDER/MODEL");
    for (size_t i = 0; status == TENON_OK && i < models.count; i++) {
        tenon_preview preview;
        status = tenon_preview_at(&preview, &arena, config, request, &models.items[i],
                                  request->input.ptr, err);
        if (status == TENON_OK)
            tenon_json_append(&arena, &previews, tenon_preview_json(&arena, &preview));
    }
    status = tenon_text_finish(out, status, &arena, &previews, err);
    tenon_config_free(config);
    return status;
}
