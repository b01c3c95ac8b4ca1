#include "config/contract_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "config/files.h"

typedef struct candidate {
    tenon_contract_file file;
    struct stat identity;
    bool in_folder;
    bool is_part; /* another file names it as its schema or tests */
} candidate;

typedef struct reader {
    tenon_arena *arena;
    candidate *items;
    size_t count;
    size_t capacity;
    const candidate *current;
    tenon_contract_opener open;
} reader;

static candidate *add_file(reader *state, const char *path, bool in_folder)
{
    struct stat identity = {0};
    if (stat(path, &identity) == 0 && in_folder && !S_ISREG(identity.st_mode))
        return NULL;
    candidate *added = TENON_PUSH(state->arena, state);
    if (added)
        *added = (candidate){.file.path = path, .identity = identity, .in_folder = in_folder};
    return added;
}

static int is_document(const struct dirent *entry)
{
    tenon_str name = tenon_str_of(entry->d_name);
    return name.ptr[0] != '.' &&
           (tenon_str_ends_with(name, ".yaml") || tenon_str_ends_with(name, ".yml") ||
            tenon_str_ends_with(name, ".json"));
}

static void add_path(tenon_contract_files *out, reader *state, const char *path)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) {
        add_file(state, path, false);
        return;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, is_document, alphasort);
    if (count < 0) {
        const char *cause = strerror(errno);
        candidate *folder = add_file(state, path, false);
        if (folder)
            tenon_error_set(&folder->file.error, TENON_ERR_IO, "cannot read %s: %s", path, cause);
        return;
    }
    size_t before = state->count;
    const char *slash = tenon_str_ends_with(tenon_str_of(path), "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        add_file(state, tenon_arena_printf(state->arena, "%s%s%s", path, slash, entries[i]->d_name),
                 true);
        free(entries[i]);
    }
    free(entries);
    const char **slot =
        state->count == before ? TENON_PUSH(state->arena, &out->empty_folders) : NULL;
    if (slot)
        *slot = path;
}

static tenon_status read_part(tenon_str *out, tenon_arena *arena, const tenon_loader *self,
                              const char *path, size_t limit, const char *limit_name,
                              tenon_error *err)
{
    const reader *state = self->data;
    struct stat named;
    size_t count = stat(path, &named) == 0 ? state->count : 0;
    for (size_t i = 0; i < count; i++) {
        candidate *other = &state->items[i];
        other->is_part |= other != state->current && other->identity.st_dev == named.st_dev &&
                          other->identity.st_ino == named.st_ino;
    }
    return tenon_file_loader.read(out, arena, &tenon_file_loader, path, limit, limit_name, err);
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static void read_file(reader *state, candidate *next, const tenon_limits *limits)
{
    const tenon_loader loader = {read_part, state};
    const tenon_schema_options options = {.loader = &loader, .limits = limits};
    tenon_contract *contract;
    tenon_contract_opener open = next->in_folder ? tenon_contract_read_file : state->open;
    state->current = next;
    if (next->file.error.status == TENON_OK &&
        open(&contract, next->file.path, &options, &next->file.error) == TENON_OK &&
        tenon_arena_defer(state->arena, release_contract, contract))
        next->file.contract = contract;
}

static void check_name(tenon_contract_file *file, const tenon_contract_files *earlier)
{
    for (size_t i = 0; file->contract && i < earlier->count; i++) {
        const tenon_contract_file *other = &earlier->items[i];
        if (!other->contract || !tenon_contract_names_collide(other->contract, file->contract))
            continue;
        tenon_error_set(&file->error, TENON_ERR_CONTRACT,
                        "%s and %s would both be served as \"%s\"; give one of them a `name`, or "
                        "another file name in ASCII letters",
                        other->path, file->path, file->contract->name);
        file->contract = NULL;
    }
}

tenon_status tenon_contract_files_read(tenon_contract_files *out, tenon_arena *arena,
                                       const char *const *paths, size_t count,
                                       tenon_contract_opener open, const tenon_limits *limits,
                                       tenon_error *err)
{
    reader state = {.arena = arena, .open = open};
    *out = (tenon_contract_files){0};
    for (size_t i = 0; i < count; i++)
        add_path(out, &state, paths[i]);
    for (size_t i = 0; i < state.count && !arena->failed; i++)
        read_file(&state, &state.items[i], limits);
    for (size_t i = 0; i < state.count; i++) {
        tenon_contract_file *file = &state.items[i].file;
        if (state.items[i].is_part && (!file->contract || file->contract->bare))
            continue;
        check_name(file, out);
        tenon_contract_file *slot = TENON_PUSH(arena, out);
        if (slot)
            *slot = *file;
    }
    return tenon_arena_check(arena, err);
}
