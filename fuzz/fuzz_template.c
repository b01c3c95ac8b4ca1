/* An OUTPUT.md: whatever parses must run, with findings and without. */
#include <stdint.h>

#include "require.h"
#include "review/template.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    review_finding samples[] = {
        {REVIEW_LOW, "a.c", 0, 0, "Émile", "Why.", "How.", "", "", .grounded = false},
        {REVIEW_CRITICAL, "b.c", 3, 5, "T", "Why.", "How.", "c", "+ ```", .grounded = true},
    };
    review_context context = {0};
    const char *text = tenon_arena_copy(&context.arena, (tenon_str){(const char *)data, size}).ptr;
    const review_template *template;
    if (review_template_parse(&template, &context, "t", text)) {
        for (size_t count = 0; count <= TENON_COUNT(samples); count += 2) {
            const char *written = review_template_render(&context.arena, template,
                                                         &(review_findings){samples, count, count});
            REQUIRE(strstr(text, "{{") || strcmp(written, text) == 0);
        }
    } else {
        REQUIRE(tenon_str_starts_with(tenon_str_of(context.failure), "t:"));
    }
    review_context_release(&context);
    return 0;
}
