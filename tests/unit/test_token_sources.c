/* The addresses that apply when no variable moves them. The search only reads, so these tests
 * connect to nothing: none of them may call a source's `fetch`. */
#include "support/unit.h"

#include <stdlib.h>

#include "auth/location.h"
#include "auth/token_source.h"

extern char **environ;

static const tenon_config no_file = {0};

/* `variables` are the whole environment. */
static const char *origin_of(tenon_arena *arena, tenon_status (*find)(tenon_source_search *),
                             const char *region, char **variables)
{
    const tenon_provider provider = {.name = "cloud"};
    tenon_error *error = tenon_arena_zalloc(arena, sizeof *error);
    tenon_source_search search = {
        .arena = arena, .config = &no_file, .provider = &provider, .region = region, .err = error};
    char **before = environ;
    environ = variables;
    tenon_status status = find(&search);
    environ = before;
    return status == TENON_OK ? search.found.origin : error->message;
}

static void default_addresses_are_those_of_the_sdks(void **state)
{
    (void)state;
    struct {
        tenon_status (*find)(tenon_source_search *);
        const char *region;
        char *variables[4];
        const char *origin;
    } cases[] = {
        {tenon_find_aws_source,
         "r",
         {NULL},
         "the instance metadata endpoint at http://169.254.169.254"},
        {tenon_find_aws_source,
         "r",
         {"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE=IPv6"},
         "the instance metadata endpoint at http://[fd00:ec2::254]"},
        {tenon_find_aws_source,
         "r",
         {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/v2/id"},
         "the container's role at http://169.254.170.2/v2/id"},
        {tenon_find_aws_source,
         "r",
         {"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://169.254.170.23/v1"},
         "the container's role at http://169.254.170.23/v1"},
        {tenon_find_aws_source,
         "r",
         {"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1.invalid/v1"},
         "AWS_CONTAINER_CREDENTIALS_FULL_URI names a host that is neither this machine nor a "
         "container agent; use https:// for it"},
        {tenon_find_aws_source,
         "eu-west-1",
         {"AWS_WEB_IDENTITY_TOKEN_FILE=t", "AWS_ROLE_ARN=a"},
         "web identity as a at https://sts.eu-west-1.amazonaws.com"},
        {tenon_find_aws_source,
         "cn-north-1",
         {"AWS_WEB_IDENTITY_TOKEN_FILE=t", "AWS_ROLE_ARN=a"},
         "web identity as a at https://sts.cn-north-1.amazonaws.com.cn"},
        {tenon_find_google_source,
         NULL,
         {NULL},
         "the metadata server at http://metadata.google.internal"},
        {tenon_find_azure_source, NULL, {NULL}, "the managed identity at http://169.254.169.254"},
        {tenon_find_azure_source,
         NULL,
         {"AZURE_CLIENT_SECRET=s", "AZURE_CLIENT_ID=c", "AZURE_TENANT_ID=t"},
         "AZURE_CLIENT_SECRET at https://login.microsoftonline.com"},
    };
    tenon_arena arena = TENON_ARENA_INIT;
    for (size_t i = 0; i < TENON_COUNT(cases); i++)
        assert_string_equal(origin_of(&arena, cases[i].find, cases[i].region, cases[i].variables),
                            cases[i].origin);
    tenon_arena_release(&arena);
}

static void each_kind_of_vertex_location_has_its_host(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"us-east5", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5"},
        {"global", "https://aiplatform.googleapis.com/v1/projects/p/locations/global"},
        {"eu", "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu"},
    };
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_catalog *catalog;
    assert_int_equal(tenon_catalog_load(&catalog, &arena, NULL, NULL, NULL), TENON_OK);
    char **before = environ;
    environ = (char *[]){NULL};
    for (size_t i = 0; i < TENON_COUNT(cases); i++) {
        const tenon_location location = {tenon_catalog_provider(catalog, TENON_STR("vertex")),
                                         cases[i][0], "p"};
        tenon_url url;
        assert_int_equal(tenon_find_base_url(&url, &arena, &location, NULL, NULL), TENON_OK);
        assert_int_equal(tenon_add_path_prefix(&url, &arena, &location, NULL), TENON_OK);
        assert_string_equal(url.base, cases[i][1]);
    }
    environ = before;
    tenon_arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_addresses_are_those_of_the_sdks),
        cmocka_unit_test(each_kind_of_vertex_location_has_its_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
