#include "contract/load.h"
#include "contract/setting.h"
#include "score/field.h"
#include "json/document.h"
#include "json/number.h"
#include "json/writer.h"

static const char *const contract_keys[] = {"name",
                                            "version",
                                            "instructions",
                                            "prompt",
                                            "examples",
                                            "params",
                                            "schema",
                                            "rules",
                                            "policy",
                                            "models",
                                            "tests",
                                            "lint",
                                            "nearest_examples",
                                            "tools",
                                            "output",
                                            "default_name",
                                            NULL};

/* A file with any of these keys is a contract. A contract's other keys also occur in bare
 * schemas. */
static const char *const contract_only_keys[] = {"schema", "instructions", "policy",
                                                 "rules",  "models",       "tests"};

static const char *find_contract_key(const tenon_json *document)
{
    for (size_t i = 0; i < TENON_COUNT(contract_only_keys); i++)
        if (tenon_json_get(document, contract_only_keys[i]))
            return contract_only_keys[i];
    /* A bare schema may have had these two as annotations, so they count only beside no keyword. */
    if (tenon_json_get(document, "type") || tenon_json_get(document, "properties") ||
        tenon_json_get(document, "$schema"))
        return NULL;
    if (tenon_json_get(document, "tools"))
        return "tools";
    return tenon_json_get(document, "output") ? "output" : NULL;
}

/* If all of those keys are misspelt, the contract would be read as a schema that accepts
 * everything. */
static void refuse_misspelt_contract_keys(tenon_load *load, const tenon_json *document)
{
    for (size_t i = 0; document->type == TENON_JSON_OBJECT && i < document->len; i++) {
        const tenon_json *key = &document->members[i].key;
        tenon_suggestion suggestion = {.typed = tenon_json_text(key)};
        for (size_t k = 0; k < TENON_COUNT(contract_only_keys); k++)
            tenon_suggestion_offer(&suggestion, contract_only_keys[k]);
        if (suggestion.best && !tenon_json_is_text(key, "$schema"))
            tenon_load_fail(load, key, "unknown key %s; did you mean \"%s\"?",
                            tenon_json_excerpt(load->arena, key, 60), suggestion.best);
    }
}

static void check_keys(tenon_load *load, const tenon_json *document)
{
    static const char *const keywords[] = {"type", "properties", "required", "$defs", "$schema"};
    for (size_t i = 0; i < document->len; i++) {
        const tenon_json *key = &document->members[i].key;
        for (size_t k = 0; k < TENON_COUNT(keywords); k++)
            if (tenon_json_is_text(key, keywords[k]))
                tenon_load_fail(load, key,
                                "unknown key \"%s\" in a contract, which its \"%s\" key makes this "
                                "file; JSON Schema keywords go inside \"schema\"",
                                keywords[k], find_contract_key(document));
        for (size_t k = 0; tenon_policy_key_at(k); k++)
            if (tenon_json_is_text(key, tenon_policy_key_at(k)->name))
                tenon_load_fail(load, key,
                                "unknown key \"%s\" in a contract; it goes inside \"policy\"",
                                key->text);
    }
    if (tenon_load_ok(load))
        tenon_load_try(load,
                       tenon_document_check_keys(document, contract_keys, "a contract",
                                                 load->source, TENON_ERR_CONTRACT, load->err));
}

static const tenon_json *read_document(tenon_load *load, const tenon_source *source)
{
    tenon_json *document = tenon_arena_zalloc(load->arena, sizeof *document);
    if (!tenon_load_ok(load) ||
        !tenon_load_try(load, tenon_document_read(document, load->arena, source,
                                                  load->options.limits, load->err)))
        return NULL;
    if (document->type == TENON_JSON_OBJECT || document->type == TENON_JSON_BOOLEAN)
        return document;
    const char *found = document->type == TENON_JSON_NULL    ? "is empty"
                        : document->type == TENON_JSON_ARRAY ? "holds a list"
                                                             : "holds plain text";
    load->status = tenon_fail_at(load->err, TENON_ERR_CONTRACT, source, document->offset,
                                 "expected a contract or a JSON Schema, but this file %s", found);
    return NULL;
}

