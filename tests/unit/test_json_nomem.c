/* Reading, copying and writing survive the failure of any one allocation. */
#include "support/arena.h"
#include "support/nomem.h"
#include "json/document.h"
#include "json/reader.h"
#include "json/writer.h"

typedef struct sample {
    const char *text;
    const char *written;
} sample;

static tenon_status check_and_release(tenon_status status, tenon_arena *arena,
                                      const tenon_json *value, const sample *expected)
{
    if (status == TENON_OK) {
        tenon_json copy = tenon_json_copy(arena, value);
        tenon_str written = tenon_json_dump(arena, &copy);
        status = tenon_arena_check(arena, NULL);
        if (status == TENON_OK)
            assert_string_equal(written.ptr, expected->written);
    }
    tenon_arena_release(arena);
    return status;
}

static tenon_status read_whole(void *data)
{
    const sample *given = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_source source = {"f.yaml", tenon_str_of(given->text)};
    tenon_json value;
    tenon_status status = tenon_document_read(&value, &arena, &source, NULL, NULL);
    return check_and_release(status, &arena, &value, given);
}

static tenon_status read_in_pieces(void *data)
{
    const sample *given = data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json_reader *reader = tenon_json_reader_new(&arena, NULL);
    for (const char *at = given->text; reader && *at; at++)
        tenon_json_reader_feed(reader, (tenon_str){at, 1}, NULL);
    tenon_json value;
    tenon_status status = reader ? tenon_json_reader_finish(&value, reader, NULL) : TENON_ERR_NOMEM;
    return check_and_release(status, &arena, &value, given);
}

static void json_that_outgrows_every_first_buffer(void **state)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "{\"deep\":%s,\"long\":[%s]", nested(*state, "[", "1", "]", 40),
                     nested(*state, "null,", "\"end\"", "", 600));
    for (int i = 0; i < 30; i++)
        tenon_buf_printf(&text, ",\"k%d\":true", i);
    tenon_buf_putc(&text, '}');
    const char *json = tenon_buf_finish(&text, *state).ptr;
    fail_each_allocation(read_whole, &(sample){json, json});
    fail_each_allocation(read_in_pieces, &(sample){json, json});
}

static void yaml_with_anchors_and_merges(void **state)
{
    (void)state;
    fail_each_allocation(read_whole,
                         &(sample){"a: &a {x: +1, y: [0x10]}\nb: {x: no, <<: *a}\n",
                                   "{\"a\":{\"x\":1,\"y\":[16]},\"b\":{\"x\":\"no\",\"y\":[16]}}"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(json_that_outgrows_every_first_buffer),
        cmocka_unit_test(yaml_with_anchors_and_merges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
