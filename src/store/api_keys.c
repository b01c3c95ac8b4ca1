#include "store/api_keys.h"

#include <fnmatch.h>

#include <openssl/crypto.h>
#include <sys/random.h>

#include "base/buf.h"
#include "base/digest.h"
#include "contract/contract.h"
#include "store/table.h"

#define PREFIX "tenon_"
enum {
    ID_DIGITS = 12,
    SECRET_DIGITS = 48,
};

#define TENON_ROW tenon_api_key
/* clang-format off */
#define AFTER_ID(X) \
    X(TIME, time) X(TEXT, tenant) X(JSON, contracts) X(JSON, models) X(COUNT, rate) \
    X(FLAG, monitor) X(TIME, revoked) X(MONEY, budget_usd) X(TEXT, per) X(TIME, expires) \
    X(FLAG, reviewer) X(TEXT, name) X(TEXT, hash)
/* clang-format on */
#define COLUMNS "id" AFTER_ID(TENON_AS_COLUMN)

static const tenon_store_field fields[] = {TENON_AS_FIELD(TEXT, id) AFTER_ID(TENON_AS_FIELD)};
static const tenon_store_table all_columns = {fields, TENON_COUNT(fields)};
static const tenon_store_table public_columns = {fields, TENON_COUNT(fields) - 1};

/* A release from before budgets, expiry and reviewers finds no match for a hash with this in front.
 * So it refuses such a key, where it would otherwise accept it and ignore its limits. */
static const char *hash_prefix(const tenon_api_key *key)
{
    return key->per || key->expires || key->reviewer ? "limited:" : "";
}

static bool has_hash(const tenon_api_key *key, const tenon_digest *hash)
{
    size_t skipped = strlen(hash_prefix(key));
    return strlen(key->hash) == skipped + strlen(hash->hex) &&
           CRYPTO_memcmp(key->hash + skipped, hash->hex, sizeof hash->hex) == 0;
}

tenon_status tenon_api_key_issue(const char **secret, tenon_api_key *key, tenon_arena *arena,
                                 tenon_store *store, tenon_error *err)
{
    char random[32];
    tenon_digest digits;
    tenon_digest hash;
    if (getentropy(random, sizeof random) != 0)
        return tenon_fail(err, TENON_ERR_IO, "the system gives no random bytes");
    tenon_status status = tenon_digest_of(&digits, (tenon_str){random, sizeof random}, err);
    if (status != TENON_OK)
        return status;
    key->id = tenon_arena_copy(arena, (tenon_str){digits.hex, ID_DIGITS}).ptr;
    *secret =
        tenon_arena_printf(arena, PREFIX "%s_%.*s", key->id, SECRET_DIGITS, digits.hex + ID_DIGITS);
    /* A random key cannot be guessed from its hash, so a slow hash would add nothing. */
    status = tenon_digest_of(&hash, tenon_str_of(*secret), err);
    if (status != TENON_OK)
        return status;
    key->hash = tenon_arena_printf(arena, "%s%s", hash_prefix(key), hash.hex);
    status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    if (status != TENON_OK)
        return status;
    status = tenon_store_table_write(
        store, "INSERT INTO api_keys (" COLUMNS ") VALUES (?" AFTER_ID(TENON_AS_PLACEHOLDER) ")",
        &all_columns, key, err);
    return tenon_store_end(store, status, err);
}

tenon_status tenon_api_key_revoke(tenon_store *store, const char *id, const char *tenant,
                                  int64_t now_ms, tenon_error *err)
{
    const tenon_sql_value args[] = {tenon_sql_integer(now_ms), tenon_sql_text(id),
                                    tenon_sql_text(tenant)};
    tenon_query query = {
        .sql = "UPDATE api_keys SET revoked = ?1 "
               "WHERE id = ?2 AND (?3 IS NULL OR tenant = ?3) AND revoked IS NULL",
        .args = args,
        .arg_count = TENON_COUNT(args),
    };
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    if (status == TENON_OK)
        status = tenon_store_end(store, store->driver->query(store, &query, err), err);
    if (status == TENON_OK && query.changed == 0)
        return tenon_fail(err, TENON_ERR_USAGE, "no live key has that id; `tenon keys` lists them");
    return status;
}

typedef struct key_list {
    tenon_api_keys *keys;
    tenon_arena *arena;
} key_list;

static tenon_status read_row(void *data, const tenon_sql_value *columns, tenon_error *err)
{
    const key_list *state = data;
    tenon_api_key *key = TENON_PUSH(state->arena, state->keys);
    if (key)
        tenon_store_table_read(key, state->arena, &all_columns, columns);
    return tenon_arena_check(state->arena, err);
}

tenon_status tenon_api_keys_read(tenon_api_keys *out, tenon_arena *arena, tenon_store *store,
                                 const char *tenant, tenon_error *err)
{
    const tenon_sql_value arg = tenon_sql_text(tenant);
    tenon_query query = {
        .sql = "SELECT " COLUMNS " FROM api_keys WHERE ?1 IS NULL OR tenant = ?1 ORDER BY time, id",
        .args = &arg,
        .arg_count = 1,
        .on_row = read_row,
        .data = &(key_list){out, arena},
    };
    *out = (tenon_api_keys){0};
    return store->driver->query(store, &query, err);
}

const tenon_api_key *tenon_api_keys_find(const tenon_api_keys *keys, tenon_str secret)
{
    tenon_digest hash;
    if (secret.len != strlen(PREFIX) + ID_DIGITS + 1 + SECRET_DIGITS ||
        tenon_digest_of(&hash, secret, NULL) != TENON_OK)
        return NULL;
    for (size_t i = 0; i < keys->count; i++) {
        const tenon_api_key *key = &keys->items[i];
        if (strncmp(key->id, secret.ptr + strlen(PREFIX), ID_DIGITS) == 0 && !key->revoked &&
            has_hash(key, &hash))
            return key;
    }
    return NULL;
}

bool tenon_api_key_patterns_match(const tenon_json *patterns, const char *name)
{
    for (size_t i = 0; i < tenon_json_count(patterns); i++) {
        if (fnmatch(tenon_json_text(&patterns->items[i]).ptr, name, 0) == 0)
            return true;
    }
    return false;
}

bool tenon_api_key_patterns_allow(const tenon_json *patterns, const char *workflow,
                                  const char *version)
{
    tenon_buf id = TENON_BUF_INIT;
    tenon_buf_printf(&id, "%.*s", TENON_STR_ARG(tenon_workflow_name(workflow)));
    bool allowed =
        id.status == TENON_OK && tenon_api_key_patterns_match(patterns, tenon_buf_str(&id).ptr);
    tenon_buf_printf(&id, "@%s", version);
    allowed |= id.status == TENON_OK && tenon_api_key_patterns_match(patterns, id.data);
    tenon_buf_release(&id);
    return allowed;
}

tenon_json tenon_api_key_json(tenon_arena *arena, const tenon_api_key *key)
{
    return tenon_store_table_json(arena, &public_columns, key);
}
