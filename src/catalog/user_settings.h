/* Tells the user's configuration of a model apart from the built-in data. */
#ifndef TENON_CATALOG_USER_SETTINGS_H
#define TENON_CATALOG_USER_SETTINGS_H

#include "catalog/catalog.h"

/** An object of the settings in the user's configuration that can change the mode, schema, prompt
 * or extra body that `model` is sent. It is empty when there are none. Check the arena. */
tenon_json tenon_catalog_user_settings(tenon_arena *arena, const tenon_catalog *catalog,
                                       const tenon_model *model);

/** Like tenon_catalog_model(), but it ignores the `models` section of the configuration. */
tenon_status tenon_catalog_built_in_model(const tenon_model **out, tenon_arena *arena,
                                          const tenon_catalog *catalog, const char *id,
                                          tenon_error *err);

#endif
