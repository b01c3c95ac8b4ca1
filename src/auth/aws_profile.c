#include "auth/aws_profile.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "config/url.h"

enum {
    FILE_BYTES = 4 << 20 /* tools write a profile for each account and role */
};

static bool heads_section(const tenon_aws_section *section, tenon_str heading)
{
    heading = tenon_str_trim(heading);
    tenon_str name = heading;
    bool prefixed =
        tenon_str_take_prefix(&name, "profile ") || tenon_str_take_prefix(&name, "profile\t");
    if (!section->is_config)
        return tenon_str_is(heading, section->profile);
    return tenon_str_is(tenon_unquoted(name), section->profile) &&
           (prefixed || tenon_str_is(name, "default"));
}

static tenon_str without_comment(tenon_str value)
{
    for (size_t i = 1; i < value.len; i++)
        if (strchr("#;", value.ptr[i]) && isblank((unsigned char)value.ptr[i - 1]))
            return (tenon_str){value.ptr, i};
    return value;
}

/* A line may hold a secret, so a failure gives only its number. */
static tenon_status add_setting(tenon_aws_section *section, tenon_arena *arena, tenon_str line,
                                size_t number, tenon_error *err)
{
    size_t split = 0;
    while (split < line.len && line.ptr[split] != '=' && line.ptr[split] != ':')
        split++;
    if (split == line.len)
        return tenon_fail(err, TENON_ERR_CONFIG, "%s:%zu: write this line as name = value",
                          section->path, number);
    char *name = (char *)tenon_arena_copy(arena, tenon_str_trim((tenon_str){line.ptr, split})).ptr;
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    tenon_str value = tenon_str_trim(tenon_str_skip(line, split + 1));
    if (strcmp(name, "credential_process") != 0)
        value = tenon_unquoted(without_comment(value));
    const tenon_json *earlier = tenon_json_get(&section->settings, name);
    if (earlier && !tenon_str_equal(tenon_json_text(earlier), value))
        return tenon_fail(err, TENON_ERR_CONFIG,
                          "%s:%zu: the profile %s already has another value for this setting; "
                          "keep one",
                          section->path, number, section->profile);
    if (value.len > 0)
        tenon_json_set(arena, &section->settings, name, tenon_json_string(arena, value));
    return TENON_OK;
}

static tenon_status read_lines(tenon_aws_section *section, tenon_arena *arena, tenon_str text,
                               tenon_error *err)
{
    bool inside = false;
    size_t parent_indent = SIZE_MAX; /* of a name with no value, such as "s3 =" */
    tenon_status status = TENON_OK;
    tenon_str whole;
    for (size_t number = 1; status == TENON_OK && tenon_str_take_line(&whole, &text); number++) {
        tenon_str line = tenon_str_trim(whole);
        if (line.len == 0 || line.ptr[0] == '#' || line.ptr[0] == ';')
            continue;
        size_t indent = (size_t)(line.ptr - whole.ptr);
        const char *end = line.ptr[0] == '[' ? memchr(line.ptr, ']', line.len) : NULL;
        if (memchr(line.ptr, '\r', line.len))
            return tenon_fail(err, TENON_ERR_CONFIG,
                              "%s has lines that end in CR alone; save it with LF or CRLF",
                              section->path);
        if (line.ptr[0] == '[' && !end)
            return tenon_fail(err, TENON_ERR_CONFIG, "%s:%zu: close this heading with \"]\"",
                              section->path, number);
        if (end) {
            inside =
                heads_section(section, (tenon_str){line.ptr + 1, (size_t)(end - line.ptr) - 1});
            section->exists |= inside;
            parent_indent = SIZE_MAX;
        } else if (inside && indent <= parent_indent) {
            parent_indent = tenon_str_ends_with(line, "=") ? indent : SIZE_MAX;
            status = add_setting(section, arena, line, number, err);
        }
    }
    return status;
}

tenon_status tenon_aws_section_read(tenon_aws_section *section, tenon_arena *arena,
                                    tenon_error *err)
{
    struct stat info;
    section->exists = false;
    section->settings = tenon_json_object();
    if (!section->path)
        return TENON_OK;
    /* People point the variables at /dev/null to switch the files off. */
    if (stat(section->path, &info) != 0 ? errno == ENOENT || errno == ENOTDIR
                                        : S_ISCHR(info.st_mode))
        return TENON_OK;
    tenon_str text;
    tenon_status status = tenon_credential_file_read(&text, arena, section->path, FILE_BYTES, err);
    if (status == TENON_OK)
        status = read_lines(section, arena, text, err);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static const char *path_of(const tenon_source_search *search, const char *variable,
                           const char *usual)
{
    const char *named = tenon_search_variable(search, variable);
    return tenon_home_path(search->arena, named ? named : usual);
}

tenon_status tenon_aws_profile_read(tenon_aws_profile *out, const tenon_source_search *search)
{
    static const char *const variables[] = {"AWS_DEFAULT_PROFILE", "AWS_PROFILE"};
    *out = (tenon_aws_profile){.name = search->provider->profile};
    if (out->name)
        out->named_by =
            tenon_arena_printf(search->arena, "providers.%s.profile", search->provider->name);
    for (size_t i = 0; !out->name && i < TENON_COUNT(variables); i++) {
        out->name = tenon_search_variable(search, variables[i]);
        out->named_by = out->name ? variables[i] : NULL;
    }
    out->name = out->name ? out->name : "default";
    out->credentials = (tenon_aws_section){
        .path = path_of(search, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
        .profile = out->name};
    out->config = (tenon_aws_section){.path = path_of(search, "AWS_CONFIG_FILE", "~/.aws/config"),
                                      .profile = out->name,
                                      .is_config = true};
    tenon_status status = tenon_aws_section_read(&out->credentials, search->arena, search->err);
    if (status == TENON_OK)
        status = tenon_aws_section_read(&out->config, search->arena, search->err);
    /* Going on without it could act as another account. */
    if (status == TENON_OK && out->named_by && !out->credentials.exists && !out->config.exists)
        return tenon_fail(search->err, TENON_ERR_CONFIG,
                          "%s names the profile \"%.80s\", which neither %s nor %s has; correct "
                          "the name, or add it with `aws configure`",
                          out->named_by, out->name,
                          out->credentials.path ? out->credentials.path : "~/.aws/credentials",
                          out->config.path ? out->config.path : "~/.aws/config");
    return status;
}

const char *tenon_aws_profile_get(const tenon_aws_profile *profile, const char *name)
{
    const char *value = tenon_json_cstr(tenon_json_get(&profile->credentials.settings, name));
    return value ? value : tenon_json_cstr(tenon_json_get(&profile->config.settings, name));
}
