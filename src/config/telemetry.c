#include "config/telemetry.h"

#include <strings.h>

#include <uriparser/Uri.h>

#include "config/config.h"
#include "config/url.h"
#include "json/number.h"
#include "json/reader.h"

#define SIGNAL_PREFIX "OTEL_EXPORTER_OTLP_TRACES_"
#define GENERAL_PREFIX "OTEL_EXPORTER_OTLP_"
/* The variable for traces if it is set, else the one for all signals. */
#define EXPORTER_VARIABLE(reader, suffix)                                                          \
    first_set(reader, SIGNAL_PREFIX suffix, GENERAL_PREFIX suffix)

typedef struct reader {
    tenon_telemetry_settings *settings;
    tenon_arena *arena;
} reader;

static const char *text_of(const reader *r, const char *name)
{
    /* Some readers of .env files keep the quotes. */
    tenon_str text = tenon_unquoted(tenon_str_of(tenon_config_variable(r->arena, name)));
    return text.len > 0 ? tenon_arena_copy(r->arena, text).ptr : NULL;
}

static const char *first_set(const reader *r, const char *name, const char *otherwise)
{
    return text_of(r, name) ? name : otherwise;
}

static bool is(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

/* Values are never quoted: a misplaced one could be a key. */
static void warn(const reader *r, const char *name, const char *problem)
{
    tenon_notes_add(&r->settings->warnings, r->arena, "telemetry_setting", TENON_STR(""), "%s %s",
                    name, problem);
}

static const tenon_json *number_of(tenon_json *node, const reader *r, const char *text)
{
    tenon_status status =
        tenon_json_read(node, r->arena, tenon_str_of(text), &tenon_limits_default, NULL);
    return status == TENON_OK ? node : NULL;
}

static int64_t count_of(const reader *r, const char *name, int64_t least, int64_t otherwise)
{
    const char *text = text_of(r, name);
    tenon_json node;
    int64_t count;
    if (!text)
        return otherwise;
    if (tenon_json_to_int64(&count, number_of(&node, r, text)) && count >= least &&
        count <= INT32_MAX)
        return count;
    warn(r, name,
         least ? "is ignored: it takes a whole number above 0"
               : "is ignored: it takes a whole number");
    return otherwise;
}

static const char *decoded(const reader *r, const char *start, const char *end)
{
    tenon_str copy =
        tenon_arena_copy(r->arena, tenon_str_trim((tenon_str){start, (size_t)(end - start)}));
    if (copy.len > 0)
        uriUnescapeInPlaceA((char *)copy.ptr);
    return copy.ptr;
}

static void set_pair(const reader *r, tenon_headers *pairs, const char *name, const char *value)
{
    tenon_header *pair = NULL;
    for (size_t i = 0; i < pairs->count; i++) {
        if (strcmp(pairs->items[i].name, name) == 0)
            pair = &pairs->items[i];
    }
    if (pair || (pair = TENON_PUSH(r->arena, pairs)))
        *pair = (tenon_header){name, value};
}

/* NAME=VALUE,NAME=VALUE, percent-encoded. */
static void read_pairs(tenon_headers *pairs, const reader *r, const char *variable,
                       bool are_headers)
{
    for (const char *at = text_of(r, variable), *end; at && *at; at = end + (*end == ',')) {
        end = at + strcspn(at, ",");
        if (tenon_str_trim((tenon_str){at, (size_t)(end - at)}).len == 0)
            continue;
        const char *equals = memchr(at, '=', (size_t)(end - at));
        const char *name = equals ? decoded(r, at, equals) : "";
        const char *value = equals ? decoded(r, equals + 1, end) : "";
        if (!*name || (are_headers && (strpbrk(name, ": \t\r\n") || strpbrk(value, "\r\n"))))
            warn(r, variable, "has an entry that is ignored: each is NAME=VALUE, on one line");
        else
            set_pair(r, pairs, name, value);
    }
}

static void read_url(const reader *r, bool asked_for)
{
    const char *variable = EXPORTER_VARIABLE(r, "ENDPOINT");
    const char *text = text_of(r, variable);
    tenon_url url;
    if (!text && !asked_for)
        return;
    if (tenon_url_read(&url, r->arena, text ? text : "http://localhost:4318", 0, variable, NULL) !=
        TENON_OK) {
        warn(r, variable, "is not an http:// or https:// URL, so traces are not exported");
        return;
    }
    const char *host = strstr(url.base, "://");
    const char *path = host ? strchr(host + 3, '/') : NULL;
    r->settings->shown_url =
        path ? tenon_arena_printf(r->arena, "%.*s", (int)(path - url.base), url.base) : url.base;
    r->settings->url = text;
    if (strcmp(variable, GENERAL_PREFIX "ENDPOINT") != 0)
        return;
    /* The general variable names a base, to which each signal adds its path. */
    tenon_str base = text ? (tenon_str){text, strcspn(text, "?")} : tenon_str_of(url.base);
    const char *query = base.ptr + base.len;
    while (tenon_str_ends_with(base, "/"))
        base.len--;
    r->settings->url = tenon_arena_printf(r->arena, "%.*s/v1/traces%s", TENON_STR_ARG(base), query);
}

static void read_destination(const reader *r)
{
    const char *exporters = text_of(r, "OTEL_TRACES_EXPORTER");
    if (is(text_of(r, "OTEL_SDK_DISABLED"), "true") || is(exporters, "none"))
        return;
    bool asked_for = false;
    for (const char *at = exporters, *end; at && *at; at = end + (*end == ',')) {
        end = at + strcspn(at, ",");
        asked_for |= is(decoded(r, at, end), "otlp");
    }
    if (exporters && !asked_for) {
        warn(r, "OTEL_TRACES_EXPORTER", "takes otlp or none, so traces are not exported");
        return;
    }
    read_url(r, asked_for);
    const char *variable = EXPORTER_VARIABLE(r, "PROTOCOL");
    const char *protocol = text_of(r, variable);
    r->settings->json = is(protocol, "http/json");
    if (r->settings->url && protocol && !r->settings->json && !is(protocol, "http/protobuf")) {
        warn(r, variable, "takes http/protobuf or http/json, so traces are not exported");
        r->settings->url = NULL;
    }
}

static void read_sampler(const reader *r)
{
    static const char parent_based[] = "parentbased_";
    tenon_telemetry_settings *settings = r->settings;
    const char *sampler = text_of(r, "OTEL_TRACES_SAMPLER");
    const char *ratio = text_of(r, "OTEL_TRACES_SAMPLER_ARG");
    tenon_json node;
    settings->sample_ratio = 1;
    settings->follows_parent =
        !sampler || strncasecmp(sampler, parent_based, strlen(parent_based)) == 0;
    if (sampler && settings->follows_parent)
        sampler += strlen(parent_based);
    if (is(sampler, "always_off")) {
        settings->sample_ratio = 0;
    } else if (is(sampler, "traceidratio")) {
        if (ratio && *ratio == '.')
            ratio = tenon_arena_printf(r->arena, "0%s", ratio);
        if (ratio && (!tenon_json_to_double(&settings->sample_ratio, number_of(&node, r, ratio)) ||
                      settings->sample_ratio < 0 || settings->sample_ratio > 1)) {
            warn(r, "OTEL_TRACES_SAMPLER_ARG", "is ignored: it takes a number from 0 to 1");
            settings->sample_ratio = 1;
        }
    } else if (sampler && !is(sampler, "always_on")) {
        warn(r, "OTEL_TRACES_SAMPLER",
             "is ignored: it takes always_on, always_off or traceidratio, alone or after "
             "parentbased_");
        settings->follows_parent = true;
    }
}

static void read_resource(const reader *r)
{
    tenon_headers *resource = &r->settings->resource;
    const char *service = text_of(r, "OTEL_SERVICE_NAME");
    set_pair(r, resource, "service.name", "tenon");
    set_pair(r, resource, "telemetry.sdk.name", "tenon");
    set_pair(r, resource, "telemetry.sdk.version", TENON_VERSION);
    read_pairs(resource, r, "OTEL_RESOURCE_ATTRIBUTES", false);
    if (service)
        set_pair(r, resource, "service.name", service);
}

void tenon_config_telemetry(tenon_telemetry_settings *out, tenon_arena *arena)
{
    const reader *r = &(reader){out, arena};
    *out = (tenon_telemetry_settings){.log_path = text_of(r, "TENON_LOG")};
    read_destination(r);
    if (!out->url)
        return;
    read_pairs(&out->headers, r, EXPORTER_VARIABLE(r, "HEADERS"), true);
    out->ca_file = text_of(r, EXPORTER_VARIABLE(r, "CERTIFICATE"));
    out->client_certificate = text_of(r, EXPORTER_VARIABLE(r, "CLIENT_CERTIFICATE"));
    out->client_key = text_of(r, EXPORTER_VARIABLE(r, "CLIENT_KEY"));
    out->timeout_ms = count_of(r, EXPORTER_VARIABLE(r, "TIMEOUT"), 0, 10000);
    if (out->timeout_ms == 0) /* no limit */
        out->timeout_ms = INT32_MAX;
    out->delay_ms = count_of(r, "OTEL_BSP_SCHEDULE_DELAY", 0, 5000);
    out->exit_wait_ms = count_of(r, "TENON_TRACE_WAIT_MS", 0, 500);
    out->queue_spans = count_of(r, "OTEL_BSP_MAX_QUEUE_SIZE", 1, 2048);
    out->batch_spans = count_of(r, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 1, 512);
    if (out->batch_spans > out->queue_spans)
        out->batch_spans = out->queue_spans;

    read_resource(r);
    read_sampler(r);
    out->value_limit = count_of(
        r,
        first_set(r, "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"),
        0, INT32_MAX);
    const char *capture = text_of(r, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
    out->capture_content =
        is(capture, "true") || is(capture, "span_only") || is(capture, "span_and_event");
    out->traceparent = text_of(r, "TRACEPARENT");
    out->tracestate = text_of(r, "TRACESTATE");
}
