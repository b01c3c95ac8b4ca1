#include "gateway/contracts.h"

#include "config/contract_files.h"
#include "gateway/notice.h"
#include "gateway/openapi.h"
#include "gateway/schemas.h"
#include "lint/report.h"
#include "schema/bundle.h"

typedef struct loading {
    gw_contracts *contracts;
    tenon_error *err;
    const gw_contract_options *options;
    const tenon_config *config;
    const gw_contracts *previous; /* or NULL */
    size_t workers;
    tenon_arena scratch;
} loading;

static void free_request(void *request)
{
    tenon_request_free(request);
}

static void free_router(void *router)
{
    tenon_router_free(router);
}

static void free_config(void *config)
{
    tenon_config_free(config);
}

tenon_status gw_config_load(gw_config **out, const char *path, tenon_error *err)
{
    gw_config *config = *out = tenon_shared_new(sizeof *config);
    tenon_status status =
        config ? tenon_config_load(&config->loaded, path, err) : tenon_fail_nomem(err);
    if (status == TENON_OK &&
        !tenon_arena_defer(&config->shared.arena, free_config, config->loaded))
        return tenon_fail_nomem(err);
    return status;
}

static tenon_status make_prototype(tenon_request **out, loading *state,
                                   const tenon_contract *contract)
{
    tenon_status status =
        state->options->new_request(out, state->options->data, contract, state->err);
    if (status != TENON_OK)
        return status;
    (*out)->log_later = true;
    return tenon_arena_defer(&state->contracts->shared.arena, free_request, *out)
               ? TENON_OK
               : tenon_fail_nomem(state->err);
}

static bool states_gate(const loading *state, const tenon_contract *contract)
{
    return state->options->sets_gate ||
           tenon_json_get(tenon_json_get(contract->document, "policy"), "qualified_only");
}

static tenon_status check_lint(loading *state, const tenon_contract *contract)
{
    const gw_strings *models = &state->options->models;
    tenon_findings findings = {0};
    const tenon_lint_options options = {.catalog = state->config->catalog,
                                        .models = models->items,
                                        .model_count = models->count,
                                        .default_model = state->config->default_model};
    tenon_status status = tenon_lint(&findings, &state->scratch, contract, &options, state->err);
    if (status != TENON_OK || findings.errors == 0)
        return status;
    for (size_t i = 0; i < findings.count; i++) {
        const tenon_finding *finding = &findings.items[i];
        tenon_buf text = TENON_BUF_INIT;
        tenon_finding_describe(&text, finding);
        if (finding->severity == TENON_SEVERITY_ERROR)
            gw_notice("%s:%zu: %s [%s]", finding->file, finding->position.line,
                      tenon_buf_str(&text).ptr, finding->rule->id);
        tenon_buf_release(&text);
    }
    return tenon_fail(state->err, TENON_ERR_CONTRACT,
                      "%s has lint errors; fix or waive them (`tenon lint` says how)",
                      contract->source->name);
}

/* Another provider's key must never go to the URL. */
static tenon_status check_base_url(loading *state, const tenon_request *request, bool uses_default)
{
    gw_contracts *contracts = state->contracts;
    tenon_model_list models =
        tenon_request_models(&state->scratch, request, state->config->catalog,
                             uses_default ? state->config->default_model : NULL);
    for (size_t i = 0; request->base_url && i < models.count; i++) {
        const char *id = models.items[i].id;
        tenon_str provider = {id, strcspn(id, "/")};
        if (!contracts->base_url_provider)
            contracts->base_url_provider = tenon_arena_copy(&contracts->shared.arena, provider).ptr;
        if (!tenon_str_is(provider, contracts->base_url_provider))
            return tenon_fail(state->err, TENON_ERR_USAGE,
                              "one base URL cannot serve both %s and %s; set each provider's "
                              "base_url in the configuration instead",
                              contracts->base_url_provider, id);
    }
    return TENON_OK;
}

static bool is_of_provider(const char *model, const char *provider)
{
    return tenon_str_is((tenon_str){model, strcspn(model, "/")}, provider);
}

bool gw_contracts_use_base_url(const gw_contracts *contracts, const char *model)
{
    const tenon_alias *alias = tenon_catalog_alias(contracts->config->catalog, model);
    for (size_t i = 0; alias && i < alias->deployments.count; i++) {
        if (is_of_provider(alias->deployments.items[i].id, contracts->base_url_provider))
            return true;
    }
    return !alias && is_of_provider(model, contracts->base_url_provider);
}

