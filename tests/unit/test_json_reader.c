#include "json/reader.h"

#include "support/arena.h"
#include "json/block.h"
#include "json/keys.h"
#include "json/writer.h"

static const struct {
    const char *text;
    const char *written;
} good[] = {
    {"null", "null"},
    {" \t\r\ntrue\n", "true"},
    {"\xEF\xBB\xBF{}", "{}"},
    {"[ ]", "[]"},
    {"{ \"b\" : [ 1 , false ] ,\n        \"a\" : { } }", "{\"b\":[1,false],\"a\":{}}"},
    {"-0", "-0"},
    {"[1.50,1E+2,-1e-999999999]", "[1.50,1E+2,-1e-999999999]"},
    {"73018446744073709551.102938475000000000000000000000000000000000000000000000000001e5",
     "73018446744073709551.102938475000000000000000000000000000000000000000000000000001e5"},
    {"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\\"\\\\/\\b\\f\\n\\r\\t\""},
    {"\"a\\u0000b\\u00e9\\u96EA\\ud83e\\uDD50\x7F\"", "\"a\\u0000bé雪🥐\\u007f\""},
    {"{\"é雪🥐\":\"\\n\\nsixteen bytes and then some more of them\\t🥐\"}",
     "{\"é雪🥐\":\"\\n\\nsixteen bytes and then some more of them\\t🥐\"}"},
    {"{\"\":1,\"a\":{\"a\":2},\"a\\u0000\":3}", "{\"\":1,\"a\":{\"a\":2},\"a\\u0000\":3}"},
};

static const struct {
    const char *text;
    size_t offset;
    const char *message;
} bad[] = {
    {"", 0, "empty"},
    {"  ", 2, "empty"},
    {"[1,]", 3, "trailing comma"},
    {"{\"a\":1, }", 8, "trailing comma"},
    {"{// note\n}", 1, "comments"},
    {"{'a':1}", 1, "single quotes"},
    {"{\"a\":\u201Cb\u201D}", 5, "curly quote"},
    {"[NaN]", 1, "NaN"},
    {"[-Infinity]", 1, "Infinity"},
    {"[True]", 1, "lower case"},
    {"```json\n{}", 0, "code fence"},
    {"\xFF\xFE{", 0, "UTF-16"},
    {"{} {}", 3, "text after"},
    {"{a:1}", 1, "expected a key in double quotes, found 'a'"},
    {"{\"a\" 1}", 5, "expected ':'"},
    {"[1 2]", 3, "expected ',' or ']', found '2'"},
    {"{\"a\":1]", 6, "expected ',' or '}'"},
    {"[truth]", 1, "expected a JSON value, found 'truth'"},
    {"[\x1B]", 1, "found U+001B"},
    {"[012]", 1, "leading zero"},
    {"[1.]", 1, "after its decimal point"},
    {"[1e+]", 1, "missing its digits"},
    {"1e", 2, "ends inside a value"},
    {"[\"a", 3, "ends inside a string"},
    {"{\"a\":[1", 7, "closing ']'"},
    {"\"a\nb\"", 2, "line break"},
    {"\"C:\\dir\"", 3, "unknown escape"},
    {"\"\\u12x4\"", 1, "four hex digits"},
    {"\"\\ud83e!\"", 1, "lone surrogate"},
    {"\"\\ud83e\\u0041\"", 1, "lone surrogate"},
    {"\"\\udd50\"", 1, "lone surrogate"},
    {"\"caf\xE9\"", 4, "UTF-8"},
    {"\"\xC0\xAF\"", 1, "UTF-8"},
    {"\"\xE0\x9F\xBF\"", 1, "UTF-8"},
    {"\"\xED\xA0\x80\"", 1, "UTF-8"},
    {"\"\xF4\x90\x80\x80\"", 1, "UTF-8"},
    {"{\"a\":1,\"b\":2,\"\\u0061\":3}", 13, "duplicate key \"a\""},
};

/* Feed the first `first` bytes, then the rest in pieces of `size`. */
static tenon_status read_split(tenon_json *out, tenon_arena *arena, tenon_str text, size_t first,
                               size_t size, tenon_error *err)
{
    tenon_json_reader *reader = tenon_json_reader_new(arena, NULL);
    for (size_t len = first; text.len > 0; len = size) {
        len = len < text.len ? len : text.len;
        tenon_json_reader_feed(reader, (tenon_str){text.ptr, len}, NULL);
        text = tenon_str_skip(text, len);
    }
    return tenon_json_reader_finish(out, reader, err);
}

