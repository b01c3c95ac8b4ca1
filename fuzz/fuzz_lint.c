/* Two contracts, split at a form feed: the second is linted, and compared with the first. */
#include "lint/diff.h"
#include "lint/report.h"
#include "require.h"

static tenon_contract *read_contract(tenon_str text)
{
    tenon_limits limits = tenon_limits_default;
    limits.steps = 100000;
    tenon_source source = {"c.yaml", text};
    tenon_contract *contract = NULL;
    tenon_contract_read(&contract, &source, &(tenon_schema_options){.limits = &limits}, NULL);
    return contract;
}

static void lint(tenon_arena *arena, const tenon_contract *contract)
{
    static tenon_arena lasting;
    static const tenon_catalog *catalog;
    if (!catalog)
        REQUIRE(tenon_catalog_load(&catalog, &lasting, NULL, NULL, NULL) == TENON_OK);
    tenon_findings findings = {0};
    if (tenon_lint(&findings, arena, contract, &(tenon_lint_options){.catalog = catalog}, NULL) !=
        TENON_OK)
        return;
    tenon_findings_sarif(arena, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        tenon_buf command = TENON_BUF_INIT;
        tenon_finding_github(&command, &findings.items[i]);
        REQUIRE(strcspn(command.data, "\r\n") == command.len);
        REQUIRE(!strstr(findings.items[i].message, "this: (null)"));
        tenon_buf_release(&command);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tenon_str text = {(const char *)data, size};
    const char *split = tenon_str_find(text, TENON_STR("\f"));
    size_t first = split ? (size_t)(split - text.ptr) : 0;
    tenon_contract *before = read_contract((tenon_str){text.ptr, first});
    tenon_contract *after = read_contract(tenon_str_skip(text, split ? first + 1 : 0));
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_changes changes;
    if (after) {
        lint(&arena, after);
        REQUIRE(tenon_diff(&changes, &arena, after, after, NULL) == TENON_OK && changes.count == 0);
    }
    if (before && after)
        REQUIRE(tenon_diff(&changes, &arena, before, after, NULL) == TENON_OK);
    tenon_arena_release(&arena);
    tenon_contract_release(before);
    tenon_contract_release(after);
    return 0;
}
