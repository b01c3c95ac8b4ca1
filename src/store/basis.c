#include "store/basis.h"

#include "catalog/user_settings.h"
#include "contract/python_marks.h"
#include "net/clock.h"
#include "json/writer.h"

enum {
    DIGITS_KEPT = 32,
    /* The default token cap of the release whose records have no `user_settings`. */
    FIRST_DEFAULT_CAP = 4096,
};

#define DAY_MS 86400000.0
#define TOO_OLD "age"
#define CAP_KEY "max_output_tokens"

/* The parts that only the user can change. A record that lacks a part is stale, so a part that is
 * added later must be left out of the basis of contracts that do not use it. */
static const char *const user_parts[] = {"schema",   "rules",    "instructions", "prompt",
                                         "examples", "endpoint", "tools"};

/* It releases `text`. */
static tenon_json short_digest(tenon_arena *arena, tenon_buf *text)
{
    tenon_digest digest = {0};
    if (text->status != TENON_OK || tenon_digest_of(&digest, tenon_buf_str(text), NULL) != TENON_OK)
        arena->failed = true;
    tenon_buf_release(text);
    return tenon_json_string(arena, (tenon_str){digest.hex, DIGITS_KEPT});
}

static void write_part(tenon_buf *text, const tenon_contract *contract, const char *key)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    const tenon_json *part = tenon_json_get(&contract->meaning, key);
    const tenon_json unmarked =
        part ? tenon_without_python_marks(&scratch, part) : tenon_json_null();
    tenon_json_write(text, part ? &unmarked : NULL);
    if (scratch.failed)
        text->status = TENON_ERR_NOMEM;
    tenon_arena_release(&scratch);
}

static void add_tools(tenon_arena *arena, tenon_json *basis, const tenon_contract *toolset)
{
    if (toolset->tool_count == 0)
        return;
    tenon_buf text = TENON_BUF_INIT;
    write_part(&text, toolset, "tools");
    tenon_json_set(arena, basis, "tools", short_digest(arena, &text));
}

static void add_contract(tenon_arena *arena, tenon_json *basis, const tenon_contract *contract)
{
    /* Each part is named after the first of its keys in the contract's meaning. */
    static const char *const parts[][5] = {
        {"schema", "documents", "draft", "formats"},
        {"rules"},
        {"instructions"},
        {"prompt"},
        {"examples"},
    };
    for (size_t i = 0; i < TENON_COUNT(parts); i++) {
        tenon_buf text = TENON_BUF_INIT;
        for (const char *const *key = parts[i]; *key; key++)
            write_part(&text, contract, *key);
        if (contract->nearest && strcmp(parts[i][0], "examples") == 0)
            write_part(&text, contract, "nearest_examples");
        tenon_json_set(arena, basis, parts[i][0], short_digest(arena, &text));
    }
    add_tools(arena, basis, contract);
}

/* The catalog can change what is sent while every version stays the same. */
static tenon_json lowering_of(tenon_arena *arena, const tenon_prepared *prepared)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "%d", prepared->compiled->strict);
    tenon_json_write(&text, prepared->compiled->schema);
    tenon_json_write(&text, prepared->model->quirks.body);
    tenon_buf_add(&text, prepared->system);
    for (size_t i = 0; i < prepared->offer.count; i++) {
        tenon_buf_printf(&text, "%d", prepared->offered_tools[i].strict);
        tenon_json_write(&text, prepared->offered_tools[i].schema);
    }
    return short_digest(arena, &text);
}

static void add_configuration(tenon_basis *basis, tenon_arena *arena, const tenon_catalog *catalog,
                              const tenon_contract *contract, tenon_mode mode)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json settings = tenon_catalog_user_settings(&scratch, catalog, basis->model);
    if (settings.len > 0) {
        tenon_buf text = TENON_BUF_INIT;
        tenon_json_write(&text, &settings);
        basis->configuration = short_digest(arena, &text);
        const tenon_model *model;
        const tenon_prepared *prepared;
        if (tenon_catalog_built_in_model(&model, &scratch, catalog, basis->model->id, NULL) ==
                TENON_OK &&
            tenon_prepare(&prepared, &scratch, contract, model, mode, 0, NULL) == TENON_OK)
            basis->built_in_lowering = lowering_of(arena, prepared);
    }
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
}

