/* Seeded replies in many forms: whatever recovery accepts is the value that was put in. */
#include "../../fuzz/answer_property.h"
#include "support/arena.h"

enum {
    SAMPLES = 30000
};

static void recovery_gives_back_the_value_or_nothing(void **state)
{
    const tenon_catalog *catalog;
    const tenon_model *model;
    const tenon_prepared *prepared[PROPERTY_CONTRACTS];
    assert_int_equal(tenon_catalog_load(&catalog, *state, NULL, NULL, NULL), TENON_OK);
    assert_int_equal(tenon_catalog_model(&model, *state, catalog, "openai/gpt-4.1", NULL),
                     TENON_OK);
    assert_true(prepare_property(prepared, *state, model));
    size_t damaged = 0;
    size_t faults = 0;
    for (size_t seed = 0; seed < SAMPLES && faults < 20; seed++) {
        tenon_arena arena = TENON_ARENA_INIT;
        sample s = {.arena = &arena, .seed = seed * 0x9E3779B97F4A7C15U};
        const tenon_prepared *one = prepared[seed % PROPERTY_CONTRACTS];
        const char *fault = check_property(&s, one);
        if (fault)
            print_error("seed %zu, %s mode, schema %zu: %s:\n%s\n\n", seed,
                        tenon_mode_name(one->compiled->mode),
                        seed % PROPERTY_CONTRACTS / TENON_COUNT(property_modes), fault, s.text);
        faults += fault != NULL;
        damaged += s.must_fail;
        tenon_arena_release(&arena);
    }
    assert_int_equal(faults, 0);
    assert_in_range(damaged, SAMPLES / 4, SAMPLES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {arena_test(recovery_gives_back_the_value_or_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
