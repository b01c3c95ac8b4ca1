#include "cli/queue_export.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base64.h"

#include "cli/table.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    /* Each check is one more level of a rule, and a rule's nesting is limited. */
    MOST_CHECKS = 40,
    DEEPEST_CHECK = 16,
};

static bool save(const char *path, tenon_str bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file)
        return false;
    bool whole = bytes.len == 0 || fwrite(bytes.ptr, 1, bytes.len, file) == bytes.len;
    return fclose(file) == 0 && whole;
}

tenon_status cli_save_attachments(tenon_json *paths, tenon_arena *arena,
                                  const tenon_queue_case *queued, const char *folder,
                                  tenon_error *err)
{
    const tenon_json *attachments = tenon_json_get(&queued->details, "attachments");
    *paths = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(attachments); i++) {
        const tenon_json *attachment = &attachments->items[i];
        /* The file is not given the attachment's own name, because a client chose that. */
        const char *type =
            strrchr(tenon_json_text(tenon_json_get(attachment, "media_type")).ptr, '/');
        const char *path = tenon_arena_printf(arena, "%s/%s-%zu.%s", folder, queued->stored.id,
                                              i + 1, type ? type + 1 : "bin");
        tenon_str bytes =
            tenon_base64_decode(arena, tenon_json_text(tenon_json_get(attachment, "base64")));
        if (arena->failed)
            break;
        if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || !save(path, bytes))
            return tenon_fail(err, TENON_ERR_IO, "cannot write %s: %s", path, strerror(errno));
        tenon_json_append(arena, paths, tenon_json_literal(path));
    }
    return tenon_arena_check(arena, err);
}

typedef struct expectation {
    tenon_arena *arena;
    const tenon_schema *schema;
    tenon_buf text;
    size_t checks;
} expectation;

static void expect_equal(expectation *e, const char *subject, const tenon_json *value)
{
    tenon_buf_printf(&e->text, "%s%s == ", e->checks++ > 0 ? " && " : "", subject);
    tenon_json_write(&e->text, value);
}

static const char *member_of(tenon_arena *arena, const char *subject, const tenon_json *key)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    static const char reserved[] = " in true false null ";
    if (key->len > 0 && strspn(key->text, word) == key->len &&
        !strstr(reserved, tenon_arena_printf(arena, " %s ", key->text)))
        return tenon_arena_printf(arena, "%s.%s", subject, key->text);
    return tenon_arena_printf(arena, "%s[%s]", subject, tenon_json_dump(arena, key).ptr);
}

/* Whether the schema lists this string as a choice, which a model could be expected to repeat. */
static bool is_choice(const expectation *e, const tenon_json *text)
{
    for (size_t i = 0; i < e->schema->node_count; i++) {
        const tenon_schema_node *node = e->schema->nodes[i];
        if (tenon_json_array_has_text(node->enumeration, text->text) ||
            tenon_json_is_text(node->constant, text->text))
            return true;
    }
    return false;
}

/* Prose and the order of a list differ between two right answers, so they are not checked. */
static void expect_what_is_fixed(expectation *e, const char *subject, const tenon_json *value,
                                 size_t depth)
{
    if (e->checks == MOST_CHECKS || depth == DEEPEST_CHECK || value->type == TENON_JSON_ARRAY)
        return;
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++)
        expect_what_is_fixed(e, member_of(e->arena, subject, &value->members[i].key),
                             &value->members[i].value, depth + 1);
    if (value->type == TENON_JSON_STRING ? is_choice(e, value) : value->type != TENON_JSON_OBJECT)
        expect_equal(e, subject, value);
}

static tenon_status expectation_of(tenon_json *out, tenon_arena *arena,
                                   const tenon_queue_case *queued, const cli_list *fields,
                                   tenon_error *err)
{
    const tenon_json *resolution = &queued->resolution;
    expectation e = {arena, queued->contract->schema, TENON_BUF_INIT, 0};
    const char *missing = NULL;
    for (size_t i = 0; i < fields->count; i++) {
        tenon_json key = tenon_json_literal(fields->items[i]);
        const tenon_json *value = tenon_json_get(resolution, key.text);
        if (value)
            expect_equal(&e, member_of(arena, "output", &key), value);
        else
            missing = key.text;
    }
    if (fields->count == 0)
        expect_what_is_fixed(&e, "output", resolution, 0);
    if (e.checks == 0)
        expect_equal(&e, "output", resolution);
    *out = tenon_json_string(arena, tenon_buf_finish(&e.text, arena));
    if (missing)
        return tenon_fail(err, TENON_ERR_USAGE, "the resolution of case %s has no field \"%s\"",
                          queued->stored.id, missing);
    return TENON_OK;
}

static tenon_json unless_empty(const tenon_json *value)
{
    return value && value->len > 0 ? *value : tenon_json_null();
}

static tenon_status print_label(tenon_arena *arena, const tenon_queue_case *queued,
                                const char *folder, tenon_error *err)
{
    const tenon_json *details = &queued->details;
    tenon_json paths;
    tenon_status status = cli_save_attachments(&paths, arena, queued, folder, err);
    if (status != TENON_OK)
        return status;
    if (tenon_json_count(tenon_json_get(details, "history")) > 0)
        cli_notice("warning: case %s had other messages, which a labelled row cannot hold",
                   queued->stored.id);
    tenon_json row =
        TENON_OBJECT(arena, {"id", tenon_json_literal(queued->stored.id)},
                     {"input", unless_empty(tenon_json_get(details, "input"))},
                     {"vars", unless_empty(tenon_json_get(details, "vars"))},
                     {"context", tenon_json_or_null(tenon_json_get(details, "context"))},
                     {"attachments", unless_empty(&paths)});
    tenon_json_set(arena, &row, "expected", queued->resolution);
    return cli_print_json_line(arena, &row, err);
}

tenon_status cli_export_case(tenon_arena *arena, const tenon_queue_case *queued,
                             const cli_export_options *options, tenon_error *err)
{
    const tenon_json *details = &queued->details;
    const char *id = queued->stored.id;
    if (!queued->stored.resolution)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "case %s is %s, and only a resolved case makes a %s", id,
                          queued->stored.state, options->labels ? "label" : "test");
    if (!options->attachments && tenon_json_count(tenon_json_get(details, "attachments")) > 0)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "case %s has attachments: name a folder for them with --attachments DIR",
                          id);
    if (options->labels)
        return print_label(arena, queued, options->attachments, err);
    tenon_json expect;
    tenon_json paths;
    tenon_status status = expectation_of(&expect, arena, queued, &options->fields, err);
    if (status == TENON_OK)
        status = cli_save_attachments(&paths, arena, queued, options->attachments, err);
    if (status != TENON_OK)
        return status;
    tenon_json test =
        TENON_OBJECT(arena, {"name", tenon_json_literal(tenon_arena_printf(arena, "case_%s", id))},
                     {"input", unless_empty(tenon_json_get(details, "input"))},
                     {"vars", unless_empty(tenon_json_get(details, "vars"))},
                     {"context", tenon_json_or_null(tenon_json_get(details, "context"))},
                     {"attachments", unless_empty(&paths)}, {"expect", expect});
    return cli_print_json_line(arena, &test, err);
}