static void reads_json_whole_or_split_anywhere(void **state)
{
    for (size_t i = 0; i < TENON_COUNT(good); i++) {
        tenon_str text = tenon_str_of(good[i].text);
        tenon_json value = json_of(*state, good[i].text);
        assert_string_equal(tenon_json_dump(*state, &value).ptr, good[i].written);
        for (size_t cut = 0; cut <= 2 * text.len; cut++) {
            size_t size = cut % 2 ? 1 : text.len;
            assert_int_equal(read_split(&value, *state, text, cut / 2, size, NULL), TENON_OK);
            assert_string_equal(tenon_json_dump(*state, &value).ptr, good[i].written);
        }
    }
}

static void says_what_is_wrong_and_where(void **state)
{
    for (size_t i = 0; i < TENON_COUNT(bad); i++) {
        tenon_str text = tenon_str_of(bad[i].text);
        tenon_json value;
        tenon_error err;
        assert_int_equal(tenon_json_read(&value, *state, text, NULL, &err), TENON_ERR_SYNTAX);
        assert_holds(err.message, bad[i].message);
        assert_int_equal(err.offset, bad[i].offset);
        for (size_t cut = 0; cut <= text.len; cut++) {
            assert_int_equal(read_split(&value, *state, text, cut, 1, &err), TENON_ERR_SYNTAX);
            assert_int_equal(err.offset, bad[i].offset);
        }
    }
}

static void nodes_keep_offsets_and_hints(void **state)
{
    tenon_json root =
        json_of(*state, "{\"a\": [12, 1.0, 1234567890123456789], \"é\": \"\\u00e9\"}");
    const tenon_json *numbers = root.members[0].value.items;
    assert_int_equal(root.members[0].value.offset, 6);
    assert_int_equal(numbers[1].offset, 11);
    assert_int_equal(root.members[1].key.offset, 38);
    assert_true(numbers[0].flags & TENON_JSON_SMALL_INTEGER);
    assert_false((numbers[1].flags | numbers[2].flags) & TENON_JSON_SMALL_INTEGER);
    assert_true(root.members[0].key.flags & TENON_JSON_ASCII);
    assert_false((root.members[1].key.flags | root.members[1].value.flags) & TENON_JSON_ASCII);
}

static void shows_an_unfinished_value(void **state)
{
    tenon_json_reader *reader = tenon_json_reader_new(*state, NULL);
    tenon_str text;
    assert_int_equal(tenon_json_reader_feed(reader, TENON_STR("{\"a\":1,\"b"), NULL), TENON_OK);
    assert_false(tenon_json_reader_string(&text, reader));
    assert_null(tenon_json_reader_open(reader, 0).key);

    tenon_json_reader_feed(reader, TENON_STR("\":[true,\"x\\n\xE9\x9B"), NULL);
    assert_int_equal(tenon_json_reader_depth(reader), 2);
    tenon_json_open outer = tenon_json_reader_open(reader, 0);
    tenon_json_open inner = tenon_json_reader_open(reader, 1);
    assert_string_equal(tenon_json_dump(*state, &outer.container).ptr, "{\"a\":1}");
    assert_string_equal(outer.key->text, "b");
    assert_string_equal(tenon_json_dump(*state, &inner.container).ptr, "[true]");
    assert_true(tenon_json_reader_string(&text, reader) && tenon_str_is(text, "x\n"));
    assert_null(tenon_json_reader_root(reader));

    tenon_json_reader_feed(reader, TENON_STR("\xAA\"]} \n"), NULL);
    assert_string_equal(tenon_json_dump(*state, tenon_json_reader_root(reader)).ptr,
                        "{\"a\":1,\"b\":[true,\"x\\n雪\"]}");
    assert_int_equal(tenon_json_reader_feed(reader, TENON_STR("x"), NULL), TENON_ERR_SYNTAX);
    assert_int_equal(tenon_json_reader_feed(reader, TENON_STR(" "), NULL), TENON_ERR_SYNTAX);
}

