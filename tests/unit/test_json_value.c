#include "json/value.h"

#include <stdio.h>

#include "support/arena.h"
#include "json/number.h"
#include "json/pointer.h"
#include "json/writer.h"

static void assert_written(tenon_arena *arena, const tenon_json *value, const char *expected)
{
    assert_string_equal(tenon_json_dump(arena, value).ptr, expected);
}

static void building_leaves_shared_values_alone(void **state)
{
    tenon_json original = json_of(*state, "{\"a\":{\"x\":1,\"y\":[2]},\"b\":2}");
    tenon_json changed = original;
    tenon_json_set(*state, &changed, "b", tenon_json_integer(*state, INT64_MIN));
    tenon_json_set(*state, &changed, "c", tenon_json_literal(NULL));
    assert_written(*state, &changed,
                   "{\"a\":{\"x\":1,\"y\":[2]},\"b\":-9223372036854775808,\"c\":null}");

    tenon_json over = json_of(*state, "{\"c\":3,\"a\":{\"y\":[]}}");
    tenon_json merged = tenon_json_merge(*state, &original, &over);
    assert_written(*state, &merged, "{\"a\":{\"x\":1,\"y\":[]},\"b\":2,\"c\":3}");
    assert_written(*state, &original, "{\"a\":{\"x\":1,\"y\":[2]},\"b\":2}");
}

static void a_copy_outlives_its_original(void **state)
{
    tenon_arena brief = TENON_ARENA_INIT;
    tenon_json original = json_of(&brief, "{\"a\":[1.0,\"b\",{}]}");
    tenon_json copy = tenon_json_copy(*state, &original);
    tenon_arena_release(&brief);
    assert_written(*state, &copy, "{\"a\":[1.0,\"b\",{}]}");
    assert_false(copy.members[0].key.flags & TENON_JSON_PADDED);
}

static void equality_ignores_spelling_and_key_order(void **state)
{
    static const struct {
        const char *a;
        const char *b;
        bool equal;
    } rows[] = {
        {"[1,0,100]", "[1.00,-0e9,0.1e3]", true},
        {"1e100000000000000000000", "10e99999999999999999999", true},
        {"{\"a\":1,\"b\":[2],\"c\":3}", "{\"a\":1,\"c\":3,\"b\":[2.0]}", true},
        {"{\"a\":1,\"b\":2}", "{\"b\":1,\"a\":2}", false},
        {"{\"a\":null}", "{\"b\":null}", false},
        {"[1,2]", "[2,1]", false},
        {"true", "1", false},
        {"false", "true", false},
        {"\"a\\u0000b\"", "\"a\\u0000c\"", false},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        tenon_json a = json_of(*state, rows[i].a);
        tenon_json b = json_of(*state, rows[i].b);
        assert_int_equal(tenon_json_equal(&a, &b, *state), rows[i].equal);
        assert_int_equal(tenon_json_hash(&a) == tenon_json_hash(&b), rows[i].equal);
    }
}

static void wide_objects_compare_in_any_order(void **state)
{
    tenon_json up = tenon_json_object();
    tenon_json down = tenon_json_object();
    for (int i = 0; i < 100; i++) {
        tenon_json_set(*state, &up, tenon_arena_printf(*state, "k%d", i),
                       tenon_json_integer(*state, i));
        tenon_json_set(*state, &down, tenon_arena_printf(*state, "k%d", 99 - i),
                       tenon_json_integer(*state, 99 - i));
    }
    assert_true(tenon_json_equal(&up, &down, *state));
    tenon_json_set(*state, &down, "k50", tenon_json_null());
    assert_false(tenon_json_equal(&up, &down, *state));
}

