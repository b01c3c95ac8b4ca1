#include "client/plan.h"

#include "request/spending.h"
#include "request/tool_turns.h"
#include "wire/encoder.h"

typedef struct planner {
    tenon_plan *plan;
    tenon_arena *arena;
    tenon_router *router;
    const tenon_request *request;
    tenon_buf reasons; /* why each model was skipped */
    tenon_status skip_status;
    const tenon_turn *text_turns; /* for a model that takes no PDF; NULL if there are none */
    const char *unsent_key;       /* stands for the keys that are missing, or NULL */
} planner;

static tenon_status check_input(const tenon_request *request, const tenon_limits *limits,
                                tenon_error *err)
{
    const tenon_contract *contract = request->contract;
    size_t bytes = request->input.len;
    for (size_t i = 0; i < request->attachments.count; i++)
        bytes += request->attachments.items[i].bytes.len;
    bool blank = tenon_str_trim(request->input).len == 0;
    if (contract->output == TENON_OUTPUT_SCHEMA &&
        tenon_schema_asserts_nothing(contract->schema->root))
        return tenon_fail(err, TENON_ERR_CONTRACT,
                          "%s: the schema asserts nothing, so any reply would pass; give it a "
                          "`type` and `properties`, or start from `tenon init`",
                          contract->source->name);
    if (bytes > limits->input_bytes)
        return tenon_fail(err, TENON_ERR_LIMIT,
                          "the input with its attachments is over %zu bytes (limits.input_bytes)",
                          limits->input_bytes);
    if (tenon_contract_takes_input(contract) && blank && request->attachments.count == 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "the input is empty; give some text, or attach an image or a PDF");
    if (!tenon_contract_takes_input(contract) && !blank && !request->input_is_files)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s: the prompt has no {{input}}, so the input would never be sent",
                          contract->source->name);
    return tenon_request_check_tools(request, err);
}

/* A prompt that has words of its own around the input keeps the last mark, at its end. */
static tenon_cache_marks marks_in_prompt(tenon_arena *arena, const tenon_request *request,
                                         tenon_str prompt)
{
    const tenon_cache_marks *given = &request->input_marks;
    if (given->count == 0 || tenon_str_equal(prompt, request->input))
        return *given;
    tenon_cache_marks marks = {0};
    tenon_cache_mark *mark = TENON_PUSH(arena, &marks);
    if (mark)
        *mark = (tenon_cache_mark){prompt.len, given->items[given->count - 1].cache_control};
    return marks;
}

static tenon_status write_turn(tenon_chain_setup *setup, tenon_arena *arena,
                               const tenon_request *request, tenon_error *err)
{
    tenon_buf prompt = TENON_BUF_INIT;
    tenon_status status =
        tenon_contract_prompt(&prompt, request->contract, request->input, &request->vars, err);
    /* Like an attachment, a file's text is sent even if the prompt has no place for it. */
    if (request->input_is_files && request->input.len > 0 &&
        !tenon_contract_takes_input(request->contract)) {
        tenon_buf_puts(&prompt, "\n\n");
        tenon_buf_add(&prompt, request->input);
    }
    if (request->test && request->test->postscript)
        tenon_buf_printf(&prompt, "\n\n%s", request->test->postscript);
    tenon_str text = tenon_buf_finish(&prompt, arena);
    size_t earlier = request->history.count;
    tenon_turn *turns =
        tenon_arena_array(arena, earlier + 1 + request->after_input.count, sizeof *turns);
    if (status != TENON_OK)
        return status;
    if (!turns || arena->failed)
        return tenon_fail_nomem(err);
    bool blank = tenon_str_trim(text).len == 0;
    if (blank && request->attachments.count == 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "the prompt is empty; give its variables some text");
    for (size_t i = 0; i < earlier; i++)
        turns[i] = request->history.items[i];
    turns[earlier] = (tenon_turn){
        .kind = TENON_TURN_USER,
        /* Some providers refuse a turn with no text. */
        .text = blank ? TENON_STR("The input is attached.") : text,
        .attachments = request->attachments.items,
        .attachment_count = request->attachments.count,
        .marks = blank ? (tenon_cache_marks){0} : marks_in_prompt(arena, request, text),
    };
    for (size_t i = 0; i < request->after_input.count; i++)
        turns[earlier + 1 + i] = request->after_input.items[i];
    setup->turns = turns;
    setup->turn_count = earlier + 1 + request->after_input.count;
    return TENON_OK;
}

