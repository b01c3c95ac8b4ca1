/* A contract's few-shot examples and its tests. */
#include "contract/load.h"
#include "contract/setting.h"
#include "score/label.h"
#include "json/pointer.h"
#include "json/writer.h"

static tenon_str read_input(tenon_load *load, const tenon_json *entry, const char *what,
                            bool optional)
{
    const tenon_json *input = tenon_load_get(entry, "input");
    tenon_str text = tenon_load_text(load, input);
    bool wanted = tenon_contract_takes_input(load->contract);
    if (wanted && !optional && tenon_str_trim(text).len == 0)
        tenon_load_fail(load, input ? input : entry, "%s needs an \"input\"", what);
    if (!wanted && text.len > 0)
        tenon_load_fail(load, input, "this input would be lost: the prompt has no {{input}}");
    return text;
}

/* A model copies its examples, so an invalid example would teach it to give invalid answers. */
tenon_status tenon_load_check_example(const tenon_json **fault, tenon_load *load,
                                      const tenon_example *example)
{
    const tenon_json *output = example->output;
    const tenon_contract *contract = load->contract;
    const tenon_schema *schema = contract->schema;
    tenon_buf turn = TENON_BUF_INIT;
    tenon_status status =
        tenon_contract_prompt(&turn, contract, example->input, example->vars, load->err);
    tenon_buf_release(&turn);
    *fault = NULL;
    if (status != TENON_OK)
        return status;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_notes errors = {0};
    size_t *steps = &load->example_steps;
    tenon_schema_validate_within(&errors, steps, &scratch, schema, schema->root, output);
    for (size_t i = 0; errors.count == 0 && i < contract->rule_count; i++) {
        const tenon_rule *rule = &contract->rules[i];
        if (!rule->advisory && !tenon_expression_uses_context(rule->check))
            tenon_rule_check(&errors, steps, &scratch, rule, output, NULL, example->input);
    }
    status = tenon_arena_check(&scratch, load->err);
    if (status == TENON_OK && errors.count > 0) {
        const tenon_note *first = &errors.items[0];
        const tenon_json *at = tenon_json_pointer_resolve(output, first->path);
        *fault = at ? at : output;
        status = tenon_fail(
            load->err, TENON_ERR_CONTRACT, "this example's output is invalid%s%.*s: %s",
            first->path.len > 0 ? " at " : "", TENON_STR_ARG(first->path), first->message);
    }
    tenon_arena_release(&scratch);
    return status;
}

void tenon_load_example(tenon_load *load, tenon_example *example, const tenon_json *entry,
                        const char *output_key)
{
    example->input = read_input(load, entry, "an example", false);
    example->vars = tenon_load_typed(load, entry, "vars", TENON_JSON_OBJECT);
    example->output = tenon_json_get(entry, output_key);
    if (!example->output)
        tenon_load_fail(load, entry, "an example needs an \"%s\"", output_key);
    if (!tenon_load_ok(load) || !example->output)
        return;
    const tenon_json *fault;
    tenon_status status = tenon_load_check_example(&fault, load, example);
    tenon_load_try_at(load, fault ? fault : entry, status);
}

void tenon_load_examples(tenon_load *load)
{
    static const char *const keys[] = {"input", "output", "vars", NULL};
    tenon_contract *contract = load->contract;
    const tenon_json *list =
        tenon_load_typed(load, contract->document, "examples", TENON_JSON_ARRAY);
    size_t count = tenon_json_count(list);
    tenon_example *examples = tenon_arena_array(load->arena, count, sizeof *examples);
    tenon_json meaning = tenon_json_array();
    load->example_steps = contract->schema->limits.steps;
    for (size_t i = 0; examples && i < count; i++)
        if (tenon_load_entry(load, &meaning, &list->items[i], keys, "an example"))
            tenon_load_example(load, &examples[i], &list->items[i], "output");
    contract->examples = examples;
    contract->example_count = count;
    tenon_load_means(load, "examples", &meaning);
}

static void check_label(tenon_load *load, const tenon_json *label)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_scorer scorer;
    tenon_scorer_open(&scorer, &scratch, load->contract->schema);
    tenon_load_try_at(load, label, tenon_label_check(&scorer, label, &scratch, load->err));
    tenon_arena_release(&scratch);
}

