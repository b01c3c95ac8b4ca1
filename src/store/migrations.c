#include "store/migrations.h"

#include <stdio.h>

#include "store/segments.h"

/* Long columns come last in a table, so that a listing does not read through them. */
static const char sqlite_format_1[] =
    "CREATE TABLE log (\n"
    "  seq INTEGER PRIMARY KEY, id TEXT NOT NULL, time INTEGER NOT NULL,\n"
    "  tenant TEXT NOT NULL DEFAULT '', origin TEXT, workflow TEXT NOT NULL, schema_version TEXT,\n"
    "  provider TEXT, model TEXT, response_model TEXT, mode TEXT, status TEXT NOT NULL,\n"
    "  failure_type TEXT, first_pass_valid INTEGER NOT NULL, repair_count INTEGER,\n"
    "  repair_result TEXT, finish_reason TEXT, refusal INTEGER NOT NULL,\n"
    "  degraded INTEGER NOT NULL, cached INTEGER NOT NULL, review_id TEXT, input_tokens INTEGER,\n"
    "  cached_input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL, latency_ms INTEGER,\n"
    "  adapter_version TEXT, compiler_version TEXT, contract_sha256 TEXT, request_sha256 TEXT,\n"
    "  trace_id TEXT, attempts TEXT);\n"
    "CREATE INDEX log_by_time ON log (time);\n"

    "CREATE TABLE cache (\n"
    "  seq INTEGER PRIMARY KEY, key TEXT NOT NULL, time INTEGER NOT NULL,\n"
    "  tenant TEXT NOT NULL DEFAULT '', workflow TEXT NOT NULL, expires INTEGER NOT NULL,\n"
    "  format TEXT NOT NULL, bytes INTEGER NOT NULL, reply TEXT NOT NULL, UNIQUE (tenant, key));\n"

    "CREATE TABLE contracts (key TEXT PRIMARY KEY, snapshot TEXT NOT NULL);\n"
    "CREATE TABLE queue (\n"
    "  seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time INTEGER NOT NULL,\n"
    "  tenant TEXT NOT NULL DEFAULT '', workflow TEXT NOT NULL, schema_version TEXT, model TEXT,\n"
    "  status TEXT, failure_type TEXT, state TEXT NOT NULL, decided INTEGER, note TEXT,\n"
    "  contract_key TEXT NOT NULL, resolution TEXT, details TEXT NOT NULL);\n"
    "CREATE INDEX queue_by_state ON queue (state, time);\n"

    "CREATE TABLE matrix (\n"
    "  workflow TEXT NOT NULL, model TEXT NOT NULL, key TEXT NOT NULL, time INTEGER NOT NULL,\n"
    "  contract_path TEXT, record TEXT NOT NULL, PRIMARY KEY (workflow, model, key));\n"

    "CREATE TABLE api_keys (\n"
    "  id TEXT PRIMARY KEY, time INTEGER NOT NULL, tenant TEXT NOT NULL, contracts TEXT NOT NULL,\n"
    "  models TEXT NOT NULL, rate INTEGER, monitor INTEGER NOT NULL, revoked INTEGER,\n"
    "  hash TEXT NOT NULL);\n";

#define SEQUENCE "seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
/* Sorted by its bytes, as in SQLite, whatever the database's locale. */
#define NAME "TEXT COLLATE \"C\""

