#include "qualify/save.h"

#include "store/basis.h"
#include "store/limitations.h"

/* Records older than the model's latest test are passed over, so that a limitation which a person
 * has deleted from that one does not come back. */
static tenon_json with_manual_limitations(tenon_arena *arena, const tenon_matrix_record *record,
                                          const tenon_matrix *earlier)
{
    tenon_json lines = tenon_json_copy(arena, record->limitations);
    bool seen_latest = false;
    bool seen_same_test = false;
    for (const tenon_matrix_record *old = earlier->items; old < earlier->items + earlier->count;
         old++) {
        if (strcmp(old->model, record->model) != 0)
            continue;
        bool same_test = !old->manual && tenon_basis_is_shared(arena, old, record);
        if (old->manual || !seen_latest || (same_test && !seen_same_test))
            tenon_limitations_add_manual(arena, &lines, old);
        seen_latest |= !old->manual;
        seen_same_test |= same_test;
    }
    return lines;
}

static tenon_status put(bool *saved, tenon_json *json, tenon_arena *arena, tenon_store *store,
                        const char *contract_path, tenon_error *err)
{
    tenon_matrix_record record;
    tenon_matrix earlier;
    tenon_status status = tenon_matrix_record_read(&record, json, NULL, err);
    if (status == TENON_OK)
        status = tenon_matrix_list(&earlier, arena, store, record.workflow, err);
    if (status != TENON_OK)
        return status;
    tenon_json_set(arena, json, "known_limitations",
                   with_manual_limitations(arena, &record, &earlier));
    record.json = *json;
    record.contract_path = contract_path;
    bool has_verdict = record.qualified || record.failed;
    status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_matrix_put(saved, store, &record,
                                  has_verdict ? TENON_MATRIX_ALWAYS : TENON_MATRIX_IF_ABSENT, err);
    /* The new record holds their limitations, unless an earlier verdict hides it. */
    if (status == TENON_OK && has_verdict)
        status = tenon_matrix_remove_manual(store, record.workflow, record.model, err);
    return status;
}

tenon_status tenon_test_record_save(bool *saved, tenon_json *record, tenon_arena *arena,
                                    tenon_store *store, const char *contract_path, tenon_error *err)
{
    *saved = false;
    tenon_status status = tenon_store_begin(store, TENON_SURVIVES_POWER_LOSS, err);
    if (status != TENON_OK)
        return status;
    return tenon_store_end(store, put(saved, record, arena, store, contract_path, err), err);
}
