/* A provider's base URL, and the region and the project that a cloud's holds. */
#ifndef TENON_AUTH_LOCATION_H
#define TENON_AUTH_LOCATION_H

#include "config/config.h"
#include "config/url.h"

static inline bool tenon_provider_is_in(const tenon_provider *provider, const char *cloud)
{
    return provider->cloud && strcmp(provider->cloud, cloud) == 0;
}

/** The provider's setting, else its variables, else the AWS profile's; or NULL. */
tenon_status tenon_find_region(const char **out, tenon_arena *arena, const tenon_config *config,
                               const tenon_provider *provider, tenon_error *err);

typedef struct tenon_location {
    const tenon_provider *provider;
    const char *region;              /* or NULL */
    const char *credentials_project; /* used if no setting or variable names one; or NULL */
} tenon_location;

/** The base URL, with the region filled in and the path prefix still to come. `given` replaces the
 * configured one unless it is NULL. */
tenon_status tenon_find_base_url(tenon_url *out, tenon_arena *arena, const tenon_location *location,
                                 const char *given, tenon_error *err);

/** Add to `url` what it lacks of the provider's path prefix. */
tenon_status tenon_add_path_prefix(tenon_url *url, tenon_arena *arena,
                                   const tenon_location *location, tenon_error *err);

/** Say where a region can be set. */
tenon_status tenon_fail_without_region(const tenon_provider *provider, tenon_arena *arena,
                                       tenon_error *err);

/** Read the variable that the provider's `setting` names, which may be NULL. */
tenon_status tenon_provider_variable(const char **out, tenon_arena *arena,
                                     const tenon_provider *provider, const char *setting,
                                     const char *name, tenon_error *err);

#endif
