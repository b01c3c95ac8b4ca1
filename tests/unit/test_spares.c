#include "base/spares.h"

#include <stdlib.h>

#include "support/arena.h"

static void blocks_keep_their_contents_as_they_grow_and_shrink(void **state)
{
    (void)state;
    unsigned char *blocks[7] = {0};
    size_t sizes[TENON_COUNT(blocks)] = {0};
    tenon_spares_keep(200000);
    for (size_t step = 0; step < 20000; step++) {
        size_t i = step % TENON_COUNT(blocks);
        size_t size = 1 + step * step % 4999;
        blocks[i] = tenon_realloc(blocks[i], size);
        size_t same = 0;
        while (same < sizes[i] && same < size && blocks[i][same] == i)
            same++;
        assert_int_equal(same, sizes[i] < size ? sizes[i] : size);
        memset(blocks[i], (int)i, size);
        sizes[i] = size;
        tenon_free(memset(tenon_malloc(5000 - size), 0xFF, 5000 - size));
    }
    for (size_t i = 0; i < TENON_COUNT(blocks); i++)
        free(blocks[i]);
    tenon_spares_keep(0);
}

static void a_freed_block_is_used_again_and_zeroed(void **state)
{
    (void)state;
    bool keeps = tenon_spares_keep(20000);
#if defined(__GLIBC__) && !defined(TENON_ASAN)
    assert_true(keeps);
#else
    assert_false(keeps);
#endif
    char *block = memset(tenon_malloc(3000), 1, 3000);
    uintptr_t address = (uintptr_t)block;
    tenon_free(block);
    void *volatile other = malloc(3000); /* it would get the block, had that been freed */
    block = tenon_calloc(599, 5);
    assert_true(!keeps || (uintptr_t)block == address);
    assert_null(memchr(block, 1, 2995));
    free(other);
    tenon_free(block);
    tenon_free(NULL);
    assert_false(tenon_spares_keep(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_keep_their_contents_as_they_grow_and_shrink),
        cmocka_unit_test(a_freed_block_is_used_again_and_zeroed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
