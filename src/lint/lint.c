#include <stdlib.h>

#include "catalog/aliases.h"
#include "lint/cursor.h"
#include "lint/linter.h"

static const char *const main_providers[] = {"openai", "anthropic", "gemini", "ollama"};

static size_t offset_of(const tenon_linter *linter, tenon_lint_site site)
{
    const tenon_json *json = site.node->json;
    for (size_t i = 0; site.keyword && json->type == TENON_JSON_OBJECT && i < json->len; i++)
        if (tenon_json_is_text(&json->members[i].key, site.keyword))
            return json->members[i].key.offset;
    const tenon_json *name = linter->names[site.node->index];
    return (name ? name : json)->offset;
}

void tenon_lint_report(tenon_linter *linter, tenon_rule_id rule, tenon_lint_site site,
                       const tenon_lint_target *target, const char *format, ...)
{
    /* Once the steps have run out, outlines are incomplete and would give false findings. */
    if (linter->prover.steps == 0 && rule != TENON_LINT_TOO_COMPLEX)
        return;
    tenon_lint_hit *hit = TENON_PUSH(linter->arena, &linter->hits);
    if (!hit)
        return;
    va_list args;
    va_start(args, format);
    *hit = (tenon_lint_hit){.rule = rule,
                            .severity = tenon_lint_severity(linter->contract, rule, site),
                            .node = site.node,
                            .source = site.setting ? linter->contract->source : site.node->source,
                            .offset = site.setting ? site.setting->offset : offset_of(linter, site),
                            .message = tenon_arena_vprintf(linter->arena, format, args),
                            .target = target};
    va_end(args);
}

static size_t count_named_models(const tenon_contract *contract, const tenon_lint_options *options)
{
    if (options->model_count > 0)
        return options->model_count;
    return contract->model_count > 0 ? contract->model_count : options->default_model != NULL;
}

static tenon_model_list models_to_check(tenon_linter *linter, const tenon_lint_options *options)
{
    tenon_arena *arena = linter->arena;
    const tenon_catalog *catalog = options->catalog;
    if (options->model_count > 0)
        return tenon_named_models(arena, catalog, options->models, options->model_count);
    if (linter->contract->model_count > 0)
        return tenon_contract_models(arena, catalog, linter->contract);
    if (options->default_model)
        return tenon_named_models(arena, catalog, &options->default_model, 1);
    const char *ids[TENON_COUNT(main_providers)];
    for (size_t i = 0; i < TENON_COUNT(ids); i++) {
        const char *name = main_providers[i];
        const tenon_provider *provider = tenon_catalog_provider(catalog, tenon_str_of(name));
        ids[i] = tenon_arena_printf(arena, "%s/%s", name,
                                    provider && provider->default_model ? provider->default_model
                                                                        : "default");
    }
    return tenon_named_models(arena, catalog, ids, TENON_COUNT(ids));
}

static tenon_status find_targets(tenon_linter *linter, const tenon_lint_options *options,
                                 tenon_error *err)
{
    tenon_model_list models = models_to_check(linter, options);
    linter->target_count = models.count;
    linter->targets = tenon_arena_array(linter->arena, models.count, sizeof *linter->targets);
    tenon_status status = tenon_arena_check(linter->arena, err);
    if (status == TENON_OK && options->model_count == 0)
        status =
            tenon_contract_check_aliases(linter->contract, options->catalog, linter->arena, err);
    for (size_t i = 0; i < models.count && status == TENON_OK; i++)
        status = tenon_catalog_model(&linter->targets[i].model, linter->arena, options->catalog,
                                     models.items[i].id, err);
    return status;
}

static void check_retirements(tenon_linter *linter, const tenon_catalog *catalog)
{
    const tenon_contract *contract = linter->contract;
    tenon_lint_site site = {.node = contract->schema->root,
                            .setting = tenon_json_get(contract->document, "models")};
    for (size_t i = 0; i < linter->target_count; i++) {
        const tenon_lint_target *target = &linter->targets[i];
        const char *retirement = tenon_model_retirement(linter->arena, catalog, target->model);
        if (retirement)
            tenon_lint_report(linter, TENON_LINT_RETIRING_MODEL, site, target, "%s", retirement);
    }
}

