#include "request/redact.h"

#include "support/arena.h"
#include "json/builder.h"

static void a_key_is_found_anywhere_in_a_value(void **state)
{
    static const char *const secrets[] = {"ollama", "sk-0123456789abcdefghij",
                                          "12345678901234567890", NULL};
    static const struct {
        const char *json;
        bool holds;
    } cases[] = {
        {"\"sk-0123456789abcdefghij\"", true},
        {"{\"a\":[1,{\"b\":\"it is \\u0073k-0123456789abcdefghij.\"}]}", true},
        {"[null,{\"a\":true,\"sk-0123456789abcdefghij\":0}]", true},
        {"[12345678901234567890]", true},
        {"[\"sk-0123456789abcdefghi\",\"j\",\"a reply may well name ollama\",true,{},[]]", false},
    };
    for (size_t i = 0; i < TENON_COUNT(cases); i++) {
        tenon_json value = tenon_json_parse_or_null(*state, tenon_str_of(cases[i].json));
        assert_int_not_equal(value.type, TENON_JSON_NULL);
        assert_int_equal(tenon_json_holds_secret(&value, secrets), cases[i].holds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {arena_test(a_key_is_found_anywhere_in_a_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
