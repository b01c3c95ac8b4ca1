#include "client/send.h"

#include <strings.h>

static void add_new_headers(tenon_headers *all, tenon_arena *arena, const tenon_headers *more)
{
    for (size_t i = 0; i < more->count; i++) {
        bool held = false;
        for (size_t j = 0; j < all->count; j++)
            held |= strcasecmp(all->items[j].name, more->items[i].name) == 0;
        tenon_header *slot = held ? NULL : TENON_PUSH(arena, all);
        if (slot)
            *slot = more->items[i];
    }
}

tenon_status tenon_send(tenon_transfer **out, tenon_http *http, const tenon_endpoint *endpoint,
                        const tenon_http_request *request, int64_t timeout_ms,
                        const tenon_http_handler *handler, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const char *joint = strchr(request->path, '?') ? "&" : "?";
    tenon_http_spec spec = {
        .url = tenon_arena_printf(&arena, "%s%s%s%s", endpoint->base_url, request->path,
                                  endpoint->query ? joint : "",
                                  endpoint->query ? endpoint->query : ""),
        .shown_url = endpoint->shown_url,
        .body = request->body,
        .ca_file = endpoint->ca_file,
        .ca_folder = endpoint->ca_folder,
        .timeout_ms = timeout_ms,
    };
    add_new_headers(&spec.headers, &arena, &endpoint->headers);
    add_new_headers(&spec.headers, &arena, &request->headers);
    *out = NULL;
    tenon_status status = tenon_arena_check(&arena, err);
    if (status == TENON_OK)
        status = tenon_http_start(out, http, &spec, handler, err);
    tenon_arena_release(&arena);
    return status;
}
