/* What arenas, buffers and the JSON reader charge to an account. */
#include "base/memory.h"

#include "base/buf.h"
#include "support/arena.h"
#include "json/reader.h"
#include "json/writer.h"

typedef struct counter {
    tenon_memory_account account;
    size_t limit;
    size_t held;
    size_t peak;
} counter;

static bool charge(tenon_memory_account *account, size_t bytes, bool forced)
{
    counter *count = (counter *)account;
    if (!forced && count->held + bytes > count->limit)
        return false;
    count->held += bytes;
    count->peak = count->held > count->peak ? count->held : count->peak;
    return true;
}

static void refund(tenon_memory_account *account, size_t bytes)
{
    ((counter *)account)->held -= bytes;
}

static void a_block_stays_with_its_account(void **state)
{
    (void)state;
    counter count = {{charge, refund}, .limit = 100000};
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf buf = TENON_BUF_INIT;
    tenon_memory_account *previous = tenon_memory_enter(&count.account);
    assert_true(tenon_arena_charge(&arena, 20000));
    assert_non_null(tenon_arena_alloc(&arena, 30000));
    tenon_buf_puts(&buf, "kept");
    assert_null(tenon_arena_alloc(&arena, 60000));
    tenon_memory_leave(previous);
    assert_in_range(count.held, 50000, 60000);

    assert_non_null(tenon_arena_alloc(&arena, 500000));
    assert_null(tenon_buf_reserve(&buf, 60000));
    assert_string_equal(buf.data, "kept");
    tenon_buf_release(&buf);
    tenon_arena_release(&arena);
    assert_int_equal(count.held, 0);
}

/* Read `text` in place, and give the JSON of the tree or the error's message. */
static const char *read_in_place(size_t *peak, tenon_arena *arena, const char *text)
{
    static const char *const unwanted[] = {"other", "skip", NULL};
    counter count = {{charge, refund}, .limit = SIZE_MAX};
    size_t len = strlen(text);
    char *room = tenon_arena_alloc(arena, len + 2 * TENON_JSON_PADDING);
    tenon_arena tree = TENON_ARENA_INIT;
    tenon_json value;
    tenon_error error;
    memcpy(room + TENON_JSON_PADDING, text, len + 1);
    tenon_memory_account *previous = tenon_memory_enter(&count.account);
    tenon_status status = tenon_json_read_in_place(&value, &tree, room + TENON_JSON_PADDING, len,
                                                   unwanted, NULL, &error);
    tenon_memory_leave(previous);
    const char *written = status == TENON_OK ? tenon_json_dump(arena, &value).ptr
                                             : tenon_arena_printf(arena, "%s", error.message);
    tenon_arena_release(&tree);
    *peak = count.peak;
    return written;
}

static void a_large_unwanted_member_takes_no_tree(void **state)
{
    tenon_arena *arena = *state;
    const char *row =
        tenon_arena_printf(arena, "{\"a\":1,\"k\":[%s", nested(arena, "0,", "", "", 3000));
    const char *const lists[] = {
        nested(arena, "0,", "0", "", 600000),
        nested(arena, "[0],{\"a\":{\"b\":\"\\n\"},\"c\":[]},", "0", "", 50000),
        nested(arena, row, "0", "],\"z\":2}", 200),
    };
    size_t peak;
    for (size_t i = 0; i < TENON_COUNT(lists); i++) {
        const char *text = tenon_arena_printf(
            arena, "{\"a\":[\"\\t\"],\"skip\":{\"k\":[%s]},\"b\":{\"c\":2}}", lists[i]);
        assert_string_equal(read_in_place(&peak, arena, text),
                            "{\"a\":[\"\\t\"],\"skip\":{},\"b\":{\"c\":2}}");
        assert_in_range(peak, 0, 2 << 20);
        text = tenon_arena_printf(arena, "{\"skip\":[1],\"b\":{\"skip\":[%s]}}", lists[i]);
        assert_true(strcmp(read_in_place(&peak, arena, text), text) == 0 && peak > 8 << 20);
        text = tenon_arena_printf(arena, "{\"skip\":[%s,]}", lists[i]);
        assert_holds(read_in_place(&peak, arena, text), "trailing comma");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_stays_with_its_account),
        arena_test(a_large_unwanted_member_takes_no_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