/* A log row's id is unique here, since a commit whose answer was lost is tried again. */
static const char postgres_format_1[] =
    "CREATE TABLE log (" SEQUENCE ", id " NAME " NOT NULL UNIQUE, time BIGINT NOT NULL,"
    "  tenant " NAME " NOT NULL DEFAULT '', origin TEXT, workflow " NAME " NOT NULL,"
    "  schema_version " NAME ", provider " NAME ", model " NAME ", response_model " NAME ","
    "  mode TEXT, status TEXT NOT NULL, failure_type TEXT, first_pass_valid BIGINT NOT NULL,"
    "  repair_count BIGINT, repair_result TEXT, finish_reason TEXT, refusal BIGINT NOT NULL,"
    "  degraded BIGINT NOT NULL, cached BIGINT NOT NULL, review_id TEXT, input_tokens BIGINT,"
    "  cached_input_tokens BIGINT, output_tokens BIGINT, cost_usd DOUBLE PRECISION,"
    "  latency_ms BIGINT, adapter_version TEXT, compiler_version TEXT, contract_sha256 TEXT,"
    "  request_sha256 TEXT, trace_id TEXT, attempts TEXT);"
    "CREATE INDEX log_by_time ON log (time, seq);"

    "CREATE TABLE cache (" SEQUENCE ", key " NAME " NOT NULL, time BIGINT NOT NULL,"
    "  tenant " NAME " NOT NULL DEFAULT '', workflow " NAME " NOT NULL, expires BIGINT NOT NULL,"
    "  format TEXT NOT NULL, bytes BIGINT NOT NULL, reply TEXT NOT NULL, UNIQUE (tenant, key));"

    "CREATE TABLE contracts (key " NAME " PRIMARY KEY, snapshot TEXT NOT NULL);"
    "CREATE TABLE queue (" SEQUENCE ", id " NAME " NOT NULL UNIQUE, time BIGINT NOT NULL,"
    "  tenant " NAME " NOT NULL DEFAULT '', workflow " NAME " NOT NULL, schema_version TEXT,"
    "  model TEXT, status TEXT, failure_type TEXT, state TEXT NOT NULL, decided BIGINT, note TEXT,"
    "  contract_key " NAME " NOT NULL, resolution TEXT, details TEXT NOT NULL);"
    "CREATE INDEX queue_by_state ON queue (state, time);"

    "CREATE TABLE matrix (workflow " NAME " NOT NULL, model " NAME " NOT NULL,"
    "  key " NAME " NOT NULL, time BIGINT NOT NULL, contract_path TEXT, record TEXT NOT NULL,"
    "  PRIMARY KEY (workflow, model, key));"

    "CREATE TABLE api_keys (id " NAME " PRIMARY KEY, time BIGINT NOT NULL,"
    "  tenant " NAME " NOT NULL, contracts TEXT NOT NULL, models TEXT NOT NULL, rate BIGINT,"
    "  monitor BIGINT NOT NULL, revoked BIGINT, hash TEXT NOT NULL);";

/* Keys' budgets and expiry, and the request's user. Older releases may go on writing, because a key
 * with a limit is stored so that they cannot accept it (api_keys.c). */
#define KEY_BUDGETS(TEXT, REAL)                                                                    \
    "ALTER TABLE api_keys ADD COLUMN budget_usd " REAL ";"                                         \
    "ALTER TABLE api_keys ADD COLUMN per TEXT;"                                                    \
    "ALTER TABLE api_keys ADD COLUMN expires BIGINT;"                                              \
    "ALTER TABLE log ADD COLUMN \"user\" " TEXT ";"                                                \
    "CREATE TABLE spend (day BIGINT NOT NULL, key_id " TEXT " NOT NULL,"                           \
    "  writer " TEXT " NOT NULL, time BIGINT NOT NULL, spent BIGINT NOT NULL,"                     \
    "  reserved BIGINT NOT NULL, PRIMARY KEY (day, key_id, writer));"

/* Recent live answers (drift.c), and the figures of shadow requests (shadow.c). */
#define LIVE_CHECKS(TEXT, REAL, KEY)                                                               \
    "CREATE TABLE drift (workflow " TEXT " NOT NULL, model " TEXT " NOT NULL,"                     \
    "  tested BIGINT NOT NULL, pooled BIGINT NOT NULL, tenant " TEXT " NOT NULL,"                  \
    "  time BIGINT NOT NULL, since BIGINT, valid BIGINT, answers BIGINT, passed_over BIGINT,"      \
    "  answering_as TEXT, recent TEXT, PRIMARY KEY (workflow, model, tested, pooled, tenant));"    \
    "CREATE INDEX drift_flagged ON drift (workflow)"                                               \
    "  WHERE since IS NOT NULL OR answering_as IS NOT NULL;"                                       \
    "CREATE TABLE shadow (" KEY ", id " TEXT " NOT NULL UNIQUE, time BIGINT NOT NULL,"             \
    "  tenant " TEXT " NOT NULL, workflow " TEXT " NOT NULL, schema_version TEXT NOT NULL,"        \
    "  model TEXT NOT NULL, status TEXT NOT NULL, failure_type TEXT, cost_usd " REAL ","           \
    "  latency_ms BIGINT, served_status TEXT, served_cost_usd " REAL ","                           \
    "  served_latency_ms BIGINT, agreed BIGINT, fields TEXT);"                                     \
    "CREATE INDEX shadow_by_time ON shadow (time);"

/* Reviewers' keys, which older releases cannot accept either, and the console's sessions. */
#define CONSOLE_SESSIONS(TEXT)                                                                     \
    "ALTER TABLE api_keys ADD COLUMN reviewer BIGINT;"                                             \
    "ALTER TABLE api_keys ADD COLUMN name TEXT;"                                                   \
    "CREATE TABLE sessions (hash " TEXT " PRIMARY KEY, key_id " TEXT " NOT NULL,"                  \
    "  expires BIGINT NOT NULL);"

/* Who decided a case, and an index that counts the cases without reading them. */
#define QUEUE_REVIEWERS                                                                            \
    "ALTER TABLE queue ADD COLUMN decided_by TEXT;"                                                \
    "CREATE INDEX queue_by_kind ON queue (workflow, schema_version, state, failure_type, tenant,"  \
    "  time);"

