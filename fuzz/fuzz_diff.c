/* A patch: parsed, scanned, matched against itself as ignore patterns, and cut into parts, which
 * together must show each of its lines once. */
#include <stdint.h>

#include "require.h"
#include "review/functions.h"
#include "review/ignore.h"
#include "review/markers.h"
#include "review/parts.h"
#include "review/secrets.h"

static size_t count_numbered_lines(const char *prompt)
{
    tenon_str rest = tenon_str_of(prompt);
    size_t count = 0;
    for (tenon_str line; tenon_str_take_line(&line, &rest);)
        count += line.len > 0 && line.ptr[0] >= '0' && line.ptr[0] <= '9';
    return count;
}

static size_t count_sent(review_context *context, const review_diff *diff, review_part whole,
                         size_t bytes)
{
    review_parts parts = review_split(&context->arena, diff, whole, bytes);
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const char *prompt = review_part_prompt(&context->arena, diff, parts.items[i]);
        size_t lines = count_numbered_lines(prompt);
        REQUIRE(!strpbrk(prompt, "\033\r\a"));
        REQUIRE(*review_part_name(&context->arena, diff, parts.items[i]));
        REQUIRE(bytes < 100 || count_sent(context, diff, parts.items[i], bytes / 4) == lines);
        count += lines;
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    review_context context = {0};
    tenon_str text = {(const char *)data, size};
    review_diff diff;
    if (review_diff_parse(&diff, &context, "patch", text)) {
        review_secrets secrets = {0};
        review_patterns patterns = {0};
        review_diff again = {0};
        REQUIRE(review_diff_parse(&again, &context, "patch", text));
        review_widen(&diff, &context.arena, &again, SIZE_MAX);
        review_markers_find(&context.arena, &diff);
        review_scan_diff(&secrets, &context.arena, &diff, true);
        if (diff.count > 0 &&
            review_patterns_read(&patterns, &context, "ignore", diff.items[0].old_path))
            review_patterns_match(&patterns, diff.items[diff.count - 1].path);
        REQUIRE(count_sent(&context, &diff, review_whole(&diff), 200) ==
                review_diff_count(&diff, REVIEW_ROW_ADDED) +
                    review_diff_count(&diff, REVIEW_ROW_REMOVED) +
                    review_diff_count(&diff, REVIEW_ROW_CONTEXT));
    } else {
        REQUIRE(tenon_str_starts_with(tenon_str_of(context.failure), "patch"));
    }
    review_context_release(&context);
    return 0;
}
