/* What the checks of `tenon doctor` share. To add one, write a function and list it in doctor.c. */
#ifndef TENON_CLI_DOCTOR_H
#define TENON_CLI_DOCTOR_H

#include "cli/cli.h"
#include "qualify/model_listing.h"
#include "report/matrix_status.h"

typedef enum cli_health {
    CLI_HEALTH_OK,
    CLI_HEALTH_WARNING,
    CLI_HEALTH_FAILURE, /* it makes the exit code 1 */
} cli_health;

/** A provider that is set up or named, and the models that are wanted of it. */
typedef struct cli_provider_check {
    tenon_model_listing listing;
    cli_list models; /* without the provider */
    bool optional;   /* nothing asks for it: it is a local server that may be running */
    bool answers;
} cli_provider_check;

typedef struct cli_doctor {
    cli_session *cli;
    cli_list models;   /* --model, or else the contracts' */
    bool models_given; /* by --model */
    const char *base_url;
    bool live;
    bool quiet;
    bool json;

    /* Each is set by a check for those after it, and is empty if that failed. */
    const tenon_config *config;
    tenon_store *store;
    tenon_matrix_status_options matrix; /* with the contracts */
    struct {
        cli_provider_check *items;
        size_t count;
        size_t capacity;
    } providers;

    const char *check; /* the one that is running */
    tenon_json findings;
    size_t counts[CLI_HEALTH_FAILURE + 1];
} cli_doctor;

/** Report one finding of the running check. `fix` is what to do, and is NULL only when all is ok.
 */
void cli_doctor_report(cli_doctor *doctor, cli_health health, const char *fix, const char *format,
                       ...) TENON_PRINTF(4, 5);

void cli_check_keys(cli_doctor *doctor);
void cli_check_providers(cli_doctor *doctor);
void cli_check_live(cli_doctor *doctor);
void cli_check_contracts(cli_doctor *doctor);
void cli_check_matrix(cli_doctor *doctor);
void cli_check_failover(cli_doctor *doctor);

#endif
