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
    review_pool pool = {0};
    const char *text = review_copy(&pool, (review_text){(const char *)data, size});
    const review_template *template;
    if (review_template_parse(&template, &pool, "t", text)) {
        for (size_t count = 0; count <= REVIEW_COUNT(samples); count += 2) {
            review_draft draft;
            review_template_write(review_draft_open(&draft), &pool, template,
                                  &(review_findings){samples, count, count});
            const char *written = review_draft_close(&draft, &pool);
            REQUIRE(strstr(text, "{{") || strcmp(written, text) == 0);
        }
    } else {
        REQUIRE(review_starts(review_text_of(pool.failure), "t:"));
    }
    review_pool_release(&pool);
    return 0;
}