tenon_basis tenon_basis_of(tenon_arena *arena, const tenon_catalog *catalog,
                           const tenon_prepared *prepared, tenon_mode mode, const char *shown_url)
{
    const char *const texts[][2] = {
        {"mode", tenon_mode_name(prepared->compiled->mode)},
        {"endpoint", shown_url},
        {"compiler", TENON_COMPILER_VERSION},
        {"adapter", tenon_adapter_version(prepared->adapter)},
    };
    tenon_basis basis = {.parts = tenon_json_object(), .model = prepared->model};
    add_contract(arena, &basis.parts, prepared->contract);
    if (prepared->toolset != prepared->contract)
        add_tools(arena, &basis.parts, prepared->toolset);
    for (size_t i = 0; i < TENON_COUNT(texts); i++)
        tenon_json_set(arena, &basis.parts, texts[i][0], tenon_json_literal(texts[i][1]));
    tenon_json_set(arena, &basis.parts, "lowering", lowering_of(arena, prepared));
    add_configuration(&basis, arena, catalog, prepared->contract, mode);
    return basis;
}

void tenon_basis_write(tenon_json *record, tenon_arena *arena, const tenon_basis *basis,
                       const tenon_json *params, const tenon_policy *policy)
{
    tenon_json cap = tenon_json_integer(arena, tenon_token_cap(policy, basis->model));
    tenon_json sent = *params;
    sent.capacity = 0;
    tenon_json_set(arena, &sent, CAP_KEY, cap);
    tenon_json settings = tenon_json_object();
    tenon_json_set(arena, &settings, "mode", tenon_json_literal(tenon_mode_name(policy->mode)));
    tenon_json_set(arena, &settings, CAP_KEY,
                   tenon_policy_sets_token_cap(policy) ? cap : tenon_json_null());
    tenon_json_set(arena, &settings, "configuration", basis->configuration);
    tenon_json_set(arena, record, "params", sent);
    tenon_json_set(arena, record, "basis", basis->parts);
    tenon_json_set(arena, record, "user_settings", settings);
}

bool tenon_policy_overrides_cap(const tenon_policy *policy, const tenon_policy *written)
{
    return policy->max_output_tokens != written->max_output_tokens ||
           tenon_policy_sets_token_cap(policy) != tenon_policy_sets_token_cap(written);
}

static bool equal(tenon_arena *scratch, const tenon_json *a, const tenon_json *b)
{
    return a && b ? tenon_json_equal(a, b, scratch) : a == b;
}

static bool differs(tenon_arena *scratch, const tenon_json *a, const tenon_json *b, const char *key)
{
    return !equal(scratch, tenon_json_get(a, key), tenon_json_get(b, key));
}

static bool params_differ_apart_from_cap(tenon_arena *scratch, const tenon_json *a,
                                         const tenon_json *b)
{
    const tenon_json *const sides[] = {a, b};
    for (size_t side = 0; side < TENON_COUNT(sides); side++) {
        for (size_t i = 0; i < sides[side]->len; i++) {
            const char *key = sides[side]->members[i].key.text;
            if (strcmp(key, CAP_KEY) != 0 && differs(scratch, a, b, key))
                return true;
        }
    }
    return false;
}

static void add_name(tenon_arena *arena, tenon_json *names, const char *name)
{
    tenon_json_append(arena, names, tenon_json_literal(name));
}

static const tenon_json *user_setting(const tenon_matrix_record *record, const char *key)
{
    return tenon_json_get(tenon_json_get(&record->json, "user_settings"), key);
}

