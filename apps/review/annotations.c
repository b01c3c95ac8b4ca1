/* Findings for the tools that pin them to lines: SARIF 2.1.0, and GitHub's workflow commands. */
#include <ctype.h>

#include "review/report.h"

static const struct level {
    const char *sarif;
    const char *github;
} levels[REVIEW_SEVERITIES] = {
    {"error", "error"}, {"error", "error"}, {"warning", "warning"},
    {"note", "notice"}, {"note", "notice"},
};

static const char *body_of(review_pool *pool, const review_finding *finding)
{
    const char *mark = finding->grounded ? ""
                                         : review_format(pool, "%s is not in the diff.\n\n",
                                                         review_finding_location(pool, finding));
    return review_format(pool, "%s%s\n\nSuggestion: %s", mark, finding->description,
                         finding->suggestion);
}

/* These tools know only the new file, so a removed line is shown at the nearest that is left. */
static int last_line(const review_finding *finding)
{
    bool is_span = finding->place == finding->line && finding->line_end > finding->line;
    return is_span ? finding->line_end : finding->place;
}

static bool is_unsafe_in_uri(unsigned char c)
{
    return !isalnum(c) && !strchr("/._~-", c);
}

static bool is_unsafe_in_message(unsigned char c)
{
    return c == '%' || c == '\n' || c == '\r';
}

static bool is_unsafe_in_property(unsigned char c)
{
    return is_unsafe_in_message(c) || c == ':' || c == ',';
}

static void put_encoded(FILE *out, const char *text, bool (*is_unsafe)(unsigned char))
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (is_unsafe(*c))
            fprintf(out, "%%%02X", *c);
        else
            fputc(*c, out);
    }
}

/* In SARIF, square brackets would make a link, and braces a placeholder. */
static void put_message(FILE *json, review_pool *pool, const char *text)
{
    review_draft draft;
    FILE *plain = review_draft_open(&draft);
    for (; *text; text++) {
        if (strchr("[]\\{}", *text))
            fputc(strchr("{}", *text) ? *text : '\\', plain);
        fputc(*text, plain);
    }
    fprintf(json, "\"message\":{\"text\":%s}",
            review_quote(pool, review_draft_close(&draft, pool)));
}

static void put_result(FILE *json, review_pool *pool, const review_finding *finding)
{
    fprintf(json, "{\"ruleId\":\"%s\",\"ruleIndex\":%d,\"level\":\"%s\",",
            review_severity_names[finding->severity], (int)finding->severity,
            levels[finding->severity].sarif);
    put_message(json, pool,
                review_format(pool, "%s\n\n%s", finding->title, body_of(pool, finding)));
    /* Code scanning refuses a whole log over one result without a location. */
    const char *path = finding->source ? finding->source->path : finding->file;
    fputs(",\"locations\":[{\"physicalLocation\":{\"artifactLocation\":{\"uri\":\"", json);
    put_encoded(json, path, is_unsafe_in_uri);
    fputs("\"}", json);
    if (finding->place > 0)
        fprintf(json, ",\"region\":{\"startLine\":%d,\"endLine\":%d}", finding->place,
                last_line(finding));
    fprintf(json, "}}],\"properties\":{\"grounded\":%s}}", finding->grounded ? "true" : "false");
}

void review_write_sarif(FILE *out, review_pool *pool, const review_report *report)
{
    review_draft draft;
    FILE *json = review_draft_open(&draft);
    fprintf(json,
            "{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"tenon review\","
            "\"version\":\"%s\",\"rules\":[",
            tenon_version());
    for (size_t i = 0; i < REVIEW_SEVERITIES; i++)
        fprintf(json, "%s{\"id\":\"%s\",\"shortDescription\":{\"text\":\"Review finding: %s\"}}",
                i > 0 ? "," : "", review_severity_names[i], review_severity_names[i]);
    fprintf(json,
            "]}},\"invocations\":[{\"executionSuccessful\":%s,\"toolExecutionNotifications\":[",
            report->gaps.count == 0 ? "true" : "false");
    for (size_t i = 0; i < report->gaps.count; i++) {
        fprintf(json, "%s{\"level\":\"error\",", i > 0 ? "," : "");
        put_message(json, pool, review_gap_describe(pool, &report->gaps.items[i]));
        fputc('}', json);
    }
    fprintf(json, "]}],\"properties\":{\"content\":%s},\"results\":[",
            review_escape(pool, TENON_ESCAPE_JSON, report->content));
    for (size_t i = 0; i < report->findings.count; i++) {
        fputs(i > 0 ? "," : "", json);
        put_result(json, pool, &report->findings.items[i]);
    }
    fputs("]}]}", json);
    review_write_indented(out, pool, &draft);
}

static void end_command(FILE *out, const char *title, const char *message)
{
    fputs("title=", out);
    put_encoded(out, title, is_unsafe_in_property);
    fputs("::", out);
    put_encoded(out, message, is_unsafe_in_message);
    fputc('\n', out);
}

void review_write_github(FILE *out, review_pool *pool, const review_report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const review_finding *finding = &report->findings.items[i];
        fprintf(out, "::%s ", levels[finding->severity].github);
        if (finding->source) {
            fputs("file=", out);
            put_encoded(out, finding->source->name, is_unsafe_in_property);
            fputc(',', out);
        }
        if (finding->place > 0)
            fprintf(out, "line=%d,endLine=%d,", finding->place, last_line(finding));
        end_command(out,
                    review_format(pool, "[%s] %s", review_severity_names[finding->severity],
                                  finding->title),
                    body_of(pool, finding));
    }
    for (size_t i = 0; i < report->gaps.count; i++) {
        const review_gap *gap = &report->gaps.items[i];
        fputs(gap->degraded ? "::warning " : "::error ", out);
        end_command(out, "The review is incomplete", review_gap_describe(pool, gap));
    }
    if (report->content.len > 0) {
        fputs("::warning ", out);
        end_command(out, "The model's reply, not validated",
                    review_escape(pool, TENON_ESCAPE_TEXT, report->content));
    }
}
