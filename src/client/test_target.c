#include "client/test_target.h"

#include "client/fake.h"

tenon_status tenon_test_target_of(tenon_test_target *out, tenon_arena *arena,
                                  const tenon_config *config, const tenon_request *request,
                                  const tenon_model_entry *entry, tenon_error *err)
{
    const tenon_model *described;
    tenon_error why;
    *out = (tenon_test_target){0};
    bool is_fake = config->fake.reply != NULL;
    tenon_status status =
        is_fake ? tenon_fake_model(&described, arena, config->catalog, entry->id, err)
                : tenon_catalog_model(&described, arena, config->catalog, entry->id, err);
    if (status == TENON_OK)
        status = tenon_prepare(&out->prepared, arena, request->contract, described,
                               is_fake ? TENON_FAKE_MODE : request->policy.mode, 0, err);
    if (status != TENON_OK)
        return status;
    status =
        is_fake ? tenon_fake_endpoint(&out->endpoint, arena, &config->fake, &why)
                : tenon_config_endpoint_with_key(&out->endpoint, arena, config, described->provider,
                                                 request->base_url, request->api_key, &why);
    if (status != TENON_OK && status != TENON_ERR_CONFIG)
        return tenon_fail(err, status, "%s", why.message);
    if (status != TENON_OK) {
        out->endpoint = NULL;
        out->access_error = tenon_arena_strdup(arena, why.message);
    }
    out->basis = tenon_basis_of(arena, config->catalog, out->prepared, request->policy.mode,
                                out->endpoint ? out->endpoint->shown_url : NULL);
    out->params = tenon_request_params_for(arena, request, entry);
    return tenon_arena_check(arena, err);
}
