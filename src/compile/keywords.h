/* A schema node read keyword by keyword. */
#ifndef TENON_COMPILE_KEYWORDS_H
#define TENON_COMPILE_KEYWORDS_H

#include "catalog/keyword.h"
#include "schema/node.h"

#define TENON_KEYWORDS_NUMBER TENON_KW_RUN(MINIMUM, MULTIPLE_OF)
#define TENON_KEYWORDS_STRING TENON_KW_RUN(MIN_LENGTH, FORMAT)
#define TENON_KEYWORDS_ARRAY TENON_KW_RUN(PREFIX_ITEMS, MAX_CONTAINS)
#define TENON_KEYWORDS_OBJECT TENON_KW_RUN(PROPERTIES, DEPENDENT_SCHEMAS)
#define TENON_KEYWORDS_ALL TENON_KW_RUN(TYPE, ELSE)
#define TENON_KEYWORDS_UNION (TENON_KW(ANY_OF) | TENON_KW(ONE_OF))
/* Those that only pull other nodes in. */
#define TENON_KEYWORDS_LINK (TENON_KW(REF) | TENON_KW(ALL_OF))

tenon_keywords tenon_keywords_of(const tenon_schema_node *node);

/** The keywords that can refuse a value of one of these TENON_TYPE_* bits. */
tenon_keywords tenon_keywords_for(unsigned types);

/** The types that these keywords are about; 0 when they apply to any. */
unsigned tenon_keywords_types(tenon_keywords keywords);

/** The subschema at `index` under `keyword`, or NULL past the last. */
const tenon_schema_node *tenon_keyword_subschema(const tenon_schema_node *node,
                                                 tenon_keyword keyword, size_t index);

/** The keyword as `node` spells it, which in an older draft may not be its present name. */
const char *tenon_keyword_spelling(const tenon_schema_node *node, tenon_keyword keyword);

/** A name, or a list of names, for TENON_TYPE_* bits. */
tenon_json tenon_type_names(tenon_arena *arena, unsigned types);

#endif
