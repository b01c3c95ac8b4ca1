/* A contract's name, version and hash. */
#include "base/ascii.h"
#include "contract/load.h"
#include "contract/python_marks.h"
#include "json/document.h"
#include "json/writer.h"

enum {
    LONGEST_NAME = 64,
    HASH_DIGITS_IN_VERSION = 12,
    HASH_DIGITS_IN_WORKFLOW = 8,
};

static bool is_name_start(char c)
{
    return tenon_ascii_is_letter(c) || c == '_';
}

static bool is_name_part(char c)
{
    return is_name_start(c) || (c >= '0' && c <= '9') || c == '-';
}

/* The nearest name that every provider accepts. Each run of other characters becomes one "_". */
static const char *fit_name(tenon_arena *arena, tenon_str text)
{
    char name[LONGEST_NAME];
    size_t len = 0;
    bool gap = false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!is_name_part(c)) {
            gap = true;
            continue;
        }
        if ((len == 0 ? !is_name_start(c) : gap) && len < sizeof name)
            name[len++] = '_';
        if (len < sizeof name)
            name[len++] = c;
        gap = false;
    }
    return len > 0 ? tenon_arena_copy(arena, (tenon_str){name, len}).ptr : "output";
}

/* The file's name without its folder and extension, or what the contract gives in place of that. */
static tenon_str file_stem(const tenon_contract *contract)
{
    const tenon_json *given = tenon_json_get(contract->document, "default_name");
    if (!contract->bare && tenon_json_text(given).len > 0)
        return tenon_json_text(given);
    const char *path = contract->source->name;
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const char *dot = strrchr(file, '.');
    return (tenon_str){file, dot && dot != file ? (size_t)(dot - file) : strlen(file)};
}

static bool is_named_after_file(const tenon_contract *contract)
{
    return !tenon_json_get(&contract->meaning, "name");
}

/* A name leaves out all that is not ASCII, so many such file names give the same one. */
static const char *workflow_of_file(tenon_load *load, const char *name, tenon_str stem)
{
    size_t ascii = 0;
    while (ascii < stem.len && (unsigned char)stem.ptr[ascii] < 0x80)
        ascii++;
    tenon_digest digest;
    if (ascii == stem.len || !tenon_load_try(load, tenon_digest_of(&digest, stem, load->err)))
        return name;
    return tenon_arena_printf(load->arena, "%s.%.*s", name, HASH_DIGITS_IN_WORKFLOW, digest.hex);
}

tenon_str tenon_workflow_name(const char *workflow)
{
    return (tenon_str){workflow, strcspn(workflow, ".")};
}

bool tenon_contract_has_workflow(const tenon_contract *contract, const char *workflow)
{
    return strcmp(contract->workflow, workflow) == 0 || strcmp(contract->name, workflow) == 0;
}

bool tenon_contract_names_collide(const tenon_contract *a, const tenon_contract *b)
{
    return is_named_after_file(a) && is_named_after_file(b) && strcmp(a->name, b->name) == 0 &&
           !tenon_str_equal(file_stem(a), file_stem(b));
}

static void read_name(tenon_load *load, const tenon_json *document)
{
    const char *name = tenon_load_label(load, document, "name");
    tenon_load_label(load, document, "default_name");
    tenon_str stem = file_stem(load->contract);
    const char *fit = fit_name(load->arena, name ? tenon_str_of(name) : stem);
    load->contract->name = fit;
    load->contract->workflow = name ? fit : workflow_of_file(load, fit, stem);
    if (!name)
        return;
    const tenon_json *written = tenon_json_get(document, "name");
    if (strcmp(name, fit) != 0)
        tenon_load_fail(load, written,
                        "providers take a name of up to 64 ASCII letters, digits, \"_\" and \"-\" "
                        "that starts with a letter or \"_\"; try \"%s\"",
                        fit);
    tenon_load_means(load, "name", written);
}

/* Add to the hash the files that the schema refers to, and the options that decide how it is
 * read. */
static void add_dependencies(tenon_load *load)
{
    const tenon_schema *schema = load->contract->schema;
    tenon_json documents = tenon_json_array();
    for (size_t i = 0; i < schema->document_count && tenon_load_ok(load); i++) {
        tenon_json document;
        if (tenon_load_try(load, tenon_document_read(&document, load->arena, schema->documents[i],
                                                     load->options.limits, load->err)))
            tenon_json_append(load->arena, &documents, document);
    }
    tenon_load_means(load, "documents", &documents);
    if (load->options.draft != TENON_DRAFT_2020_12)
        tenon_json_set(load->arena, &load->meaning, "draft",
                       tenon_json_integer(load->arena, load->options.draft));
    if (load->options.no_formats)
        tenon_json_set(load->arena, &load->meaning, "formats", tenon_json_boolean(false));
}

void tenon_load_identity(tenon_load *load)
{
    tenon_contract *contract = load->contract;
    const tenon_json *document = contract->bare ? NULL : contract->document;
    read_name(load, document);
    contract->version = tenon_load_label(load, document, "version");
    contract->version_is_explicit = contract->version != NULL;
    if (contract->version)
        tenon_json_set(load->arena, &load->meaning, "version",
                       tenon_json_literal(contract->version));
    add_dependencies(load);
    contract->meaning = load->meaning;

    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write(&text, &load->meaning);
    if (tenon_str_find(tenon_buf_str(&text), TENON_STR("\"x-tenon-"))) {
        const tenon_json unmarked = tenon_without_python_marks(load->arena, &load->meaning);
        tenon_buf_truncate(&text, 0);
        tenon_json_write(&text, &unmarked);
    }
    if (tenon_load_ok(load) &&
        tenon_load_try(load, tenon_buf_check(&text, "the contract", load->err)))
        tenon_load_try(load, tenon_digest_of(&contract->sha256, tenon_buf_str(&text), load->err));
    tenon_buf_release(&text);
    if (!contract->version)
        contract->version =
            tenon_arena_printf(load->arena, "%.*s", HASH_DIGITS_IN_VERSION, contract->sha256.hex);
}
