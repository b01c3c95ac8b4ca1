#include "wire/call_path.h"

#include "base/buf.h"

#define MODEL "{model}"

static tenon_json without_model(tenon_arena *arena, const tenon_json *body)
{
    tenon_json kept = tenon_json_object();
    for (size_t i = 0; i < body->len; i++)
        if (!tenon_json_is_text(&body->members[i].key, "model"))
            tenon_json_add(arena, &kept, body->members[i].key, body->members[i].value);
    return kept;
}

void tenon_encoder_use_call_path(tenon_encoder *encoder, tenon_http_request *request)
{
    const tenon_model *model = encoder->conversation->model;
    const tenon_provider *provider = model->provider;
    const char *pattern =
        encoder->stream && provider->stream_path ? provider->stream_path : provider->call_path;
    const char *place = strstr(pattern, MODEL);
    tenon_buf path = TENON_BUF_INIT;
    /* Without the slash, the path would run on from the host's name. */
    tenon_buf_puts(&path, pattern[0] == '/' ? "" : "/");
    if (place) {
        tenon_buf_add(&path, (tenon_str){pattern, (size_t)(place - pattern)});
        tenon_buf_percent_encode(&path, tenon_str_of(model->name), "@");
        pattern = place + strlen(MODEL);
        encoder->body = without_model(encoder->arena, &encoder->body);
    }
    tenon_buf_puts(&path, pattern);
    request->path = tenon_buf_finish(&path, encoder->arena).ptr;
}
