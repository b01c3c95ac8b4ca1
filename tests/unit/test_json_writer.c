#include <stdlib.h>

#include "support/arena.h"
#include "json/writer.h"

static const struct {
    const char *given;
    const char *written;
} characters[] = {
    {"", ""},
    {"\"", "\\\""},
    {"\\\n", "\\\\\\n"},
    {"\x01", "\\u0001"},
    {"\x7F", "\\u007f"},
    {"\xC2\x85", "\\u0085"},
    {"\xC2\xA0", "\xC2\xA0"},
    {"\xE8\xAB\x8B\xF0\x9F\x98\x80\t", "\xE8\xAB\x8B\xF0\x9F\x98\x80\\t"},
    {"\xFF", "\xEF\xBF\xBD"},
    {"\xE8\xAB", "\xEF\xBF\xBD\xEF\xBF\xBD"},
};

/* The text has a block of its own with no final NUL, so that ASan sees a read past its end. */
static tenon_buf written(const char *text, size_t limit)
{
    size_t len = strlen(text);
    char *exact = malloc(len ? len : 1);
    tenon_buf out = TENON_BUF(limit);
    assert_non_null(exact);
    for (size_t i = 0; i < len; i++)
        exact[i] = text[i];
    tenon_json_write_string(&out, (tenon_str){exact, len});
    free(exact);
    return out;
}

static void check(const char *text, const char *expected)
{
    tenon_buf out = written(text, strlen(expected));
    assert_int_equal(out.status, TENON_OK);
    assert_string_equal(out.data, expected);
    assert_int_equal(out.len, strlen(expected));
    tenon_buf_release(&out);

    out = written(text, strlen(expected) - 1);
    assert_int_equal(out.status, TENON_ERR_LIMIT);
    tenon_buf_release(&out);
}

static void each_character_is_written_alike_at_every_place_in_a_block(void **state)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (size_t i = 0; i < TENON_COUNT(characters); i++) {
        for (int before = 0; before < (int)sizeof plain; before++) {
            for (const char *after = plain; after < plain + sizeof plain; after++) {
                check(tenon_arena_printf(*state, "%.*s%s%s", before, plain, characters[i].given,
                                         after),
                      tenon_arena_printf(*state, "\"%.*s%s%s\"", before, plain,
                                         characters[i].written, after));
                tenon_arena_reset(*state);
            }
        }
    }
}

static void escapes_may_outgrow_the_buffer_many_times(void **state)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf expected = TENON_BUF_INIT;
    tenon_buf_putc(&expected, '"');
    for (size_t i = 0; i < 5000; i++) {
        tenon_buf_puts(&text, characters[i % TENON_COUNT(characters)].given);
        tenon_buf_puts(&expected, characters[i % TENON_COUNT(characters)].written);
    }
    tenon_buf_putc(&expected, '"');
    check(tenon_buf_finish(&text, *state).ptr, tenon_buf_finish(&expected, *state).ptr);
}

static void integers_keep_their_sign_and_every_digit(void **state)
{
    static const struct {
        int64_t value;
        const char *text;
    } cases[] = {{0, "0"},
                 {-1, "-1"},
                 {100, "100"},
                 {INT64_MAX, "9223372036854775807"},
                 {INT64_MIN, "-9223372036854775808"}};
    for (size_t i = 0; i < TENON_COUNT(cases); i++) {
        tenon_json number = tenon_json_integer(*state, cases[i].value);
        assert_string_equal(tenon_json_dump(*state, &number).ptr, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(each_character_is_written_alike_at_every_place_in_a_block),
        arena_test(escapes_may_outgrow_the_buffer_many_times),
        arena_test(integers_keep_their_sign_and_every_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