static void numbers_compare_exactly(void **state)
{
    (void)state;
    static const char *const rising[] = {
        "-1e999999999",
        "-10",
        "-9.99",
        "-1e-999999999",
        "-0.0",
        "1e-100000000000000000001",
        "1e-100000000000000000000",
        "0.1",
        "0.10000000000000000001",
        "1",
        "10.01",
        "101e-1",
        "9007199254740992",
        "9007199254740993",
        "1e999999999",
        "9e99999999999999999999",
        "1e100000000000000000000",
    };
    for (size_t i = 0; i < TENON_COUNT(rising); i++) {
        for (size_t j = 0; j < TENON_COUNT(rising); j++) {
            int order = tenon_number_compare(tenon_str_of(rising[i]), tenon_str_of(rising[j]));
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
}

static void numbers_divide_exactly(void **state)
{
    static const struct {
        const char *number;
        const char *divisor;
        bool multiple;
    } rows[] = {
        {"19.99", "0.01", true},
        {"19.999", "0.01", false},
        {"-0", "7", true},
        {"1e999999999", "0.5", true},
        {"1e999999999", "3", false},
        {"1e999999999", "1024", true},
        {"1e9", "1024", false},
        {"1e-999999999", "1", false},
        {"-246913578024691357802469135782", "123456789012345678901234567891", true},
        {"246913578024691357802469135783", "123456789012345678901234567891", false},
        {"1e70", "1180591620717411303424", true},
        {"1e69", "1180591620717411303424", false},
    };
    bool multiple = false;
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        assert_int_equal(tenon_number_is_multiple(&multiple, tenon_str_of(rows[i].number),
                                                  tenon_str_of(rows[i].divisor)),
                         TENON_OK);
        assert_int_equal(multiple, rows[i].multiple);
    }
    tenon_str vast = tenon_str_of(nested(*state, "7", "", "", 100000));
    assert_int_equal(tenon_number_is_multiple(&multiple, vast, vast), TENON_ERR_LIMIT);
    assert_true(tenon_number_is_integer(TENON_STR("12.50e1")));
    assert_false(tenon_number_is_integer(TENON_STR("1250e-2")));
}

static void numbers_convert(void **state)
{
    tenon_json list =
        json_of(*state, "[-9223372036854775808, 1.2e3, 9223372036854775808, 1.5, 1e99]");
    int64_t whole = 0;
    assert_true(tenon_json_to_int64(&whole, &list.items[0]) && whole == INT64_MIN);
    assert_true(tenon_json_to_int64(&whole, &list.items[1]) && whole == 1200);
    for (size_t i = 2; i <= list.len; i++)
        assert_false(tenon_json_to_int64(&whole, tenon_json_at(&list, i)));
    double real = 0;
    assert_true(tenon_json_to_double(&real, &list.items[3]) && real == 1.5);

    tenon_json rounded[] = {
        tenon_json_decimal(*state, 100, 2), tenon_json_decimal(*state, -0.001, 2),
        tenon_json_decimal(*state, 0.1049, 2), tenon_json_decimal(*state, 20.4, 0)};
    list = (tenon_json){.type = TENON_JSON_ARRAY, .len = TENON_COUNT(rounded), .items = rounded};
    assert_written(*state, &list, "[100,0,0.1,20]");
}

static void decimals_round_as_printf_does(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        int decimals = i % 14;
        double value = (double)(seed >> (20 + i % 43)) + (i % 3 == 0 ? 0.5 : i % 1000 / 1000.0);
        for (int place = 0; place < decimals; place++)
            value /= 10;
        char text[64];
        size_t len = (size_t)snprintf(text, sizeof text, "%#.*f", decimals, value);
        while (text[len - 1] == '0')
            len--;
        text[len - (text[len - 1] == '.')] = '\0';
        tenon_json number = tenon_json_decimal(*state, value, decimals);
        assert_written(*state, &number, text);
    }
}

static void pointers_round_trip(void **state)
{
    tenon_json root = json_of(*state, "{\"a/b~\":[0,{\"\":7}]}");
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_pointer_add_key(&text, TENON_STR("a/b~"));
    tenon_json_pointer_add_index(&text, 1);
    tenon_json_pointer_add_key(&text, TENON_STR(""));
    tenon_str pointer = tenon_buf_finish(&text, *state);
    assert_string_equal(pointer.ptr, "/a~1b~0/1/");
    assert_written(*state, tenon_json_pointer_resolve(&root, pointer), "7");
    assert_ptr_equal(tenon_json_pointer_resolve(&root, TENON_STR("")), &root);
    static const char *const nowhere[] = {"a~1b~0",    "/a~1b~",    "/a~1b~0/01",
                                          "/a~1b~0/-", "/a~1b~0/2", "/a~1b~0/18446744073709551616"};
    for (size_t i = 0; i < TENON_COUNT(nowhere); i++)
        assert_null(tenon_json_pointer_resolve(&root, tenon_str_of(nowhere[i])));
}

static void written_text_is_safe_for_a_terminal(void **state)
{
    tenon_json text =
        tenon_json_literal("\x1B[0m \x7F \xC2\x9B \xFF é and enough for a block \xE9\x9B");
    assert_written(*state, &text,
                   "\"\\u001b[0m \\u007f \\u009b \uFFFD é and enough for a block \uFFFD\uFFFD\"");
}

static void a_quote_is_escaped_at_every_place_of_every_length(void **state)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    for (int len = 1; len < (int)sizeof letters; len++) {
        for (int before = 0; before < len; before++) {
            int after = len - before - 1;
            tenon_json text = tenon_json_literal(
                tenon_arena_printf(*state, "%.*s\"%.*s", before, letters, after, letters));
            assert_written(
                *state, &text,
                tenon_arena_printf(*state, "\"%.*s\\\"%.*s\"", before, letters, after, letters));
        }
    }
}

static void writes_pretty_text_and_excerpts(void **state)
{
    tenon_json value = json_of(*state, "{\"a\":[1,{}],\"é雪\":[]}");
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write_pretty(&text, &value);
    assert_string_equal(tenon_buf_finish(&text, *state).ptr,
                        "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"é雪\": []\n}");
    assert_string_equal(tenon_json_excerpt(*state, &value, 16), "{\"a\":[1,{}],\"é...");
    assert_string_equal(tenon_json_excerpt(*state, &value, 23), "{\"a\":[1,{}],\"é雪\":[]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(building_leaves_shared_values_alone),
        arena_test(a_copy_outlives_its_original),
        arena_test(equality_ignores_spelling_and_key_order),
        arena_test(wide_objects_compare_in_any_order),
        cmocka_unit_test(numbers_compare_exactly),
        arena_test(numbers_divide_exactly),
        arena_test(numbers_convert),
        arena_test(decimals_round_as_printf_does),
        arena_test(pointers_round_trip),
        arena_test(written_text_is_safe_for_a_terminal),
        arena_test(a_quote_is_escaped_at_every_place_of_every_length),
        arena_test(writes_pretty_text_and_excerpts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
