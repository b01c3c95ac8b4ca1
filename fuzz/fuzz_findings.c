/* A text as a model's broken reply, and as a baseline. What is saved from the reply must be valid.
 */
#include <stdint.h>

#include "require.h"
#include "review/baseline.h"
#include "review/salvage.h"
#include "json/builder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tenon_contract *contract;
    review_context context = {0};
    tenon_arena *arena = &context.arena;
    tenon_str text = {(const char *)data, size};
    review_salvage salvage = {0};
    review_findings findings = {0};
    review_baseline baseline = {0};
    if (!contract)
        REQUIRE(review_contract_new(&contract, arena, "", "en", NULL) == TENON_OK);
    review_salvage_add(&salvage, arena, contract, text);
    tenon_json output = TENON_OBJECT(arena, {"findings", salvage.findings});
    review_findings_read(&findings, arena, &output, &(review_diff){0});
    for (size_t i = 0; i < findings.count; i++)
        REQUIRE(findings.items[i].severity < REVIEW_SEVERITIES && *findings.items[i].file);
    if (review_baseline_parse(&baseline.entries, &context, "baseline.json", text))
        review_baseline_apply(&baseline, arena, &findings);
    REQUIRE(review_findings_hidden_by(&findings, REVIEW_BASELINED) <=
            tenon_json_count(&baseline.entries));
    review_context_release(&context);
    return 0;
}