static void check_recorded_limits(tenon_linter *linter, const tenon_lint_options *options)
{
    const tenon_json *recorded = options->limitations;
    if (count_named_models(linter->contract, options) > 0) {
        for (size_t i = 0; i < linter->target_count; i++)
            tenon_lint_check_limitations(linter, &linter->targets[i],
                                         tenon_json_get(recorded, linter->targets[i].model->id));
        return;
    }
    for (size_t i = 0; recorded && i < recorded->len; i++) {
        const char *id = recorded->members[i].key.text;
        tenon_lint_target *target = tenon_arena_zalloc(linter->arena, sizeof *target);
        if (target && tenon_catalog_model(&target->model, linter->arena, options->catalog, id,
                                          NULL) == TENON_OK)
            tenon_lint_check_limitations(linter, target, &recorded->members[i].value);
    }
}

static tenon_status check_schema(tenon_linter *linter, tenon_error *err)
{
    const tenon_schema *schema = linter->contract->schema;
    for (size_t i = 0; i < schema->node_count; i++) {
        tenon_lint_check_spelling(linter, schema->nodes[i]);
        tenon_lint_check_nullable(linter, schema->nodes[i]);
    }
    tenon_status status = TENON_OK;
    for (size_t i = 0; i < linter->target_count && status == TENON_OK; i++)
        status = tenon_lint_check_target(linter, &linter->targets[i], err);
    if (status != TENON_OK)
        return status;
    tenon_lint_walk(linter);
    if (linter->prover.steps == 0)
        tenon_lint_report(linter, TENON_LINT_TOO_COMPLEX, (tenon_lint_site){.node = schema->root},
                          NULL, "lint stopped at limits.steps (%zu), so findings are missing",
                          schema->limits.steps);
    return tenon_arena_check(linter->arena, err);
}

static tenon_status run_checks(tenon_linter *linter, const tenon_lint_options *options,
                               tenon_error *err)
{
    const tenon_schema *schema = linter->contract->schema;
    linter->names = tenon_arena_array(linter->arena, schema->node_count, sizeof *linter->names);
    if (!linter->names)
        return tenon_fail_nomem(err);
    if (!linter->tool) {
        tenon_lint_check_placeholders(linter);
        check_retirements(linter, options->catalog);
    }
    if (linter->contract->output != TENON_OUTPUT_SCHEMA)
        return tenon_arena_check(linter->arena, err);
    for (size_t i = 0; i < schema->node_count; i++) {
        const tenon_schema_entries *fields = &schema->nodes[i]->properties;
        for (size_t k = 0; k < fields->count; k++)
            linter->names[fields->items[k].schema->index] = fields->items[k].key;
    }
    check_recorded_limits(linter, options);
    return check_schema(linter, err);
}

/* Hits that compare equal make one finding. */
static int compare_findings(const tenon_lint_hit *a, const tenon_lint_hit *b)
{
    int order = tenon_place_order(a->source, a->offset, b->source, b->offset);
    if (order == 0)
        order = (int)a->rule - (int)b->rule;
    return order != 0 ? order : strcmp(a->message, b->message);
}

static int compare_hits(const void *first, const void *second)
{
    const tenon_lint_hit *a = first;
    const tenon_lint_hit *b = second;
    int order = compare_findings(a, b);
    if (order == 0)
        order = (int)b->severity - (int)a->severity;
    if (order == 0 && a->target && b->target)
        order = (a->target > b->target) - (a->target < b->target);
    return order != 0 ? order
                      : (a->node->index > b->node->index) - (a->node->index < b->node->index);
}

static void add_once(tenon_arena *arena, tenon_json *list, const char *text)
{
    for (size_t i = 0; i < list->len; i++)
        if (tenon_json_is_text(&list->items[i], text))
            return;
    tenon_json_append(arena, list, tenon_json_string(arena, tenon_str_of(text)));
}

static void add_targets(tenon_finding *finding, tenon_arena *arena, const tenon_linter *linter,
                        const tenon_lint_hit *hit)
{
    const tenon_lint_target *targets = hit->target ? hit->target : linter->targets;
    for (size_t i = 0; i < (hit->target ? 1 : linter->target_count); i++) {
        add_once(arena, &finding->providers, targets[i].model->provider->name);
        add_once(arena, &finding->models, targets[i].model->id);
    }
}

