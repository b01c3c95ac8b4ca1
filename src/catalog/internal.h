/* What the files of src/catalog share. */
#ifndef TENON_CATALOG_INTERNAL_H
#define TENON_CATALOG_INTERNAL_H

#include "catalog/catalog.h"

typedef struct tenon_provider_entry {
    tenon_provider provider;  /* first, so that a provider's address is its entry's */
    tenon_json defaults;      /* model settings that hold until an entry of `models` says more */
    tenon_json user_settings; /* from the user's file, with those that it inherits there */
    /* From `by_model`: the same provider as it is for some models, and their names' patterns. */
    struct tenon_provider_entry *variants;
    size_t variant_count;
    tenon_str patterns;
} tenon_provider_entry;

struct tenon_catalog {
    const char *date;
    const char *today; /* YYYY-MM-DD, or NULL */
    struct {
        tenon_provider_entry *items;
        size_t count;
        size_t capacity;
    } providers;
    struct {
        const tenon_dialect **items;
        size_t count;
        size_t capacity;
    } dialects;
    struct tenon_alias *aliases;
    size_t alias_count;
    tenon_signals signals;
    const tenon_json *wires;
    const tenon_json *prices; /* entries like those of `models`, which a script writes */
    const tenon_json *models;
    const tenon_json *user_models; /* or NULL */
    const tenon_json *overrides;   /* the whole of the user's file, or NULL */
};

/** The files of data/, as trees. */
typedef struct tenon_catalog_data {
    tenon_json dialects;
    tenon_json models;
    tenon_json providers;
    tenon_json signals;
} tenon_catalog_data;

/** As tenon_catalog_load(), with `data`, which is borrowed, in place of the built-in files. */
tenon_status tenon_catalog_build(const tenon_catalog **out, tenon_arena *arena,
                                 const tenon_catalog_data *data, const tenon_json *overrides,
                                 const tenon_source *source, tenon_error *err);

/** Reads maps of settings into structs. */
typedef struct tenon_settings_reader {
    tenon_arena *arena;
    const tenon_catalog *catalog;
    const tenon_source *source; /* NULL for the built-in data */
    tenon_error *err;
} tenon_settings_reader;

#define tenon_settings_fail(reader, node, ...)                                                     \
    tenon_fail_at((reader)->err, TENON_ERR_CONFIG, (reader)->source, (node)->offset, __VA_ARGS__)

typedef struct tenon_setting tenon_setting;

/** Checks `value` and stores it in `field`. */
typedef tenon_status tenon_setting_fn(void *field, const tenon_settings_reader *reader,
                                      const tenon_setting *setting, const tenon_json *value);

struct tenon_setting {
    const char *key;
    tenon_setting_fn *read; /* NULL for a key that the caller reads itself */
    size_t offset;
    const char *const *choices; /* NULL-terminated: what a text or a list's items may be */
    bool nullable;
};

/* The field's type is in each name's comment. */
tenon_setting_fn tenon_setting_flag;   /* bool */
tenon_setting_fn tenon_setting_count;  /* int, from 0 */
tenon_setting_fn tenon_setting_amount; /* double, from 0 */
tenon_setting_fn tenon_setting_text;   /* const char *, on one line */
tenon_setting_fn tenon_setting_date;   /* const char *: YYYY-MM-DD, or NULL */
tenon_setting_fn tenon_setting_texts;  /* const tenon_json *: a list; one text is a list of it */
tenon_setting_fn tenon_setting_body;   /* const tenon_json *: merged over what is there */
tenon_setting_fn tenon_setting_param_fields; /* the same, for a map of parameters */
tenon_setting_fn tenon_setting_variable;     /* const char *: an environment variable's name */
tenon_setting_fn tenon_setting_variables;    /* const tenon_json *: a list of such names */
tenon_setting_fn tenon_setting_headers;      /* const tenon_json *: header names to texts */

