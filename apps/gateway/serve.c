/* tenon serve: the gateway's options, its start, and the signals that steer it. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "gateway/address.h"
#include "gateway/worker.h"

enum {
    MOST_WORKERS = 256,
    SPARE_DESCRIPTORS = 64, /* for each worker: its loop, its store and its helpers' */
    LONGEST_SECONDS = 86400,
};

typedef struct service {
    cli_session *cli;
    gw_contract_options contracts;
    const char *listen;
    const char *workers;
    const char *connections;
    const char *client_timeout;
    const char *drain;

    tenon_config *config;
    gw_gateway gateway;
    gw_address address;
    sigset_t signals;
    size_t worker_count;
    gw_worker *crew[MOST_WORKERS];
} service;

/* Each open request needs two descriptors: its client's and its provider's. */
static size_t connections_that_fit(size_t wanted, size_t workers)
{
    struct rlimit files;
    rlim_t spare = SPARE_DESCRIPTORS * workers;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return wanted;
    rlim_t ample = 3 * wanted + spare; /* idle connections to providers are kept too */
    struct rlimit raised = {files.rlim_max < ample ? files.rlim_max : ample, files.rlim_max};
    if (files.rlim_cur < raised.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    if (files.rlim_cur >= 2 * wanted + spare)
        return wanted;
    size_t fit = files.rlim_cur > 2 * spare ? (files.rlim_cur - spare) / 2 : files.rlim_cur / 4;
    cli_notice("warning: the limit on open files (ulimit -n) allows only %zu connections", fit);
    return fit;
}

static tenon_status read_numbers(service *self)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    struct {
        const char *option;
        const char *text;
        long long value;
        long long least;
        long long most;
    } numbers[] = {
        {"workers", self->workers, cores < MOST_WORKERS ? cores : MOST_WORKERS, 1, MOST_WORKERS},
        {"max-connections", self->connections, 8192, 1, 1000000},
        {"client-timeout", self->client_timeout, 60, 1, LONGEST_SECONDS},
        {"drain-seconds", self->drain, 25, 0, LONGEST_SECONDS},
    };
    for (size_t i = 0; i < TENON_COUNT(numbers); i++) {
        if (numbers[i].text &&
            cli_integer(&numbers[i].value, self->cli, numbers[i].option, numbers[i].text,
                        numbers[i].least, numbers[i].most) != TENON_OK)
            return self->cli->err.status;
    }
    self->worker_count = numbers[0].value > 0 ? (size_t)numbers[0].value : 1;
    self->gateway.most_connections =
        connections_that_fit((size_t)numbers[1].value, self->worker_count);
    self->gateway.client_timeout_seconds = numbers[2].value;
    self->gateway.drain_seconds = numbers[3].value;
    return TENON_OK;
}

static tenon_status load_contracts(service *self)
{
    gw_contracts *contracts;
    tenon_status status = gw_contracts_load(&contracts, self->cli, &self->contracts, self->config);
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        cli_notice("serving %s%s", served->id,
                   served->prototype->policy.qualified_only
                       ? ", by the models that `tenon test` has qualified"
                       : "");
    }
    gw_slot_put(&self->gateway.contracts, contracts);
    return TENON_OK;
}

static tenon_status start_workers(service *self)
{
    tenon_error *err = &self->cli->err;
    gw_gateway *gateway = &self->gateway;
    size_t share = self->worker_count > 2 ? self->worker_count : 2;
    gateway->metrics = gw_metrics_new();
    gateway->thinkers = gw_helpers_new(share);
    gateway->clerks = gw_helpers_new(1);
    if (!gateway->metrics || !gateway->thinkers || !gateway->clerks)
        return tenon_fail_nomem(err);
    tenon_status status = gw_address_claim(&self->address, &self->cli->arena, err);
    for (size_t i = 0; status == TENON_OK && i < self->worker_count; i++) {
        int listening;
        status = gw_address_listen(&listening, &self->address, err);
        if (status == TENON_OK)
            status = gw_worker_start(&self->crew[i], gateway, listening, err);
    }
    return status;
}

static tenon_status start(service *self)
{
    cli_session *cli = self->cli;
    tenon_status status = read_numbers(self);
    if (status == TENON_OK)
        status = gw_address_parse(&self->address, &cli->arena,
                                  self->listen ? self->listen : "127.0.0.1:8080", &cli->err);
    if (status == TENON_OK)
        status = tenon_config_load(&self->config, cli->config_path, &cli->err);
    self->gateway.config = self->config;
    if (status == TENON_OK)
        status = load_contracts(self);
    if (status == TENON_OK)
        status = gw_keyring_open(&self->gateway.keyring, self->config, &cli->err);
    if (status != TENON_OK)
        return status;
    bool keyed = gw_keyring_is_in_use(self->gateway.keyring);
    if (!keyed && !gw_address_is_loopback(&self->address))
        return tenon_fail(&cli->err, TENON_ERR_CONFIG,
                          "%s is beyond loopback, where anyone could spend your providers' credit; "
                          "first make a key with `tenon keys add`",
                          self->listen);
    pthread_sigmask(SIG_BLOCK, &self->signals, NULL);
    status = start_workers(self);
    if (status == TENON_OK)
        cli_notice("listening on http://%s %s", gw_address_text(&cli->arena, &self->address),
                   keyed ? "(a key is required)"
                         : "(no keys: any program on this machine may call)");
    return status;
}

