/* Findings for the tools that pin them to lines: SARIF 2.1.0, GitHub's workflow commands,
 * GitLab's Code Quality report and reviewdog's rdjson. */
#include <ctype.h>

#include "base/hash.h"
#include "review/report.h"
#include "json/builder.h"

static const struct level {
    const char *sarif;
    const char *github;
    const char *gitlab;
    const char *rdjson;
} levels[REVIEW_SEVERITIES] = {
    {"error", "error", "blocker", "ERROR"},     {"error", "error", "critical", "ERROR"},
    {"warning", "warning", "major", "WARNING"}, {"note", "notice", "minor", "INFO"},
    {"note", "notice", "info", "INFO"},
};

static const char *body_of(tenon_arena *arena, const review_finding *finding)
{
    const char *mark = finding->grounded
                           ? ""
                           : tenon_arena_printf(arena, "%s is not in the diff.\n\n",
                                                review_finding_location(arena, finding));
    return tenon_arena_printf(arena, "%s%s%s\n\nSuggestion: %s",
                              finding->salvaged ? "This is from an incomplete review.\n\n" : "",
                              mark, finding->description, finding->suggestion);
}

static const char *text_of(tenon_arena *arena, const review_finding *finding)
{
    return finding->suggestion
               ? tenon_arena_printf(arena, "%s\n\n%s", finding->title, body_of(arena, finding))
               : tenon_arena_printf(arena, "%s: %s", finding->title, finding->description);
}

static const char *path_of(const review_finding *finding)
{
    return finding->source ? finding->source->path : finding->file;
}

/* These tools know only the new file, so a removed line is shown at the nearest remaining one. */
static int last_line(const review_finding *finding)
{
    bool is_span = finding->nearest_line == finding->line && finding->line_end > finding->line;
    return is_span ? finding->line_end : finding->nearest_line;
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

static const char *percent_encoded(tenon_arena *arena, const char *text,
                                   bool (*is_unsafe)(unsigned char))
{
    tenon_buf out = TENON_BUF_INIT;
    for (; *text; text++) {
        if (is_unsafe((unsigned char)*text))
            tenon_buf_printf(&out, "%%%02X", (unsigned char)*text);
        else
            tenon_buf_putc(&out, *text);
    }
    return tenon_buf_finish(&out, arena).ptr;
}

/* In SARIF, square brackets would make a link, and braces a placeholder. */
static tenon_json sarif_message(tenon_arena *arena, const char *text)
{
    tenon_buf plain = TENON_BUF_INIT;
    for (; *text; text++) {
        if (strchr("[]\\", *text))
            tenon_buf_putc(&plain, '\\');
        else if (strchr("{}", *text))
            tenon_buf_putc(&plain, *text);
        tenon_buf_putc(&plain, *text);
    }
    return TENON_OBJECT(arena, {"text", tenon_json_literal(tenon_buf_finish(&plain, arena).ptr)});
}

/* Every result gets one, since code scanning refuses a whole log if one result has none. */
static tenon_json sarif_location(tenon_arena *arena, const review_finding *finding)
{
    const char *path = path_of(finding);
    tenon_json uri = tenon_json_literal(percent_encoded(arena, path, is_unsafe_in_uri));
    tenon_json location =
        TENON_OBJECT(arena, {"artifactLocation", TENON_OBJECT(arena, {"uri", uri})});
    if (finding->nearest_line > 0)
        tenon_json_set(arena, &location, "region",
                       TENON_OBJECT(arena,
                                    {"startLine", tenon_json_integer(arena, finding->nearest_line)},
                                    {"endLine", tenon_json_integer(arena, last_line(finding))}));
    return TENON_OBJECT(arena, {"physicalLocation", location});
}

static tenon_json sarif_result(tenon_arena *arena, const review_finding *finding)
{
    const char *text = text_of(arena, finding);
    return TENON_OBJECT(
        arena, {"ruleId", tenon_json_literal(review_severity_names[finding->severity])},
        {"ruleIndex", tenon_json_integer(arena, finding->severity)},
        {"level", tenon_json_literal(levels[finding->severity].sarif)},
        {"message", sarif_message(arena, text)},
        {"locations", tenon_json_array_of_one(arena, sarif_location(arena, finding))},
        {"properties", TENON_OBJECT(arena, {"grounded", tenon_json_boolean(finding->grounded)})});
}

static tenon_json sarif_tool(tenon_arena *arena)
{
    tenon_json rules = tenon_json_array();
    for (size_t i = 0; i < REVIEW_SEVERITIES; i++) {
        const char *name = review_severity_names[i];
        tenon_json text = tenon_json_literal(tenon_arena_printf(arena, "Review finding: %s", name));
        tenon_json_append(arena, &rules,
                          TENON_OBJECT(arena, {"id", tenon_json_literal(name)},
                                       {"shortDescription", TENON_OBJECT(arena, {"text", text})}));
    }
    tenon_json driver =
        TENON_OBJECT(arena, {"name", tenon_json_literal("tenon review")},
                     {"version", tenon_json_literal(tenon_version())}, {"rules", rules});
    return TENON_OBJECT(arena, {"driver", driver});
}

static tenon_json sarif_invocation(tenon_arena *arena, const review_report *report)
{
    tenon_json notifications = tenon_json_array();
    for (size_t i = 0; i < report->failed_parts.count; i++) {
        const char *text = review_failed_part_describe(arena, &report->failed_parts.items[i]);
        tenon_json_append(arena, &notifications,
                          TENON_OBJECT(arena, {"level", tenon_json_literal("error")},
                                       {"message", sarif_message(arena, text)}));
    }
    bool succeeded = notifications.len == 0;
    review_lines notes = review_report_notes(arena, report);
    for (size_t i = 0; i < notes.count; i++)
        tenon_json_append(arena, &notifications,
                          TENON_OBJECT(arena, {"level", tenon_json_literal("note")},
                                       {"message", sarif_message(arena, notes.items[i])}));
    return TENON_OBJECT(arena, {"executionSuccessful", tenon_json_boolean(succeeded)},
                        {"toolExecutionNotifications", notifications});
}

void review_write_sarif(FILE *out, tenon_arena *arena, const review_report *report)
{
    tenon_json results = tenon_json_array();
    for (size_t i = 0; i < report->findings.count; i++)
        tenon_json_append(arena, &results, sarif_result(arena, &report->findings.items[i]));
    tenon_json run = TENON_OBJECT(
        arena, {"tool", sarif_tool(arena)},
        {"invocations", tenon_json_array_of_one(arena, sarif_invocation(arena, report))},
        {"properties", TENON_OBJECT(arena, {"content", tenon_json_string(arena, report->content)})},
        {"results", results});
    tenon_json log = TENON_OBJECT(arena, {"version", tenon_json_literal("2.1.0")},
                                  {"runs", tenon_json_array_of_one(arena, run)});
    review_write_json(out, arena, &log);
}

static void end_command(FILE *out, tenon_arena *arena, const char *title, const char *message)
{
    fprintf(out, "title=%s::%s\n", percent_encoded(arena, title, is_unsafe_in_property),
            percent_encoded(arena, message, is_unsafe_in_message));
}

static void write_github_secrets(FILE *out, tenon_arena *arena, const review_secret_list *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        const review_secret *secret = &secrets->items[i];
        fputs("::error ", out);
        if (secret->file)
            fprintf(out, "file=%s,line=%d,",
                    percent_encoded(arena, secret->file, is_unsafe_in_property), secret->line);
        end_command(out, arena, "A possible secret",
                    review_printable_line(arena, tenon_str_of(secret->message)));
    }
}

