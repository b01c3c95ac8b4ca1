/* Any binary event stream decodes to the same reply however it is split, and a damaged frame is
 * never read. The input is a body. Few mutations would keep their checksums right, so it is also
 * decoded with those made right. */
#include "reply_property.h"
#include "wire/event_stream.h"

enum {
    PRELUDE = 12,
    CHECKSUM = 4,
};

static void put_checksum(unsigned char *frame, size_t len)
{
    uint32_t crc = tenon_crc32((tenon_str){(const char *)frame, len});
    for (size_t i = 0; i < CHECKSUM; i++)
        frame[len + i] = (unsigned char)(crc >> (24 - 8 * i));
}

static void correct_checksums(unsigned char *body, size_t size)
{
    while (size >= PRELUDE) {
        size_t len = (size_t)body[0] << 24 | (size_t)body[1] << 16 | (size_t)body[2] << 8 | body[3];
        put_checksum(body, PRELUDE - CHECKSUM);
        if (len < PRELUDE + CHECKSUM || len > size)
            return;
        put_checksum(body, len - CHECKSUM);
        body += len;
        size -= len;
    }
}

static void check_splits(tenon_arena *arena, const script *s)
{
    const tenon_reply *whole = script_decode_whole(arena, s);
    REQUIRE(whole != NULL);
    check_splits_and_repair(arena, s, whole);
}

/* How far into `body` the frames that can be read go. */
static size_t readable_bytes(tenon_str body)
{
    tenon_framer framer = {.data = TENON_BUF_INIT};
    tenon_str payload;
    while (tenon_frame_event_stream(&payload, &framer, body, true))
        REQUIRE(framer.start <= body.len);
    tenon_buf_release(&framer.data);
    return framer.start;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_arena lasting;
    static script s;
    const tenon_catalog *catalog;
    if (!s.adapter) {
        REQUIRE(tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
        REQUIRE(script_read(&s, &lasting, catalog, TENON_STR("bedrock/claude-m tool 200\n")));
        s.limits.reply_bytes = 2048;
    }
    if (size < 2 || data[0] > 1)
        return 0; /* text, which fuzz_stream.c covers */
    tenon_arena arena = TENON_ARENA_INIT;
    unsigned char *body = tenon_arena_alloc(&arena, size);
    REQUIRE(body != NULL);
    memcpy(body, data, size);
    s.body = (tenon_str){(const char *)body, size};
    check_splits(&arena, &s);
    correct_checksums(body, size);
    check_splits(&arena, &s);

    size_t readable = readable_bytes(s.body);
    if (readable > 0) {
        size_t damaged = 1 + size % (readable - 1);
        body[damaged] ^= 0x10;
        REQUIRE(readable_bytes(s.body) <= damaged);
    }
    tenon_arena_release(&arena);
    return 0;
}
