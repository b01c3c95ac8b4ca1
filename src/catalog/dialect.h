/* A provider's subset of JSON Schema, as data. data/dialects.yaml explains each field. */
#ifndef TENON_CATALOG_DIALECT_H
#define TENON_CATALOG_DIALECT_H

#include "catalog/catalog.h"
#include "catalog/keyword.h"

enum {
    TENON_RECURSION_NONE,
    TENON_RECURSION_OPTIONAL,
    TENON_RECURSION_ANY
};
enum {
    TENON_FREE_FORM_TEXT,
    TENON_FREE_FORM_TYPED,
    TENON_FREE_FORM_UNTYPED
};
enum {
    TENON_NAMES_ANY,
    TENON_NAMES_WORD,
    TENON_NAMES_IDENTIFIER
};

/** The sizes of a lowered schema that providers cap. */
typedef enum tenon_measure {
    TENON_MEASURE_PROPERTIES,
    TENON_MEASURE_DEPTH,
    TENON_MEASURE_CHARACTERS,
    TENON_MEASURE_ENUM_VALUES,
    TENON_MEASURE_LONG_ENUM_CHARACTERS,
    TENON_MEASURE_OPTIONAL,
    TENON_MEASURE_UNIONS,
    TENON_MEASURE_COUNT,
} tenon_measure;

struct tenon_dialect {
    const char *name;
    bool strict;      /* the provider is asked to enforce it */
    bool can_relax;   /* the same schema can be sent without asking that */
    bool best_effort; /* it is not known to do as it is asked */
    bool openapi;     /* Gemini's older, typed schema message */
    bool as_written;  /* nothing is lowered but the root */

    bool object_root;
    bool optional_properties;
    bool open_objects;
    bool mixed_objects;
    bool empty_objects;
    bool property_ordering;
    bool tuples;
    bool type_lists;
    bool refs;
    bool ref_siblings;
    bool inline_refs;
    bool distinct_first_keys;
    unsigned recursion;  /* a TENON_RECURSION_* */
    unsigned free_form;  /* a TENON_FREE_FORM_* */
    unsigned names;      /* a TENON_NAMES_* */
    unsigned tool_names; /* the same, in tool mode */
    bool plain_literals;
    bool number_enums;
    bool boolean_enums;

    tenon_keywords enforced;
    tenon_keywords unconfirmed; /* sent, but not relied on */
    const tenon_json *formats;
    bool grammar_patterns;
    bool one_string_rule;
    bool integer_bounds_only;
    bool flat_counts_only;
    bool grammar_buffer;

    /* Each is SIZE_MAX when the data does not give it. */
    size_t largest_min_items;
    size_t largest_count;
    size_t largest_length;
    size_t largest_repeat;
    size_t largest_lone_bound;
    size_t preferred_optional;
    size_t long_enum;
    size_t max_strict_tools;
    size_t limits[TENON_MEASURE_COUNT];
};

/** Read one entry of `dialects` (data/dialects.yaml, with overrides laid over it) into `arena`.
 * `json` is borrowed. A wrong entry gives TENON_ERR_CONFIG, positioned in `source`. */
tenon_status tenon_dialect_read(const tenon_dialect **out, tenon_arena *arena, const char *name,
                                const tenon_json *json, const tenon_source *source,
                                tenon_error *err);

#endif
