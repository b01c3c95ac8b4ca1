/* What each draft's keywords are, and what their values look like. */
#ifndef TENON_SCHEMA_KEYWORD_H
#define TENON_SCHEMA_KEYWORD_H

#include "schema/schema.h"

typedef enum tenon_keyword_shape {
    TENON_SHAPE_ANY,
    TENON_SHAPE_TEXT,
    TENON_SHAPE_FLAG,
    TENON_SHAPE_LIST,
    TENON_SHAPE_NUMBER,
    TENON_SHAPE_POSITIVE,
    TENON_SHAPE_BOUND, /* a number, or draft-04's flag on minimum or maximum */
    TENON_SHAPE_COUNT,
    TENON_SHAPE_TYPE,
    TENON_SHAPE_NAMES,
    TENON_SHAPE_SCHEMA,
    TENON_SHAPE_SCHEMA_LIST,
    TENON_SHAPE_SCHEMA_MAP,
    TENON_SHAPE_ITEMS, /* a schema, or before 2020-12 a list of them */
    TENON_SHAPE_NAMES_MAP,
    TENON_SHAPE_DEPENDENCIES, /* a map to schemas or to names */
} tenon_keyword_shape;

enum {
    TENON_VOCABULARY_CORE = 1,
    TENON_VOCABULARY_APPLICATOR = 2,
    TENON_VOCABULARY_UNEVALUATED = 4,
    TENON_VOCABULARY_VALIDATION = 8,
    TENON_VOCABULARY_FORMAT = 16,
    TENON_VOCABULARY_ANNOTATION = 32,
    TENON_VOCABULARY_STANDARD = 63,
    TENON_VOCABULARY_FORMAT_ASSERTION = 64, /* formats hold even when the options turn them off */
};

typedef struct tenon_schema_keyword {
    const char *name;
    tenon_keyword_shape shape;
    unsigned drafts; /* bits of 1 << tenon_draft */
    unsigned vocabulary;
    size_t field; /* its offset in tenon_schema_node; 0 when it is not stored as it is */
} tenon_schema_keyword;

/** Ends with a NULL name. */
extern const tenon_schema_keyword tenon_schema_keywords[];

/** The rules by which one schema resource is read. */
typedef struct tenon_schema_dialect {
    tenon_draft draft;
    unsigned vocabularies;
    bool named; /* by $schema; a schema that names none may use older drafts' spellings */
} tenon_schema_dialect;

/** NULL unless `dialect` has it. */
const tenon_schema_keyword *tenon_schema_keyword_find(tenon_str name,
                                                      const tenon_schema_dialect *dialect);

/** The draft whose metaschema has this URI. */
bool tenon_draft_of_uri(tenon_draft *out, tenon_str uri);

/** The TENON_VOCABULARY_* bits that a URI in $vocabulary stands for; 0 if it is unknown. */
unsigned tenon_vocabulary_of_uri(tenon_str uri);

/** A draft's metaschema as JSON text, derived from the table of keywords. */
tenon_str tenon_metaschema_text(tenon_arena *arena, tenon_draft draft);

#endif