static bool cap_was_set(const tenon_matrix_record *record)
{
    const tenon_json *cap = user_setting(record, CAP_KEY);
    return cap ? cap->type != TENON_JSON_NULL : record->max_output_tokens != FIRST_DEFAULT_CAP;
}

/* A record without `user_settings` knows of a mode only if the command line named it. */
static bool mode_was_set(const tenon_matrix_record *record)
{
    const tenon_json *mode = user_setting(record, "mode");
    if (!mode)
        mode = tenon_json_get(tenon_json_get(&record->json, "overrides"), "mode");
    return mode && !tenon_json_is_text(mode, tenon_mode_name(TENON_MODE_AUTO));
}

/* It is asked only when the mode or the lowering differs from the record's. */
static bool configuration_changed(tenon_arena *scratch, const tenon_matrix_record *record,
                                  const tenon_basis *basis)
{
    const tenon_json *tested = user_setting(record, "configuration");
    if (tested)
        return !equal(scratch, tested, &basis->configuration);
    /* An older record does not say. Today's settings are taken as the cause if the compiler is the
     * same, or if the request would be the tested one without them. */
    return basis->configuration.type != TENON_JSON_NULL &&
           (!differs(scratch, record->basis, &basis->parts, "compiler") ||
            equal(scratch, tenon_json_get(record->basis, "lowering"), &basis->built_in_lowering));
}

static void compare_mode_and_lowering(tenon_basis_changes *changes, tenon_arena *arena,
                                      const tenon_matrix_record *record, const tenon_basis *basis,
                                      const tenon_policy *policy)
{
    /* The lowering follows from the other parts, so it is named only when they are unchanged. */
    bool explained = changes->by_user.len > 0;
    if (!(basis->model->modes & record->mode)) {
        add_name(arena, &changes->by_user, "mode"); /* the tested request can no longer be made */
    } else if (differs(arena, record->basis, &basis->parts, "mode")) {
        bool by_user = policy->mode != TENON_MODE_AUTO || mode_was_set(record) ||
                       configuration_changed(arena, record, basis);
        add_name(arena, by_user ? &changes->by_user : &changes->by_tenon, "mode");
    } else if (!explained && differs(arena, record->basis, &basis->parts, "lowering")) {
        bool by_user = configuration_changed(arena, record, basis);
        add_name(arena, by_user ? &changes->by_user : &changes->by_tenon, "lowering");
    }
}

tenon_basis_changes tenon_basis_compare_versions(tenon_arena *arena,
                                                 const tenon_matrix_record *record,
                                                 const tenon_adapter *adapter)
{
    tenon_basis_changes changes = {tenon_json_array(), tenon_json_array()};
    if (!tenon_json_is_text(tenon_json_get(record->basis, "compiler"), TENON_COMPILER_VERSION))
        add_name(arena, &changes.by_tenon, "compiler");
    if (adapter && !tenon_json_is_text(tenon_json_get(record->basis, "adapter"),
                                       tenon_adapter_version(adapter)))
        add_name(arena, &changes.by_tenon, "adapter");
    return changes;
}

tenon_basis_changes tenon_basis_compare(tenon_arena *arena, const tenon_matrix_record *record,
                                        const tenon_basis *basis, const tenon_json *params,
                                        const tenon_policy *policy)
{
    tenon_basis_changes changes = tenon_basis_compare_versions(arena, record, NULL);
    if (differs(arena, record->basis, &basis->parts, "adapter"))
        add_name(arena, &changes.by_tenon, "adapter");
    for (size_t i = 0; i < TENON_COUNT(user_parts); i++) {
        if (differs(arena, record->basis, &basis->parts, user_parts[i]))
            add_name(arena, &changes.by_user, user_parts[i]);
    }
    compare_mode_and_lowering(&changes, arena, record, basis, policy);
    bool other_cap = record->max_output_tokens != tenon_token_cap(policy, basis->model);
    if (params_differ_apart_from_cap(arena, record->params, params) ||
        (other_cap && (tenon_policy_sets_token_cap(policy) || cap_was_set(record))))
        add_name(arena, &changes.by_user, "params");
    else if (other_cap)
        add_name(arena, &changes.by_tenon, "default_cap");
    if (policy->max_record_days > 0 &&
        (double)(tenon_clock_unix_ms() - record->time) > policy->max_record_days * DAY_MS)
        add_name(arena, &changes.by_user, TOO_OLD);
    return changes;
}

