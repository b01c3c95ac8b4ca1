/* A wire format can bring framing of its own, as a binary stream needs. */
#include "support/unit.h"

#include "support/decoding.h"
#include "wire/adapter.h"

/* Each frame is a byte of length, the payload, and a zero byte that stands for a checksum. */
static bool frame_binary(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended)
{
    (void)ended;
    framer->framing = TENON_FRAMING_EVENTS;
    tenon_str rest = tenon_str_skip(body, framer->start);
    if (rest.len == 0 || rest.len < (size_t)(unsigned char)rest.ptr[0] + 2)
        return false;
    *payload = (tenon_str){rest.ptr + 1, (unsigned char)rest.ptr[0]};
    if (rest.ptr[payload->len + 1] != 0) {
        framer->fault = "a checksum is wrong";
        return false;
    }
    framer->start += payload->len + 2;
    return true;
}

static void a_binary_stream_is_decoded_through_the_hook(void **state)
{
    static const char *const events[] = {
        "{\"choices\":[{\"delta\":{\"content\":\"[1,\"}}]}",
        "{\"choices\":[{\"delta\":{\"content\":\"2]\"},\"finish_reason\":\"stop\"}]}",
        "[DONE]",
    };
    (void)state;
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_catalog *catalog;
    script s;
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    assert_true(script_read(&s, &arena, catalog, TENON_STR("openai/m json 200\n")));
    tenon_adapter adapter = tenon_adapter_openai_chat;
    adapter.frame = frame_binary;
    s.adapter = &adapter;
    tenon_buf body = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_COUNT(events); i++)
        tenon_buf_printf(&body, "%c%s%c", (int)strlen(events[i]), events[i], 0);
    s.body = tenon_buf_str(&body);

    for (size_t piece = 1; piece <= body.len; piece++) {
        const tenon_reply *reply = script_decode(&arena, &s, piece, piece);
        assert_int_equal(reply->outcome, TENON_OUTCOME_OK);
        assert_string_equal(reply->text.ptr, "[1,2]");
    }
    s.body.len--;
    assert_string_equal(script_decode_whole(&arena, &s)->code, "incomplete_reply");
    s.body.len++;
    body.data[body.len - 1] = 1;
    assert_string_equal(script_decode_whole(&arena, &s)->code, "malformed_reply");
    tenon_buf_release(&body);
    tenon_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binary_stream_is_decoded_through_the_hook),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
