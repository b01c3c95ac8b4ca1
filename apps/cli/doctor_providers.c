/* The doctor's checks of keys, providers and models. */
#include "cli/doctor.h"
#include "client/plan.h"
#include "report/figures.h"
#include "request/request.h"
#include "wire/adapter.h"

enum {
    LISTING_TIMEOUT_MS = 5000
};

#define FORMAT(...) tenon_arena_printf(&doctor->cli->arena, __VA_ARGS__)

static cli_provider_check *check_of(cli_doctor *doctor, const tenon_provider *provider)
{
    for (size_t i = 0; i < doctor->providers.count; i++) {
        if (doctor->providers.items[i].listing.provider == provider)
            return &doctor->providers.items[i];
    }
    cli_provider_check *added = TENON_PUSH(&doctor->cli->arena, &doctor->providers);
    if (added)
        added->listing.provider = provider;
    return added;
}

static void add_model(cli_doctor *doctor, const char *id)
{
    cli_session *cli = doctor->cli;
    const tenon_model *model;
    if (tenon_catalog_model(&model, &cli->arena, doctor->config->catalog, id, &cli->err) !=
        TENON_OK) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          "correct the model's name, or add its provider to the configuration",
                          "%s", cli->err.message);
        return;
    }
    const char *retirement = tenon_model_retirement(&cli->arena, doctor->config->catalog, model);
    if (retirement) {
        const char *check = doctor->check;
        doctor->check = "catalog";
        cli_doctor_report(doctor, CLI_HEALTH_WARNING, "move to a newer model, and test it", "%s",
                          retirement);
        doctor->check = check;
    }
    if (!model->known && model->provider->name_forms)
        cli_doctor_report(doctor, CLI_HEALTH_WARNING,
                          "give it a `family` and a `price` under `models` in the configuration",
                          "the catalog cannot tell what kind of model %s is, so it has no price "
                          "and gets the most cautious requests",
                          model->id);
    cli_provider_check *checked = check_of(doctor, model->provider);
    const char **slot = checked ? TENON_PUSH(&cli->arena, &checked->models) : NULL;
    if (slot)
        *slot = model->name;
}

static void add_models(cli_doctor *doctor, const char *const *names, size_t count)
{
    cli_session *cli = doctor->cli;
    tenon_model_list models =
        tenon_named_models(&cli->arena, doctor->config->catalog, names, count);
    const tenon_request request = {.base_url = doctor->base_url};
    if (tenon_plan_check_base_url(&request, &models, &cli->err) != TENON_OK) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "leave --base-url out", "%s",
                          cli->err.message);
        return;
    }
    for (size_t i = 0; i < models.count; i++) {
        if (tenon_model_list_find(&models, models.items[i].id) == &models.items[i])
            add_model(doctor, models.items[i].id);
    }
}

static bool is_set_up(tenon_arena *arena, const tenon_provider *provider)
{
    for (size_t i = 0; i < tenon_json_count(provider->api_key_env); i++) {
        if (tenon_config_variable(arena, tenon_json_cstr(tenon_json_at(provider->api_key_env, i))))
            return true;
    }
    return provider->base_url_is_configured || provider->api_key_file ||
           provider->api_key_command || provider->region || provider->project ||
           provider->profile || provider->credentials_file ||
           (provider->token_env && tenon_config_variable(arena, provider->token_env)) ||
           (provider->base_url_env && tenon_config_variable(arena, provider->base_url_env));
}

/* Whether the provider is another API of an account that is already listed, as Responses is of Chat
 * Completions. */
static bool repeats_another(const cli_doctor *doctor, const tenon_provider *provider)
{
    for (size_t i = 0; i < doctor->providers.count; i++) {
        const tenon_provider *other = doctor->providers.items[i].listing.provider;
        if (provider->base_url_env && !provider->base_url_is_configured &&
            tenon_str_is(tenon_str_of(other->base_url_env), provider->base_url_env))
            return true;
    }
    return false;
}

