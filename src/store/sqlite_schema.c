#include "store/sqlite_schema.h"

#include "base/str.h"

/* Users' stores have already run these: to change the format, add an entry. Long columns come last
 * in a table, so that a listing does not read through them. */
const char *const tenon_sqlite_migrations[] = {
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
    "  hash TEXT NOT NULL);\n",
};

const int64_t tenon_sqlite_format = TENON_COUNT(tenon_sqlite_migrations);
