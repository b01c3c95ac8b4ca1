#include "lint/report.h"

#include "json/builder.h"

typedef struct member {
    const char *key;
    tenon_json value;
} member;

#define OBJECT(arena, ...) object_of((arena), (const member[]){__VA_ARGS__, {0}})

static tenon_json object_of(tenon_arena *arena, const member *members)
{
    tenon_json object = tenon_json_object();
    for (; members->key; members++)
        tenon_json_set(arena, &object, members->key, members->value);
    return object;
}

tenon_json tenon_findings_json(tenon_arena *arena, const tenon_findings *findings)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < findings->count; i++) {
        const tenon_finding *finding = &findings->items[i];
        tenon_json_append(
            arena, &list,
            OBJECT(arena, {"rule", tenon_json_literal(finding->rule->id)},
                   {"severity", tenon_json_literal(tenon_severity_name(finding->severity))},
                   {"file", tenon_json_literal(finding->file)},
                   {"line", tenon_json_size(arena, finding->position.line)},
                   {"column", tenon_json_size(arena, finding->position.column)},
                   {"path", tenon_json_string(arena, finding->path)},
                   {"message", tenon_json_literal(finding->message)},
                   {"fix", tenon_json_literal(finding->rule->fix)},
                   {"providers", finding->providers}, {"models", finding->models}));
    }
    return OBJECT(arena, {"findings", list}, {"errors", tenon_json_size(arena, findings->errors)},
                  {"warnings", tenon_json_size(arena, findings->count - findings->errors)},
                  {"waived", tenon_json_size(arena, findings->waived)});
}

void tenon_finding_describe(tenon_buf *out, const tenon_finding *finding)
{
    for (size_t i = 0; i < finding->path.len; i++) {
        if (finding->path.ptr[i] == '\0')
            tenon_buf_puts(out, "\\u0000");
        else
            tenon_buf_putc(out, finding->path.ptr[i]);
    }
    tenon_buf_printf(out, "%s%s (", finding->path.len > 0 ? ": " : "", finding->message);
    for (size_t i = 0; i < finding->providers.len; i++)
        tenon_buf_printf(out, "%s%s", i > 0 ? ", " : "", finding->providers.items[i].text);
    tenon_buf_putc(out, ')');
}

static void describe_with_fix(tenon_buf *out, const tenon_finding *finding)
{
    tenon_finding_describe(out, finding);
    tenon_buf_printf(out, ". %s", finding->rule->fix);
}

static void add_percent_encoded(tenon_buf *out, tenon_str text, const char *special)
{
    for (size_t i = 0; i < text.len; i++) {
        if (strchr(special, text.ptr[i]))
            tenon_buf_printf(out, "%%%02X", (unsigned char)text.ptr[i]);
        else
            tenon_buf_putc(out, text.ptr[i]);
    }
}

void tenon_finding_github(tenon_buf *out, const tenon_finding *finding)
{
    tenon_buf text = TENON_BUF_INIT;
    describe_with_fix(&text, finding);
    tenon_buf_printf(out, "::%s file=", tenon_severity_name(finding->severity));
    add_percent_encoded(out, tenon_str_of(finding->file), "%\r\n:,");
    tenon_buf_printf(out, ",line=%zu,col=%zu,title=%s::", finding->position.line,
                     finding->position.column, finding->rule->id);
    add_percent_encoded(out, tenon_buf_str(&text), "%\r\n");
    if (text.status != TENON_OK)
        out->status = text.status;
    tenon_buf_release(&text);
}

static tenon_json uri_of(tenon_arena *arena, const char *file)
{
    tenon_buf uri = TENON_BUF_INIT;
    tenon_buf_puts(&uri, file[0] == '/' ? "file://" : "");
    for (const char *c = file; *c; c++) {
        bool is_letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z';
        if (is_letter || strchr("0123456789/._~-", *c))
            tenon_buf_putc(&uri, *c);
        else
            tenon_buf_printf(&uri, "%%%02X", (unsigned char)*c);
    }
    return tenon_json_literal(tenon_buf_finish(&uri, arena).ptr);
}

/* In a SARIF message, square brackets make a link and braces a placeholder. */
static tenon_json message_of(tenon_arena *arena, tenon_str text)
{
    tenon_buf escaped = TENON_BUF_INIT;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '[' || c == ']' || c == '\\')
            tenon_buf_putc(&escaped, '\\');
        if (c == '{' || c == '}')
            tenon_buf_putc(&escaped, c);
        tenon_buf_putc(&escaped, c);
    }
    return OBJECT(arena, {"text", tenon_json_literal(tenon_buf_finish(&escaped, arena).ptr)});
}

static tenon_json sarif_result(tenon_arena *arena, const tenon_finding *finding)
{
    tenon_buf text = TENON_BUF_INIT;
    describe_with_fix(&text, finding);
    tenon_json region = OBJECT(arena, {"startLine", tenon_json_size(arena, finding->position.line)},
                               {"startColumn", tenon_json_size(arena, finding->position.column)});
    tenon_json artifact = OBJECT(arena, {"uri", uri_of(arena, finding->file)});
    tenon_json place = OBJECT(arena, {"artifactLocation", artifact}, {"region", region});
    tenon_json details = OBJECT(arena, {"path", tenon_json_string(arena, finding->path)},
                                {"providers", finding->providers}, {"models", finding->models});
    return OBJECT(
        arena, {"ruleId", tenon_json_literal(finding->rule->id)},
        {"ruleIndex", tenon_json_size(arena, (size_t)(finding->rule - tenon_lint_rule_at(0)))},
        {"level", tenon_json_literal(tenon_severity_name(finding->severity))},
        {"message", message_of(arena, tenon_buf_finish(&text, arena))},
        {"locations", tenon_json_array_of_one(arena, OBJECT(arena, {"physicalLocation", place}))},
        {"properties", details});
}

static tenon_json sarif_rule(tenon_arena *arena, const tenon_lint_rule *rule)
{
    tenon_json level = tenon_json_literal(tenon_severity_name(rule->severity));
    return OBJECT(arena, {"id", tenon_json_literal(rule->id)},
                  {"shortDescription", message_of(arena, tenon_str_of(rule->summary))},
                  {"help", message_of(arena, tenon_str_of(rule->fix))},
                  {"defaultConfiguration", OBJECT(arena, {"level", level})});
}

tenon_json tenon_findings_sarif(tenon_arena *arena, const tenon_findings *findings)
{
    tenon_json rules = tenon_json_array();
    tenon_json results = tenon_json_array();
    for (size_t i = 0; tenon_lint_rule_at(i); i++)
        tenon_json_append(arena, &rules, sarif_rule(arena, tenon_lint_rule_at(i)));
    for (size_t i = 0; i < findings->count; i++)
        tenon_json_append(arena, &results, sarif_result(arena, &findings->items[i]));
    tenon_json driver = OBJECT(arena, {"name", tenon_json_literal("tenon")},
                               {"version", tenon_json_literal(TENON_VERSION)}, {"rules", rules});
    tenon_json run =
        OBJECT(arena, {"tool", OBJECT(arena, {"driver", driver})},
               {"columnKind", tenon_json_literal("unicodeCodePoints")}, {"results", results});
    return OBJECT(arena,
                  {"$schema", tenon_json_literal("https://docs.oasis-open.org/sarif/sarif/v2.1.0/"
                                                 "errata01/os/schemas/sarif-schema-2.1.0.json")},
                  {"version", tenon_json_literal("2.1.0")},
                  {"runs", tenon_json_array_of_one(arena, run)});
}
