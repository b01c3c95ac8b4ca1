/* What a test result rests on. A record is fresh while all of it stays the same. */
#ifndef TENON_STORE_BASIS_H
#define TENON_STORE_BASIS_H

#include "request/prepare.h"
#include "store/matrix.h"

/** An object with a member for each thing that shapes the request, but for the parameters. It
 * borrows `shown_url`. Check the arena. */
tenon_json tenon_basis_of(tenon_arena *arena, const tenon_prepared *prepared,
                          const char *shown_url);

/** The rest of it, which may differ from one request to the next. It borrows from `params`. */
tenon_json tenon_basis_params(tenon_arena *arena, const tenon_json *params,
                              const tenon_policy *policy);

bool tenon_matrix_record_is_fresh(const tenon_matrix_record *record, const tenon_json *basis,
                                  const tenon_json *params, tenon_arena *scratch);

/** An array of the names of what has changed since the test, such as "schema". */
tenon_json tenon_matrix_record_changes(tenon_arena *arena, const tenon_matrix_record *record,
                                       const tenon_json *basis, const tenon_json *params);

/** A list of strings for a sentence: "schema, rules". */
const char *tenon_names_joined(tenon_arena *arena, const tenon_json *names);

#endif
