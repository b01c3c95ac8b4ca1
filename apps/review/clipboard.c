#include <openssl/evp.h>

#include "review/report.h"
#include "review/system.h"

static const char *plain_text(review_pool *pool, const review_findings *findings)
{
    review_draft draft;
    FILE *out = review_draft_open(&draft);
    for (size_t i = 0; i < findings->count; i++) {
        const review_finding *finding = &findings->items[i];
        fprintf(out, "%s[%s] %s%s\n%s\n%s\n→ %s\n", i > 0 ? "\n---\n\n" : "",
                review_badge(finding->severity), review_finding_location(pool, finding),
                finding->grounded ? "" : " (not in the diff)", finding->title,
                review_collapse(pool, finding->description),
                review_collapse(pool, finding->suggestion));
    }
    return review_draft_close(&draft, pool);
}

bool review_copy_findings(review_pool *pool, const review_findings *findings)
{
    static const char *const programs[][4] = {
        {"pbcopy"},
        {"clip.exe"},
        {"wl-copy"},
        {"xclip", "-selection", "clipboard"},
        {"xsel", "--clipboard", "--input"},
    };
    review_text text = review_text_of(plain_text(pool, findings));
    unsigned char *encoded = review_alloc(pool, text.len / 3 + 2, 4);
    EVP_EncodeBlock(encoded, (const unsigned char *)text.ptr, (int)text.len);
    /* OSC 52 works through SSH, but no terminal says whether it did. */
    fprintf(stderr, "\033]52;c;%s\a", (const char *)encoded);
    for (size_t i = 0; i < REVIEW_COUNT(programs); i++) {
        if (review_feed_program(programs[i], text.ptr))
            return true;
    }
    return false;
}