static tenon_status serve_file(loading *state, const tenon_contract_file *file)
{
    gw_contracts *contracts = state->contracts;
    tenon_arena *arena = &contracts->shared.arena;
    tenon_error *err = state->err;
    const tenon_contract *contract = file->contract;
    if (!contract) {
        *err = file->error;
        return err->status;
    }
    if (contract->output == TENON_OUTPUT_SCHEMA &&
        tenon_schema_asserts_nothing(contract->schema->root))
        return tenon_fail(err, TENON_ERR_CONTRACT,
                          "%s: the schema asserts nothing, so any reply would pass; if it is no "
                          "contract, move it out of the folder",
                          file->path);
    const char *id = tenon_arena_printf(arena, "%s@%s", contract->name, contract->version);
    const gw_served *duplicate = gw_contracts_find(contracts, id);
    if (duplicate)
        return tenon_fail(err, TENON_ERR_CONTRACT,
                          "%s and %s are both %s; change the name or the version of one",
                          duplicate->prototype->contract->source->name, file->path, id);
    tenon_request *prototype = NULL;
    tenon_status status = check_lint(state, contract);
    if (status == TENON_OK)
        status = make_prototype(&prototype, state, contract);
    if (status == TENON_OK) {
        const tenon_config *config = state->config;
        tenon_model_list models = tenon_request_models(&state->scratch, prototype, config->catalog,
                                                       config->default_model);
        status = tenon_plan_check_base_url(prototype, &models, err);
    }
    if (status == TENON_OK)
        status = check_base_url(state, prototype, true);
    if (status != TENON_OK)
        return status;
    prototype->policy.qualified_only |= !states_gate(state, contract);
    gw_served *served = TENON_PUSH(arena, contracts);
    if (served)
        *served = (gw_served){.id = id,
                              .prototype = prototype,
                              .weight = gw_schema_weight(contract),
                              .schema = contract->schema->document_count > 0
                                            ? tenon_schema_bundle(arena, contract->schema)
                                            : *tenon_json_get(&contract->meaning, "schema")};
    return tenon_arena_check(arena, err);
}

static tenon_status serve_directly(loading *state)
{
    const tenon_source source = {"schema.json", TENON_STR("{}")};
    const tenon_schema_options options = {.limits = &state->config->limits};
    tenon_contract *contract;
    tenon_request *prototype;
    tenon_status status = tenon_contract_read(&contract, &source, &options, state->err);
    if (status != TENON_OK)
        return status;
    status = make_prototype(&prototype, state, contract);
    tenon_contract_release(contract);
    if (status != TENON_OK)
        return status;
    prototype->policy.qualified_only = false;
    state->contracts->direct = prototype;
    status = check_base_url(state, prototype, !state->contracts->base_url_provider);
    if (status == TENON_OK && prototype->base_url && !state->contracts->base_url_provider)
        return tenon_fail(state->err, TENON_ERR_USAGE,
                          "a base URL needs a model; name one with --model PROVIDER/MODEL");
    return status;
}

static const char *name_of(const gw_served *served)
{
    return served->prototype->contract->name;
}

static void make_default(gw_contracts *contracts, const gw_served *chosen)
{
    contracts->items[chosen - contracts->items].is_default = true;
}

static tenon_status apply_configured_defaults(loading *state)
{
    const tenon_json *versions = &state->config->gateway.default_versions;
    for (size_t i = 0; i < versions->len; i++) {
        const tenon_json_member *entry = &versions->members[i];
        const char *id = tenon_arena_printf(&state->scratch, "%s@%.*s", entry->key.text,
                                            TENON_STR_ARG(tenon_json_text(&entry->value)));
        const gw_served *chosen = gw_contracts_find(state->contracts, id);
        if (!chosen)
            return tenon_fail(state->err, TENON_ERR_CONFIG,
                              "%s: gateway.default_versions names %s, which is no contract here",
                              state->config->path, id);
        make_default(state->contracts, chosen);
    }
    return TENON_OK;
}

/* The file wins over the flag, because only the file can change while the gateway runs. */
static tenon_status apply_default_flags(loading *state)
{
    gw_contracts *contracts = state->contracts;
    for (size_t i = 0; i < state->options->defaults.count; i++) {
        const char *id = state->options->defaults.items[i];
        if (tenon_json_find(&state->config->gateway.default_versions,
                            (tenon_str){id, strcspn(id, "@")})) {
            gw_notice("--default %s gives way to gateway.default_versions in %s", id,
                      state->config->path);
            continue;
        }
        const gw_served *chosen = strchr(id, '@') ? gw_contracts_find(contracts, id) : NULL;
        if (!chosen)
            return tenon_fail(state->err, TENON_ERR_USAGE,
                              "--default %s is not the NAME@VERSION of a contract here", id);
        if (gw_contracts_find(contracts, name_of(chosen)))
            return tenon_fail(state->err, TENON_ERR_USAGE, "%s has two defaults", name_of(chosen));
        make_default(contracts, chosen);
    }
    return TENON_OK;
}

