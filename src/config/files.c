#include "config/files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fork_guard.h"

enum {
    READ_SIZE = 64 * 1024,
    LONGEST_CHARACTER = 4, /* in bytes of UTF-8 */
};

static tenon_status fail_system(const char *name, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", name, strerror(errno));
}

static tenon_status read_descriptor(tenon_buf *out, int descriptor, const char *name, size_t limit,
                                    const char *limit_name, tenon_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return fail_system(name, err);
    if (S_ISDIR(info.st_mode))
        return tenon_fail(err, TENON_ERR_IO, "%s is a folder; name a file", name);
    size_t size = S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    while (size <= limit && out->len <= limit) {
        /* One byte past the size, so that the read which finds the end needs no more room. */
        size_t wanted = size > 0 && out->len <= size ? size + 1 - out->len : READ_SIZE;
        char *room = tenon_buf_reserve(out, wanted);
        if (!room)
            return tenon_buf_check(out, name, err);
        ssize_t count = read(descriptor, room, wanted);
        if (count < 0 && errno != EINTR)
            return fail_system(name, err);
        tenon_buf_commit(out, count > 0 ? (size_t)count : 0);
        if (count == 0)
            return TENON_OK;
    }
    return tenon_fail(err, TENON_ERR_LIMIT, "%s is larger than limits.%s (%zu bytes)", name,
                      limit_name, limit);
}

/* NULL is standard input. */
static tenon_status read_bytes(tenon_str *out, tenon_arena *arena, const char *path, size_t limit,
                               const char *limit_name, tenon_error *err)
{
    const char *name = path ? path : "standard input";
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (descriptor < 0)
        return fail_system(name, err);
    tenon_buf bytes = TENON_BUF_INIT;
    tenon_status status = read_descriptor(&bytes, descriptor, name, limit, limit_name, err);
    if (path)
        close(descriptor);
    if (status == TENON_OK) {
        *out = tenon_buf_finish(&bytes, arena);
        status = tenon_arena_check(arena, err);
    }
    tenon_buf_release(&bytes);
    return status;
}

tenon_status tenon_file_read(tenon_str *out, tenon_arena *arena, const char *path, size_t limit,
                             const char *limit_name, tenon_error *err)
{
    return read_bytes(out, arena, strcmp(path, "-") == 0 ? NULL : path, limit, limit_name, err);
}

static tenon_status check_text(const char *name, tenon_str bytes, tenon_error *err)
{
    const char *media_type = tenon_media_type(bytes);
    size_t valid = tenon_str_utf8_prefix(bytes);
    bool has_nul = bytes.len > 0 && memchr(bytes.ptr, '\0', bytes.len);
    if (valid == bytes.len && !has_nul && !tenon_str_starts_with(bytes, "%PDF-"))
        return TENON_OK;
    if (media_type)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is not text but %s; a model takes it as an attachment (--attach, or "
                          "attachments in code)",
                          name, media_type);
    if (has_nul)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s holds NUL bytes, so it is UTF-16 or not text; save it as UTF-8",
                          name);
    tenon_source source = {name, bytes};
    return tenon_fail_at(err, TENON_ERR_INPUT, &source, valid,
                         "byte 0x%02X is not UTF-8; save the file as UTF-8",
                         (unsigned char)bytes.ptr[valid]);
}

tenon_status tenon_text_from_bytes(tenon_str *out, tenon_arena *arena, const char *name,
                                   tenon_str bytes, tenon_error *err)
{
    tenon_status status = check_text(name, bytes, err);
    if (status != TENON_OK)
        return status;
    bytes = tenon_str_without_bom(bytes);
    char *text = tenon_arena_alloc(arena, bytes.len + 1);
    if (!text)
        return tenon_fail_nomem(err);
    const char *first_cr = tenon_str_find(bytes, TENON_STR("\r"));
    size_t len = first_cr ? (size_t)(first_cr - bytes.ptr) : bytes.len;
    if (len > 0)
        memcpy(text, bytes.ptr, len);
    for (size_t i = len; i < bytes.len; i++)
        if (bytes.ptr[i] != '\r' || i + 1 == bytes.len || bytes.ptr[i + 1] != '\n')
            text[len++] = bytes.ptr[i];
    text[len] = '\0';
    *out = (tenon_str){text, len};
    return TENON_OK;
}

tenon_status tenon_text_recode(tenon_str *out, tenon_arena *arena, const char *name,
                               tenon_str bytes, const char *encoding, tenon_error *err)
{
    *out = bytes;
    if (!encoding)
        return TENON_OK;
    tenon_fork_guard_enter();
    iconv_t decoder = iconv_open("UTF-8", encoding);
    bool is_open = (intptr_t)decoder != -1;
    /* An empty name would mean the locale's, and a suffix such as //IGNORE would drop bytes. */
    bool is_known = is_open && *encoding && !strchr(encoding, '/');
    size_t size = bytes.len * LONGEST_CHARACTER;
    char *text = is_known ? tenon_arena_alloc(arena, size + 1) : NULL;
    char *from = (char *)bytes.ptr;
    char *to = text;
    size_t left = bytes.len;
    /* The second call gives a last letter that the decoder holds back for an accent. */
    bool done = text && iconv(decoder, &from, &left, &to, &size) != (size_t)-1 &&
                iconv(decoder, NULL, NULL, &to, &size) != (size_t)-1;
    if (is_open)
        iconv_close(decoder);
    tenon_fork_guard_leave();
    if (!is_known)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "unknown encoding \"%s\"; `iconv -l` lists them, such as windows-1252 "
                          "and utf-16",
                          encoding);
    if (!text)
        return tenon_fail_nomem(err);
    if (!done)
        return tenon_fail(err, TENON_ERR_INPUT, "%s is not %s at byte %zu; check the encoding",
                          name, encoding, bytes.len - left + 1);
    *to = '\0';
    *out = (tenon_str){text, (size_t)(to - text)};
    return TENON_OK;
}

const char *tenon_encoding_advice(const char *refusal)
{
    bool is_about_text = strstr(refusal, "is not UTF-8") || strstr(refusal, "is UTF-16");
    return is_about_text && tenon_str_ends_with(tenon_str_of(refusal), "UTF-8")
               ? ", or name its encoding with --encoding (encoding in code)"
               : "";
}

static tenon_status load_text(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                              const char *path, size_t limit, const char *limit_name,
                              tenon_error *err)
{
    (void)self;
    tenon_status status = read_bytes(out, arena, path, limit, limit_name, err);
    return status == TENON_OK ? check_text(path, *out, err) : status;
}

const tenon_loader tenon_file_loader = {.read = load_text};

tenon_status tenon_contract_read_file(tenon_contract **out, const char *path,
                                      const tenon_schema_options *options, tenon_error *err)
{
    tenon_schema_options chosen = options ? *options : (tenon_schema_options){0};
    if (!chosen.loader)
        chosen.loader = &tenon_file_loader;
    size_t limit = (chosen.limits ? chosen.limits : &tenon_limits_default)->contract_bytes;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_source source = {.name = strcmp(path, "-") == 0 ? "stdin" : path};
    *out = NULL;
    tenon_status status =
        tenon_file_read(&source.text, &scratch, path, limit, "contract_bytes", err);
    if (status == TENON_OK)
        status = check_text(source.name, source.text, err);
    if (status == TENON_OK)
        status = tenon_contract_read(out, &source, &chosen, err);
    tenon_arena_release(&scratch);
    return status;
}
