/* The doctor's checks of contracts and their records. */
#include <unistd.h>

#include "base/shell.h"
#include "catalog/aliases.h"
#include "cli/doctor.h"
#include "cli/matrix_table.h"
#include "client/model_order.h"
#include "qualify/lint_with_records.h"
#include "report/figures.h"

static void add_once(cli_list *list, tenon_arena *arena, const char *item)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], item) == 0)
            return;
    }
    const char **slot = TENON_PUSH(arena, list);
    if (slot)
        *slot = item;
}

/* The contracts that were tested here, and are still there. */
static cli_list tested_paths(cli_session *cli, const tenon_matrix *records)
{
    cli_list paths = {0};
    for (size_t i = 0; i < records->count; i++) {
        const char *path = records->items[i].contract_path;
        if (path && access(path, F_OK) == 0)
            add_once(&paths, &cli->arena, path);
    }
    return paths;
}

static void check_lint(cli_doctor *doctor, const tenon_contract_file *file,
                       const tenon_matrix *records)
{
    cli_session *cli = doctor->cli;
    const tenon_contract *contract = file->contract;
    const char *fix = tenon_arena_printf(&cli->arena, "correct what `tenon lint %s` shows",
                                         tenon_shell_word(&cli->arena, file->path));
    size_t model_count = doctor->models_given ? doctor->models.count : 0;
    /* The gateway lints without the records, so only the first of these can stop it. */
    const tenon_matrix *const matrices[] = {&(tenon_matrix){0}, records};
    for (size_t i = 0; i < TENON_COUNT(matrices); i++) {
        tenon_findings findings = {0};
        if (tenon_lint_with_records(&findings, &cli->arena, contract, doctor->config, matrices[i],
                                    doctor->models.items, model_count, &cli->err) != TENON_OK) {
            cli_doctor_report(doctor, CLI_HEALTH_FAILURE, fix, "%s: %s", file->path,
                              cli->err.message);
            return;
        }
        if (findings.errors > 0) {
            cli_doctor_report(doctor, CLI_HEALTH_WARNING, fix, "%s has %zu lint error%s, %s",
                              file->path, findings.errors, findings.errors == 1 ? "" : "s",
                              i == 0 ? "so `tenon serve` would refuse it"
                                     : "from the limits in its test records");
            return;
        }
    }
    cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s is %s, version %s", file->path,
                      contract->name, contract->version);
}

void cli_check_contracts(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    tenon_matrix records = {0};
    if (doctor->store)
        tenon_matrix_list(&records, &cli->arena, doctor->store, NULL, NULL);
    cli_list paths = cli->operands.count > 0 ? cli->operands : tested_paths(cli, &records);
    tenon_contract_files files;
    if (cli_read_contracts(&files, cli, &paths, &doctor->config->limits) != TENON_OK)
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "name contracts, or folders that hold some",
                          "%s", cli->err.message);
    for (size_t i = 0; i < files.count; i++) {
        const tenon_contract *contract = files.items[i].contract;
        if (cli_add_contract(&doctor->matrix, cli, &files.items[i]) != TENON_OK) {
            cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "correct the file, or its name", "%s",
                              cli->err.message);
            continue;
        }
        for (size_t k = 0; !doctor->models_given && k < contract->model_count; k++)
            add_once(&doctor->models, &cli->arena, contract->models[k].id);
        if (!doctor->models_given && contract->policy.shadow.model)
            add_once(&doctor->models, &cli->arena, contract->policy.shadow.model);
        check_lint(doctor, &files.items[i], &records);
    }
    if (paths.count == 0)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "none is named or has been tested here");
}

static bool is_for(const tenon_json *record, const tenon_contract *contract)
{
    return tenon_contract_has_workflow(contract, tenon_label(record, "workflow"));
}

static const char *retest(cli_doctor *doctor, const tenon_json *record)
{
    tenon_arena *arena = &doctor->cli->arena;
    const char *path = tenon_label(record, "contract_path");
    for (size_t i = 0; !*path && i < doctor->matrix.contract_count; i++) {
        if (is_for(record, doctor->matrix.contracts[i]))
            path = doctor->matrix.contracts[i]->source->name;
    }
    const char *model = tenon_shell_word(arena, tenon_label(record, "model"));
    return tenon_arena_printf(arena,
                              "run `tenon test %s --model %s`, or if it is no longer used, `tenon "
                              "matrix remove --workflow %s --model %s`",
                              *path ? tenon_shell_word(arena, path) : "CONTRACT", model,
                              tenon_shell_word(arena, tenon_label(record, "workflow")), model);
}

