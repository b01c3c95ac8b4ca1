/* A profile in AWS's shared files, ~/.aws/credentials and ~/.aws/config. */
#ifndef TENON_AUTH_AWS_PROFILE_H
#define TENON_AUTH_AWS_PROFILE_H

#include "auth/token_source.h"

/** One file's section for one profile. */
typedef struct tenon_aws_section {
    const char *path; /* NULL when there is no home folder */
    const char *profile;
    bool is_config; /* whose sections are headed [profile NAME] */
    bool exists;
    tenon_json settings; /* an object of texts, with its names in lower case */
} tenon_aws_section;

/** Fill `exists` and `settings`. A missing file has no sections. */
tenon_status tenon_aws_section_read(tenon_aws_section *section, tenon_arena *arena,
                                    tenon_error *err);

typedef struct tenon_aws_profile {
    const char *name;
    const char *named_by; /* the setting or variable that chose it; NULL for the default */
    tenon_aws_section credentials;
    tenon_aws_section config;
} tenon_aws_profile;

/** The provider's `profile`, else AWS_PROFILE, else the default. */
tenon_status tenon_aws_profile_read(tenon_aws_profile *out, const tenon_source_search *search);

/** A setting from either file, or NULL. */
const char *tenon_aws_profile_get(const tenon_aws_profile *profile, const char *name);

#endif