/* Once models are named, a provider that none of them uses cannot be what is wrong. */
static void add_providers(cli_doctor *doctor)
{
    const tenon_config *config = doctor->config;
    bool named = doctor->models.count > 0;
    if (named)
        add_models(doctor, doctor->models.items, doctor->models.count);
    else if (config->default_model)
        add_models(doctor, &config->default_model, 1);
    if ((named || config->default_model) &&
        (doctor->cli->operands.count > 0 || doctor->models_given))
        return;
    const tenon_provider *provider;
    for (size_t i = 0; (provider = tenon_catalog_provider_at(config->catalog, i)); i++) {
        bool set_up = is_set_up(&doctor->cli->arena, provider);
        bool is_discoverable = provider->key_optional && provider->default_model;
        if ((!set_up && !is_discoverable) || repeats_another(doctor, provider))
            continue;
        cli_provider_check *checked = check_of(doctor, provider);
        if (checked)
            checked->optional = !set_up && checked->models.count == 0;
    }
}

/* Whether the provider has credentials, which are fetched now if they come from a command or a
 * token endpoint. */
static bool check_credentials(cli_doctor *doctor, const cli_provider_check *checked)
{
    const tenon_endpoint *endpoint = checked->listing.endpoint;
    const char *name = checked->listing.provider->name;
    if (endpoint->if_metadata_absent && checked->models.count == 0) {
        cli_doctor_report(
            doctor, CLI_HEALTH_WARNING,
            FORMAT("try it with --model %s/NAME; or %s", name, endpoint->if_metadata_absent),
            "%s has no credentials here, so a call would ask %s", name, endpoint->key_origin);
        return false;
    }
    const char *failure = tenon_credentials_await(endpoint->credentials, &doctor->cli->arena);
    if (failure)
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "do as it says, and run `tenon doctor` again",
                          TENON_NO_CREDENTIALS "%s: %s", name, failure);
    else if (endpoint->key_origin)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s has its %s from %s", name,
                          endpoint->credentials->fixed ? "key" : "credentials",
                          endpoint->key_origin);
    return !failure;
}

/* A variable that was set for another program can be the only reason that a provider is checked. */
static const char *how_to_set_up(cli_doctor *doctor, const cli_provider_check *checked)
{
    const tenon_provider *provider = checked->listing.provider;
    if (checked->models.count == 0 && provider->base_url_env && !provider->base_url_is_configured &&
        tenon_config_variable(&doctor->cli->arena, provider->base_url_env))
        return FORMAT("set or correct that setting, or unset %s if you do not use %s",
                      provider->base_url_env, provider->name);
    return "set or correct that setting, and run `tenon doctor` again";
}

void cli_check_keys(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    add_providers(doctor);
    for (size_t i = 0; i < doctor->providers.count; i++) {
        tenon_model_listing *listing = &doctor->providers.items[i].listing;
        if (tenon_config_endpoint(&listing->endpoint, &cli->arena, doctor->config,
                                  listing->provider, doctor->base_url, &cli->err) != TENON_OK)
            cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                              how_to_set_up(doctor, &doctor->providers.items[i]), "%s",
                              cli->err.message);
        else if (!check_credentials(doctor, &doctor->providers.items[i]))
            listing->endpoint = NULL;
    }
}

static const char *how_to_get(cli_doctor *doctor, const tenon_model_listing *listing,
                              const char *name)
{
    tenon_suggestion near = {.typed = tenon_str_of(name)};
    for (size_t i = 0; i < listing->models.len; i++)
        tenon_suggestion_offer(&near, listing->models.items[i].text);
    const char *fetch = tenon_adapter_find(listing->provider->wire)->fetch_command;
    const char *fix = fetch ? FORMAT("run `%s %s`", fetch, name)
                            : "correct the name, or get this key access to it";
    return near.best ? FORMAT("%s; or did you mean %s/%s?", fix, listing->provider->name, near.best)
                     : fix;
}