/* The log's segments (segments.h), and what a request's case was to cost. The triggers keep the
 * segments exact when an older release prunes the log. */
#define LOG_SEGMENTS(REAL)                                                                         \
    "ALTER TABLE log ADD COLUMN review_cost_usd " REAL ";"                                         \
    "CREATE TABLE log_segments (number BIGINT PRIMARY KEY, claim BIGINT NOT NULL,"                 \
    "  encoding BIGINT, last_seq BIGINT, first_ms BIGINT, last_ms BIGINT, data TEXT);"
#define SQLITE_SEGMENT_TRIGGER(EVENT)                                                              \
    "CREATE TRIGGER log_" EVENT " AFTER " EVENT " ON log BEGIN DELETE FROM log_segments"           \
    "  WHERE number = old.seq / " TENON_SEGMENT_ROWS_SQL "; END;"
#define SQLITE_LOG_SEGMENTS                                                                        \
    LOG_SEGMENTS("REAL") SQLITE_SEGMENT_TRIGGER("delete") SQLITE_SEGMENT_TRIGGER("update")
#define POSTGRES_SEGMENT_TRIGGER(EVENT, ROWS)                                                      \
    "CREATE TRIGGER log_" EVENT " AFTER " EVENT " ON log " ROWS                                    \
    "  EXECUTE FUNCTION drop_log_segments();"
/* A segment is dense already, and compressing it would only slow down each reading. */
/* clang-format off */
#define POSTGRES_LOG_SEGMENTS \
    LOG_SEGMENTS("DOUBLE PRECISION") \
    "ALTER TABLE log_segments ALTER data SET STORAGE EXTERNAL;" \
    "CREATE FUNCTION drop_log_segments() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN" \
    "  IF TG_OP = 'TRUNCATE' THEN DELETE FROM tenon.log_segments;" \
    "  ELSE DELETE FROM tenon.log_segments" \
    "    WHERE number IN (SELECT seq / " TENON_SEGMENT_ROWS_SQL " FROM old_rows);" \
    "  END IF; RETURN NULL; END $$;" \
    POSTGRES_SEGMENT_TRIGGER("delete", "REFERENCING OLD TABLE AS old_rows") \
    POSTGRES_SEGMENT_TRIGGER("update", "REFERENCING OLD TABLE AS old_rows") \
    POSTGRES_SEGMENT_TRIGGER("truncate", "")
/* clang-format on */

/* Users' stores have already run these, so never edit one. To change the format, add an entry. */
static const tenon_migration migrations[] = {
    {.oldest_writer = 1, .sqlite = sqlite_format_1, .postgres = postgres_format_1},
    {.oldest_writer = 1,
     .sqlite = KEY_BUDGETS("TEXT", "REAL") CONSOLE_SESSIONS("TEXT")
         QUEUE_REVIEWERS LIVE_CHECKS("TEXT", "REAL", "seq INTEGER PRIMARY KEY") SQLITE_LOG_SEGMENTS,
     .postgres = KEY_BUDGETS(NAME, "DOUBLE PRECISION") CONSOLE_SESSIONS(NAME)
         QUEUE_REVIEWERS LIVE_CHECKS(NAME, "DOUBLE PRECISION", SEQUENCE) POSTGRES_LOG_SEGMENTS},
};

const tenon_migrations tenon_store_migrations = {migrations, TENON_COUNT(migrations)};

tenon_status tenon_migrations_run(tenon_store *store, int64_t from, tenon_error *err)
{
    const tenon_store_driver *driver = store->driver;
    tenon_status status = TENON_OK;
    for (int64_t format = from + 1; status == TENON_OK && format <= store->migrations->count;
         format++) {
        char record[160];
        snprintf(record, sizeof record,
                 "CREATE TABLE IF NOT EXISTS " TENON_MIGRATIONS_TABLE
                 " (format BIGINT PRIMARY KEY);"
                 "INSERT INTO " TENON_MIGRATIONS_TABLE " VALUES (%lld)",
                 (long long)format);
        status = driver->migrate(store, &store->migrations->items[format - 1], err);
        if (status == TENON_OK && format > 1)
            status = driver->script(store, record, err);
    }
    return status;
}

tenon_status tenon_migrations_check_writer(const tenon_store *store, int64_t oldest_writer,
                                           tenon_error *err)
{
    if (oldest_writer <= store->migrations->count)
        return TENON_OK;
    return tenon_fail(
        err, TENON_ERR_STORE_TOO_NEW,
        "the store %s is from a newer release of tenon (it needs format %lld; this one has "
        "%lld). It was left as it is: upgrade tenon, or set TENON_STORE to "
        "another store",
        store->name, (long long)oldest_writer, (long long)store->migrations->count);
}