static bool is_in_state(const tenon_json *record, const char *state)
{
    return strcmp(tenon_label(record, "state"), state) == 0;
}

/* A drifting model still passes the gate. */
static bool passes_gate(const tenon_json *record)
{
    return is_in_state(record, "qualified") || is_in_state(record, "drifting");
}

/* How a record that should be tested again is described, or NULL for any other. */
static const char *retest_reason(const tenon_json *record)
{
    if (is_in_state(record, "stale"))
        return "is stale";
    if (is_in_state(record, "drifting"))
        return "is drifting";
    if (*tenon_label(record, "answering_as") ||
        *tenon_label(tenon_json_get(record, "drift"), "reason"))
        return "is flagged";
    bool older = tenon_json_count(tenon_json_get(record, "changed_in_tenon")) > 0;
    return older && is_in_state(record, "qualified") ? "still counts" : NULL;
}

/* Warn once of each workflow that has records, but no qualified or stale one. */
static bool check_workflow(cli_doctor *doctor, const tenon_json *records, const tenon_json *record)
{
    tenon_arena *arena = &doctor->cli->arena;
    const char *workflow = tenon_label(record, "workflow");
    for (const tenon_json *other = records->items; other < records->items + records->len; other++) {
        if (strcmp(tenon_label(other, "workflow"), workflow) == 0 &&
            (other < record || passes_gate(other) || is_in_state(other, "stale")))
            return true;
    }
    cli_doctor_report(doctor, CLI_HEALTH_WARNING, retest(doctor, record),
                      "no model is qualified for %s (%s: %s, %s)", workflow,
                      tenon_label(record, "model"), tenon_label(record, "state"),
                      tenon_matrix_status_remark(arena, record));
    return false;
}

static void check_records(cli_doctor *doctor, const tenon_json *records)
{
    bool all_fine = true;
    size_t qualified = 0;
    for (const tenon_json *record = records->items; record < records->items + records->len;
         record++) {
        const char *reason = retest_reason(record);
        if (reason)
            cli_doctor_report(
                doctor, is_in_state(record, "stale") ? CLI_HEALTH_FAILURE : CLI_HEALTH_WARNING,
                retest(doctor, record), "the record of %s for %s %s (%s)",
                tenon_label(record, "model"), tenon_label(record, "workflow"), reason,
                tenon_matrix_status_remark(&doctor->cli->arena, record));
        all_fine &= check_workflow(doctor, records, record) && !reason;
        qualified += is_in_state(record, "qualified");
    }
    if (records->len == 0)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "no model has been tested");
    else if (all_fine)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "no record is stale, and %zu of %zu qualify",
                          qualified, (size_t)records->len);
}

static void check_gate(cli_doctor *doctor, const tenon_contract *contract)
{
    tenon_arena *arena = &doctor->cli->arena;
    const tenon_matrix_status_options served = {.config = doctor->config,
                                                .contracts = &contract,
                                                .contract_count = 1,
                                                .as_served = !doctor->base_url,
                                                .workflow = contract->name};
    tenon_model_list listed = tenon_contract_models(arena, doctor->config->catalog, contract);
    tenon_json records = tenon_json_array();
    if (doctor->store)
        tenon_matrix_status_list(&records, arena, doctor->store, &served, NULL);
    for (size_t i = 0; i < records.len; i++) {
        if (passes_gate(&records.items[i]) &&
            (listed.count == 0 ||
             tenon_model_list_find(&listed, tenon_label(&records.items[i], "model"))))
            return;
    }
    cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                      tenon_arena_printf(arena, "run `tenon test %s`",
                                         tenon_shell_word(arena, contract->source->name)),
                      "%s is qualified_only, and none of its models is qualified", contract->name);
}

void cli_check_matrix(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    tenon_matrix_status_options listing = doctor->matrix;
    tenon_json records;
    if (cli->operands.count == 0)
        listing.contract_count = 0; /* so that imported records are looked at too */
    if (doctor->store) {
        if (tenon_matrix_status_list(&records, &cli->arena, doctor->store, &listing, &cli->err) ==
            TENON_OK)
            check_records(doctor, &records);
        else
            cli_doctor_report(doctor, CLI_HEALTH_FAILURE, "set TENON_STORE to a new file", "%s",
                              cli->err.message);
    }
    for (size_t i = 0; i < doctor->matrix.contract_count; i++) {
        if (doctor->matrix.contracts[i]->policy.qualified_only)
            check_gate(doctor, doctor->matrix.contracts[i]);
    }
}
