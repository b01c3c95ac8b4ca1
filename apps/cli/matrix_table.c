#include "cli/matrix_table.h"

#include "cli/table.h"
#include "report/figures.h"

tenon_status cli_add_contract(tenon_matrix_status_options *options, cli_session *cli,
                              const tenon_contract_file *file)
{
    if (!file->contract) {
        cli->err = file->error;
        return cli->err.status;
    }
    size_t count = options->contract_count;
    const tenon_contract **all =
        tenon_arena_array(&cli->arena, count + 1, sizeof(tenon_contract *));
    if (!all)
        return tenon_fail_nomem(&cli->err);
    for (size_t i = 0; i < count; i++)
        all[i] = options->contracts[i];
    all[options->contract_count++] = file->contract;
    options->contracts = all;
    return TENON_OK;
}

tenon_status cli_add_named_contracts(tenon_matrix_status_options *options, cli_session *cli)
{
    tenon_contract_files files;
    tenon_status status = cli_read_contracts(&files, cli, &cli->operands, &options->config->limits);
    for (size_t i = 0; status == TENON_OK && i < files.count; i++)
        status = cli_add_contract(options, cli, &files.items[i]);
    return status;
}

tenon_status cli_print_matrix(cli_session *cli, const tenon_json *records)
{
    static const char *const keys[] = {"workflow", "version", "model", "mode",
                                       "state",    ">passed", ">p50",  ">per_valid",
                                       "tested",   "note",    NULL};
    tenon_arena *arena = &cli->arena;
    tenon_json rows = tenon_json_array();
    for (const tenon_json *record = records->items; record < records->items + records->len;
         record++) {
        const char *remark = tenon_matrix_status_remark(arena, record);
        const char *const cells[][2] = {
            {"version", tenon_label(record, "schema_version")},
            {"passed", tenon_arena_printf(arena, "%.0f/%.0f", tenon_figure(record, "passed"),
                                          tenon_figure(record, "samples"))},
            {"p50", tenon_show_ms(arena, tenon_figure(record, "latency_p50_ms"))},
            {"per_valid", tenon_show_dollars(arena, tenon_figure(record, "cost_per_valid_usd"))},
            {"tested", !*tenon_label(record, "tested_at")
                           ? NULL
                           : tenon_arena_printf(arena, "%.10s", tenon_label(record, "tested_at"))},
            {"note", *remark ? remark : " "},
        };
        tenon_json row = tenon_json_copy(arena, record);
        for (size_t i = 0; i < TENON_COUNT(cells); i++)
            tenon_json_set(arena, &row, cells[i][0], tenon_json_literal(cells[i][1]));
        tenon_json_append(arena, &rows, row);
    }
    return cli_print_table(cli, &rows, keys);
}
