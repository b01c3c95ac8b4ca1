/* Any bytes, as JSON whole, as JSON in pieces and as YAML. The ways of reading must agree, and what
 * is read must come back the same from the text that is written for it. */
#include "require.h"
#include "json/document.h"
#include "json/reader.h"
#include "json/writer.h"

static void check_round_trip(tenon_arena *arena, const tenon_json *value)
{
    tenon_buf pretty = TENON_BUF_INIT;
    tenon_json_write_pretty(&pretty, value);
    tenon_json again;
    REQUIRE(tenon_json_read(&again, arena, tenon_buf_finish(&pretty, arena), NULL, NULL) ==
            TENON_OK);
    REQUIRE(tenon_json_equal(value, &again, arena));
    REQUIRE(tenon_json_hash(value) == tenon_json_hash(&again));
    REQUIRE(tenon_str_equal(tenon_json_dump(arena, value), tenon_json_dump(arena, &again)));
}

static void check_error(const tenon_error *err, tenon_str text)
{
    tenon_str message = tenon_str_of(err->message);
    REQUIRE(err->offset <= text.len);
    REQUIRE(message.len > 0 && tenon_str_utf8_prefix(message) == message.len);
    for (size_t i = 0; i < message.len; i++)
        REQUIRE((unsigned char)message.ptr[i] >= ' ');
}

static tenon_status read_in_pieces(tenon_json *out, tenon_arena *arena, tenon_str text,
                                   tenon_error *err)
{
    tenon_json_reader *reader = tenon_json_reader_new(arena, NULL);
    size_t most = 1 + text.len % 23;
    tenon_status status = TENON_OK;
    while (status == TENON_OK && text.len > 0) {
        tenon_str piece = {text.ptr, most < text.len ? most : text.len};
        status = tenon_json_reader_feed(reader, piece, err);
        tenon_str unfinished;
        if (status == TENON_OK && tenon_json_reader_string(&unfinished, reader))
            REQUIRE(tenon_str_utf8_prefix(unfinished) == unfinished.len);
        text = tenon_str_skip(text, piece.len);
    }
    return status == TENON_OK ? tenon_json_reader_finish(out, reader, err) : status;
}

static void check_json(tenon_arena *arena, tenon_str text)
{
    tenon_json whole;
    tenon_json pieced = tenon_json_null();
    tenon_error whole_error;
    tenon_error pieced_error;
    tenon_status status = tenon_json_read(&whole, arena, text, NULL, &whole_error);
    REQUIRE(read_in_pieces(&pieced, arena, text, &pieced_error) == status);
    if (status == TENON_OK) {
        REQUIRE(tenon_str_equal(tenon_json_dump(arena, &whole), tenon_json_dump(arena, &pieced)));
        check_round_trip(arena, &whole);
    } else {
        REQUIRE(whole_error.offset == pieced_error.offset);
        check_error(&whole_error, text);
        check_error(&pieced_error, text);
    }
    size_t end = 0;
    if (tenon_json_read_prefix(&whole, &end, arena, text, NULL, NULL) == TENON_OK)
        REQUIRE(end <= text.len);
    else
        REQUIRE(status != TENON_OK);
}

static void check_yaml(tenon_arena *arena, tenon_str text)
{
    tenon_json value;
    tenon_error err;
    if (tenon_document_read(&value, arena, &(tenon_source){"f.yaml", text}, NULL, &err) == TENON_OK)
        check_round_trip(arena, &value);
    else
        check_error(&err, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_str text = {(const char *)data, size};
    check_json(&arena, text);
    check_yaml(&arena, text);
    tenon_arena_release(&arena);
    return 0;
}
