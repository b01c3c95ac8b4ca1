#include "gateway/console.h"

#include "gateway/console_files.h"
#include "gateway/session.h"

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
    return GW_HTML;
}

static void serve_named(gw_exchange *exchange, const char *name)
{
    const gw_console_file *file = gw_console_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (file->name) {
        exchange->content_policy = CONTENT_POLICY;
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

/* Relative, so that a proxy may add a prefix. */
static void lead_to_console(gw_exchange *exchange)
{
    exchange->status = 302;
    exchange->type = GW_HTML;
    gw_connection_set_header(exchange->connection, "Location",
                             strcmp(exchange->route->path, "/") == 0 ? "ui" : "../ui");
    gw_exchange_finish(exchange);
}

const gw_route_entry gw_console_page = {"GET", "/ui", NULL, OPEN, serve_page};

const gw_route_entry *gw_console_route_at(size_t index)
{
    static const gw_route_entry routes[] = {
        {"GET", "/", NULL, OPEN, lead_to_console},
        {"GET", "/ui/", NULL, OPEN, lead_to_console},
        {"GET", "/ui/session", NULL, OPTIONAL_KEY, gw_serve_session},
        {"POST", "/ui/sign-in", NULL, KEY, gw_serve_sign_in},
        {"POST", "/ui/sign-out", NULL, KEY, gw_serve_sign_out},
        {"GET", "/ui/report", NULL, KEY_IN_A_BROWSER, gw_serve_ui},
        {"GET", "/ui/", "", OPEN, serve_file},
    };
    return index < TENON_COUNT(routes) ? &routes[index] : NULL;
}

/* Every browser sends this header with a navigation, even over plain HTTP, where it leaves out
 * Sec-Fetch-Mode. Accept would not do, since some programs ask for HTML by default. */
bool gw_is_navigation(const gw_head *head)
{
    return strcmp(head->method, "GET") == 0 && gw_head_header(head, "Upgrade-Insecure-Requests");
}

bool gw_console_is_wanted(const gw_exchange *exchange)
{
    const gw_head *head = exchange->head;
    const char *accepted = gw_head_header(head, "Accept");
    bool lacks_key = gw_asks_for_keys(exchange->gateway) &&
                     !gw_head_header(head, "Authorization") && !gw_head_header(head, "x-api-key");
    return gw_is_navigation(head) || (lacks_key && accepted && strstr(accepted, "text/html"));
}
