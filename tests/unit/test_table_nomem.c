/* A table survives the failure of any one allocation. */
#include "support/arena.h"
#include "support/nomem.h"
#include "table/csv.h"

static const char contract_text[] =
    "schema: {properties: {a/b: {}, l: {items: {properties: {n: {x-tenon-evidence: true}}}}}}";

static tenon_status write_second_row(tenon_table *table, const tenon_json *given)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf text = TENON_BUF_INIT;
    tenon_status status =
        tenon_table_observe(table, &arena, &given->items[0], &given->items[1], NULL);
    if (status == TENON_OK)
        status = tenon_table_settle(table, NULL);
    if (status == TENON_OK) {
        tenon_table_write_header(&text, table);
        tenon_table_make_row(table, &arena, &given->items[0], &given->items[1], 1);
        tenon_table_write_row(&text, &arena, table);
        const char *written = tenon_buf_finish(&text, &arena).ptr;
        status = tenon_arena_check(&arena, NULL);
        if (status == TENON_OK)
            assert_string_equal(written, TENON_CSV_BOM
                                "id,item,input.id,a/b,a/b.confidence,l.n,l.n.evidence,"
                                "l.n.evidence_start,l.n.evidence_page,status,error\r\n"
                                ",2,k,x,0.5,2,two,4,3,ok,\r\n");
    }
    tenon_arena_release(&arena);
    return status;
}

static tenon_status make_table(void *given)
{
    tenon_contract *contract;
    tenon_table table;
    tenon_status status =
        tenon_contract_read(&contract, &(tenon_source){"c.yaml", tenon_str_of(contract_text)},
                            &(tenon_schema_options){0}, NULL);
    if (status != TENON_OK)
        return status;
    status = tenon_table_open(&table, contract, "/l", NULL);
    if (status == TENON_OK)
        status = write_second_row(&table, given);
    tenon_table_close(&table);
    tenon_contract_release(contract);
    return status;
}

static void an_exploded_result(void **state)
{
    tenon_json given = json_of(
        *state, "[{\"status\":\"ok\",\"parsed_output\":{\"a/b\":\"x\",\"l\":[{\"n\":1},{\"n\":2}]},"
                "\"evidence\":[{\"path\":\"/l/1/n\",\"match\":\"two\",\"start\":4,\"page\":3},"
                "{\"path\":\"/l/10/n\",\"match\":\"ten\"}],"
                "\"confidence\":{\"fields\":{\"/a~1b\":0.5}}},[\"id\",\"k\"]]");
    fail_each_allocation(make_table, &given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(an_exploded_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
