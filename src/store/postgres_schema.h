/* The PostgreSQL store's format: the tables of store/sqlite_schema.h, in this dialect. */
#ifndef TENON_STORE_POSTGRES_SCHEMA_H
#define TENON_STORE_POSTGRES_SCHEMA_H

#include <stdint.h>

/** Entry N takes a store from format N to N + 1. */
extern const char *const tenon_postgres_migrations[];
extern const int64_t tenon_postgres_format;

#endif
