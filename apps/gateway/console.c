#include "gateway/console.h"

#include "gateway/console_files.h"
#include "json/builder.h"

#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; frame-src 'self'; "  \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    for (size_t i = 0; i < TENON_COUNT(types); i++) {
        if (tenon_str_ends_with(tenon_str_of(name), types[i][0]))
            return types[i][1];
    }
    return "text/html; charset=utf-8";
}

static void serve_named(gw_exchange *exchange, const char *name)
{
    const gw_console_file *file = gw_console_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (file->name) {
        gw_connection_set_header(exchange->connection, "Content-Security-Policy", CONTENT_POLICY);
        exchange->type = type_of(name);
        tenon_buf_add(&exchange->output, file->content);
    } else {
        gw_refuse(exchange, 404, "unknown_url", "the console has no such file");
    }
    gw_exchange_finish(exchange);
}

static void serve_page(gw_exchange *exchange)
{
    serve_named(exchange, "index.html");
}

static void serve_file(gw_exchange *exchange)
{
    serve_named(exchange, exchange->operand);
}

static void serve_session(gw_exchange *exchange)
{
    tenon_json json =
        TENON_OBJECT(&exchange->arena, {"signed_in", tenon_json_boolean(true)},
                     {"key", tenon_json_null()}, {"serves", tenon_json_boolean(true)});
    gw_reply_json(exchange, &json);
    gw_exchange_finish(exchange);
}

const gw_route_entry gw_console_page = {"GET", "/ui", NULL, OPEN, serve_page};

const gw_route_entry *gw_console_route_at(size_t index)
{
    static const gw_route_entry routes[] = {
        {"GET", "/ui/session", NULL, KEY, serve_session},
        {"GET", "/ui/", "", OPEN, serve_file},
    };
    return index < TENON_COUNT(routes) ? &routes[index] : NULL;
}

bool gw_console_is_wanted(const gw_exchange *exchange)
{
    return gw_head_header(exchange->head, "Upgrade-Insecure-Requests") != NULL;
}
