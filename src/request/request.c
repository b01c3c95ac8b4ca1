#include "request/request.h"

size_t tenon_request_model_count(const tenon_request *request)
{
    return request->models.count ? request->models.count : request->contract->model_count;
}

/* A model that the request names keeps the settings that the contract lists for it. It loses the
 * weight, because a caller who names the models also chooses their order. */
static tenon_model_entry named_entry(tenon_arena *arena, const tenon_catalog *catalog,
                                     const tenon_contract *contract, const char *name)
{
    const tenon_model_entry *found = NULL;
    for (size_t i = 0; !found && i < contract->model_count; i++) {
        if (strcmp(contract->models[i].id, name) == 0)
            found = &contract->models[i];
    }
    if (!found) {
        tenon_model_list deployments = tenon_contract_models(arena, catalog, contract);
        found = tenon_model_list_find(&deployments, name);
    }
    tenon_model_entry entry = found ? *found : (tenon_model_entry){.id = name};
    entry.weight = 0;
    entry.alias = (tenon_alias_place){0};
    return entry;
}

tenon_model_list tenon_request_models(tenon_arena *arena, const tenon_request *request,
                                      const tenon_catalog *catalog, const char *default_model)
{
    tenon_model_list list = {0};
    if (request->test) {
        tenon_model_list_add(&list, arena, catalog, request->test->model);
        return list;
    }
    if (tenon_request_model_count(request) == 0)
        return tenon_named_models(arena, catalog, &default_model, default_model != NULL);
    if (request->models.count == 0)
        return tenon_contract_models(arena, catalog, request->contract);
    for (size_t i = 0; i < request->models.count; i++) {
        tenon_model_entry entry =
            named_entry(arena, catalog, request->contract, request->models.items[i]);
        tenon_model_list_add(&list, arena, catalog, &entry);
    }
    return list;
}

tenon_json tenon_request_params_for(tenon_arena *arena, const tenon_request *request,
                                    const tenon_model_entry *entry)
{
    tenon_json of_model = tenon_json_merge(arena, request->contract->params, entry->params);
    return tenon_json_merge(arena, &of_model, &request->params);
}

const char *tenon_request_model_name(const tenon_request *request, size_t index)
{
    return request->models.count > 0 ? request->models.items[index]
                                     : request->contract->models[index].id;
}