static void read_schema(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_source *source = load->source;
    const tenon_json *json =
        contract->bare ? contract->document : tenon_load_output_without_schema(load);
    if (!json)
        json = tenon_load_get(contract->document, "schema");
    if (!json) {
        tenon_load_fail(load, contract->document,
                        "the contract needs a \"schema\": a JSON Schema, or the path of one");
        return;
    }
    if (json->type == TENON_JSON_STRING) {
        const tenon_json *path = json;
        source = tenon_load_file(load, path);
        json = source ? read_document(load, source) : NULL;
        if (tenon_json_get(json, "schema"))
            tenon_load_fail(load, path, "%s is a contract; \"schema\" names a bare JSON Schema",
                            tenon_json_excerpt(load->arena, path, 200));
    }
    if (!json || !tenon_load_ok(load))
        return;
    tenon_json_set(load->arena, &load->meaning, "schema", *json);
    if (tenon_load_try(load, tenon_schema_compile(&contract->schema, load->arena, json, source,
                                                  &load->options, load->err)) &&
        tenon_load_try(load, tenon_match_check(contract->schema, load->arena, load->err)) &&
        contract->bare && tenon_schema_asserts_nothing(contract->schema->root))
        refuse_misspelt_contract_keys(load, json);
}

static void read_evidence(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    if (!contract->schema ||
        !tenon_load_try(load, tenon_evidence_read_marks(&contract->evidence, load->arena,
                                                        contract->schema, load->err)) ||
        !contract->evidence || !contract->prompt || tenon_contract_takes_input(contract))
        return;
    const tenon_schema_node *marked = contract->evidence->first;
    load->status = tenon_fail_at(
        load->err, TENON_ERR_CONTRACT, marked->source, tenon_evidence_mark(marked)->offset,
        "x-tenon-evidence looks in the input, but the prompt has no {{input}}");
}

static void read_instructions(tenon_load *load)
{
    const tenon_json *text =
        tenon_load_typed(load, load->contract->document, "instructions", TENON_JSON_STRING);
    load->contract->instructions = tenon_json_text(text);
    tenon_load_means(load, "instructions", text);
}

static const tenon_json *read_params(tenon_load *load, const tenon_json *owner)
{
    const tenon_json *params = tenon_load_typed(load, owner, "params", TENON_JSON_OBJECT);
    for (size_t i = 0; params && i < params->len && tenon_load_ok(load); i++) {
        const tenon_json_member *param = &params->members[i];
        tenon_load_try_at(
            load, &param->key,
            tenon_param_check(tenon_json_text(&param->key), &param->value, load->err));
    }
    return params;
}

static void read_settings(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_json *params = read_params(load, contract->document);
    if (params)
        contract->params = params;
    tenon_load_means(load, "params", params);

    const tenon_json *policy =
        tenon_load_typed(load, contract->document, "policy", TENON_JSON_OBJECT);
    for (size_t i = 0; policy && i < policy->len && tenon_load_ok(load); i++) {
        const tenon_json_member *member = &policy->members[i];
        tenon_load_try_at(load, &member->key,
                          tenon_policy_set_json(&contract->policy, tenon_json_text(&member->key),
                                                &member->value, load->err));
    }
    contract->policy.min_confidence_given = false;
    if (contract->policy.min_confidence > 0 && tenon_load_ok(load))
        tenon_load_try_at(load, tenon_json_get(policy, "min_confidence"),
                          tenon_policy_check_threshold(&contract->policy,
                                                       contract->policy.min_confidence, load->err));
    tenon_json changes = tenon_policy_changes(load->arena, &contract->policy);
    tenon_load_means(load, "policy", &changes);
}

static void read_on_fail(tenon_load *load, tenon_rule *rule, const tenon_json *entry)
{
    static const char *const choices[] = {"repair", "next_model", "stop", NULL};
    const tenon_json *on_fail = tenon_load_get(entry, "on_fail");
    size_t choice;
    if (!on_fail || !tenon_load_ok(load) ||
        !tenon_load_try_at(load, on_fail,
                           tenon_setting_choice(&choice, "on_fail", choices, on_fail, load->err)))
        return;
    bool stops = tenon_json_is_text(on_fail, "stop");
    rule->next_model = tenon_json_is_text(on_fail, "next_model");
    if (tenon_load_get(entry, "repairable") && rule->repairable == stops)
        tenon_load_fail(load, on_fail, "\"repairable: %s\" contradicts \"on_fail: %s\"; remove it",
                        stops ? "true" : "false", choices[choice]);
    if (rule->advisory && rule->next_model)
        tenon_load_fail(load, on_fail,
                        "an advisory rule only warns, so it cannot lead to the next model");
    rule->repairable = !stops;
}

