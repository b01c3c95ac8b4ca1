#include "base/mode.h"

static const char *const names[] = {
    [TENON_MODE_AUTO] = "auto", [TENON_MODE_SCHEMA] = "schema", [TENON_MODE_TOOL] = "tool",
    [TENON_MODE_JSON] = "json", [TENON_MODE_PROMPT] = "prompt", [TENON_MODE_TEXT] = "text",
};

const char *tenon_mode_name(tenon_mode mode)
{
    return names[mode];
}

bool tenon_mode_parse(tenon_mode *out, tenon_str name)
{
    for (size_t mode = 0; mode <= TENON_MODE_PROMPT; mode++) {
        if (names[mode] && tenon_str_is(name, names[mode])) {
            *out = (tenon_mode)mode;
            return true;
        }
    }
    return false;
}