static void gather(tenon_findings *findings, tenon_arena *arena, tenon_linter *linter)
{
    tenon_lint_hit *hits = linter->hits.items;
    tenon_finding *finding = NULL;
    tenon_cursor cursor = {0};
    tenon_buf path = TENON_BUF_INIT;
    if (linter->hits.count > 0)
        qsort(hits, linter->hits.count, sizeof *hits, compare_hits);
    for (size_t i = 0; i < linter->hits.count; i++) {
        const tenon_lint_hit *hit = &hits[i];
        bool is_new = i == 0 || compare_findings(hit - 1, hit) != 0;
        if (is_new) {
            findings->waived += hit->severity == TENON_SEVERITY_OFF;
            findings->errors += hit->severity == TENON_SEVERITY_ERROR;
            finding = hit->severity == TENON_SEVERITY_OFF ? NULL : TENON_PUSH(arena, findings);
        }
        if (is_new && finding) {
            tenon_buf_truncate(&path, 0);
            tenon_schema_node_pointer(&path, hit->node);
            *finding = (tenon_finding){
                .rule = tenon_lint_rule_at(hit->rule),
                .severity = hit->severity,
                .file = tenon_arena_strdup(arena, hit->source->name),
                .position = tenon_cursor_move(&cursor, hit->source, hit->offset),
                .path = tenon_arena_copy(arena, tenon_buf_str(&path)),
                .message = linter->tool ? tenon_arena_printf(arena, "the tool %s: %s", linter->tool,
                                                             hit->message)
                                        : tenon_arena_strdup(arena, hit->message),
                .providers = tenon_json_array(),
                .models = tenon_json_array(),
            };
        }
        if (finding)
            add_targets(finding, arena, linter, hit);
    }
    arena->failed |= path.status != TENON_OK;
    tenon_buf_release(&path);
}

/* A tool is linted as its contract would be with the tool's schema and rules for the answer's. */
static tenon_status lint_tool(tenon_findings *findings, tenon_arena *arena,
                              const tenon_linter *owner, const tenon_contract *tool,
                              const tenon_lint_options *options, tenon_error *err)
{
    const tenon_contract *whole = owner->contract;
    const tenon_contract contract = {.source = whole->source,
                                     .document = whole->document,
                                     .name = tool->name,
                                     .meaning = tool->meaning,
                                     .params = whole->params,
                                     .schema = tool->schema,
                                     .policy = whole->policy,
                                     .rules = tool->rules,
                                     .rule_count = tool->rule_count,
                                     .models = whole->models,
                                     .model_count = whole->model_count};
    tenon_linter linter = {.contract = &contract,
                           .arena = &linter.prover.arena,
                           .tool = tool->name,
                           .targets = owner->targets,
                           .target_count = owner->target_count};
    tenon_prover_init(&linter.prover, tool->schema, NULL);
    tenon_status status = tenon_lint_check_settings(&contract, err);
    if (status == TENON_OK)
        status = run_checks(&linter, options, err);
    if (status == TENON_OK)
        gather(findings, arena, &linter);
    return tenon_prover_finish(&linter.prover, err) == TENON_OK ? status : TENON_ERR_NOMEM;
}

tenon_status tenon_lint(tenon_findings *findings, tenon_arena *arena,
                        const tenon_contract *contract, const tenon_lint_options *options,
                        tenon_error *err)
{
    tenon_linter linter = {.contract = contract, .arena = &linter.prover.arena};
    tenon_prover_init(&linter.prover, contract->schema, NULL);
    tenon_status status = tenon_lint_check_settings(contract, err);
    if (status == TENON_OK)
        status = find_targets(&linter, options, err);
    if (status == TENON_OK)
        status = run_checks(&linter, options, err);
    if (status == TENON_OK)
        gather(findings, arena, &linter);
    for (size_t i = 0; status == TENON_OK && i < contract->tool_count; i++)
        status = lint_tool(findings, arena, &linter, contract->tools[i].contract, options, err);
    if (tenon_prover_finish(&linter.prover, err) != TENON_OK)
        return TENON_ERR_NOMEM;
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}
