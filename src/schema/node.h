/* One compiled subschema, in the same form for every draft. References are resolved, old spellings
 * are translated, and whatever a draft ignores (such as siblings of $ref) is left out. A recursive
 * schema gives a graph with cycles, but every cycle enters a property or an item. */
#ifndef TENON_SCHEMA_NODE_H
#define TENON_SCHEMA_NODE_H

#include "base/buf.h"
#include "schema/hash_index.h"
#include "json/value.h"

enum {
    TENON_TYPE_NULL = 1,
    TENON_TYPE_BOOLEAN = 2,
    TENON_TYPE_INTEGER = 4,
    TENON_TYPE_FRACTION = 8, /* the numbers that are not integers */
    TENON_TYPE_NUMBER = TENON_TYPE_INTEGER | TENON_TYPE_FRACTION,
    TENON_TYPE_STRING = 16,
    TENON_TYPE_ARRAY = 32,
    TENON_TYPE_OBJECT = 64,
    TENON_TYPE_ANY = 127,
};

typedef struct tenon_schema_node tenon_schema_node;

/** A compiled ECMA-262 regular expression: schema/pattern.h. */
typedef struct tenon_pattern tenon_pattern;

typedef struct tenon_schema_list {
    const tenon_schema_node **items;
    size_t count;
} tenon_schema_list;

/** A member of properties, patternProperties, dependentSchemas or dependentRequired. */
typedef struct tenon_schema_entry {
    const tenon_json *key;
    const tenon_schema_node *schema;
    const tenon_pattern *pattern; /* of patternProperties */
    const tenon_json *names;      /* of dependentRequired, which has no schema */
    bool required;                /* of properties: named by this node's `required` */
} tenon_schema_entry;

/** In the order written. */
typedef struct tenon_schema_entries {
    tenon_schema_entry *items;
    size_t count;
} tenon_schema_entries;

/** With no keywords it is 0 to SIZE_MAX. */
typedef struct tenon_schema_range {
    size_t min;
    size_t max;
} tenon_schema_range;

/** Describes values that are certain to pass a node, so that most scalars need no full check. */
typedef struct tenon_schema_fast_path {
    uint8_t accepts;        /* bits of 1 << tenon_json_type that need no check */
    bool has_integer_range; /* an integer from least_integer to greatest_integer passes */
    bool has_short_enum;    /* with listed_strings_pass and no enum_table */
    uint32_t least_bytes;   /* a string whose size is in this range passes without being read */
    uint32_t most_bytes;
    int64_t least_integer;
    int64_t greatest_integer;
} tenon_schema_fast_path;

/** A name in `properties` or `required`, laid out for the evaluator. */
typedef struct tenon_schema_field {
    tenon_str name;
    const tenon_schema_node *schema; /* NULL for a name that only `required` has */
    bool required;
    tenon_schema_fast_path fast_path; /* copied here, so that most checks never load the node */
} tenon_schema_field;

/** What is computed from the keywords in advance, to speed up evaluation. Private to this
 * folder. */
typedef struct tenon_schema_plan {
    const tenon_schema_node *target; /* the node itself, or where its bare $ref leads */
    tenon_schema_fast_path fast_path;
    uint8_t refuses;                  /* bits of 1 << tenon_json_type that `type` rules out */
    bool has_values;                  /* enum or const */
    bool has_applicators;             /* subschemas for the same value, or a scope to enter */
    bool has_object_extras;           /* propertyNames, dependentRequired or a count */
    bool contains_evaluates;          /* what `contains` matches is evaluated: since 2020-12 */
    bool listed_strings_pass;         /* a string in `enum` needs no other check */
    const tenon_schema_field *fields; /* `properties` first, in the same order */
    size_t field_count;
    size_t required_count;
    tenon_hash_index field_table;
    tenon_hash_index enum_table; /* empty for a short list of strings */
    const tenon_pattern *pattern;
    const struct tenon_schema_format *format;
    const struct tenon_resource *resource;
    const char *dynamic_anchor; /* the name by which the scope may replace `dynamic_ref` */
} tenon_schema_plan;

/** An absent keyword is NULL or empty. */
struct tenon_schema_node {
    tenon_schema_plan plan;

    const tenon_json *json; /* as written: for annotations and positions */
    const tenon_source *source;
    size_t index;                    /* from 0 with no gaps, so it can index a table of nodes */
    const tenon_schema_node *parent; /* the subschema that it is written in; NULL for a root */
    tenon_str step;                  /* its JSON Pointer from there */

    unsigned types; /* TENON_TYPE_* bits, with `nullable`; ANY without `type`, and 0 for false */
    const tenon_json *enumeration;
    const tenon_json *constant;

    const tenon_json *minimum;
    const tenon_json *maximum;
    const tenon_json *exclusive_minimum;
    const tenon_json *exclusive_maximum;
    const tenon_json *multiple_of;

    tenon_schema_range length;
    const tenon_json *pattern;
    const tenon_json *format; /* only when it is known and asserted */

    tenon_schema_list prefix_items;
    const tenon_schema_node *items; /* those after the prefix */
    const tenon_schema_node *unevaluated_items;
    const tenon_schema_node *contains;
    tenon_schema_range contains_count; /* its min is 1 without minContains */
    tenon_schema_range item_count;
    bool unique_items;

    tenon_schema_entries properties;
    tenon_schema_entries pattern_properties;
    const tenon_schema_node *additional_properties;
    const tenon_schema_node *unevaluated_properties;
    const tenon_schema_node *property_names;
    const tenon_json *required;
    tenon_schema_entries dependent_required;
    tenon_schema_entries dependent_schemas;
    tenon_schema_range property_count;

    const tenon_schema_node *ref;
    const tenon_schema_node *dynamic_ref; /* its static target; the scope may choose another */
    tenon_schema_list all_of;
    tenon_schema_list any_of;
    tenon_schema_list one_of;
    const tenon_schema_node *negated;
    const tenon_schema_node *condition;
    const tenon_schema_node *then;
    const tenon_schema_node *otherwise;
};

/** The entry of `properties` with this name, or NULL. Fast on wide objects. */
const tenon_schema_entry *tenon_schema_node_property(const tenon_schema_node *node, tenon_str name);

/** Append the JSON Pointer of `node` within its schema document. If it is longer than
 * TENON_LONGEST_LISTED_POINTER, only its end is appended. */
void tenon_schema_node_pointer(tenon_buf *out, const tenon_schema_node *node);

/** The one TENON_TYPE_* bit of a value. */
unsigned tenon_schema_type_of(const tenon_json *value);

#endif
