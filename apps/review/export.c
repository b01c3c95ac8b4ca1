#include "review/export.h"

#include <stdlib.h>

#include "review/defaults.h"
#include "review/project.h"
#include "review/report.h"
#include "json/builder.h"
#include "json/writer.h"

#define SAMPLE "\nSample: "
#define FAULT "Fault: "

enum {
    LINES_OFF = 2
};

/* `text` is a name on its own line, perhaps the line of a fault, and a diff. */
static bool read_sample(tenon_json *out, review_context *context, tenon_str text)
{
    tenon_arena *arena = &context->arena;
    tenon_str name;
    review_diff diff;
    tenon_str_take_line(&name, &text);
    if (!review_diff_parse(&diff, context, "a built-in sample", text))
        return false;
    tenon_json findings = tenon_json_array();
    if (tenon_str_take_prefix(&text, FAULT)) {
        tenon_json line = tenon_json_integer(arena, strtol(text.ptr, NULL, 10));
        tenon_json_append(arena, &findings, TENON_OBJECT(arena, {"line", line}));
    }
    *out = TENON_OBJECT(
        arena, {"id", tenon_json_string(arena, name)},
        {"input", tenon_json_literal(review_part_prompt(arena, &diff, review_whole(&diff)))},
        {"expected", TENON_OBJECT(arena, {"findings", findings})});
    return true;
}

static bool read_samples(tenon_json *out, review_context *context)
{
    *out = tenon_json_array();
    for (const char *next = strstr(review_default_samples, SAMPLE); next;) {
        const char *start = next + strlen(SAMPLE);
        next = strstr(start, SAMPLE);
        tenon_json row;
        if (!read_sample(&row, context,
                         (tenon_str){start, next ? (size_t)(next - start) : strlen(start)}))
            return false;
        tenon_json_append(&context->arena, out, row);
    }
    review_check_memory(&context->arena);
    return true;
}

static bool make_contract(tenon_json *out, review_context *context, const review_options *options)
{
    review_repo repo;
    review_source rules;
    if (!review_repo_open(&repo, context, options->base)) {
        if (options->base)
            return false;
        repo.root = ".";
    }
    if (!review_load_rules(&rules, context, &repo))
        return false;
    *out = review_contract_json(&context->arena, rules.text,
                                options->language ? options->language : "en");
    review_check_memory(&context->arena);
    return true;
}

bool review_export_contract(FILE *out, review_context *context, const review_options *options)
{
    tenon_arena *arena = &context->arena;
    tenon_json contract;
    tenon_json samples;
    if (!make_contract(&contract, context, options) || !read_samples(&samples, context))
        return false;
    /* The tests ask only for a valid reply, since no model finds every fault. */
    tenon_json tests = tenon_json_array();
    for (size_t i = 0; i < samples.len; i++)
        tenon_json_append(arena, &tests,
                          TENON_OBJECT(arena, {"name", *tenon_json_get(&samples.items[i], "id")},
                                       {"input", *tenon_json_get(&samples.items[i], "input")}));
    tenon_json_set(arena, &contract, "tests", tests);
    review_write_json(out, arena, &contract);
    return true;
}

bool review_export_lenient_contract(FILE *out, review_context *context)
{
    static const char *const path[] = {"schema", "properties", "findings",
                                       "items",  "properties", "line"};
    tenon_arena *arena = &context->arena;
    tenon_json contract;
    if (!make_contract(&contract, context, &(review_options){0}))
        return false;
    const tenon_json *line = &contract;
    for (size_t i = 0; i < TENON_COUNT(path); i++)
        line = tenon_json_get(line, path[i]);
    tenon_json_set(arena, (tenon_json *)line, "x-tenon-match",
                   TENON_OBJECT(arena, {"tolerance", tenon_json_integer(arena, LINES_OFF)}));
    review_write_json(out, arena, &contract);
    return true;
}

bool review_export_labels(FILE *out, review_context *context)
{
    tenon_json samples;
    if (!read_samples(&samples, context))
        return false;
    for (size_t i = 0; i < samples.len; i++)
        fprintf(out, "%s\n", tenon_json_dump(&context->arena, &samples.items[i]).ptr);
    return true;
}
