#include "gateway/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "gateway/http_library.h"

enum {
    MAX_HEADERS = 200,
    SHORT_HEAD_BYTES = 2048,
    CHUNK_LINE_BYTES = 1024, /* also of each trailer */
    /* The lines around chunks may take this much, and as much as chunks of one byte each need. */
    FRAMING_BYTES = 16384,
    FRAMING_PER_BYTE = 5,
    LENGTH_DIGITS = 18,
};

typedef enum chunk_part {
    SIZE_LINE,
    DATA,
    DATA_END,
    TRAILER,
} chunk_part;

struct gw_parser {
    gw_library library;
    tenon_arena *arena;
    const char *problem;

    size_t scanned; /* bytes of an unfinished head that hold no further line feed */
    size_t line_start;
    gw_head *head; /* NULL once it is whole, so that trailers are ignored */
    tenon_str target;

    chunk_part part;
    uint64_t data_left;
    uint64_t data_bytes;
    uint64_t framing_bytes;
    tenon_buf *body;
    bool complete;
};

/* The head is parsed in one piece, so the parts of one value are adjacent. */
static void extend(tenon_str *text, const char *at, size_t len)
{
    const char *start = text->len > 0 ? text->ptr : at;
    if (len > 0)
        *text = (tenon_str){start, (size_t)(at + len - start)};
}

static int on_url(gw_library *library, const char *at, size_t len)
{
    extend(&((gw_parser *)library->data)->target, at, len);
    return 0;
}

static int on_header_name(gw_library *library, const char *at, size_t len)
{
    gw_parser *parser = library->data;
    gw_head *head = parser->head;
    if (!head)
        return 0;
    if (head->headers.count == MAX_HEADERS) {
        parser->problem = "it has over 200 headers";
        return -1;
    }
    gw_header *header = TENON_PUSH(parser->arena, &head->headers);
    if (header)
        *header = (gw_header){{at, len}, {at + len, 0}};
    return header ? 0 : -1;
}

static int on_header_value(gw_library *library, const char *at, size_t len)
{
    gw_head *head = ((gw_parser *)library->data)->head;
    if (head && head->headers.count > 0)
        extend(&head->headers.items[head->headers.count - 1].value, at, len);
    return 0;
}

static int on_headers_complete(gw_library *library)
{
    gw_parser *parser = library->data;
    if (parser->head)
        parser->head->keep_alive = gw_library_keeps_alive(library);
    parser->head = NULL;
    return 0;
}

static int on_chunk_header(gw_library *library)
{
    ((gw_parser *)library->data)->data_left = library->content_length;
    return 0;
}

static int on_body(gw_library *library, const char *at, size_t len)
{
    tenon_buf *body = ((gw_parser *)library->data)->body;
    if (body)
        tenon_buf_add(body, (tenon_str){at, len});
    return 0;
}

static int on_message_complete(gw_library *library)
{
    ((gw_parser *)library->data)->complete = true;
    return 0;
}

static const gw_library_settings settings = {
    .on_url = on_url,
    .on_header_field = on_header_name,
    .on_header_value = on_header_value,
    .on_headers_complete = on_headers_complete,
    .on_chunk_header = on_chunk_header,
    .on_body = on_body,
    .on_message_complete = on_message_complete,
};

gw_parser *gw_parser_new(tenon_arena *arena)
{
    gw_parser *parser = tenon_arena_zalloc(arena, sizeof *parser);
    if (parser) {
        gw_library_init(&parser->library, &settings);
        parser->library.data = parser;
        parser->arena = arena;
    }
    return parser;
}

uint64_t gw_parser_declared_bytes(const gw_parser *parser)
{
    uint64_t sum = parser->data_bytes + parser->data_left;
    return sum < parser->data_left ? UINT64_MAX : sum;
}

const char *gw_parser_problem(const gw_parser *parser)
{
    return parser->problem;
}

static gw_parse_status refuse(gw_parser *parser, const char *problem)
{
    if (!parser->problem)
        parser->problem = problem;
    return GW_PARSE_MALFORMED;
}

/* What is wrong with a line that ends in a line feed, or NULL. A proxy in front could read such a
 * line differently, and so be made to pass a second request inside the first. */
static const char *line_problem(tenon_str line)
{
    if (line.len < 2 || memchr(line.ptr, '\r', line.len) != line.ptr + line.len - 2)
        return "each line must end in CR LF, and hold no other CR";
    if (line.ptr[0] == ' ' || line.ptr[0] == '\t')
        return "a line starts with white space; headers may not be folded";
    bool has_control = false;
    for (size_t i = 0; i < line.len - 2; i++) {
        unsigned char c = (unsigned char)line.ptr[i];
        has_control |= (c < ' ' && c != '\t') || c == 0x7F;
    }
    return has_control ? "a line holds a control character" : NULL;
}

static bool is_header_line(tenon_str line)
{
    size_t len = 0;
    while (isalnum((unsigned char)line.ptr[len]) || strchr("-_!#$%&'*+.^`|~", line.ptr[len]))
        len++;
    return len > 0 && line.ptr[len] == ':';
}

