/* The SQLite store's format. */
#ifndef TENON_STORE_SQLITE_SCHEMA_H
#define TENON_STORE_SQLITE_SCHEMA_H

#include <stdint.h>

/** "tnon", in the file's header. */
#define TENON_SQLITE_APPLICATION_ID 0x746E6F6E

/** Entry N takes a store from format N to N + 1. */
extern const char *const tenon_sqlite_migrations[];

/** The format that this release writes, which is also how many migrations there are. */
extern const int64_t tenon_sqlite_format;

#endif
