#include "base/buf.h"
#include "base/digest.h"
#include "base/limits.h"
#include "base/loader.h"
#include "base/mode.h"
#include "base/notes.h"
#include "support/arena.h"

static void allocations_are_aligned_and_apart(void **state)
{
    unsigned char *blocks[200];
    for (size_t i = 0; i < TENON_COUNT(blocks); i++) {
        blocks[i] = tenon_arena_alloc(*state, i * i + 1);
        assert_int_equal((uintptr_t)blocks[i] % TENON_ARENA_ALIGN, 0);
        memset(blocks[i], (int)i, i * i + 1);
    }
    for (size_t i = 0; i < TENON_COUNT(blocks); i++)
        assert_true(blocks[i][0] == i && blocks[i][i * i] == i);
}

static void an_arena_remembers_failure_until_it_is_reset(void **state)
{
    assert_null(tenon_arena_array(*state, SIZE_MAX / 2 + 2, 2));
    assert_null(tenon_arena_alloc(*state, SIZE_MAX));
    assert_non_null(tenon_arena_alloc(*state, 1));
    assert_int_equal(tenon_arena_check(*state, NULL), TENON_ERR_NOMEM);
    tenon_arena_reset(*state);
    assert_int_equal(tenon_arena_check(*state, NULL), TENON_OK);
}

static void double_it(void *number)
{
    *(int *)number *= 2;
}

static void add_one(void *number)
{
    *(int *)number += 1;
}

static void cleanups_run_once_and_last_first(void **state)
{
    int number = 3;
    tenon_arena_defer(*state, double_it, &number);
    tenon_arena_defer(*state, add_one, &number);
    tenon_arena_reset(*state);
    tenon_arena_release(*state);
    assert_int_equal(number, 8);
}

static void an_arena_may_live_in_itself(void **state)
{
    tenon_arena *inner = tenon_arena_alloc(*state, sizeof *inner);
    *inner = tenon_arena_take(*state);
    assert_string_equal(tenon_arena_printf(inner, "%s %d", "still", 1), "still 1");
    tenon_arena_release(inner);
}

static void a_buffer_stops_at_its_ceiling(void **state)
{
    tenon_buf buf = TENON_BUF(5);
    tenon_error err;
    tenon_buf_printf(&buf, "%d", 1234);
    tenon_buf_putc(&buf, '5');
    assert_int_equal(tenon_buf_check(&buf, "the text", &err), TENON_OK);
    tenon_buf_consume(&buf, 2);
    tenon_buf_puts(&buf, "678");
    tenon_buf_putc(&buf, '9');
    assert_string_equal(tenon_buf_str(&buf).ptr, "345");
    assert_int_equal(tenon_buf_check(&buf, "the text", &err), TENON_ERR_LIMIT);
    assert_string_equal(err.message, "the text is over 5 bytes");
    assert_string_equal(tenon_buf_finish(&buf, *state).ptr, "");
    assert_int_equal(tenon_arena_check(*state, NULL), TENON_ERR_NOMEM);
}

static void positions_count_characters_and_every_line_end(void **state)
{
    (void)state;
    tenon_source source = {"f", TENON_STR("\xEF\xBB\xBFé1\r\n2\r3\n雪4")};
    static const char *const places[] = {"f:1:2: x", "f:2:1: x", "f:3:1: x", "f:4:2: x"};
    for (size_t i = 0; i < TENON_COUNT(places); i++) {
        tenon_error err;
        size_t offset = (size_t)(strchr(source.text.ptr, (int)('1' + i)) - source.text.ptr);
        tenon_error_set_at(&err, TENON_ERR_SYNTAX, &source, offset, "x");
        assert_string_equal(err.message, places[i]);
    }
}

static void a_message_may_quote_itself_and_is_cut_between_characters(void **state)
{
    tenon_error err;
    tenon_error_set(&err, TENON_ERR_IO, "inner");
    tenon_error_set(&err, TENON_ERR_IO, "outer: %s", err.message);
    assert_string_equal(err.message, "outer: inner");
    tenon_error_set(&err, TENON_ERR_IO, "%s", nested(*state, "é", "", "", 5000));
    assert_string_equal(err.message, nested(*state, "é", "", "", sizeof err.message / 2 - 1));
}