static void fails_as_soon_as_nothing_could_follow(void **state)
{
    static const char *const hopeless[] = {"trx", "[01", "\"\\udc", "\"\\ud83e\\u0", "\"\xE0\x80"};
    for (size_t i = 0; i < TENON_COUNT(hopeless); i++) {
        tenon_json_reader *reader = tenon_json_reader_new(*state, NULL);
        assert_int_equal(tenon_json_reader_feed(reader, tenon_str_of(hopeless[i]), NULL),
                         TENON_ERR_SYNTAX);
    }
}

static void reads_a_prefix(void **state)
{
    for (size_t len = 0; len < 300; len++) {
        const char *text = tenon_arena_printf(*state, "[\"%*s\", 12] and {more", (int)len, "");
        tenon_json value;
        size_t end = 0;
        assert_int_equal(
            tenon_json_read_prefix(&value, &end, *state, tenon_str_of(text), NULL, NULL), TENON_OK);
        assert_string_equal(text + end, " and {more");
        assert_int_equal(value.items[0].len, len);
    }
}

static void bounds_nesting(void **state)
{
    tenon_limits limits = tenon_limits_default;
    for (limits.nesting = 1; limits.nesting <= 2048; limits.nesting *= 2) {
        tenon_json value;
        tenon_error err;
        tenon_str fits = tenon_str_of(nested(*state, "[", "", "]", limits.nesting));
        tenon_str over = tenon_str_of(nested(*state, "{\"\":", "[]", "}", limits.nesting));
        assert_int_equal(tenon_json_read(&value, *state, fits, &limits, &err), TENON_OK);
        assert_int_equal(tenon_json_read(&value, *state, over, &limits, &err), TENON_ERR_LIMIT);
        assert_holds(err.message, "limits.nesting");
    }
}

static void long_tokens_may_arrive_a_byte_at_a_time(void **state)
{
    const char *digits = nested(*state, "1", "", "", 200000);
    tenon_str text = tenon_str_of(tenon_arena_printf(*state, "[\"%s\",0.%s]", digits, digits));
    tenon_json value;
    assert_int_equal(read_split(&value, *state, text, 1, 1, NULL), TENON_OK);
    assert_string_equal(tenon_json_dump(*state, &value).ptr, text.ptr);
}

/* An object of `count` keys, whose hashes agree in the bits of `collide`. */
static tenon_json wide_object(tenon_arena *arena, size_t count, uint64_t collide)
{
    tenon_json object = tenon_json_object();
    for (size_t i = 0; object.len < count; i++) {
        tenon_str key = {(const char *)&i, sizeof i};
        if ((tenon_hash_bytes(key) & collide) == 0)
            tenon_json_add(arena, &object, tenon_json_string(arena, key), tenon_json_null());
    }
    return object;
}

static void finds_a_repeated_key_at_any_width(void **state)
{
    for (size_t count = 2; count < 200; count += 7) {
        tenon_json object = wide_object(*state, count, count % 2 ? 0x1FF : 0);
        assert_null(tenon_json_repeated_key(&object, *state));
        tenon_json_add(*state, &object, object.members[count - 1].key, tenon_json_null());
        tenon_json_add(*state, &object, object.members[0].key, tenon_json_null());
        assert_ptr_equal(tenon_json_repeated_key(&object, *state), &object.members[count].key);
    }
}

static void both_block_scans_stop_at_the_first_special_byte(void **state)
{
    (void)state;
    for (unsigned at = 0; at < TENON_BLOCK; at++) {
        for (unsigned pair = 0; pair < 0x10000; pair += 5) {
            unsigned char block[TENON_BLOCK + 1];
            memset(block, 'a', sizeof block);
            block[at] = pair % 256;
            block[at + 1] = pair / 256;
            unsigned plain = 0;
            while (plain < TENON_BLOCK && block[plain] >= ' ' && block[plain] <= '~' &&
                   block[plain] != '"' && block[plain] != '\\')
                plain++;
            assert_int_equal(tenon_block_plain((const char *)block), plain);
            assert_int_equal(tenon_block_plain_portable((const char *)block), plain);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(reads_json_whole_or_split_anywhere),
        arena_test(says_what_is_wrong_and_where),
        arena_test(nodes_keep_offsets_and_hints),
        arena_test(shows_an_unfinished_value),
        arena_test(fails_as_soon_as_nothing_could_follow),
        arena_test(reads_a_prefix),
        arena_test(bounds_nesting),
        arena_test(long_tokens_may_arrive_a_byte_at_a_time),
        arena_test(finds_a_repeated_key_at_any_width),
        cmocka_unit_test(both_block_scans_stop_at_the_first_special_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
