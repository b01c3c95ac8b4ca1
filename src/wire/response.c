/* What a response's headers say, above all about retrying. */
#include <curl/curl.h>

#include "wire/failure.h"

#include "base/ascii.h"

/* A year: any longer delay means the same to a caller, and could overflow. */
#define LONGEST_DELAY_MS ((int64_t)366 * 24 * 3600 * 1000)

int64_t tenon_delay_read(tenon_str text, int unit_ms)
{
    text = tenon_str_trim(text);
    int64_t delay = 0;
    size_t at = 0;
    for (; tenon_is_digit_at(text, at); at++) {
        if (delay < LONGEST_DELAY_MS)
            delay = delay * 10 + (int64_t)(text.ptr[at] - '0') * unit_ms;
    }
    if (at > 0 && at < text.len && text.ptr[at] == '.') {
        for (at++; tenon_is_digit_at(text, at); at++) {
            unit_ms /= 10;
            delay += (int64_t)(text.ptr[at] - '0') * unit_ms;
        }
    }
    if (at == 0 || at < text.len)
        return -1;
    return delay < LONGEST_DELAY_MS ? delay : LONGEST_DELAY_MS;
}

static const char *header(const tenon_http_head *head, const char *name)
{
    for (size_t i = 0; i < head->headers.count; i++) {
        if (strcmp(head->headers.items[i].name, name) == 0)
            return head->headers.items[i].value;
    }
    return NULL;
}

/* A copy of a header's value, up to the first of `ends`; or NULL. */
static const char *header_before(tenon_arena *arena, const tenon_http_head *head, const char *name,
                                 const char *ends)
{
    const char *value = header(head, name);
    return value ? tenon_arena_copy(arena, (tenon_str){value, strcspn(value, ends)}).ptr : NULL;
}

static int64_t retry_after(const tenon_http_head *head)
{
    const char *after = header(head, "retry-after");
    int64_t delay = tenon_delay_read(tenon_str_of(header(head, "retry-after-ms")), 1);
    if (delay < 0)
        delay = tenon_delay_read(tenon_str_of(header(head, "x-amz-retry-after")), 1);
    if (delay < 0)
        delay = tenon_delay_read(tenon_str_of(after), 1000);
    time_t date = delay < 0 && after ? curl_getdate(after, NULL) : -1;
    if (date < 0)
        return delay;
    if (date > (head->received_unix_ms + LONGEST_DELAY_MS) / 1000)
        return LONGEST_DELAY_MS;
    delay = (int64_t)date * 1000 - head->received_unix_ms;
    return delay > 0 ? delay : 0;
}

tenon_response tenon_response_read(tenon_arena *arena, const tenon_http_head *head)
{
    tenon_str advice = tenon_str_trim(tenon_str_of(header(head, "x-should-retry")));
    tenon_response response = {
        .status = head->status,
        .has_retry_advice = tenon_str_is(advice, "true") || tenon_str_is(advice, "false"),
        .should_retry = tenon_str_is(advice, "true"),
        .retry_after_ms = retry_after(head),
        .location = header_before(arena, head, "location", "?#"), /* a query can hold a token */
        .aws_error_type = header_before(arena, head, "x-amzn-errortype", ":"),
        .aws_request_id = header_before(arena, head, "x-amzn-requestid", ""),
    };
    return response;
}
