/* The basis of a test record is everything that shaped the requests of the test. A record goes
 * stale when the user changes part of its basis. It still counts when only tenon has changed, so
 * that an upgrade does not close the gate. */
#ifndef TENON_STORE_BASIS_H
#define TENON_STORE_BASIS_H

#include "request/prepare.h"
#include "store/matrix.h"

/** The basis that a test of one contract on one model would have today. */
typedef struct tenon_basis {
    tenon_json parts; /* an object, stored as a record's `basis` */
    const tenon_model *model;
    tenon_json configuration;     /* a digest of the user's settings for the model, or null */
    tenon_json built_in_lowering; /* the `lowering` part without those settings, or null */
} tenon_basis;

/** `mode` is the one that was asked for, which may be auto. The result borrows `prepared` and
 * `shown_url`. Check the arena. */
tenon_basis tenon_basis_of(tenon_arena *arena, const tenon_catalog *catalog,
                           const tenon_prepared *prepared, tenon_mode mode, const char *shown_url);

/** Set the keys `params`, `basis` and `user_settings` of a new record. */
void tenon_basis_write(tenon_json *record, tenon_arena *arena, const tenon_basis *basis,
                       const tenon_json *params, const tenon_policy *policy);

/** Whether `policy` sets a token cap that the contract's policy, `written`, does not. */
bool tenon_policy_overrides_cap(const tenon_policy *policy, const tenon_policy *written);

/** What has changed since a test. Each member is an array of names, such as "schema". */
typedef struct tenon_basis_changes {
    tenon_json by_user; /* the record is stale unless this is empty; "age" is max_record_days */
    tenon_json by_tenon;
} tenon_basis_changes;

tenon_basis_changes tenon_basis_compare(tenon_arena *arena, const tenon_matrix_record *record,
                                        const tenon_basis *basis, const tenon_json *params,
                                        const tenon_policy *policy);

/** The changes that can be found without the contract: tenon's versions. `adapter` may be NULL. */
tenon_basis_changes tenon_basis_compare_versions(tenon_arena *arena,
                                                 const tenon_matrix_record *record,
                                                 const tenon_adapter *adapter);

/** An array of the names of the changes from `before` to `after` that make test records stale. */
tenon_json tenon_basis_compare_contracts(tenon_arena *arena, const tenon_contract *before,
                                         const tenon_contract *after);

/** Whether two records of one workflow and model differ at most in the release that made them. */
bool tenon_basis_is_shared(tenon_arena *scratch, const tenon_matrix_record *a,
                           const tenon_matrix_record *b);

/** Of two records that both count for a request, whether `a` decides rather than `b`. */
bool tenon_basis_prefers(const tenon_matrix_record *a, const tenon_basis_changes *since_a,
                         const tenon_matrix_record *b, const tenon_basis_changes *since_b);

/** Why a record is stale, in a few words: "changed: schema, rules". `changed` is a `by_user` that
 * is not empty. */
const char *tenon_basis_why_stale(tenon_arena *arena, const tenon_json *changed);

/** A list of strings for a sentence: "schema, rules". */
const char *tenon_names_joined(tenon_arena *arena, const tenon_json *names);

#endif
