/* Every configurable limit. A refusal names its limit as "limits.<field>". */
#ifndef TENON_BASE_LIMITS_H
#define TENON_BASE_LIMITS_H

#include <stddef.h>

typedef struct tenon_limits {
    size_t contract_bytes;
    size_t input_bytes; /* an input with its attachments, a document, or one line of JSON Lines */
    size_t reply_bytes;
    size_t request_bytes;        /* the body of a request to the gateway */
    size_t request_schema_bytes; /* a schema in such a request */
    size_t nesting;
    size_t steps;           /* of schemas, patterns and rules, for one document */
    size_t errors;          /* reported for one document */
    size_t convert_seconds; /* for the converters of one file */
    size_t convert_bytes;   /* the memory of one converter */
} tenon_limits;

extern const tenon_limits tenon_limits_default;

/** A limit's name, its place in tenon_limits, and the most that the code can honour. */
typedef struct tenon_limit {
    const char *name;
    size_t offset;
    size_t most;
} tenon_limit;

/** Ends with a NULL name. */
extern const tenon_limit tenon_limit_table[];

#endif