static void write_github_outcome(FILE *out, tenon_arena *arena, const review_report *report)
{
    review_lines failures = review_report_failures(arena, report);
    review_lines notes = review_report_notes(arena, report);
    size_t files = report->diff->count;
    for (size_t i = 0; i < failures.count; i++) {
        fputs(report->failed ? "::error " : "::warning ", out);
        end_command(out, arena, "The review is incomplete", failures.items[i]);
    }
    if (report->findings.count + failures.count == 0) {
        const char *left_out = report->files_left_out ? tenon_arena_printf(arena, ", %zu left out",
                                                                           report->files_left_out)
                                                      : "";
        fputs("::notice ", out);
        end_command(out, arena, "tenon review",
                    tenon_arena_printf(arena, "No findings: %zu file%s reviewed%s.", files,
                                       tenon_plural(files), left_out));
    }
    for (size_t i = 0; i < notes.count; i++) {
        fputs("::notice ", out);
        end_command(out, arena, "tenon review", notes.items[i]);
    }
}

void review_write_github(FILE *out, tenon_arena *arena, const review_report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const review_finding *finding = &report->findings.items[i];
        fprintf(out, "::%s ", levels[finding->severity].github);
        if (finding->source)
            fprintf(out, "file=%s,",
                    percent_encoded(arena, finding->source->name, is_unsafe_in_property));
        if (finding->nearest_line > 0)
            fprintf(out, "line=%d,endLine=%d,", finding->nearest_line, last_line(finding));
        end_command(out, arena,
                    tenon_arena_printf(arena, "[%s] %s", review_severity_names[finding->severity],
                                       finding->title),
                    body_of(arena, finding));
    }
    write_github_secrets(out, arena, &report->secrets);
    write_github_outcome(out, arena, report);
    if (report->content.len > 0) {
        fputs("::warning ", out);
        end_command(out, arena, "The model's reply, not validated",
                    review_printable_text(arena, report->content));
    }
}

