#include <tenon/tenon.h>

#include "request/result.h"

tenon_outcome tenon_result_outcome(const tenon_result *result)
{
    return result->answer->outcome;
}

const char *tenon_result_output(const tenon_result *result)
{
    return result->output_json.ptr;
}

const char *tenon_result_json(const tenon_result *result)
{
    return result->json.ptr;
}

void tenon_result_free(tenon_result *result)
{
    tenon_result_release(result);
}
