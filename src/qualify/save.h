/* Puts the result of a contract test into the matrix. */
#ifndef TENON_QUALIFY_SAVE_H
#define TENON_QUALIFY_SAVE_H

#include "store/matrix.h"

/** Store `*record`, after adding the limitations that people wrote into the model's earlier
 * records. An unproven test never displaces an earlier record of the same test, and `*saved` is
 * then false. `contract_path` may be NULL. */
tenon_status tenon_test_record_save(bool *saved, tenon_json *record, tenon_arena *arena,
                                    tenon_store *store, const char *contract_path,
                                    tenon_error *err);

#endif