static void check_models(cli_doctor *doctor, const cli_provider_check *checked)
{
    const tenon_model_listing *listing = &checked->listing;
    const char *provider = listing->provider->name;
    if (checked->models.count == 0 && listing->models.len == 0 && listing->provider->default_model)
        cli_doctor_report(doctor,
                          checked->optional && doctor->providers.count > 1 ? CLI_HEALTH_WARNING
                                                                           : CLI_HEALTH_FAILURE,
                          how_to_get(doctor, listing, listing->provider->default_model),
                          "%s has no model", provider);
    for (size_t i = 0; i < checked->models.count; i++) {
        const char *name = checked->models.items[i];
        if (tenon_model_listing_has(listing, name))
            cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s has %s", provider, name);
        else if (listing->complete)
            cli_doctor_report(doctor, CLI_HEALTH_FAILURE, how_to_get(doctor, listing, name),
                              "%s does not have %s", provider, name);
        else if (!doctor->live)
            cli_doctor_report(doctor, CLI_HEALTH_WARNING, "try it with `tenon doctor --live`",
                              "%s does not list %s, but may serve it", provider, name);
    }
}

static void check_provider(cli_doctor *doctor, cli_provider_check *checked)
{
    const tenon_model_listing *listing = &checked->listing;
    const char *name = listing->provider->name;
    const char *url = listing->endpoint->shown_url;
    const char *key = listing->endpoint->key_origin;
    const char *setting =
        doctor->base_url ? "--base-url"
        : listing->provider->base_url_env && !listing->provider->base_url_is_configured
            ? listing->provider->base_url_env
            : FORMAT("providers.%s.base_url", name);
    int http = listing->http_status;
    if (!tenon_provider_lists_models(listing->provider)) {
        checked->answers = true;
        if (!doctor->live)
            cli_doctor_report(doctor, CLI_HEALTH_WARNING, "try it with `tenon doctor --live`",
                              "%s at %s has no list of models to ask for", name, url);
    } else if (http == 0) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          FORMAT("%s, or correct %s",
                                 listing->provider->key_optional
                                     ? "start its server"
                                     : "check the network and any proxy",
                                 setting),
                          "%s: %s", name, listing->failure);
    } else if (listing->header_variable) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          FORMAT("set or correct %s", listing->header_variable),
                          "%s at %s says that a header is missing or wrong", name, url);
    } else if (listing->key_refused) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          FORMAT(listing->endpoint->credentials->fixed
                                     ? "put a valid key in %s"
                                     : "check the credentials from %s",
                                 key ? key : "the variable that api_key_env names"),
                          "%s at %s does not accept the key", name, url);
    } else if (http / 100 == 3 || http == 429 || (http / 100 == 5 && http != 501)) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          http / 100 == 3 ? FORMAT("set %s to the final address", setting)
                                          : "wait, and check the provider's status and your quota",
                          "%s at %s answers with HTTP %d", name, url, http);
    } else if (listing->models.type != TENON_JSON_ARRAY) {
        checked->answers = true;
        cli_doctor_report(
            doctor, CLI_HEALTH_WARNING,
            doctor->live ? FORMAT("check %s if the live call below fails", setting)
                         : FORMAT("check %s; `tenon doctor --live` makes a real call", setting),
            "%s at %s answers, but with no list of models (HTTP %d)", name, url, http);
    } else {
        checked->answers = true;
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s at %s answers", name, url);
        check_models(doctor, checked);
    }
}

void cli_check_providers(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    size_t count = doctor->providers.count;
    tenon_model_listing **listings =
        tenon_arena_array(&cli->arena, count + 1, sizeof(tenon_model_listing *));
    if (!listings)
        return;
    for (size_t i = 0; i < count; i++)
        listings[i] = &doctor->providers.items[i].listing;
    if (tenon_model_listings_fetch(listings, count, &cli->arena, LISTING_TIMEOUT_MS, &cli->err) !=
        TENON_OK) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "check the providers in the configuration",
                          "%s", cli->err.message);
        return;
    }
    size_t absent = 0;
    for (cli_provider_check *checked = doctor->providers.items;
         count > 0 && checked < doctor->providers.items + count; checked++) {
        if (checked->optional && checked->listing.http_status == 0)
            absent++;
        else if (checked->listing.endpoint)
            check_provider(doctor, checked);
    }
    if (absent == count && doctor->models.count == 0)
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          "start Ollama, or set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY",
                          "no provider is set up");
}

