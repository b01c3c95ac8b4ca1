/* The values of `format` that tenon asserts. */
#ifndef TENON_SCHEMA_FORMAT_H
#define TENON_SCHEMA_FORMAT_H

#include "base/str.h"

typedef struct tenon_schema_format {
    const char *name;
    const char *words;             /* completes the message "must be ..." */
    bool (*check)(tenon_str text); /* NULL for "regex", which needs memory */
} tenon_schema_format;

/** Compiling a regular expression takes about this many times the steps of another format. */
#define TENON_REGEX_FORMAT_COST 16

/** NULL for a format that is not asserted. */
const tenon_schema_format *tenon_format_find(tenon_str name);

bool tenon_format_accepts(const tenon_schema_format *format, tenon_str text, bool *out_of_memory);

/* format_time.c: RFC 3339 */
bool tenon_is_date(tenon_str text);
bool tenon_is_time(tenon_str text);
bool tenon_is_date_time(tenon_str text);
bool tenon_is_duration(tenon_str text);

/* format_host.c */
bool tenon_is_ipv4(tenon_str text);
bool tenon_is_ipv6(tenon_str text);
bool tenon_is_hostname(tenon_str text);
bool tenon_is_idn_hostname(tenon_str text);
bool tenon_is_email(tenon_str text);
bool tenon_is_idn_email(tenon_str text);

/* format_uri.c: RFC 3986, 3987 and 6570 */
bool tenon_is_uri(tenon_str text);
bool tenon_is_uri_reference(tenon_str text);
bool tenon_is_iri(tenon_str text);
bool tenon_is_iri_reference(tenon_str text);
bool tenon_is_uri_template(tenon_str text);

#endif
