/* The `aliases` of the user's file: a name for a weighted, ordered list of deployments. */
#ifndef TENON_CATALOG_ALIASES_H
#define TENON_CATALOG_ALIASES_H

#include "catalog/catalog.h"
#include "contract/contract.h"

typedef struct tenon_model_list {
    tenon_model_entry *items;
    size_t count;
    size_t capacity;
} tenon_model_list;

typedef struct tenon_alias {
    const char *name;
    tenon_model_list deployments; /* each is a provider/model, as inner aliases are expanded */
} tenon_alias;

/** NULL when there is none of that name, or past the last. */
const tenon_alias *tenon_catalog_alias(const tenon_catalog *catalog, const char *name);
const tenon_alias *tenon_catalog_alias_at(const tenon_catalog *catalog, size_t index);

/** Append `entry`, or each deployment of the alias that it names. Check `arena`. */
void tenon_model_list_add(tenon_model_list *list, tenon_arena *arena, const tenon_catalog *catalog,
                          const tenon_model_entry *entry);

/** The models of `contract`, with its aliases expanded. Check `arena`. */
tenon_model_list tenon_contract_models(tenon_arena *arena, const tenon_catalog *catalog,
                                       const tenon_contract *contract);

/** The same for the names on a command line. */
tenon_model_list tenon_named_models(tenon_arena *arena, const tenon_catalog *catalog,
                                    const char *const *names, size_t count);

/** The first entry with this id, or NULL. */
const tenon_model_entry *tenon_model_list_find(const tenon_model_list *list, const char *id);

/** Fail, with the position, if `contract` lists a bare name that is no alias. */
tenon_status tenon_contract_check_aliases(const tenon_contract *contract,
                                          const tenon_catalog *catalog, tenon_arena *arena,
                                          tenon_error *err);

#endif
