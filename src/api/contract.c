#include <tenon/tenon.h>

#include "config/config.h"
#include "config/files.h"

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

tenon_status tenon_contract_parse(tenon_contract **out, const char *name, const char *text,
                                  size_t len, tenon_error *err)
{
    tenon_limits limits;
    *out = NULL;
    tenon_status status = tenon_config_load_limits(&limits, NULL, err);
    if (status != TENON_OK)
        return status;
    return tenon_contract_read(out, &(tenon_source){name, {text, len}},
                               &(tenon_schema_options){.limits = &limits}, err);
}

void tenon_contract_free(tenon_contract *contract)
{
    tenon_contract_release(contract);
}