static void read_rule(tenon_load *load, tenon_rule *rule, const tenon_json *entry, size_t number)
{
    const char *name = tenon_load_label(load, entry, "name");
    const tenon_json *message = tenon_load_typed(load, entry, "message", TENON_JSON_STRING);
    rule->name = name ? name : tenon_arena_printf(load->arena, "rule_%zu", number);
    rule->repairable = tenon_load_flag(load, entry, "repairable", true);
    rule->advisory = tenon_load_flag(load, entry, "advisory", false);
    read_on_fail(load, rule, entry);
    rule->text = tenon_load_typed(load, entry, "check", TENON_JSON_STRING);
    if (!rule->text)
        tenon_load_fail(load, entry, "a rule needs a \"check\"");
    tenon_str words = tenon_str_trim(tenon_json_text(message));
    rule->message =
        words.len > 0
            ? tenon_arena_copy(load->arena, words).ptr
            : tenon_arena_printf(load->arena, "This must hold: %.*s",
                                 TENON_STR_ARG(tenon_str_trim(tenon_json_text(rule->text))));
    rule->check = tenon_load_expression(load, rule->text);
}

static void read_rules(tenon_load *load)
{
    static const char *const keys[] = {"check",    "name",    "message", "repairable",
                                       "advisory", "on_fail", NULL};
    tenon_contract *contract = load->contract;
    const tenon_json *list = tenon_load_typed(load, contract->document, "rules", TENON_JSON_ARRAY);
    contract->rule_count = tenon_json_count(list);
    tenon_rule *rules = tenon_arena_array(load->arena, contract->rule_count, sizeof *rules);
    tenon_json meaning = tenon_json_array();
    contract->rules = rules;
    for (size_t i = 0; rules && i < contract->rule_count; i++)
        if (tenon_load_entry(load, &meaning, &list->items[i], keys, "a rule"))
            read_rule(load, &rules[i], &list->items[i], i + 1);
    tenon_load_unique_names(load, list, "rule");
    tenon_load_means(load, "rules", &meaning);
}

void tenon_load_schema_and_rules(tenon_load *load)
{
    read_schema(load);
    read_evidence(load);
    if (tenon_load_ok(load))
        read_rules(load);
}

static void read_min_confidence(tenon_load *load, tenon_model_entry *model, const tenon_json *entry)
{
    const tenon_json *least = tenon_load_get(entry, "min_confidence");
    const tenon_bounds bounds = {"0", "1", false};
    if (!least || !tenon_load_ok(load) ||
        !tenon_load_try_at(load, least,
                           tenon_setting_number("min_confidence", bounds, least, load->err)))
        return;
    model->has_min_confidence = tenon_json_to_double(&model->min_confidence, least);
    if (load->contract)
        tenon_load_try_at(load, least,
                          tenon_policy_check_threshold(&load->contract->policy,
                                                       model->min_confidence, load->err));
}

void tenon_load_model(tenon_load *load, tenon_model_entry *model, tenon_json *meaning,
                      const tenon_json *entry)
{
    static const char *const keys[] = {"model", "params", "weight", "min_confidence", NULL};
    tenon_json map = *entry;
    if (entry->type != TENON_JSON_OBJECT) {
        map = tenon_json_object();
        tenon_json_set(load->arena, &map, "model", *entry);
    }
    if (!tenon_load_entry(load, meaning, &map, keys, "an entry of \"models\""))
        return;
    model->id = tenon_load_label(load, &map, "model");
    model->params = read_params(load, &map);
    const tenon_json *weight = tenon_load_get(&map, "weight");
    const tenon_bounds bounds = {"0", "1000000", false};
    if (weight &&
        tenon_load_try_at(load, weight, tenon_setting_number("weight", bounds, weight, load->err)))
        tenon_json_to_double(&model->weight, weight);
    read_min_confidence(load, model, &map);
    const char *slash = model->id ? strchr(model->id, '/') : NULL;
    if (!model->id || (slash && (slash == model->id || slash[1] == '\0')))
        tenon_load_fail(load, entry, "a model is written provider/model, not %s",
                        tenon_json_excerpt(load->arena, tenon_json_get(&map, "model"), 60));
}