static void reload(service *self)
{
    if (load_contracts(self) == TENON_OK) {
        cli_notice("reloaded the contracts");
        return;
    }
    self->gateway.failed_reloads++;
    cli_notice("not reloaded, so the earlier contracts stay: %s", self->cli->err.message);
}

static bool has_ended(const service *self)
{
    for (size_t i = 0; i < self->worker_count; i++) {
        if (!self->crew[i]->ended)
            return false;
    }
    return true;
}

static void heed_signals(service *self)
{
    gw_order order = GW_SERVE;
    for (int number; !has_ended(self) && sigwait(&self->signals, &number) == 0;) {
        if (number == SIGHUP && order == GW_SERVE)
            reload(self);
        if (number != SIGTERM && number != SIGINT)
            continue;
        order = order == GW_SERVE ? GW_DRAIN : GW_STOP;
        for (size_t i = 0; i < self->worker_count; i++)
            gw_worker_order(self->crew[i], order);
        if (order == GW_DRAIN)
            cli_notice("stopping once the open requests are answered; signal again to stop now");
    }
}

static void stop(service *self)
{
    gw_gateway *gateway = &self->gateway;
    for (size_t i = 0; i < self->worker_count; i++)
        gw_worker_free(self->crew[i]);
    gw_helpers_free(gateway->thinkers);
    gw_helpers_free(gateway->clerks);
    gw_keyring_close(gateway->keyring);
    gw_metrics_free(gateway->metrics);
    gw_schemas_release(&gateway->schemas);
    gw_slot_put(&gateway->contracts, NULL);
    tenon_config_free(self->config);
}

static int run(cli_session *cli)
{
    static const int heeded[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};
    service self = {.cli = cli, .gateway.contracts = GW_SLOT_INIT};
    const cli_option options[] = {
        {"contracts", 0, "DIR", "a folder of contracts, or one file; repeatable",
         .list = &self.contracts.paths},
        {"listen", 0, "HOST:PORT", "default: 127.0.0.1:8080", .value = &self.listen},
        {"default", 0, "NAME@VERSION", "the version that a bare name means; repeatable",
         .list = &self.contracts.defaults},
        {"workers", 0, "N", "event loops (default: one for each core)", .value = &self.workers},
        {"max-connections", 0, "N", "clients at once (default: 8192)", .value = &self.connections},
        {"client-timeout", 0, "SECONDS", "for a slow or idle client (default: 60)",
         .value = &self.client_timeout},
        {"drain-seconds", 0, "SECONDS", "for open requests after SIGTERM (default: 25)",
         .value = &self.drain},
        {0},
    };
    const cli_option *more = cli_model_option_table(cli, &self.contracts.model);
    if (!more) {
        (void)tenon_fail_nomem(&cli->err);
        return cli_fail(cli);
    }
    if (!cli_parse(cli, options, more))
        return cli->exit_code;
    if (cli->operands.count > 0)
        return cli_usage_error(cli, "name contracts with --contracts %s", cli->operands.items[0]);
    if (self.contracts.model.tenant)
        return cli_usage_error(cli, "a client's key names its tenant; see `tenon keys`");
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&self.signals);
    for (size_t i = 0; i < TENON_COUNT(heeded); i++)
        sigaddset(&self.signals, heeded[i]);
    gw_schemas_init(&self.gateway.schemas);
    tenon_status status = start(&self);
    if (status == TENON_OK)
        heed_signals(&self);
    stop(&self);
    return status == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_serve_command = {
    .name = "serve",
    .summary = "Run a gateway that gives OpenAI's clients valid answers from any model",
    .usage = "[--contracts DIR] [OPTIONS]",
    .details = "A client's `model` is PROVIDER/MODEL, or the name of a contract. A contract is\n"
               "served only by models that `tenon test` has qualified, unless it or\n"
               "--no-qualified-only says otherwise. --model replaces every contract's models.\n"
               "SIGHUP reloads the contracts. There is no TLS: put a proxy in front.\n",
    .example = "tenon serve --contracts examples\n"
               "export OPENAI_BASE_URL=http://127.0.0.1:8080/v1  # where the client runs\n",
    .run = run,
};