/* For a name with several versions, of which the operator has chosen none. */
static tenon_status keep_default(loading *state, const char *name)
{
    const gw_served *before = state->previous ? gw_contracts_find(state->previous, name) : NULL;
    const gw_served *kept = before ? gw_contracts_find(state->contracts, before->id) : NULL;
    if (before && !kept)
        return tenon_fail(state->err, TENON_ERR_CONFIG,
                          "%s is gone, and its bare name could mean several versions; choose one "
                          "under gateway.default_versions in tenon.yaml",
                          before->id);
    if (kept) {
        make_default(state->contracts, kept);
        state->contracts->items[kept - state->contracts->items].is_kept_default = true;
    } else {
        gw_notice("warning: %s has several versions, so its bare name gets 400; choose one under "
                  "gateway.default_versions in tenon.yaml",
                  name);
    }
    return TENON_OK;
}

static tenon_status choose_defaults(loading *state)
{
    gw_contracts *contracts = state->contracts;
    tenon_status status = apply_configured_defaults(state);
    if (status == TENON_OK)
        status = apply_default_flags(state);
    for (size_t i = 0; status == TENON_OK && i < contracts->count; i++) {
        const char *name = name_of(&contracts->items[i]);
        size_t earlier = 0;
        size_t versions = 0;
        for (size_t j = 0; j < contracts->count; j++) {
            bool same = strcmp(name, name_of(&contracts->items[j])) == 0;
            versions += same;
            earlier += same && j < i;
        }
        if (versions == 1)
            contracts->items[i].is_default = true;
        else if (earlier == 0 && !gw_contracts_find(contracts, name))
            status = keep_default(state, name);
    }
    return status;
}

static tenon_status make_router(tenon_router **out, loading *state)
{
    tenon_status status = tenon_router_new(out, state->config, state->err);
    if (status != TENON_OK)
        return status;
    tenon_router_set_owner(*out, &state->contracts->shared);
    return tenon_arena_defer(&state->contracts->shared.arena, free_router, *out)
               ? TENON_OK
               : tenon_fail_nomem(state->err);
}

static tenon_status make_routers(loading *state)
{
    gw_contracts *contracts = state->contracts;
    contracts->routers =
        tenon_arena_array(&contracts->shared.arena, state->workers, sizeof *contracts->routers);
    tenon_status status = contracts->routers ? make_router(&contracts->readiness_router, state)
                                             : tenon_fail_nomem(state->err);
    for (size_t i = 0; status == TENON_OK && i < state->workers; i++)
        status = make_router(&contracts->routers[i], state);
    return status;
}

static tenon_status load(loading *state)
{
    const gw_strings *paths = &state->options->paths;
    tenon_contract_files files;
    tenon_status status =
        tenon_contract_files_read(&files, &state->scratch, paths->items, paths->count,
                                  state->options->open, &state->config->limits, state->err);
    for (size_t i = 0; i < files.empty_folders.count; i++)
        gw_notice("warning: %s has no .yaml, .yml or .json file", files.empty_folders.items[i]);
    for (size_t i = 0; status == TENON_OK && i < files.count; i++)
        status = serve_file(state, &files.items[i]);
    if (status == TENON_OK)
        status = serve_directly(state);
    if (status == TENON_OK)
        status = choose_defaults(state);
    if (status == TENON_OK)
        status = make_routers(state);
    return status == TENON_OK ? gw_openapi_prepare(state->contracts, state->err) : status;
}

tenon_status gw_contracts_load(gw_contracts **out, const gw_contract_options *options,
                               gw_config *config, size_t workers, const gw_contracts *previous,
                               tenon_error *err)
{
    loading state = {.contracts = tenon_shared_new(sizeof(gw_contracts)),
                     .err = err,
                     .options = options,
                     .config = config->loaded,
                     .previous = previous,
                     .workers = workers};
    bool holds_config =
        state.contracts && tenon_shared_hold(config, &state.contracts->shared.arena);
    if (holds_config)
        state.contracts->config = config->loaded;
    tenon_status status = holds_config ? load(&state) : tenon_fail_nomem(err);
    tenon_arena_release(&state.scratch);
    *out = status == TENON_OK ? state.contracts : NULL;
    if (!*out)
        tenon_shared_release(state.contracts);
    return status;
}

const gw_served *gw_contracts_find(const gw_contracts *contracts, const char *name)
{
    for (size_t i = 0; i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        if (strcmp(served->id, name) == 0 ||
            (served->is_default && strcmp(served->prototype->contract->name, name) == 0))
            return served;
    }
    return NULL;
}
