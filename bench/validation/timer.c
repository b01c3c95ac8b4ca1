/* Usage: bench_validate SCHEMA DOCUMENTS.jsonl [parsed]
 * For each number on stdin, validates every document that many times and prints the CPU nanoseconds
 * and the count of valid verdicts. With `parsed`, reading the JSON is left out. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "config/files.h"
#include "config/lines.h"
#include "json/reader.h"

typedef struct document {
    tenon_str text;
    tenon_json value;
} document;

typedef struct documents {
    document *items;
    size_t count;
    size_t capacity;
} documents;

static long long cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static tenon_status load(documents *out, tenon_arena *arena, const char *path, tenon_error *err)
{
    tenon_lines lines;
    tenon_str line;
    tenon_status status = tenon_lines_open(&lines, path, tenon_limits_default.input_bytes, err);
    if (status != TENON_OK)
        return status;
    while (status == TENON_OK && (status = tenon_lines_next(&line, &lines, err)) == TENON_OK &&
           line.len > 0) {
        document *doc = TENON_PUSH(arena, out);
        if (!doc)
            break;
        doc->text = tenon_arena_copy(arena, line);
        status = tenon_json_read(&doc->value, arena, doc->text, NULL, err);
    }
    tenon_lines_close(&lines);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

static bool is_valid(tenon_arena *arena, const tenon_contract *contract, const document *doc,
                     bool parsed)
{
    tenon_json value = doc->value;
    tenon_validation validation;
    tenon_arena_reset(arena);
    if (!parsed && tenon_json_read(&value, arena, doc->text, NULL, NULL) != TENON_OK)
        return false;
    tenon_contract_validate(&validation, arena, contract, &value, NULL, NULL);
    return validation.verdict == TENON_VERDICT_VALID;
}

int main(int argc, char **argv)
{
    tenon_error err = {.message = "name a schema and a file of documents"};
    tenon_arena kept = TENON_ARENA_INIT;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_contract *contract = NULL;
    documents docs = {0};
    bool ready = argc >= 3 &&
                 tenon_contract_read_file(&contract, argv[1], NULL, &err) == TENON_OK &&
                 load(&docs, &kept, argv[2], &err) == TENON_OK;
    if (!ready)
        fprintf(stderr, "%s\n", err.message);
    for (char order[32]; ready && fgets(order, sizeof order, stdin);) {
        size_t valid = 0;
        long long start = cpu_nanoseconds();
        for (long passes = strtol(order, NULL, 10); passes > 0; passes--)
            for (size_t i = 0; i < docs.count; i++)
                valid += is_valid(&arena, contract, &docs.items[i], argc > 3);
        printf("%lld %zu\n", cpu_nanoseconds() - start, valid);
        fflush(stdout);
    }
    tenon_arena_release(&arena);
    tenon_arena_release(&kept);
    tenon_contract_release(contract);
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}
