/* Data for the tests that fail each allocation of the catalog. Each fault costs a whole run, so the
 * real files would take time in the square of their size. These have each kind of entry. */
#ifndef TENON_TESTS_SMALL_CATALOG_H
#define TENON_TESTS_SMALL_CATALOG_H

#include "support/unit.h"

#include "catalog/internal.h"
#include "json/document.h"

static inline tenon_json yaml_of(tenon_arena *arena, const char *text)
{
    const tenon_source source = {"test.yaml", tenon_str_of(text)};
    tenon_json tree;
    assert_int_equal(tenon_document_read(&tree, arena, &source, &tenon_limits_default, NULL),
                     TENON_OK);
    return tree;
}

static inline tenon_catalog_data small_catalog_data(tenon_arena *arena)
{
    return (tenon_catalog_data){
        .dialects = yaml_of(arena, "plain: {enforced: [const], formats: [date]}"),
        .providers = yaml_of(
            arena, "wires: {chat: {defaults: {modes: [json, prompt], schema_dialect: plain,\n"
                   "  tool_dialect: plain, params: seed, param_fields: {stop: stop}}}}\n"
                   "providers: {openai: {base_url: 'http://o'},\n"
                   "  cloud: {base_url: 'http://c', api_key_env: [A, B],\n"
                   "  header_env: {H: C}, name_forms: 'eu.{model}', defaults: {body: {a: 1}},\n"
                   "  by_model: {'*small': {defaults: {takes_pdfs: true}}}}}"),
        .models = yaml_of(
            arena, "models: {cloud/small: {by_wire: {chat: {body: {b: 2}}}}}\n"
                   "prices: {cloud/small: {price: {input: 1, output: 1, factors: {eu.*: 2}}}}"),
        .signals = yaml_of(
            arena, "reasoning_markers: [{open: <a>, close: </a>}]\n"
                   "neutral_keys: [value]\n"
                   "finish_reasons: [{means: normal, codes: stop}]\n"
                   "errors: [{rejects: seed, status: 400, phrases: seed, and_phrases: [bad]}]\n"
                   "token_counts: {limit: ['limit #']}"),
    };
}

#endif