/* Check each new line. With GW_PARSE_DONE, the head is the first `scanned` bytes. */
static gw_parse_status find_end_of_head(gw_parser *parser, tenon_str input)
{
    size_t len = input.len < GW_HEAD_BYTES ? input.len : GW_HEAD_BYTES;
    for (const char *end;
         (end = memchr(input.ptr + parser->scanned, '\n', len - parser->scanned));) {
        size_t start = parser->line_start;
        parser->scanned = parser->line_start = (size_t)(end - input.ptr) + 1;
        tenon_str line = {input.ptr + start, parser->scanned - start};
        const char *problem = line_problem(line);
        if (problem)
            return refuse(parser, problem);
        if (line.len == 2)
            return GW_PARSE_DONE;
        if (start > 0 && !is_header_line(line))
            return refuse(parser, "a header is not of the form `Name: value`");
        if (start == 0 && !tenon_str_ends_with(line, " HTTP/1.1\r\n") &&
            !tenon_str_ends_with(line, " HTTP/1.0\r\n"))
            return refuse(parser, "its first line must be `METHOD /path HTTP/1.1`");
    }
    parser->scanned = len;
    return len < GW_HEAD_BYTES ? GW_PARSE_MORE : refuse(parser, "its headers are over 65536 bytes");
}

static bool is_named(const gw_header *header, const char *name)
{
    return header->name.len == strlen(name) && strcasecmp(header->name.ptr, name) == 0;
}

/* The text is in the parser's own copy of the head, and a delimiter follows it. */
static void terminate(tenon_str text)
{
    ((char *)text.ptr)[text.len] = '\0';
}

static gw_parse_status read_headers(gw_head *head, gw_parser *parser)
{
    size_t framings = 0;
    size_t hosts = 0;
    size_t keys = 0;
    for (size_t i = 0; i < head->headers.count; i++) {
        gw_header *header = &head->headers.items[i];
        tenon_str value = header->value = tenon_str_trim(header->value);
        terminate(header->name);
        terminate(value);
        if (is_named(header, "Content-Length")) {
            if (value.len == 0 || value.len > LENGTH_DIGITS ||
                value.ptr[strspn(value.ptr, "0123456789")])
                return refuse(parser, "Content-Length must be one whole number");
            head->length = strtoull(value.ptr, NULL, 10);
            framings++;
        } else if (is_named(header, "Transfer-Encoding")) {
            if (strcasecmp(value.ptr, "chunked") != 0 || head->is_http_1_0)
                return refuse(parser, "Transfer-Encoding must be `chunked`, with HTTP/1.1");
            head->chunked = true;
            framings++;
        } else if (is_named(header, "Expect")) {
            head->expects_continue =
                !head->is_http_1_0 && strcasecmp(value.ptr, "100-continue") == 0;
        }
        hosts += is_named(header, "Host");
        keys += is_named(header, "Authorization");
    }
    if (framings > 1)
        return refuse(parser, "it gives its length more than once");
    return hosts > 1 || keys > 1 ? refuse(parser, "it repeats Host or Authorization")
                                 : GW_PARSE_DONE;
}

static void read_target(gw_head *head, tenon_str target)
{
    terminate(target);
    const char *path = target.ptr;
    const char *authority = *path == '/' ? NULL : strstr(path, "://"); /* as sent to a proxy */
    if (authority)
        path = authority + 3 + strcspn(authority + 3, "/?#");
    head->path = (tenon_str){path, strcspn(path, "?#")};
    const char *query = path + head->path.len;
    query += *query == '?';
    head->query = (tenon_str){query, strcspn(query, "#")};
}

/* A long text would make the arena's next chunk twice its size. That could be refused for lack of
 * memory, which must not happen to an ordinary head, so the text gets a block of its own. */
static tenon_str keep_head(tenon_arena *arena, tenon_str text)
{
    if (text.len < SHORT_HEAD_BYTES)
        return tenon_arena_copy(arena, text);
    tenon_buf copy = TENON_BUF_INIT;
    tenon_buf_add(&copy, text);
    return tenon_buf_finish(&copy, arena);
}

gw_parse_status gw_parser_read_head(gw_head *out, gw_parser *parser, tenon_str *input)
{
    /* Some clients end a body with an extra line break. */
    while (tenon_str_starts_with(*input, "\r\n"))
        *input = tenon_str_skip(*input, 2);
    if (input->len == 0 || tenon_str_is(*input, "\r"))
        return GW_PARSE_MORE;
    if (input->ptr[0] < 'A' || input->ptr[0] > 'Z')
        return refuse(parser,
                      "it does not start with a method; the gateway has no TLS, so use http://");
    gw_parse_status status = find_end_of_head(parser, *input);
    if (status != GW_PARSE_DONE)
        return status;

    tenon_str text = keep_head(parser->arena, (tenon_str){input->ptr, parser->scanned});
    *input = tenon_str_skip(*input, parser->scanned);
    parser->head = out;
    bool parsed =
        text.len > 0 && gw_library_execute(&parser->library, &settings, text.ptr, text.len);
    if (parser->arena->failed)
        return GW_PARSE_NO_ROOM;
    if (!parsed || parser->head || parser->target.len == 0)
        return refuse(parser, "its method, path or length is not valid");
    terminate((tenon_str){text.ptr, strcspn(text.ptr, " ")});
    out->method = text.ptr;
    out->is_http_1_0 = parser->library.http_minor == 0;
    read_target(out, parser->target);
    return read_headers(out, parser);
}

