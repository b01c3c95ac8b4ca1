#include <openssl/evp.h>

#include "review/report.h"
#include "review/system.h"

static const char *plain_text(tenon_arena *arena, const review_findings *findings)
{
    tenon_buf out = TENON_BUF_INIT;
    for (size_t i = 0; i < findings->count; i++) {
        const review_finding *finding = &findings->items[i];
        tenon_buf_printf(&out, "%s[%s] %s%s\n%s\n%s\n→ %s\n", i > 0 ? "\n---\n\n" : "",
                         review_badge(finding->severity), review_finding_location(arena, finding),
                         finding->grounded ? "" : " (not in the diff)", finding->title,
                         review_collapse(arena, finding->description),
                         review_collapse(arena, finding->suggestion));
    }
    return tenon_buf_finish(&out, arena).ptr;
}

bool review_copy_findings(tenon_arena *arena, const review_findings *findings)
{
    static const char *const programs[][4] = {
        {"pbcopy"},
        {"clip.exe"},
        {"wl-copy"},
        {"xclip", "-selection", "clipboard"},
        {"xsel", "--clipboard", "--input"},
    };
    tenon_str text = tenon_str_of(plain_text(arena, findings));
    unsigned char *encoded = review_alloc(arena, text.len / 3 + 2, 4);
    EVP_EncodeBlock(encoded, (const unsigned char *)text.ptr, (int)text.len);
    /* OSC 52 works through SSH, but no terminal says whether it did. */
    fprintf(stderr, "\033]52;c;%s\a", (const char *)encoded);
    for (size_t i = 0; i < TENON_COUNT(programs); i++) {
        if (review_feed_program(programs[i], text.ptr))
            return true;
    }
    return false;
}
