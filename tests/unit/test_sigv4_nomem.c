#include "support/unit.h"

#include "auth/sigv4.h"
#include "support/nomem.h"

/* The signature is the one that botocore gives. */
static tenon_status sign(void *data)
{
    (void)data;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_headers headers = {0};
    const tenon_unsigned_request request = {"https://bedrock-runtime.us-east-1.amazonaws.com/model/"
                                            "us.amazon.nova-micro-v1%3A0/converse",
                                            TENON_STR("{}"), &headers, 1767225600000};
    const tenon_aws_keys keys = {"ID", "dummy-secret", NULL};
    tenon_status status = tenon_sigv4_sign(&arena, &request, &keys, "us-east-1", "bedrock", NULL);
    if (status == TENON_OK)
        assert_string_equal(
            headers.items[headers.count - 1].value,
            "AWS4-HMAC-SHA256 Credential=ID/20260101/us-east-1/bedrock/aws4_request, "
            "SignedHeaders=content-type;host;x-amz-date, "
            "Signature=cacaf95a29ad54059b41c8ee8cd338e0870fc7e08c2dba9562ad8cd3b247ebec");
    tenon_arena_release(&arena);
    return status;
}

static void a_signature_is_right_or_fails(void **state)
{
    (void)state;
    fail_each_allocation(sign, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_signature_is_right_or_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
