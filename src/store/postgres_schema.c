#include "store/postgres_schema.h"

#include "base/str.h"

#define SEQUENCE "seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
/* Sorted by its bytes, as in SQLite, whatever the database's locale. */
#define NAME "TEXT COLLATE \"C\""

/* Users' stores have already run these: to change the format, add an entry. A log row's id is
 * unique here, since a commit whose answer was lost is tried again. */
const char *const tenon_postgres_migrations[] = {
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
    "  monitor BIGINT NOT NULL, revoked BIGINT, hash TEXT NOT NULL);",
};

const int64_t tenon_postgres_format = TENON_COUNT(tenon_postgres_migrations);
