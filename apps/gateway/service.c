#include "gateway/service.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/adaptation_cache.h"
#include "gateway/address.h"
#include "gateway/log_packer.h"
#include "gateway/notice.h"
#include "gateway/readiness.h"
#include "gateway/retention.h"
#include "gateway/worker.h"

enum {
    BUDGET_PER_CONNECTION = 64 << 10,
    SPARE_DESCRIPTORS = 64 /* for each worker: its loop, its store and the pools' threads */
};

typedef struct service {
    const gw_options *options;
    tenon_arena arena;
    tenon_error *err;
    gw_config *first_config;
    gw_gateway gateway;
    gw_readiness readiness;
    gw_retention retention;
    gw_log_packer packer;
    gw_address address;
    sigset_t signals;
    gw_worker *workers[GW_MAX_WORKERS];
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
    gw_notice("warning: the limit on open files (ulimit -n) allows only %zu connections", fit);
    return fit;
}

/* A connection's first bytes are never refused, so connections alone must not fill the budget. */
static tenon_status open_budget(service *self)
{
    gw_gateway *gateway = &self->gateway;
    gateway->budget = gw_budget_new(self->options->max_memory);
    if (!gateway->budget)
        return tenon_fail_nomem(self->err);
    size_t fit = gw_budget_limit(gateway->budget) / BUDGET_PER_CONNECTION;
    size_t wanted = connections_that_fit(self->options->max_connections, gateway->worker_count);
    if (fit < wanted)
        gw_notice("--max-memory allows %zu connections", fit);
    gw_capacity_init(&gateway->connections, fit < wanted ? fit : wanted);
    return TENON_OK;
}

static void announce(const gw_contracts *contracts, const gw_contracts *previous)
{
    for (size_t i = 0; i < contracts->count; i++) {
        const gw_served *served = &contracts->items[i];
        if (served->usable)
            gw_notice("serving %s%s", served->id,
                      served->prototype->policy.qualified_only
                          ? ", by the models that `tenon test` has qualified"
                          : "");
        if (served->is_kept_default)
            gw_notice("warning: %s still means %s, but only until a restart; choose its version "
                      "under gateway.default_versions in tenon.yaml",
                      served->prototype->contract->name, served->id);
    }
    for (size_t i = 0; previous && i < previous->count; i++) {
        const gw_served *before = &previous->items[i];
        const char *name = before->prototype->contract->name;
        const gw_served *by_name = before->is_default ? gw_contracts_find(contracts, name) : NULL;
        if (!gw_contracts_find(contracts, before->id))
            gw_notice("no longer serving %s", before->id);
        if (by_name && strcmp(by_name->id, before->id) != 0)
            gw_notice("%s now means %s", name, by_name->id);
    }
}

/* Requests see nothing of the new set until all of it has passed. */
static tenon_status load_contracts(service *self, gw_config *config, const gw_contracts *previous)
{
    gw_contracts *contracts;
    tenon_status status = gw_contracts_load(&contracts, &self->options->contracts, config,
                                            self->gateway.worker_count, previous, self->err);
    if (status == TENON_OK)
        status = gw_readiness_check(contracts, previous, self->err);
    if (status != TENON_OK) {
        tenon_shared_release(contracts);
        return status;
    }
    announce(contracts, previous);
    gw_slot_put(&self->gateway.contracts, contracts);
    return TENON_OK;
}

static tenon_status start_workers(service *self)
{
    tenon_error *err = self->err;
    gw_gateway *gateway = &self->gateway;
    size_t share = self->gateway.worker_count > 2 ? self->gateway.worker_count : 2;
    gateway->metrics = gw_metrics_new();
    gateway->cpu_pool = gw_pool_new(share);
    gateway->store_pool = gw_pool_new(1);
    gateway->convert_pool = gw_pool_new(share);
    if (!gateway->metrics || !gateway->cpu_pool || !gateway->store_pool || !gateway->convert_pool)
        return tenon_fail_nomem(err);
    tenon_status status = gw_readiness_start(&self->readiness, &gateway->contracts, err);
    if (status == TENON_OK && !gateway->console_only)
        status = gw_retention_start(&self->retention, &gateway->contracts, err);
    if (status == TENON_OK)
        status = gw_log_packer_start(&self->packer, &gateway->contracts, err);
    if (status == TENON_OK)
        status = gw_address_claim(&self->address, &self->arena, err);
    for (size_t i = 0; status == TENON_OK && i < self->gateway.worker_count; i++) {
        int listening;
        status = gw_address_listen(&listening, &self->address, err);
        if (status == TENON_OK)
            status = gw_worker_start(&self->workers[i], gateway, i, listening, err);
    }
    return status;
}

/* No key stands between `tenon ui` and every tenant's cases. */
static tenon_status check_console_only(const service *self)
{
    if (!gw_address_is_loopback(&self->address))
        return tenon_fail(self->err, TENON_ERR_USAGE,
                          "%s is beyond loopback, and `tenon ui` asks for no key; to share the "
                          "console, use `tenon serve` and `tenon keys add --reviewer`",
                          self->options->listen);
    if (!self->gateway.first_config->store)
        return tenon_fail(self->err, TENON_ERR_CONFIG,
                          "there is no store to show; set TENON_STORE to a file or a URL");
    return TENON_OK;
}

