#include "base/lru.h"
#include "support/unit.h"

typedef struct number {
    tenon_lru_entry entry;
    int value;
} number;

static void count_release(void *released)
{
    ++*(int *)released;
}

static void put(tenon_lru *cache, const char *key, int value, size_t bytes, int *released)
{
    number *made = tenon_shared_new(sizeof *made);
    assert_non_null(made);
    made->value = value;
    tenon_arena_defer(&made->entry.shared.arena, count_release, released);
    tenon_lru_put(cache, tenon_str_of(key), made, bytes);
    tenon_shared_release(made);
}

/* 0 if there is none. */
static int get(tenon_lru *cache, const char *key)
{
    tenon_arena holder = TENON_ARENA_INIT;
    const number *found = tenon_lru_find(cache, &holder, tenon_str_of(key));
    int value = found ? found->value : 0;
    tenon_arena_release(&holder);
    return value;
}

static void the_least_recently_used_entry_goes_first(void **state)
{
    (void)state;
    tenon_lru cache;
    int released = 0;
    tenon_lru_init(&cache, (tenon_lru_limits){.entries = 2, .bytes = SIZE_MAX});
    put(&cache, "a", 1, 0, &released);
    put(&cache, "b", 2, 0, &released);
    assert_int_equal(get(&cache, "a"), 1);
    put(&cache, "c", 3, 0, &released);
    assert_int_equal(get(&cache, "b"), 0);
    assert_int_equal(get(&cache, "a"), 1);
    assert_int_equal(get(&cache, "c"), 3);
    assert_int_equal(released, 1);
    tenon_lru_release(&cache);
    assert_int_equal(released, 3);
}

static void bytes_are_bounded_past_the_entries_of_any_size(void **state)
{
    (void)state;
    tenon_lru cache;
    int released = 0;
    tenon_lru_init(&cache,
                   (tenon_lru_limits){.entries = 9, .bytes = 1 << 20, .entries_of_any_size = 2});
    put(&cache, "a", 1, 1 << 21, &released);
    put(&cache, "b", 2, 1 << 21, &released);
    assert_int_equal(released, 0);
    put(&cache, "c", 3, 0, &released);
    put(&cache, "d", 4, 0, &released);
    put(&cache, "e", 5, 0, &released);
    assert_int_equal(released, 2);
    assert_int_equal(get(&cache, "c"), 3);
    tenon_lru_release(&cache);
}

static void a_replaced_entry_lasts_while_it_is_held(void **state)
{
    (void)state;
    tenon_lru cache;
    tenon_arena holder = TENON_ARENA_INIT;
    int released = 0;
    tenon_lru_init(&cache, (tenon_lru_limits){.entries = 9, .bytes = SIZE_MAX});
    put(&cache, "a", 1, 0, &released);
    const number *held = tenon_lru_find(&cache, &holder, TENON_STR("a"));
    put(&cache, "a", 2, 0, &released);
    assert_int_equal(get(&cache, "a"), 2);
    assert_int_equal(cache.count, 1);
    tenon_lru_release(&cache);
    assert_int_equal(held->value, 1);
    assert_int_equal(released, 1);
    tenon_arena_release(&holder);
    assert_int_equal(released, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_entry_goes_first),
        cmocka_unit_test(bytes_are_bounded_past_the_entries_of_any_size),
        cmocka_unit_test(a_replaced_entry_lasts_while_it_is_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