static void text_keeps_its_length(void **state)
{
    (void)state;
    tenon_str text = TENON_STR(" \ta\0é\r\n");
    assert_int_equal(tenon_str_trim(text).len, 4);
    assert_ptr_equal(tenon_str_find(text, TENON_STR("\0é")), text.ptr + 3);
    assert_null(tenon_str_find((tenon_str){0}, TENON_STR("a")));
    assert_true(tenon_str_ends_with(text, "\r\n") && !tenon_str_starts_with(TENON_STR("a"), "ab"));
    assert_int_equal(tenon_str_clip(text, 5).len, 4);
    assert_int_equal(tenon_str_utf8_prefix(text), text.len);
    assert_int_equal(tenon_str_utf8_prefix(TENON_STR("a\xED\xA0\x80")), 1);
    assert_int_equal(tenon_str_utf8_prefix(TENON_STR("é\xE9\x9B")), 2);
}

static void suggests_only_what_is_close(void **state)
{
    const char *const rows[][2] = {
        {"shcema", "schema"},
        {"SCHEMA", "schema"},
        {"model", "models"},
        {"mode_", "mode"},
        {"title", "nothing"},
        {"maxCalls", "max_calls"},
        {nested(*state, "s", "", "", 300), "nothing"},
    };
    static const char *const known[] = {"schema", "models", "mode", "max_calls"};
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        tenon_suggestion suggestion = {.typed = tenon_str_of(rows[i][0])};
        for (size_t k = 0; k < TENON_COUNT(known); k++)
            tenon_suggestion_offer(&suggestion, known[k]);
        assert_string_equal(suggestion.best ? suggestion.best : "nothing", rows[i][1]);
    }
}

static void merging_notes_adds_only_new_ones(void **state)
{
    tenon_notes held = {0};
    tenon_notes more = {0};
    for (int i = 0; i < 20; i++) {
        tenon_notes_add(&held, *state, "code", TENON_STR("/a"), "%d", i);
        tenon_notes_add(&more, *state, "code", i == 7 ? TENON_STR("/b") : TENON_STR("/a"), "%d", i);
    }
    tenon_notes_merge(&held, *state, &more);
    assert_int_equal(held.count, 21);
    assert_string_equal(held.items[20].path.ptr, "/b");
}

static void every_limit_has_a_name_and_a_default_in_range(void **state)
{
    (void)state;
    size_t count = 0;
    for (const tenon_limit *limit = tenon_limit_table; limit->name; limit++, count++)
        assert_in_range(*(const size_t *)((const char *)&tenon_limits_default + limit->offset), 1,
                        limit->most);
    assert_int_equal(count * sizeof(size_t), sizeof(tenon_limits));
}

static void paths_start_from_the_file_that_names_them(void **state)
{
    assert_string_equal(tenon_path_beside(*state, "a/b.yaml", "../c"), "a/../c");
    assert_string_equal(tenon_path_beside(*state, "b.yaml", "c"), "c");
    assert_string_equal(tenon_path_beside(*state, "a/b.yaml", "/c"), "/c");
}

static void modes_are_read_by_their_names(void **state)
{
    (void)state;
    tenon_mode mode;
    for (unsigned bit = 1; bit < TENON_MODES_ALL; bit *= 2)
        assert_true(tenon_mode_parse(&mode, tenon_str_of(tenon_mode_name(bit))) && mode == bit);
    assert_false(tenon_mode_parse(&mode, TENON_STR("tools")));
}

static void digests_are_sha256(void **state)
{
    (void)state;
    tenon_digest digest;
    assert_int_equal(tenon_digest_of(&digest, TENON_STR("abc"), NULL), TENON_OK);
    assert_string_equal(digest.hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(allocations_are_aligned_and_apart),
        arena_test(an_arena_remembers_failure_until_it_is_reset),
        arena_test(cleanups_run_once_and_last_first),
        arena_test(an_arena_may_live_in_itself),
        arena_test(a_buffer_stops_at_its_ceiling),
        arena_test(positions_count_characters_and_every_line_end),
        arena_test(a_message_may_quote_itself_and_is_cut_between_characters),
        arena_test(text_keeps_its_length),
        arena_test(suggests_only_what_is_close),
        arena_test(merging_notes_adds_only_new_ones),
        arena_test(every_limit_has_a_name_and_a_default_in_range),
        arena_test(paths_start_from_the_file_that_names_them),
        arena_test(modes_are_read_by_their_names),
        arena_test(digests_are_sha256),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
