#include <tenon/tenon.h>

#include "api/text.h"
#include "config/config.h"
#include "config/files.h"
#include "contract/snapshot.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    PACK_FORMAT = 1
};

const char *tenon_version(void)
{
    return TENON_VERSION;
}

tenon_status tenon_contract_load(tenon_contract **out, const char *path, tenon_error *err)
{
    tenon_limits limits;
    *out = NULL;
    tenon_status status = tenon_config_load_limits(&limits, NULL, err);
    if (status != TENON_OK)
        return status;
    return tenon_contract_read_file(out, path, &(tenon_schema_options){.limits = &limits}, err);
}

static tenon_status mark_in_memory(tenon_contract **contract, tenon_error *err)
{
    tenon_status status = tenon_contract_set_in_memory(*contract, err);
    if (status != TENON_OK) {
        tenon_contract_release(*contract);
        *contract = NULL;
    }
    return status;
}

tenon_status tenon_contract_parse(tenon_contract **out, const char *name, const char *text,
                                  size_t len, tenon_error *err)
{
    tenon_limits limits;
    *out = NULL;
    tenon_status status = tenon_config_load_limits(&limits, NULL, err);
    if (status != TENON_OK)
        return status;
    status = tenon_contract_read(out, &(tenon_source){name, {text, len}},
                                 &(tenon_schema_options){.limits = &limits}, err);
    return status == TENON_OK ? mark_in_memory(out, err) : status;
}

tenon_status tenon_contract_describe(char **out, const tenon_contract *contract, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json document = contract->bare ? TENON_OBJECT(&arena, {"schema", *contract->document})
                                         : *contract->document;
    tenon_json described =
        TENON_OBJECT(&arena, {"workflow", tenon_json_literal(contract->workflow)},
                     {"sha256", tenon_json_literal(contract->sha256.hex)}, {"document", document});
    return tenon_text_finish(out, TENON_OK, &arena, &described, err);
}

tenon_status tenon_contract_pack(char **out, const tenon_contract *contract, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json packed = tenon_contract_snapshot(&arena, contract);
    tenon_json_set(&arena, &packed, "format", tenon_json_integer(&arena, PACK_FORMAT));
    return tenon_text_finish(out, TENON_OK, &arena, &packed, err);
}

tenon_status tenon_contract_unpack(tenon_contract **out, const char *packed, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_limits limits;
    tenon_json json;
    int64_t format;
    *out = NULL;
    tenon_status status = tenon_config_load_limits(&limits, NULL, err);
    if (status == TENON_OK)
        status = tenon_json_read(&json, &arena, tenon_str_of(packed), &tenon_limits_default, err);
    if (status == TENON_OK &&
        (!tenon_json_to_int64(&format, tenon_json_get(&json, "format")) || format != PACK_FORMAT))
        status = tenon_fail(err, TENON_ERR_CONTRACT,
                            "this is no packed contract, or a newer tenon packed it");
    if (status == TENON_OK)
        status = tenon_contract_restore(out, &json, &limits, err);
    if (status == TENON_OK && tenon_json_is_true(tenon_json_get(&json, "in_memory")))
        status = mark_in_memory(out, err);
    tenon_arena_release(&arena);
    return status;
}

void tenon_contract_free(tenon_contract *contract)
{
    tenon_contract_release(contract);
}