/** Lay the map `json` over `target`. `table` ends with a NULL key; `what` names the map. */
tenon_status tenon_settings_read(void *target, const tenon_settings_reader *reader,
                                 const tenon_setting *table, const tenon_json *json,
                                 const char *what);

/** Fail unless `json` is a map, or left empty. */
tenon_status tenon_settings_check_map(const tenon_settings_reader *reader, const tenon_json *json,
                                      const char *what);

/** How many members a map has; else 0. */
static inline size_t tenon_settings_size(const tenon_json *json)
{
    return tenon_json_is(json, TENON_JSON_OBJECT) ? json->len : 0;
}

/** Add the built-in providers and the user's, whose map may be NULL. */
tenon_status tenon_providers_read(tenon_catalog *catalog, const tenon_settings_reader *reader,
                                  const tenon_json *built_in, const tenon_json *user);

/** `provider`, or its variant for the model of this name. */
const tenon_provider *tenon_provider_for_model(const tenon_provider *provider, tenon_str name);

typedef struct tenon_inheritance {
    tenon_json ancestors;       /* as in tenon_provider */
    const tenon_json *built_in; /* the built-in entry of the last ancestor, or NULL */
    tenon_json settings;        /* the user's settings of each ancestor, under its own */
} tenon_inheritance;

/** Follow the `extends` of `entry`, a member of `user`, through both maps of providers. */
tenon_status tenon_provider_inherit(tenon_inheritance *out, const tenon_settings_reader *reader,
                                    const tenon_json_member *entry, const tenon_json *built_in,
                                    const tenon_json *user);

/** A message for a provider that the catalog lacks, with the nearest or all of the known ones. */
const char *tenon_providers_unknown(tenon_arena *arena, const tenon_catalog *catalog,
                                    tenon_str name);

/** Read the user's `aliases`, which may be NULL, after the providers. */
tenon_status tenon_aliases_read(tenon_catalog *catalog, const tenon_settings_reader *settings,
                                const tenon_json *map);

/** What to tell someone who wrote a bare `name` that is no alias. */
const char *tenon_aliases_hint(tenon_arena *arena, const tenon_catalog *catalog, const char *name);

/** Check a provider's `defaults`, or a whole `models` map, without keeping anything. */
tenon_status tenon_models_check_defaults(const tenon_settings_reader *reader,
                                         const tenon_json *defaults);
tenon_status tenon_models_check(const tenon_settings_reader *reader, const tenon_json *models);

/** Read the user's `signals`, which may be NULL, and then the built-in ones. */
tenon_status tenon_signals_read(tenon_signals *signals, const tenon_settings_reader *reader,
                                const tenon_json *built_in, const tenon_json *user);

/** Reads a `price` map into a tenon_price. */
tenon_setting_fn tenon_setting_price;

typedef enum tenon_name_match {
    TENON_NAME_MATCH_NONE,
    TENON_NAME_MATCH_WILDCARD,
    TENON_NAME_MATCH_SNAPSHOT, /* the name is a listed one followed by a date */
    TENON_NAME_MATCH_EXACT,
} tenon_name_match;

/** The closest way in which `name` fits one of the "|"-separated `patterns`. */
tenon_name_match tenon_name_matches(tenon_str patterns, tenon_str name);

enum {
    TENON_MOST_MODEL_NAMES = 8
};

/** A model's name, and then what is left of it after each of its provider's `name_forms` that fits.
 */
typedef struct tenon_model_names {
    tenon_str items[TENON_MOST_MODEL_NAMES];
    size_t count;
} tenon_model_names;

tenon_model_names tenon_model_names_of(const tenon_provider *provider, tenon_str name);

/** As tenon_name_matches(), for any of the names. Only the first can be an exact match. */
tenon_name_match tenon_names_match(tenon_str patterns, const tenon_model_names *names);

/** Multiply a price by the last of its `factors` whose pattern fits one of the names. */
void tenon_price_apply_factors(tenon_price *price, const tenon_model_names *names);

#endif