/* The same turns, with the text of the PDFs in their place. */
static tenon_status write_text_turns(planner *state, tenon_error *err)
{
    tenon_request as_text = *state->request;
    tenon_chain_setup setup = {0};
    as_text.input = as_text.with_pdfs.text;
    memset(&as_text.attachments, 0, sizeof as_text.attachments);
    for (size_t i = 0; i < state->request->attachments.count; i++) {
        const tenon_attachment *file = &state->request->attachments.items[i];
        tenon_attachment *slot =
            tenon_attachment_is_pdf(file) ? NULL : TENON_PUSH(state->arena, &as_text.attachments);
        if (slot)
            *slot = *file;
    }
    tenon_status status = write_turn(&setup, state->arena, &as_text, err);
    state->text_turns = setup.turns;
    return status;
}

static const tenon_attachment *first_refused(const tenon_attachment *files, size_t count,
                                             const tenon_model *model)
{
    for (size_t i = 0; i < count; i++) {
        if (!(tenon_attachment_is_pdf(&files[i]) ? model->takes_pdfs : model->takes_images))
            return &files[i];
    }
    return NULL;
}

static const tenon_attachment *refused_attachment(const tenon_turn *turns, size_t count,
                                                  const tenon_model *model)
{
    const tenon_attachment *refused = NULL;
    for (size_t at = 0; !refused && at < count; at++) {
        const tenon_turn *turn = &turns[at];
        refused = first_refused(turn->attachments, turn->attachment_count, model);
        for (size_t i = 0; !refused && i < turn->result_count; i++)
            refused = first_refused(turn->results[i].attachments, turn->results[i].attachment_count,
                                    model);
    }
    return refused;
}

static void skip(planner *state, tenon_status status, const char *id, const char *reason)
{
    tenon_notes_add(&state->plan->warnings, state->arena, "model_skipped", TENON_STR(""),
                    "%s is skipped: %s", id, reason);
    state->skip_status = status;
    tenon_buf_printf(&state->reasons, "%s%s: %s", state->reasons.len > 0 ? ". " : "", id, reason);
}

/* If it does not, the model is skipped. */
static bool takes_files(planner *state, const char *id, const tenon_model *model,
                        const tenon_turn *own_turns)
{
    const tenon_chain_setup *setup = &state->plan->setup;
    const tenon_attachment *refused =
        refused_attachment(own_turns ? own_turns : setup->turns, setup->turn_count, model);
    if (!refused && own_turns)
        tenon_notes_add(&state->plan->warnings, state->arena, "pdf_as_text", TENON_STR(""),
                        "%s takes no PDF, so it gets only the text, without any pictures", id);
    if (!refused)
        return true;
    const char *fault = tenon_attachment_is_pdf(refused) ? state->request->pdf_fault : NULL;
    skip(state, TENON_ERR_INPUT, id,
         tenon_arena_printf(state->arena, "it cannot take %s (%s)%s%s", refused->name,
                            refused->media_type, fault ? ", and " : "; choose a model that can",
                            fault ? fault : ""));
    return false;
}

static tenon_status add_target(planner *state, const tenon_model_entry *entry, tenon_error *err)
{
    const tenon_request *request = state->request;
    tenon_route_key key = tenon_route_key_of(request, entry->id, request->policy.mode);
    key.api_key = key.api_key ? key.api_key : state->unsent_key;
    double min_confidence = entry->has_min_confidence && !request->policy.min_confidence_given
                                ? entry->min_confidence
                                : request->policy.min_confidence;
    if (tenon_policy_check_threshold(&request->policy, min_confidence, err) != TENON_OK)
        return TENON_ERR_USAGE;
    const tenon_route *route;
    bool lacks_access;
    tenon_error why = {0};
    tenon_status status =
        tenon_router_find(&route, &lacks_access, state->arena, state->router, &key, &why);
    if (status != TENON_OK && !lacks_access)
        return tenon_fail(err, status, "%s", why.message);
    if (status != TENON_OK) {
        skip(state, status, entry->id, why.message);
        return TENON_OK;
    }
    if (request->spending && !route->prepared->model->price.known) {
        request->spending->skipped_unpriced = true;
        skip(state, TENON_ERR_CONFIG, entry->id, "it has no price, and the key has a budget");
        return TENON_OK;
    }
    const tenon_turn *own_turns = route->prepared->model->takes_pdfs ? NULL : state->text_turns;
    if (!takes_files(state, entry->id, route->prepared->model, own_turns))
        return TENON_OK;
    tenon_prepared_check_nearest(&state->plan->warnings, state->arena, route->prepared,
                                 state->plan->setup.nearest);
    tenon_json *params = tenon_arena_alloc(state->arena, sizeof *params);
    if (!params)
        return tenon_fail_nomem(err);
    *params = tenon_request_params_for(state->arena, request, entry);
    size_t index = state->plan->setup.target_count++;
    state->plan->endpoints[index] = route->endpoint;
    state->plan->candidates[index] =
        (tenon_candidate){.basis = &route->basis, .weight = entry->weight, .alias = entry->alias};
    state->plan->targets[index] = (tenon_target){
        .prepared = route->prepared,
        .params = params,
        .max_output_tokens = tenon_token_cap(&request->policy, route->prepared->model),
        .secrets = route->endpoint->secrets,
        .min_confidence = min_confidence,
        .turns = own_turns,
    };
    return TENON_OK;
}