static const char live_contract[] =
    "name: doctor\n"
    "instructions: Name the colour in the text.\n"
    "schema: {type: object, additionalProperties: false, required: [colour],\n"
    "         properties: {colour: {type: string, enum: [red, green, blue]}}}\n"
    "policy: {retries: 0, timeout_seconds: 120, max_output_tokens: 1024}\n";

static tenon_status call_model(tenon_result **out, cli_doctor *doctor, tenon_client *client,
                               const char *model)
{
    tenon_error *err = &doctor->cli->err;
    tenon_contract *contract = NULL;
    tenon_request *request = NULL;
    tenon_status status = tenon_contract_parse(&contract, "doctor.yaml", live_contract,
                                               sizeof live_contract - 1, err);
    if (status == TENON_OK)
        status = tenon_request_new(&request, contract, err);
    if (status == TENON_OK)
        status = tenon_request_add_model(request, model, err);
    if (status == TENON_OK) {
        request->input = TENON_STR("The sky is blue.");
        request->base_url = doctor->base_url;
        request->origin = TENON_ORIGIN_TEST;
        status = tenon_client_run(out, client, request, err);
    }
    tenon_request_free(request);
    tenon_contract_free(contract);
    return status;
}

static void check_call(cli_doctor *doctor, tenon_client *client, const char *model)
{
    tenon_result *result = NULL;
    if (call_model(&result, doctor, client, model) != TENON_OK) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "correct what it names", "%s: %s", model,
                          doctor->cli->err.message);
        return;
    }
    const tenon_attempt *answer = result->answer;
    if (answer->outcome == TENON_OUTCOME_OK)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s gave a valid answer in %s mode, in %s",
                          model, tenon_mode_name(answer->mode),
                          tenon_show_ms(&doctor->cli->arena, (double)result->latency_ms));
    else
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          answer->outcome == TENON_OUTCOME_PROVIDER_ERROR
                              ? "check the model's name, the base URL and the account"
                              : "choose another model, or another `mode` for this one",
                          "%s gave %s: %s", model, tenon_outcome_name(answer->outcome),
                          answer->errors.count > 0 ? answer->errors.items[0].message : "");
    tenon_result_free(result);
}

/* The model to call when none is named. It is never the first of a vendor's list, which could be
 * its most expensive. */
static const char *model_to_call(const tenon_model_listing *listing)
{
    const char *usual = listing->provider->default_model;
    if (!listing->provider->key_optional || (usual && tenon_model_listing_has(listing, usual)))
        return usual;
    return tenon_json_cstr(tenon_json_at(&listing->models, 0));
}

void cli_check_live(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    tenon_client *client;
    if (!doctor->live)
        return;
    if (tenon_client_new(&client, cli->config_path, &cli->err) != TENON_OK) {
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "correct what it names", "%s",
                          cli->err.message);
        return;
    }
    for (size_t i = 0; i < doctor->providers.count; i++) {
        const cli_provider_check *checked = &doctor->providers.items[i];
        const char *provider = checked->listing.provider->name;
        const char *fallback = model_to_call(&checked->listing);
        if (!checked->answers)
            continue;
        for (size_t at = 0; at < checked->models.count; at++)
            check_call(doctor, client, FORMAT("%s/%s", provider, checked->models.items[at]));
        if (checked->models.count == 0 && fallback)
            check_call(doctor, client, FORMAT("%s/%s", provider, fallback));
        else if (checked->models.count == 0)
            cli_doctor_report(doctor, CLI_HEALTH_WARNING,
                              FORMAT("name one with --model %s/NAME", provider),
                              "%s has no default model to call", provider);
    }
    tenon_client_free(client);
}
