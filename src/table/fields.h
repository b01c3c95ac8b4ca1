/* The fields of a schema as a table sees them. An object with named properties is opened, and
 * anything else, such as a list or a map, fills one cell. */
#ifndef TENON_TABLE_FIELDS_H
#define TENON_TABLE_FIELDS_H

#include "schema/schema.h"

/* What the table calls a whole answer. */
#define TENON_TABLE_OUTPUT "output"

/** The columns that one field can have. */
typedef enum tenon_table_part {
    TENON_PART_VALUE, /* for an opened object, only what the fields below it do not hold */
    TENON_PART_EVIDENCE,
    TENON_PART_EVIDENCE_START,
    TENON_PART_EVIDENCE_PAGE,
    TENON_PART_CONFIDENCE,
    TENON_PART_COUNT,
} tenon_table_part;

typedef struct tenon_table_field {
    const char *name;                /* its keys with dots between; "" for the whole answer */
    tenon_str key;                   /* in its parent */
    tenon_str step;                  /* the same in a JSON Pointer, with the slash */
    struct tenon_table_field *child; /* its first */
    struct tenon_table_field *sibling;
    struct tenon_table_field *next; /* of all fields, in the order of the columns */
    bool is_exploded;               /* it stands for one item of its list */
    bool is_shown[TENON_PART_COUNT];
    tenon_json parts[TENON_PART_COUNT]; /* of the row that is being made */
} tenon_table_field;

/** Give the field of the whole answer, which lives in `arena`. `explode` is NULL, or the name or
 * JSON Pointer of a list; anything else gives TENON_ERR_USAGE. */
tenon_status tenon_table_fields(tenon_table_field **out, tenon_arena *arena,
                                const tenon_schema *schema, const char *explode, tenon_error *err);

#endif
