#include "request/request.h"

size_t tenon_request_model_count(const tenon_request *request)
{
    return request->models.count ? request->models.count : request->contract->model_count;
}

/* A model that the request names keeps the settings that the contract lists for it. It loses the
 * weight, because a caller who names the models also chooses their order. */
tenon_model_entry tenon_request_model_at(const tenon_request *request, size_t index)
{
    const tenon_contract *contract = request->contract;
    if (request->test)
        return *request->test->model;
    if (request->models.count == 0)
        return contract->models[index];
    for (size_t i = 0; i < contract->model_count; i++) {
        tenon_model_entry entry = contract->models[i];
        entry.weight = 0;
        if (strcmp(entry.id, request->models.items[index]) == 0)
            return entry;
    }
    return (tenon_model_entry){.id = request->models.items[index]};
}

tenon_json tenon_request_params_for(tenon_arena *arena, const tenon_request *request,
                                    const tenon_model_entry *entry)
{
    tenon_json of_model = tenon_json_merge(arena, request->contract->params, entry->params);
    return tenon_json_merge(arena, &of_model, &request->params);
}