tenon_status tenon_plan_check_base_url(const tenon_request *request, const tenon_model_list *models,
                                       tenon_error *err)
{
    size_t count = models->count;
    if (!request->base_url && !request->api_key)
        return TENON_OK;
    if (count == 0)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "%s needs a model; name PROVIDER/MODEL (--model, or model in code)",
                          request->base_url ? "a base URL" : "an API key");
    /* One URL or key for two providers would send the key of one to the other. */
    for (size_t i = 1; i < count; i++) {
        const char *first = models->items[0].id;
        const char *other = models->items[i].id;
        if (strncmp(first, other, strcspn(first, "/") + 1) != 0)
            return tenon_fail(err, TENON_ERR_USAGE,
                              "one %s cannot serve both %s and %s; set each provider's "
                              "%s in the configuration instead",
                              request->base_url ? "base URL" : "API key", first, other,
                              request->base_url ? "base_url" : "key");
    }
    return TENON_OK;
}

static tenon_status add_default_target(planner *state, tenon_error *err)
{
    tenon_model_entry entry = {0};
    tenon_status status = tenon_router_default_model(&entry.id, &state->plan->warnings,
                                                     state->arena, state->router, err);
    return status == TENON_OK ? add_target(state, &entry, err) : status;
}

static tenon_status add_targets(planner *state, const tenon_model_list *models, tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < models->count; i++)
        status = add_target(state, &models->items[i], err);
    return status;
}

static tenon_status choose_targets(planner *state, const tenon_config *config, tenon_error *err)
{
    const tenon_request *request = state->request;
    tenon_plan *plan = state->plan;
    tenon_model_list models =
        tenon_request_models(state->arena, request, config->catalog, config->default_model);
    size_t count = models.count;
    plan->targets = tenon_arena_array(state->arena, count + 1, sizeof *plan->targets);
    plan->candidates = tenon_arena_array(state->arena, count + 1, sizeof *plan->candidates);
    plan->endpoints = tenon_arena_array(state->arena, count + 1, sizeof *plan->endpoints);
    if (state->arena->failed)
        return tenon_fail_nomem(err);
    plan->setup.targets = plan->targets;
    tenon_status status = tenon_plan_check_base_url(request, &models, err);
    if (status == TENON_OK && count == 0)
        status = add_default_target(state, err);
    size_t warnings = plan->warnings.count;
    if (status == TENON_OK)
        status = add_targets(state, &models, err);
    /* A cache entry does not depend on the key, so a machine without one can still read it. */
    if (status == TENON_OK && plan->setup.target_count == 0 && request->cache == TENON_CACHE_ONLY) {
        plan->warnings.count = warnings;
        state->reasons.len = 0;
        state->unsent_key = "a-key-that-is-never-sent";
        status = add_targets(state, &models, err);
    }
    if (status == TENON_OK && plan->setup.target_count == 0)
        return tenon_fail(err, state->skip_status, "%s", tenon_buf_str(&state->reasons).ptr);
    return status;
}

static tenon_status make_plan(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                              const tenon_request *request, bool has_input, tenon_error *err)
{
    const tenon_config *config = tenon_router_config(router);
    planner state = {.plan = out,
                     .arena = arena,
                     .router = router,
                     .request = request,
                     .reasons = TENON_BUF_INIT};
    *out = (tenon_plan){.setup = {.request = request, .limits = &config->limits}, .router = router};
    out->setup.unpaced = config->fake.reply != NULL;
    tenon_status status = has_input ? check_input(request, &config->limits, err) : TENON_OK;
    if (status == TENON_OK && has_input)
        status = write_turn(&out->setup, arena, request, err);
    if (status == TENON_OK && has_input && request->with_pdfs.text.len > 0)
        status = write_text_turns(&state, err);
    if (request->file_warnings.count > 0)
        tenon_notes_merge(&out->warnings, arena, &request->file_warnings);
    if (status == TENON_OK && has_input && request->contract->nearest) {
        out->setup.nearest =
            tenon_nearest_examples(arena, request->contract, tenon_request_text(request),
                                   &request->vars, request->scored || request->test);
        tenon_nearest_warn_of_skipped_rows(&out->warnings, arena, request->contract);
    }
    if (status == TENON_OK)
        status = choose_targets(&state, config, err);
    tenon_buf_release(&state.reasons);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

tenon_status tenon_plan_request(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                                const tenon_request *request, tenon_error *err)
{
    return make_plan(out, arena, router, request, true, err);
}

tenon_status tenon_plan_models(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                               const tenon_request *request, tenon_error *err)
{
    return make_plan(out, arena, router, request, false, err);
}
