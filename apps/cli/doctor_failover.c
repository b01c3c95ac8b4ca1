/* tenon doctor: the aliases, and the circuit breakers. A breaker lives in the memory of a gateway
 * or a batch, so its state is taken from the calls that they have logged. */
#include "catalog/aliases.h"
#include "cli/doctor.h"
#include "net/clock.h"
#include "report/figures.h"
#include "store/basis.h"
#include "store/log.h"
#include "json/builder.h"

enum {
    RECENT_MINUTES = 10,
    MOST_ROWS = 100000,
};

typedef struct recent_calls {
    tenon_arena *arena;
    tenon_json latest; /* the last attempt of each model that has a breaker */
} recent_calls;

static tenon_status take_row(void *data, const tenon_log_row *row, tenon_error *err)
{
    recent_calls *calls = data;
    if (!row->attempts || !strstr(row->attempts, "\"breaker\""))
        return TENON_OK;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json attempts = {0};
    tenon_status status = tenon_store_read_json(&attempts, &scratch, row->attempts, err);
    for (size_t i = tenon_json_count(&attempts); status == TENON_OK && i > 0; i--) {
        const tenon_json *attempt = &attempts.items[i - 1];
        const char *id = tenon_arena_printf(&scratch, "%s/%s", tenon_label(attempt, "provider"),
                                            tenon_label(attempt, "model"));
        if (tenon_json_get(attempt, "breaker") && !tenon_json_get(&calls->latest, id))
            tenon_json_add(calls->arena, &calls->latest,
                           tenon_json_string(calls->arena, tenon_str_of(id)),
                           tenon_json_copy(calls->arena, attempt));
    }
    tenon_arena_release(&scratch);
    return status;
}

static void show_alias(cli_doctor *doctor, const tenon_alias *alias)
{
    tenon_json ids = tenon_json_array();
    for (size_t i = 0; i < alias->deployments.count; i++)
        tenon_json_append(&doctor->cli->arena, &ids,
                          tenon_json_literal(alias->deployments.items[i].id));
    cli_doctor_report(doctor, CLI_HEALTH_OK, NULL, "the alias %s is %s", alias->name,
                      tenon_names_joined(&doctor->cli->arena, &ids));
}

static void show_breaker(cli_doctor *doctor, const char *id, const tenon_json *attempt)
{
    const tenon_json *error = tenon_json_at(tenon_json_get(attempt, "errors"), 0);
    if (tenon_json_is_text(tenon_json_get(attempt, "breaker"), "closed"))
        cli_doctor_report(doctor, CLI_HEALTH_OK, NULL,
                          "the circuit breaker of %s was closed at its last logged call", id);
    else
        cli_doctor_report(doctor, CLI_HEALTH_WARNING,
                          "check that deployment; it is back in use once a probe succeeds",
                          "the circuit breaker of %s was open at its last logged call (%s)", id,
                          error ? tenon_label(error, "code") : "an answer to an earlier request");
}

void cli_check_failover(cli_doctor *doctor)
{
    cli_session *cli = doctor->cli;
    const tenon_alias *alias;
    for (size_t i = 0; (alias = tenon_catalog_alias_at(doctor->config->catalog, i)); i++)
        show_alias(doctor, alias);
    recent_calls calls = {&cli->arena, tenon_json_object()};
    const tenon_store_filter recent = {
        .since_ms = tenon_clock_unix_ms() - (int64_t)RECENT_MINUTES * 60000, .limit = MOST_ROWS};
    if (doctor->store &&
        tenon_log_each(doctor->store, &recent, take_row, &calls, &cli->err) != TENON_OK)
        cli_doctor_report(doctor, CLI_HEALTH_WARNING, "correct what it names", "%s",
                          cli->err.message);
    for (size_t i = 0; i < calls.latest.len; i++)
        show_breaker(doctor, calls.latest.members[i].key.text, &calls.latest.members[i].value);
}