/* Whether each of the old contract's models that the new one keeps still has its parameters. */
static bool keeps_params(tenon_arena *arena, const tenon_contract *before,
                         const tenon_contract *after)
{
    bool shares_a_model = false;
    for (size_t i = 0; i < after->model_count; i++) {
        tenon_json now = tenon_json_merge(arena, after->params, after->models[i].params);
        bool listed = false;
        bool tested = false;
        for (size_t k = 0; k < before->model_count; k++) {
            if (strcmp(before->models[k].id, after->models[i].id) != 0)
                continue;
            tenon_json then = tenon_json_merge(arena, before->params, before->models[k].params);
            listed = true;
            tested |= tenon_json_equal(&then, &now, arena);
        }
        if (listed && !tested)
            return false;
        shares_a_model |= listed;
    }
    return shares_a_model || tenon_json_equal(before->params, after->params, arena);
}

tenon_json tenon_basis_compare_contracts(tenon_arena *arena, const tenon_contract *before,
                                         const tenon_contract *after)
{
    tenon_json old_parts = tenon_json_object();
    tenon_json new_parts = tenon_json_object();
    tenon_json names = tenon_json_array();
    add_contract(arena, &old_parts, before);
    add_contract(arena, &new_parts, after);
    for (size_t i = 0; i < TENON_COUNT(user_parts); i++) {
        if (differs(arena, &old_parts, &new_parts, user_parts[i]))
            add_name(arena, &names, user_parts[i]);
    }
    if (before->policy.mode != after->policy.mode)
        add_name(arena, &names, "mode");
    if (!keeps_params(arena, before, after) ||
        tenon_policy_overrides_cap(&after->policy, &before->policy))
        add_name(arena, &names, "params");
    return names;
}

bool tenon_basis_is_shared(tenon_arena *scratch, const tenon_matrix_record *a,
                           const tenon_matrix_record *b)
{
    for (size_t i = 0; i < TENON_COUNT(user_parts); i++) {
        if (differs(scratch, a->basis, b->basis, user_parts[i]))
            return false;
    }
    return !params_differ_apart_from_cap(scratch, a->params, b->params) &&
           (a->max_output_tokens == b->max_output_tokens || (!cap_was_set(a) && !cap_was_set(b))) &&
           (a->mode == b->mode || (!mode_was_set(a) && !mode_was_set(b)));
}

bool tenon_basis_prefers(const tenon_matrix_record *a, const tenon_basis_changes *since_a,
                         const tenon_matrix_record *b, const tenon_basis_changes *since_b)
{
    /* A test that proved nothing never displaces a verdict. */
    bool a_decided = a->qualified || a->failed;
    if (a_decided != (b->qualified || b->failed))
        return a_decided;
    /* Two releases may share a store, and each then goes by its own test. */
    bool a_current = since_a->by_tenon.len == 0;
    if (a_current != (since_b->by_tenon.len == 0))
        return a_current;
    return a->time > b->time;
}

const char *tenon_basis_why_stale(tenon_arena *arena, const tenon_json *changed)
{
    if (changed->len == 1 && tenon_json_is_text(&changed->items[0], TOO_OLD))
        return "older than max_record_days";
    return tenon_arena_printf(arena, "changed: %s", tenon_names_joined(arena, changed));
}

const char *tenon_names_joined(tenon_arena *arena, const tenon_json *names)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < tenon_json_count(names); i++)
        tenon_buf_printf(&text, "%s%.*s", i > 0 ? ", " : "",
                         TENON_STR_ARG(tenon_json_text(tenon_json_at(names, i))));
    return tenon_buf_finish(&text, arena).ptr;
}
