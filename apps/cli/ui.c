/* tenon ui: the console over the local store. */
#include "cli/commands.h"
#include "gateway/service.h"
#include "net/http.h"

static tenon_status new_request(tenon_request **out, void *unused, const tenon_contract *contract,
                                tenon_error *err)
{
    (void)unused;
    return tenon_request_new(out, contract, err);
}

static int run(cli_session *cli)
{
    const char *listen = NULL;
    const cli_option options[] = {
        {"listen", 0, "HOST:PORT",
         "listen on this loopback address; port 0 is any free one (default 127.0.0.1:8081)",
         .value = &listen},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    if (cli->operands.count > 0)
        return cli_usage_error(cli, "it takes no operand; TENON_STORE names the store");
    const gw_options wanted = {
        .console_only = true,
        .config_path = cli->config_path,
        .listen = listen ? listen : "127.0.0.1:8081",
        .contracts = {.new_request = new_request},
        .workers = 1,
        .max_connections = 256,
        .max_memory = (size_t)1 << 30,
        .client_timeout_seconds = 60,
        .drain_seconds = 5,
    };
    tenon_http_share_allocator();
    return gw_service_run(&wanted, &cli->err) == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_ui_command = {
    .name = "ui",
    .summary = "Serve the console, to decide cases and see traffic and models in a browser",
    .usage = "[OPTIONS]",
    .details =
        "It prints an address to open, and shows what the store holds until you press Ctrl-C.\n"
        "It calls no model and asks for no key, so it listens only on loopback, where any\n"
        "user of this machine can open it. For a team, `tenon serve` has the same console.\n",
    .example = "tenon ui\n"
               "TENON_STORE=batch.db tenon ui --listen 0\n",
    .run = run,
};
