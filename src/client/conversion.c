#include "client/conversion.h"

#include "client/plan.h"
#include "convert/documents.h"
#include "request/input.h"

/* A request that cannot be planned fails later, when it is planned to be run. */
static bool has_model_without_pdfs(const tenon_request *request, tenon_router *router)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_plan plan;
    tenon_error ignored;
    bool found = false;
    if (tenon_plan_models(&plan, &scratch, router, request, &ignored) == TENON_OK) {
        for (size_t i = 0; i < plan.setup.target_count; i++)
            found |= !plan.targets[i].prepared->model->takes_pdfs;
    }
    tenon_arena_release(&scratch);
    return found;
}

static bool has_pdf(const tenon_request *request)
{
    bool found = false;
    for (size_t i = 0; i < request->attachments.count; i++)
        found |= tenon_file_kind_of("", request->attachments.items[i].bytes) == TENON_FILE_PDF;
    return found;
}

bool tenon_request_may_convert(const tenon_request *request)
{
    return request->documents.count > 0 || (!request->is_converted && has_pdf(request));
}

static bool needs_text_of_pdfs(const tenon_request *request, tenon_router *router)
{
    return has_pdf(request) &&
           (tenon_input_is_read(request) || has_model_without_pdfs(request, router));
}

tenon_status tenon_request_convert(tenon_request *request, tenon_arena *arena, tenon_router *router,
                                   tenon_error *err)
{
    bool with_pdfs = !request->is_converted && needs_text_of_pdfs(request, router);
    if (!with_pdfs && request->documents.count == 0)
        return TENON_OK;
    return tenon_documents_convert(request, arena, tenon_router_config(router), with_pdfs, err);
}

tenon_status tenon_request_convert_copy(const tenon_request **request, tenon_arena *arena,
                                        tenon_router *router, tenon_error *err)
{
    if (!tenon_request_has_files(*request))
        return TENON_OK;
    tenon_request *copy = tenon_arena_alloc(arena, sizeof *copy);
    if (!copy)
        return tenon_fail_nomem(err);
    *copy = **request;
    copy->arena = TENON_ARENA_INIT;
    copy->file_warnings = (tenon_notes){0};
    tenon_notes_merge(&copy->file_warnings, arena, &(*request)->file_warnings);
    *request = copy;
    return tenon_request_convert(copy, arena, router, err);
}