static void read_models(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_json *list = tenon_load_typed(load, contract->document, "models", TENON_JSON_ARRAY);
    tenon_json meaning = tenon_json_array();
    tenon_model_entry *models =
        tenon_arena_array(load->arena, tenon_json_count(list), sizeof *models);
    contract->models = models;
    for (size_t i = 0; models && i < tenon_json_count(list); i++)
        tenon_load_model(load, &models[contract->model_count++], &meaning, &list->items[i]);
    tenon_load_means(load, "models", &meaning);
}

static void read_parts(tenon_load *load)
{
    static const struct {
        void (*read)(tenon_load *);
        bool of_bare_schema;
    } parts[] = {
        {read_schema, true},
        {read_instructions, false},
        {tenon_load_prompt, true},
        {read_evidence, true},
        {read_settings, false},
        {read_rules, false},
        {tenon_load_tools, false},
        {tenon_load_examples, false},
        {tenon_load_nearest_examples, false},
        {read_models, false},
        {tenon_load_tests, false},
        {tenon_load_identity, true},
    };
    tenon_contract *contract = load->contract;
    contract->document = read_document(load, load->source);
    if (!contract->document)
        return;
    contract->bare = !find_contract_key(contract->document);
    if (!contract->bare)
        check_keys(load, contract->document);
    for (size_t i = 0; i < TENON_COUNT(parts) && tenon_load_ok(load); i++)
        if (parts[i].of_bare_schema || !contract->bare)
            parts[i].read(load);
}

tenon_status tenon_contract_read(tenon_contract **out, const tenon_source *source,
                                 const tenon_schema_options *options, tenon_error *err)
{
    static const tenon_json no_params = {.type = TENON_JSON_OBJECT};
    tenon_load load = {.meaning = tenon_json_object(), .err = err};
    if (options)
        load.options = *options;
    if (!load.options.limits)
        load.options.limits = &tenon_limits_default;
    *out = NULL;
    if (source->text.len > load.options.limits->contract_bytes)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s is larger than limits.contract_bytes (%zu)",
                          source->name, load.options.limits->contract_bytes);

    tenon_arena arena = TENON_ARENA_INIT;
    tenon_contract *contract = tenon_arena_zalloc(&arena, sizeof *contract);
    tenon_source *copy = tenon_arena_zalloc(&arena, sizeof *copy);
    if (!contract || !copy) {
        tenon_arena_release(&arena);
        return tenon_fail_nomem(err);
    }
    contract->arena = tenon_arena_take(&arena);
    atomic_init(&contract->references, 1);
    copy->name = tenon_arena_strdup(&contract->arena, source->name);
    copy->text = tenon_arena_copy(&contract->arena, source->text);
    contract->source = copy;
    contract->instructions = TENON_STR("");
    contract->params = &no_params;
    contract->policy = tenon_policy_default;

    load.contract = contract;
    load.arena = &contract->arena;
    load.source = copy;
    tenon_load_begin_recording(&load);
    read_parts(&load);
    tenon_load_end_recording(&load);
    if (tenon_load_ok(&load))
        *out = contract;
    else
        tenon_contract_release(contract);
    return load.status;
}

size_t tenon_contract_bytes(const tenon_contract *contract)
{
    size_t bytes = tenon_arena_bytes(&contract->arena) + contract->schema->pattern_bytes;
    for (size_t i = 0; i < contract->tool_count; i++)
        bytes += contract->tools[i].contract->schema->pattern_bytes;
    return bytes;
}

tenon_contract *tenon_contract_retain(const tenon_contract *contract)
{
    tenon_contract *counted = (tenon_contract *)contract;
    atomic_fetch_add_explicit(&counted->references, 1, memory_order_relaxed);
    return counted;
}

void tenon_contract_release(tenon_contract *contract)
{
    if (contract && atomic_fetch_sub_explicit(&contract->references, 1, memory_order_acq_rel) == 1)
        tenon_arena_release(&contract->arena);
}