static void read_expectation(tenon_load *load, tenon_contract_test *test, const tenon_json *entry)
{
    const tenon_json *expect = tenon_load_typed(load, entry, "expect", TENON_JSON_STRING);
    const tenon_json *status = tenon_load_get(entry, "status");
    size_t outcome = TENON_OUTCOME_OK;
    if (status && tenon_load_ok(load))
        tenon_load_try_at(
            load, status,
            tenon_setting_choice(&outcome, "status", tenon_outcome_names, status, load->err));
    if (expect && outcome != TENON_OUTCOME_OK)
        tenon_load_fail(load, expect,
                        "only the status \"ok\" has an output for \"expect\" to check");
    test->expected = tenon_load_get(entry, "expected");
    if (test->expected && outcome != TENON_OUTCOME_OK)
        tenon_load_fail(load, test->expected,
                        "only the status \"ok\" has an output to compare with \"expected\"");
    if (test->expected && tenon_load_ok(load))
        check_label(load, test->expected);
    if (!tenon_load_ok(load))
        return;
    test->status = (tenon_outcome)outcome;
    test->expect = tenon_load_expression(load, expect);
}

static const tenon_contract *read_tool(tenon_load *load, const tenon_json *entry)
{
    const tenon_json *name = tenon_load_typed(load, entry, "tool", TENON_JSON_STRING);
    const tenon_tool *tool = tenon_contract_tool(load->contract, tenon_json_text(name));
    if (name && !tool)
        tenon_load_fail(load, name, "the contract lists no tool named %s",
                        tenon_json_excerpt(load->arena, name, 80));
    return tool ? tool->contract : NULL;
}

static void read_test(tenon_load *load, tenon_contract_test *test, const tenon_json *entry,
                      size_t number)
{
    const char *name = tenon_load_label(load, entry, "name");
    /* A labelled row is a test case as it stands. */
    name = name ? name : tenon_load_label(load, entry, "id");
    test->name = name ? name : tenon_arena_printf(load->arena, "test_%zu", number);
    test->context = tenon_load_get(entry, "context");
    test->vars = tenon_load_typed(load, entry, "vars", TENON_JSON_OBJECT);
    test->attachments = tenon_load_typed(load, entry, "attachments", TENON_JSON_ARRAY);
    size_t attachment_count = tenon_json_count(test->attachments);
    for (size_t i = 0; i < attachment_count; i++) {
        const tenon_json *path = &test->attachments->items[i];
        if (path->type != TENON_JSON_STRING || path->len == 0 || strlen(path->text) != path->len)
            tenon_load_fail(load, path, "an attachment must be the path of a file, not %s",
                            tenon_json_excerpt(load->arena, path, 60));
    }
    test->input = read_input(load, entry, "a test", attachment_count > 0);
    test->tool = read_tool(load, entry);
    /* The expectations are checked against load->contract's schema, and change nothing in it. */
    tenon_contract *owner = load->contract;
    if (test->tool)
        load->contract = (tenon_contract *)test->tool;
    read_expectation(load, test, entry);
    load->contract = owner;
}

static void read_tests(tenon_load *load, const tenon_json *list)
{
    static const char *const keys[] = {"input",       "name",   "context",  "vars",
                                       "attachments", "expect", "expected", "status",
                                       "tool",        "id",     NULL};
    size_t count = tenon_json_count(list);
    tenon_contract_test *tests = tenon_arena_array(load->arena, count, sizeof *tests);
    tenon_json meaning = tenon_json_array();
    for (size_t i = 0; tests && i < count; i++)
        if (tenon_load_entry(load, &meaning, &list->items[i], keys, "a test"))
            read_test(load, &tests[i], &list->items[i], i + 1);
    tenon_load_unique_names(load, list, "test");
    load->contract->tests = tests;
    load->contract->test_count = count;
    tenon_load_means(load, "tests", &meaning);
}

void tenon_load_tests(tenon_load *load)
{
    const tenon_json *document = load->contract->document;
    const tenon_json *path = tenon_load_get(document, "tests");
    if (!tenon_json_is(path, TENON_JSON_STRING)) {
        read_tests(load, tenon_load_typed(load, document, "tests", TENON_JSON_ARRAY));
        return;
    }
    const tenon_source *file = tenon_load_file(load, path);
    if (!file)
        return;
    load->source = file;
    tenon_json rows = tenon_load_rows(load);
    read_tests(load, &rows);
    load->source = load->contract->source;
}
