/* tenon serve: reads the gateway's options, and runs it. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/model_options.h"
#include "gateway/service.h"
#include "net/http.h"

enum {
    LONGEST_SECONDS = 86400
};

typedef struct serve_flags {
    cli_session *cli;
    cli_list paths;
    cli_list defaults;
    cli_model_options model;
    const char *listen;
    const char *workers;
    const char *connections;
    const char *client_timeout;
    const char *drain;
    const char *drain_delay;
    const char *access_log;
    const char *memory;
} serve_flags;

static tenon_status read_memory(size_t *out, cli_session *cli, const char *text)
{
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"M", 20},  {"MB", 20}, {"Mi", 20},  {"MiB", 20}, {"G", 30},
                 {"GB", 30}, {"Gi", 30}, {"GiB", 30}, {"", 0}};
    size_t len = strspn(text, "0123456789.");
    char *end;
    double count = strtod(text, &end);
    const char *unit = text + len + (text[len] == ' ');
    for (size_t i = 0; end == text + len && i < TENON_COUNT(units); i++) {
        double bytes = count * (double)(1 << units[i].shift);
        if (strcasecmp(unit, units[i].name) == 0 && bytes >= (double)GW_LEAST_MEMORY &&
            bytes < (double)(SIZE_MAX / 2)) {
            *out = (size_t)bytes;
            return TENON_OK;
        }
    }
    return tenon_fail(&cli->err, TENON_ERR_USAGE,
                      "--max-memory takes a size of at least 64M, such as 512M or 2G, not \"%s\"",
                      text);
}

static tenon_status read_numbers(gw_options *out, const serve_flags *flags)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    struct {
        const char *option;
        const char *text;
        long long value;
        long long least;
        long long most;
    } numbers[] = {
        {"workers", flags->workers, cores < GW_MAX_WORKERS ? cores : GW_MAX_WORKERS, 1,
         GW_MAX_WORKERS},
        {"max-connections", flags->connections, 8192, 1, 1000000},
        {"client-timeout", flags->client_timeout, 60, 1, LONGEST_SECONDS},
        {"drain-seconds", flags->drain, 25, 0, LONGEST_SECONDS},
        {"drain-delay", flags->drain_delay, 0, 0, LONGEST_SECONDS},
    };
    for (size_t i = 0; i < TENON_COUNT(numbers); i++) {
        if (numbers[i].text &&
            cli_integer(&numbers[i].value, flags->cli, numbers[i].option, numbers[i].text,
                        numbers[i].least, numbers[i].most) != TENON_OK)
            return flags->cli->err.status;
    }
    out->workers = numbers[0].value > 0 ? (size_t)numbers[0].value : 1;
    out->max_connections = (size_t)numbers[1].value;
    out->client_timeout_seconds = numbers[2].value;
    out->drain_seconds = numbers[3].value;
    out->drain_delay_seconds = numbers[4].value;
    return read_memory(&out->max_memory, flags->cli, flags->memory ? flags->memory : "1G");
}

static tenon_status new_request(tenon_request **out, void *data, const tenon_contract *contract,
                                tenon_error *err)
{
    serve_flags *flags = data;
    tenon_status status = cli_new_request(out, flags->cli, &flags->model, contract);
    if (status != TENON_OK)
        *err = flags->cli->err;
    return status;
}

static gw_strings strings_of(const cli_list *list)
{
    return (gw_strings){list->items, list->count};
}

static int run(cli_session *cli)
{
    serve_flags flags = {.cli = cli};
    const cli_option options[] = {
        {"contracts", 0, "DIR",
         "serve this folder of contracts, one file or MODULE:NAME; repeat it for several",
         .list = &flags.paths},
        {"listen", 0, "HOST:PORT", "listen on this address (default 127.0.0.1:8080)",
         .value = &flags.listen},
        {"default", 0, "NAME@VERSION",
         "use this version when a client names no version; repeat it for several",
         .list = &flags.defaults},
        {"workers", 0, "N", "run N event loops (default: one for each core)",
         .value = &flags.workers},
        {"max-connections", 0, "N", "serve at most N client connections at once (default 8192)",
         .value = &flags.connections},
        {"max-memory", 0, "SIZE",
         "limit the memory of the whole process, such as 512M (default 1G)",
         .value = &flags.memory},
        {"client-timeout", 0, "SECONDS",
         "disconnect a slow or idle client after this long (default 60)",
         .value = &flags.client_timeout},
        {"drain-seconds", 0, "SECONDS",
         "after SIGTERM, give open requests this long to finish (default 25)",
         .value = &flags.drain},
        {"drain-delay", 0, "SECONDS",
         "after SIGTERM, keep accepting requests for this long (default 0)",
         .value = &flags.drain_delay, .recent = true},
        {"access-log", 0, "FILE",
         "write a line of JSON for each response; use - for standard output",
         .value = &flags.access_log},
        {0},
    };
    cli_option *more = cli_model_option_table(cli, &flags.model);
    if (!more) {
        (void)tenon_fail_nomem(&cli->err);
        return cli_fail(cli);
    }
    cli_set_help(more, "tenant", NULL);
    if (!cli_parse(cli, options, more))
        return cli->exit_code;
    if (cli->operands.count > 0)
        return cli_usage_error(cli, "name contracts with --contracts %s", cli->operands.items[0]);
    if (flags.model.tenant)
        return cli_usage_error(
            cli,
            "a client's key names its tenant, so use `tenon keys add TENANT` in place of --tenant");
    gw_options wanted = {
        .config_path = cli->config_path,
        .listen = flags.listen ? flags.listen : "127.0.0.1:8080",
        .access_log = flags.access_log,
        .contracts = {.paths = strings_of(&flags.paths),
                      .open = cli_open_contract,
                      .defaults = strings_of(&flags.defaults),
                      .models = strings_of(&flags.model.models),
                      .sets_gate = cli_sets_policy(&flags.model, "qualified_only"),
                      .new_request = new_request,
                      .data = &flags},
    };
    tenon_http_share_allocator();
    if (read_numbers(&wanted, &flags) != TENON_OK || gw_service_run(&wanted, &cli->err) != TENON_OK)
        return cli_fail(cli);
    return CLI_EXIT_OK;
}

const cli_command cli_serve_command = {
    .name = "serve",
    .summary =
        "Run a gateway that gives OpenAI's and Anthropic's clients valid answers from any model",
    .usage = "[--contracts DIR] [OPTIONS]",
    .details =
        "A client's `model` is PROVIDER/MODEL, or the name of a contract. A contract is served\n"
        "only by models that `tenon test` has qualified. To allow other models, pass\n"
        "--no-qualified-only, or set `qualified_only: false` in the contract's policy.\n"
        "--model replaces every contract's models.\n"
        "SIGHUP reloads the contracts and the configuration. If either has an error, nothing "
        "changes.\n"
        "The console is at /ui: review cases, traffic and models, in a browser.\n"
        "The gateway has no TLS, so put a proxy in front of it.\n",
    .example = "tenon serve --contracts examples\n"
               "export OPENAI_BASE_URL=http://127.0.0.1:8080/v1  # where the client runs\n",
    .run = run,
};