static void announce_address(service *self, bool keyed)
{
    const char *address = gw_address_text(&self->arena, &self->address);
    if (self->gateway.console_only) {
        printf("http://%s/ui\n", address);
        fflush(stdout);
        gw_notice("listening on http://%s; open the address above, and stop with Ctrl-C", address);
        return;
    }
    gw_notice("listening on http://%s %s", address,
              keyed ? "(a key is required)" : "(no keys: any program on this machine may call)");
    gw_notice("the console is at http://%s/ui", address);
}

static tenon_status start(service *self)
{
    tenon_status status =
        gw_address_parse(&self->address, &self->arena, self->options->listen, self->err);
    if (status == TENON_OK)
        status = gw_config_load(&self->first_config, self->options->config_path, self->err);
    if (status != TENON_OK)
        return status;
    self->gateway.first_config = self->first_config->loaded;
    self->gateway.breakers = tenon_breakers_new();
    status = self->gateway.breakers ? open_budget(self) : tenon_fail_nomem(self->err);
    if (status == TENON_OK && self->gateway.console_only)
        status = check_console_only(self);
    if (status == TENON_OK)
        status = gw_keyring_open(&self->gateway.keyring, self->gateway.first_config, self->err);
    if (status == TENON_OK)
        status = load_contracts(self, self->first_config, NULL);
    if (status == TENON_OK && self->options->access_log)
        status =
            gw_access_log_open(&self->gateway.access_log, self->options->access_log, self->err);
    if (status != TENON_OK)
        return status;
    bool keyed = gw_asks_for_keys(&self->gateway);
    if (!keyed && !gw_address_is_loopback(&self->address))
        return tenon_fail(self->err, TENON_ERR_CONFIG,
                          "%s is beyond loopback, where anyone could spend your providers' credit; "
                          "first make a key with `tenon keys add`",
                          self->options->listen);
    pthread_sigmask(SIG_BLOCK, &self->signals, NULL);
    status = start_workers(self);
    if (status == TENON_OK)
        announce_address(self, keyed);
    return status;
}

static void reload(service *self)
{
    gw_gateway *gateway = &self->gateway;
    gw_config *config;
    tenon_status status = gw_config_load(&config, self->options->config_path, self->err);
    /* Only this thread replaces the slot's value, so it can read that without holding it. */
    if (status == TENON_OK)
        status = load_contracts(self, config, gateway->contracts.value);
    tenon_shared_release(config);
    gateway->last_reload_failed = status != TENON_OK;
    if (status != TENON_OK) {
        gateway->failed_reloads++;
        gw_notice("not reloaded, so the earlier contracts and configuration stay: %s",
                  self->err->message);
        return;
    }
    tenon_lru_trim(&gateway->schemas.lru, 0); /* they were compiled under the old limits */
    gateway->reloads++;
    gw_notice("reloaded the contracts and the configuration");
}

static bool has_ended(const service *self)
{
    for (size_t i = 0; i < self->gateway.worker_count; i++) {
        if (!self->workers[i]->ended)
            return false;
    }
    return true;
}

static void handle_signals(service *self)
{
    gw_command command = GW_SERVE;
    for (int number; !has_ended(self) && sigwait(&self->signals, &number) == 0;) {
        if (number == SIGHUP && command == GW_SERVE)
            reload(self);
        if (number != SIGTERM && number != SIGINT)
            continue;
        self->gateway.draining = true;
        command = command == GW_SERVE ? GW_DRAIN : GW_STOP;
        for (size_t i = 0; i < self->gateway.worker_count; i++)
            gw_worker_command(self->workers[i], command);
        if (command == GW_DRAIN)
            gw_notice("stopping once the open requests are answered; signal again to stop now");
    }
}

static void stop(service *self)
{
    gw_gateway *gateway = &self->gateway;
    for (size_t i = 0; i < self->gateway.worker_count; i++)
        gw_worker_free(self->workers[i]);
    gw_pool_free(gateway->cpu_pool);
    gw_pool_free(gateway->store_pool);
    gw_pool_free(gateway->convert_pool);
    gw_access_log_close(gateway->access_log);
    gw_periodic_stop(&self->retention.thread);
    gw_periodic_stop(&self->packer.thread);
    gw_readiness_stop(&self->readiness);
    gw_keyring_close(gateway->keyring);
    gw_metrics_free(gateway->metrics);
    gw_schemas_release(&gateway->schemas);
    tenon_lru_release(&gateway->adaptations);
    tenon_breakers_free(gateway->breakers);
    gw_slot_put(&gateway->contracts, NULL);
    tenon_shared_release(self->first_config);
    gw_budget_free(gateway->budget);
}

tenon_status gw_service_run(const gw_options *options, tenon_error *err)
{
    static const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};
    service self = {
        .options = options,
        .err = err,
        .gateway = {.console_only = options->console_only,
                    .worker_count = options->workers,
                    .client_timeout_seconds = options->client_timeout_seconds,
                    .drain_delay_seconds = options->drain_delay_seconds,
                    .drain_seconds = options->drain_seconds,
                    .contracts = GW_SLOT_INIT},
    };
    signal(SIGPIPE, SIG_IGN);
    /* A reload that is asked for during the start waits for it, and does not end the process. */
    sigemptyset(&self.signals);
    sigaddset(&self.signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &self.signals, NULL);
    for (size_t i = 0; i < TENON_COUNT(handled); i++)
        sigaddset(&self.signals, handled[i]);
    gw_schemas_init(&self.gateway.schemas, options->max_memory);
    tenon_adaptation_cache_init(&self.gateway.adaptations);
    tenon_status status = start(&self);
    if (status == TENON_OK)
        handle_signals(&self);
    stop(&self);
    tenon_arena_release(&self.arena);
    return status;
}
