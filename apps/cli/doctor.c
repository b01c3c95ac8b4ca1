/* tenon doctor: find what is wrong with a set-up, and say how to fix it. */
#include "cli/doctor.h"

#include "cli/commands.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "review/review.h"

enum {
    CATALOG_GOOD_FOR_DAYS = 180,
};

static const char *const health_names[] = {"ok", "warning", "failed"};

void cli_doctor_report(cli_doctor *doctor, cli_health health, const char *fix, const char *format,
                       ...)
{
    static const char *const marks[] = {"ok", "warn", "FAIL"};
    tenon_arena *arena = &doctor->cli->arena;
    va_list args;
    va_start(args, format);
    const char *message = tenon_arena_vprintf(arena, format, args);
    va_end(args);
    const char *const members[][2] = {{"check", doctor->check},
                                      {"status", health_names[health]},
                                      {"message", message},
                                      {"fix", fix}};
    tenon_json finding = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(members); i++)
        tenon_json_set(arena, &finding, members[i][0], tenon_json_literal(members[i][1]));
    tenon_json_append(arena, &doctor->findings, finding);
    doctor->counts[health]++;
    if (doctor->json || (doctor->quiet && health == CLI_HEALTH_OK))
        return;
    cli_line(stdout, "%-4s  %-13s  %s", marks[health], doctor->check, message);
    if (fix)
        cli_line(stdout, "%21sfix: %s", "", fix);
    fflush(stdout);
}

static void free_config(void *config)
{
    tenon_config_free(config);
}

static void check_configuration(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    tenon_config *config;
    if (tenon_config_load(&config, cli->config_path, &cli->err) != TENON_OK) {
        cli_doctor_report(
            doctor, CLI_HEALTH_FAILURE,
            "correct it, as docs/reference/configuration.md describes; the other checks need it",
            "%s", cli->err.message);
        return;
    }
    if (!tenon_arena_defer(&cli->arena, free_config, config))
        return;
    doctor->config = doctor->matrix.config = config;
    cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s",
                      config->path ? config->path : "there is no file, so the defaults apply");
    for (size_t i = 0; i < config->telemetry.warnings.count; i++)
        cli_doctor_report(doctor, CLI_HEALTH_WARNING, "correct or unset that variable", "%s",
                          config->telemetry.warnings.items[i].message);
}

static void check_catalog(cli_doctor *doctor)
{
    const char *date = tenon_catalog_date(doctor->config->catalog);
    long days = tenon_catalog_age_days(doctor->config->catalog);
    if (days <= CATALOG_GOOD_FOR_DAYS)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "models and prices were checked on %s",
                          date);
    else
        cli_doctor_report(
            doctor, CLI_HEALTH_WARNING,
            "upgrade tenon, or set current prices under `models` in the configuration",
            "models and prices were last checked on %s, %ld days ago", date, days);
}

static void check_store(cli_doctor *doctor)
{
    tenon_error *err = &doctor->cli->err;
    if (!doctor->config->store) {
        cli_doctor_report(doctor, CLI_HEALTH_WARNING, "set TENON_STORE to a file",
                          "there is none, so nothing is logged, cached, queued or qualified");
        return;
    }
    tenon_store *store = NULL;
    tenon_status status = cli_open_store(&store, NULL, doctor->cli);
    if (status == TENON_OK &&
        (status = tenon_store_begin(store, TENON_SURVIVES_KILL, err)) == TENON_OK)
        status = tenon_store_end(store, TENON_OK, err);
    doctor->store = status == TENON_OK ? store : NULL;
    if (status == TENON_OK)
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "%s can be written",
                          tenon_store_name(store));
    else
        cli_doctor_report(doctor, CLI_HEALTH_FAILURE,
                          "repair it, or set TENON_STORE to a file that you can write", "%s",
                          err->message);
}

static void report_for_review(void *doctor, const char *finding, const char *fix)
{
    cli_doctor_report(doctor, fix ? CLI_HEALTH_FAILURE : CLI_HEALTH_OK, fix, "%s", finding);
}

static void check_review(cli_doctor *doctor)
{
    review_check(report_for_review, doctor);
}

static const struct {
    const char *name;
    void (*run)(cli_doctor *doctor);
    bool needs_config;
} checks[] = {
    {"configuration", check_configuration, false},
    {"catalog", check_catalog, true},
    {"store", check_store, true},
    {"contracts", cli_check_contracts, true},
    {"matrix", cli_check_matrix, true},
    {"review", check_review, false},
    {"keys", cli_check_keys, true},
    {"providers", cli_check_providers, true},
    {"failover", cli_check_failover, true},
    {"live", cli_check_live, true},
};

static tenon_status print_end(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    const size_t *counts = doctor->counts;
    tenon_json all = tenon_json_object();
    tenon_json_set(&cli->arena, &all, "healthy",
                   tenon_json_boolean(counts[CLI_HEALTH_FAILURE] == 0));
    tenon_json_set(&cli->arena, &all, "checks", doctor->findings);
    if (doctor->json)
        return cli_print_json_line(&cli->arena, &all, &cli->err);
    cli_line(stdout, "%zu ok, %zu warning%s, %zu failed", counts[CLI_HEALTH_OK],
             counts[CLI_HEALTH_WARNING], counts[CLI_HEALTH_WARNING] == 1 ? "" : "s",
             counts[CLI_HEALTH_FAILURE]);
    return tenon_arena_check(&cli->arena, &cli->err);
}

static int run(cli_session *cli)
{
    cli_doctor doctor = {.cli = cli, .findings = tenon_json_array()};
    const cli_option options[] = {
        {"model", 'm', "PROVIDER/MODEL",
         "check this model instead of the contracts' models; repeat it for several",
         .list = &doctor.models},
        {"base-url", 0, "URL", "reach that model's provider at this URL",
         .value = &doctor.base_url},
        {"live", 0, NULL, "also ask each model for a tiny structured answer, which may be billed",
         .flag = &doctor.live},
        {"quiet", 'q', NULL, "print only warnings and failures", .flag = &doctor.quiet},
        {"json", 0, NULL, "print JSON", .flag = &doctor.json},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    const char *usual = tenon_config_variable(&cli->arena, "TENON_MODEL");
    const char **slot = doctor.base_url && usual && doctor.models.count == 0
                            ? TENON_PUSH(&cli->arena, &doctor.models)
                            : NULL;
    if (slot)
        *slot = usual;
    if (doctor.base_url && (doctor.models.count != 1 || !*doctor.base_url))
        return cli_usage_error(
            cli, "--base-url takes a URL, and needs a model: one --model, or TENON_MODEL");
    doctor.models_given = doctor.models.count > 0;
    for (size_t i = 0; i < TENON_COUNT(checks); i++) {
        doctor.check = checks[i].name;
        if (doctor.config || !checks[i].needs_config)
            checks[i].run(&doctor);
    }
    if (print_end(&doctor) != TENON_OK)
        return cli_fail(cli);
    return doctor.counts[CLI_HEALTH_FAILURE] > 0 ? CLI_EXIT_VERDICT : CLI_EXIT_OK;
}

const cli_command cli_doctor_command = {
    .name = "doctor",
    .summary = "Check the set-up, and say how to fix what is wrong",
    .usage = "[CONTRACT|FOLDER...] [OPTIONS]",
    .details =
        "It checks the configuration, the catalog, the store, the contracts, their test records,\n"
        "what `tenon review` needs, the keys, and that each provider answers and has the models.\n"
        "Without --live it calls no model. The exit code is 1 if a check failed.\n",
    .example = "tenon doctor\n"
               "tenon doctor contracts/ --live\n",
    .run = run,
};