/* For the formats that have no status, where an empty list would read as a clean review. */
static review_findings findings_and_failures(tenon_arena *arena, const review_report *report)
{
    review_findings all = {0};
    review_lines failures = review_report_failures(arena, report);
    const char *file = report->diff->count ? report->diff->items[0].path : ".";
    for (size_t i = 0; i < report->findings.count; i++)
        *REVIEW_PUSH(arena, &all) = report->findings.items[i];
    for (size_t i = 0; i < report->secrets.count; i++) {
        const review_secret *secret = &report->secrets.items[i];
        file = secret->file ? secret->file : file;
        *REVIEW_PUSH(arena, &all) = (review_finding){
            .severity = REVIEW_CRITICAL,
            .file = secret->file ? secret->file : ".",
            .nearest_line = secret->file ? secret->line : 0,
            .title = "A possible secret",
            .description = review_printable_line(arena, tenon_str_of(secret->message))};
    }
    for (size_t i = 0; i < failures.count; i++)
        *REVIEW_PUSH(arena, &all) = (review_finding){.severity = REVIEW_HIGH,
                                                     .file = file,
                                                     .title = "The review is incomplete",
                                                     .description = failures.items[i]};
    return all;
}

/* GitLab shows one issue for each fingerprint, so a repeat of one is numbered. The line is left out
 * so that an issue is the same one after lines have moved. */
static void add_gitlab_issue(tenon_json *issues, tenon_json *seen, tenon_arena *arena,
                             const review_finding *finding)
{
    const char *path = path_of(finding);
    const char *identity = tenon_arena_printf(arena, "%s\n%s", path, finding->title);
    long long repeats = (long long)tenon_json_double_or(tenon_json_get(seen, identity), 0);
    tenon_json_set(arena, seen, identity, tenon_json_integer(arena, repeats + 1));
    uint64_t hash = tenon_hash_mix(tenon_hash_bytes(tenon_str_of(identity)), (uint64_t)repeats);
    const char *fingerprint = tenon_arena_printf(arena, "%016llx", (unsigned long long)hash);
    int first = finding->nearest_line > 0 ? finding->nearest_line : 1;
    int last = finding->nearest_line > 0 ? last_line(finding) : 1;
    tenon_json lines = TENON_OBJECT(arena, {"begin", tenon_json_integer(arena, first)},
                                    {"end", tenon_json_integer(arena, last)});
    tenon_json location = TENON_OBJECT(
        arena, {"path", tenon_json_string(arena, tenon_str_of(path))}, {"lines", lines});
    tenon_json_append(
        arena, issues,
        TENON_OBJECT(arena, {"description", tenon_json_literal(text_of(arena, finding))},
                     {"check_name", tenon_json_literal("tenon review")},
                     {"fingerprint", tenon_json_literal(fingerprint)},
                     {"severity", tenon_json_literal(levels[finding->severity].gitlab)},
                     {"location", location}));
}

void review_write_gitlab(FILE *out, tenon_arena *arena, const review_report *report)
{
    tenon_json issues = tenon_json_array();
    tenon_json seen = tenon_json_object();
    review_findings all = findings_and_failures(arena, report);
    for (size_t i = 0; i < all.count; i++)
        add_gitlab_issue(&issues, &seen, arena, &all.items[i]);
    review_write_json(out, arena, &issues);
}

static tenon_json rdjson_position(tenon_arena *arena, int line)
{
    return TENON_OBJECT(arena, {"line", tenon_json_integer(arena, line)});
}

/* reviewdog reads SARIF too, but would post its escapes, as in `if (x) {{`. */
void review_write_rdjson(FILE *out, tenon_arena *arena, const review_report *report)
{
    tenon_json diagnostics = tenon_json_array();
    review_findings all = findings_and_failures(arena, report);
    for (size_t i = 0; i < all.count; i++) {
        const review_finding *finding = &all.items[i];
        tenon_json location = TENON_OBJECT(arena, {"path", tenon_json_literal(path_of(finding))});
        if (finding->nearest_line > 0)
            tenon_json_set(arena, &location, "range",
                           TENON_OBJECT(arena,
                                        {"start", rdjson_position(arena, finding->nearest_line)},
                                        {"end", rdjson_position(arena, last_line(finding))}));
        tenon_json code = TENON_OBJECT(
            arena, {"value", tenon_json_literal(review_severity_names[finding->severity])});
        tenon_json_append(
            arena, &diagnostics,
            TENON_OBJECT(arena, {"message", tenon_json_literal(text_of(arena, finding))},
                         {"location", location},
                         {"severity", tenon_json_literal(levels[finding->severity].rdjson)},
                         {"code", code}));
    }
    tenon_json result = TENON_OBJECT(
        arena, {"source", TENON_OBJECT(arena, {"name", tenon_json_literal("tenon review")})},
        {"diagnostics", diagnostics});
    review_write_json(out, arena, &result);
}
