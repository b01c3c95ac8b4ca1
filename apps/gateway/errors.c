#include "gateway/errors.h"

#include "report/markup.h"
#include "json/writer.h"

extern const tenon_str tenon_data_colors; /* data/colors.css */
extern const tenon_str tenon_data_error;  /* data/error.css */

static const char *openai_type(int status)
{
    switch (status) {
    case 401:
        return "authentication_error";
    case 403:
        return "permission_error";
    case 422:
        return "invalid_output_error";
    case 429:
        return "rate_limit_error";
    default:
        return status >= 500 ? "server_error" : "invalid_request_error";
    }
}

static const char *anthropic_type(int status)
{
    switch (status) {
    case 404:
        return "not_found_error";
    case 413:
        return "request_too_large";
    case 503:
        return "overloaded_error";
    case 408:
    case 504:
        return "timeout_error";
    default:
        return status == 422 || status >= 500 ? "api_error" : openai_type(status);
    }
}

static void write_cause(tenon_buf *out, const gw_error *error)
{
    tenon_json param = tenon_json_literal(error->param);
    tenon_buf_puts(out, "\"message\":");
    tenon_json_write_string(out, tenon_str_of(error->message));
    tenon_buf_printf(out, ",\"code\":\"%s\",\"param\":", error->code);
    tenon_json_write(out, &param);
}

void gw_write_error(tenon_buf *out, gw_error_style style, int64_t events, const gw_error *error)
{
    bool is_anthropic = style == GW_ERRORS_ANTHROPIC;
    tenon_buf_puts(out, is_anthropic ? "{\"type\":\"error\"," : "{");
    /* This event has a flat form and a nested one, and some clients know only one of them. */
    if (style == GW_ERRORS_RESPONSES && events > 0) {
        tenon_buf_printf(out, "\"type\":\"error\",\"sequence_number\":%lld,", (long long)events);
        write_cause(out, error);
        tenon_buf_putc(out, ',');
    }
    tenon_buf_printf(out, "\"error\":{\"type\":\"%s\",",
                     (is_anthropic ? anthropic_type : openai_type)(error->status));
    write_cause(out, error);
    if (is_anthropic)
        tenon_buf_printf(out, ",\"details\":{\"error_code\":\"%s\"}", error->code);
    for (size_t i = 0; error->more && i < error->more->len; i++) {
        tenon_buf_printf(out, ",\"%s\":", error->more->members[i].key.text);
        tenon_json_write(out, &error->more->members[i].value);
    }
    tenon_buf_puts(out, "}}");
}

void gw_write_error_page(tenon_buf *out, const gw_error *error)
{
    const char *title = error->status == 401   ? "Sign in to see this"
                        : error->status == 403 ? "This is not allowed"
                        : error->status == 404 ? "There is nothing here"
                        : error->status < 500  ? "This request cannot be served"
                                               : "The gateway has a problem";
    tenon_markup(out,
                 "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport "
                 "content='width=device-width, initial-scale=1'><title>%s</title>"
                 "<link rel=icon href='data:,'><style>",
                 title);
    tenon_buf_add(out, tenon_data_colors);
    tenon_buf_add(out, tenon_data_error);
    tenon_markup(out,
                 "</style><main><small>Error %zu, %s</small><h1>%s</h1><p>%s.</p>"
                 "<a href=/ui>Open the console</a></main></html>\n",
                 (size_t)error->status, error->code, title, error->message);
}