static const char *chunk_line_problem(const gw_parser *parser, tenon_str line)
{
    const char *problem = line_problem(line);
    if (problem)
        return problem;
    if (parser->framing_bytes > FRAMING_BYTES + FRAMING_PER_BYTE * parser->data_bytes)
        return "its chunk extensions or trailers are too long";
    if (parser->part == DATA_END)
        return line.len == 2 ? NULL : "a chunk is longer than its size says";
    if (parser->part == TRAILER)
        return line.len == 2 || is_header_line(line) ? NULL
                                                     : "a trailer is not of the form `Name: value`";
    size_t digits = 0;
    while (isxdigit((unsigned char)line.ptr[digits]))
        digits++;
    bool ends = line.ptr[digits] == '\r' || line.ptr[digits] == ';';
    return digits > 0 && ends ? NULL : "a chunk's size must be a hexadecimal number";
}

/* The library gets one line or one run of data at a time, so each line is checked before it. */
gw_parse_status gw_parser_read_chunks(tenon_buf *out, gw_parser *parser, tenon_str *input)
{
    parser->body = out;
    while (!parser->complete && input->len > 0) {
        tenon_str piece = *input;
        if (parser->part == DATA) {
            piece.len = piece.len < parser->data_left ? piece.len : (size_t)parser->data_left;
            parser->data_left -= piece.len;
            parser->data_bytes += piece.len;
        } else {
            const char *end = memchr(piece.ptr, '\n',
                                     piece.len < CHUNK_LINE_BYTES ? piece.len : CHUNK_LINE_BYTES);
            if (!end)
                return piece.len < CHUNK_LINE_BYTES
                           ? GW_PARSE_MORE
                           : refuse(parser, "a line between chunks is over 1024 bytes");
            piece.len = (size_t)(end - piece.ptr) + 1;
            parser->framing_bytes += piece.len;
            const char *problem = chunk_line_problem(parser, piece);
            if (problem)
                return refuse(parser, problem);
        }
        *input = tenon_str_skip(*input, piece.len);
        if (!gw_library_execute(&parser->library, &settings, piece.ptr, piece.len))
            return refuse(parser, "its chunks are not valid");
        if (out->status != TENON_OK)
            return GW_PARSE_NO_ROOM;
        if (parser->part == SIZE_LINE)
            parser->part = parser->data_left > 0 ? DATA : TRAILER;
        else if (parser->part == DATA_END)
            parser->part = SIZE_LINE;
        else if (parser->part == DATA && parser->data_left == 0)
            parser->part = DATA_END;
    }
    return parser->complete ? GW_PARSE_DONE : GW_PARSE_MORE;
}

const char *gw_head_header(const gw_head *head, const char *name)
{
    for (size_t i = 0; i < head->headers.count; i++) {
        if (is_named(&head->headers.items[i], name))
            return head->headers.items[i].value.ptr;
    }
    return NULL;
}

/* `plus` is what a plus sign stands for. */
static tenon_str decode(tenon_arena *arena, tenon_str text, char plus)
{
    char *decoded = tenon_arena_alloc(arena, text.len + 1);
    size_t len = 0;
    if (!decoded)
        return TENON_STR("");
    for (size_t i = 0; i < text.len; i++) {
        const char *at = text.ptr + i;
        if (*at == '%' && i + 2 < text.len && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2])) {
            decoded[len++] = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            decoded[len++] = (char)(*at == '+' ? plus : *at);
        }
    }
    decoded[len] = '\0';
    return (tenon_str){decoded, len};
}

tenon_str gw_head_path(const gw_head *head, tenon_arena *arena)
{
    return decode(arena, head->path, '+');
}

const char *gw_head_query(const gw_head *head, tenon_arena *arena, const char *name)
{
    size_t name_len = strlen(name);
    for (tenon_str rest = head->query; rest.len > 0;) {
        const char *end = memchr(rest.ptr, '&', rest.len);
        tenon_str pair = {rest.ptr, end ? (size_t)(end - rest.ptr) : rest.len};
        if (pair.len > name_len && pair.ptr[name_len] == '=' && tenon_str_starts_with(pair, name))
            return decode(arena, tenon_str_skip(pair, name_len + 1), ' ').ptr;
        rest = tenon_str_skip(rest, pair.len + (end != NULL));
    }
    return NULL;
}
