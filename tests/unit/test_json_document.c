#include "json/document.h"

#include "support/arena.h"
#include "json/writer.h"

/* The document as JSON text, or the message that refuses it. */
static const char *outcome(tenon_arena *arena, const char *name, const char *text)
{
    tenon_source source = {name, tenon_str_of(text)};
    tenon_json value;
    tenon_error err;
    if (tenon_document_read(&value, arena, &source, NULL, &err) != TENON_OK)
        return tenon_arena_printf(arena, "%s", err.message);
    return tenon_json_dump(arena, &value).ptr;
}

static const char *as_windows_saves_it(tenon_arena *arena, const char *text)
{
    tenon_buf saved = TENON_BUF_INIT;
    tenon_buf_puts(&saved, "\xEF\xBB\xBF");
    for (; *text; text++)
        tenon_buf_add(&saved, *text == '\n' ? TENON_STR("\r\n") : (tenon_str){text, 1});
    return tenon_buf_finish(&saved, arena).ptr;
}

static void reads_yaml_with_the_core_schema(void **state)
{
    static const char *const rows[][2] = {
        {"", "null"},
        {"# only a comment\n", "null"},
        {"[no, on, y, 2026-09-24, 1:30, 1_000, 0b1, 1.2.3, ., -, 1e, tRue]",
         "[\"no\",\"on\",\"y\",\"2026-09-24\",\"1:30\",\"1_000\",\"0b1\",\"1.2.3\",\".\",\"-\","
         "\"1e\",\"tRue\"]"},
        {"[~, Null, TRUE, false, 'true', !!str 1, !!int '2', !!float 3]",
         "[null,null,true,false,\"true\",\"1\",2,3]"},
        {"[+1, 007, -.5, 5., 1.50, 1E+3, 0x1F, 0o17, 0xFFFFFFFFFFFFFFFFF, 73018446744073709551]",
         "[1,7,-0.5,5,1.50,1E+3,31,15,295147905179352825855,73018446744073709551]"},
        {"200: a\ntrue: b\n1.0:\n", "{\"200\":\"a\",\"true\":\"b\",\"1.0\":null}"},
        {"a: |\n  one\n  two\nb: >-\n  three\n  four\n",
         "{\"a\":\"one\\ntwo\\n\",\"b\":\"three four\"}"},
        {"a: &x [1]\nb: *x\nc: &x 2\n*x : *x\n", "{\"a\":[1],\"b\":[1],\"c\":2,\"2\":2}"},
        {"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b], '<<': 4}\n",
         "[{\"x\":1,\"y\":1},{\"y\":2,\"z\":2},{\"x\":3,\"<<\":4,\"y\":1,\"z\":2}]"},
        {"- &a {x: 1, y: 1}\n- {w: 0, <<: *a, x: 2}\n",
         "[{\"x\":1,\"y\":1},{\"w\":0,\"x\":2,\"y\":1}]"},
        {"%YAML 1.2\n---\na: 1\n...\n", "{\"a\":1}"},
        {"{a: , q:1.5b: 1, b: }", "{\"a\":null,\"q:1.5b\":1,\"b\":null}"},
        {"a: Prix:\u00A05\u00A0€\n", "{\"a\":\"Prix:\u00A05\u00A0€\"}"},
        {"---\na: 1\n---\n", "{\"a\":1}"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        assert_string_equal(outcome(*state, "f.yaml", rows[i][0]), rows[i][1]);
        assert_string_equal(outcome(*state, "f.yaml", as_windows_saves_it(*state, rows[i][0])),
                            rows[i][1]);
    }
}

static void names_the_cause_and_the_place(void **state)
{
    static const char *const rows[][2] = {
        {"é雪: 1\nb: 2\né雪: 3\n", "f.yaml:3:1: duplicate key \"é雪\""},
        {"🥐: [é, .inf]\n", "f.yaml:1:8: .inf and .nan"},
        {"a:\n\tb: 1\n", "f.yaml:2:1: this line is indented with a tab"},
        {"a: 1\n---\nb: 2\n", "f.yaml:2:1: a second YAML document"},
        {"a: 1\nb: caf\xE9\n", "f.yaml:2:7: the file is not valid UTF-8"},
        {"a: 1\nb: \x01\n", "f.yaml:2:4: control characters"},
        {"a: b: c\n", "f.yaml:1:5: mapping values"},
        {"a: \"\\d\"\n", "write a backslash as \\\\"},
        {"prompt: {{input}}\n", "f.yaml:1:10: a key cannot be a list or a map"},
        {"check: !output.done\n", "f.yaml:1:8: '!' starts a YAML tag"},
        {"check: !has(output.a) || true\n", "f.yaml:1:8: '!' starts a YAML tag"},
        {"check: ! output.done\n", "f.yaml:1:8: '!' starts a YAML tag"},
        {"check: !(output.a == 1)\n", "f.yaml:1:8: '!' starts a YAML tag"},
        {"check: !output.a[\"b\"]\n", "put quotes around text that starts with '!'"},
        {"- check: !a || b\n", "f.yaml:1:10: '!' starts a YAML tag"},
        {"```yaml\na: 1\n```\n", "f.yaml:1:1: a Markdown code fence"},
        {"a:\u00A01\nb: 2\n", "a no-break space"},
        {"a: 1\nb:\u00A02\nc: 3\n", "f.yaml:2:3: a no-break space"},
        {"a:\n\u00A0\u00A0b: 2\n", "f.yaml:2:1: a no-break space"},
        {"a: \u00A01\n", "f.yaml:1:4: a no-break space"},
        {"a: {b:\u00A01}\n", "f.yaml:1:5: a no-break space"},
        {"a: {type: string, maxLength:5}\n", "f.yaml:1:19: \"maxLength:5\" is read as a key"},
        {"a: {title: Net, in euros }\n", "f.yaml:1:17: \"in euros\" is read as a key"},
        {"a: *b\n", "f.yaml:1:4: *b is an alias of no anchor"},
        {"a: &a [*a]\n", "f.yaml:1:8: *a is inside its own anchor"},
        {"<<: 1\n", "f.yaml:1:5: << merges a map"},
        {"{\"a\": 1, \"a\": 2}", "f.yaml:1:10: duplicate key \"a\""},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        assert_holds(outcome(*state, "f.yaml", rows[i][0]), rows[i][1]);
        assert_holds(outcome(*state, "f.yaml", as_windows_saves_it(*state, rows[i][0])),
                     rows[i][1]);
    }
    assert_holds(outcome(*state, "f.yaml",
                         "\xFF\xFE"
                         "a"),
                 "UTF-16");
    assert_holds(outcome(*state, "F.JSON", "{\n \"a\": 1,\n}"), "F.JSON:3:1: a trailing comma");
}

static void json_text_reads_alike_under_any_name(void **state)
{
    const char *key = nested(*state, "k", "", "", 2000);
    const char *text = tenon_arena_printf(*state, "{\n\t\"%s\":\"\\ud83e\\udd50\\/\"\n}", key);
    const char *expected = tenon_arena_printf(*state, "{\"%s\":\"🥐/\"}", key);
    assert_string_equal(outcome(*state, "f.json", text), expected);
    assert_string_equal(outcome(*state, "f.yaml", text), expected);
    assert_string_equal(outcome(*state, "f", "\t1.0\n"), "1.0");
}

static void refuses_bombs(void **state)
{
    tenon_buf bomb = TENON_BUF_INIT;
    tenon_buf_puts(&bomb, "- &a0 [x]\n");
    for (int i = 0; i < 60; i++)
        tenon_buf_printf(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_holds(outcome(*state, "f.yaml", tenon_buf_finish(&bomb, *state).ptr),
                 "aliases expand past the limit");

    assert_holds(outcome(*state, "f.yaml", nested(*state, "%TAG !a! b\n", "", "", 2000)),
                 "limit of 1000 %TAG");
    const char *crowded = nested(*state, "[", nested(*state, "a,", "", "", 150000), "]", 500);
    assert_holds(outcome(*state, "f.yaml", crowded), "inside deep brackets");

    const char *brackets = nested(*state, "[", "", "]", 100000);
    assert_holds(outcome(*state, "f.yaml", brackets), "limits.nesting");
    assert_holds(outcome(*state, "f.yaml", tenon_arena_printf(*state, "a: %s", brackets)),
                 "limits.nesting");
    assert_holds(outcome(*state, "f.yaml", nested(*state, "- ", "x", "", 100000)),
                 "limits.nesting");
    const char *stacked =
        tenon_arena_printf(*state, "- &a %s\n- %s", nested(*state, "[", "", "]", 300),
                           nested(*state, "[", "*a", "]", 300));
    assert_holds(outcome(*state, "f.yaml", stacked), "limits.nesting");
}

static void suggests_the_nearest_key(void **state)
{
    static const char *const known[] = {"mode", "repair", NULL};
    static const char *const rows[][2] = {
        {"mode: 1\nrepiar: 2", "f:2:1: unknown key \"repiar\" in policy; did you mean \"repair\"?"},
        {"zzz: 1", "f:1:1: unknown key \"zzz\" in policy; the keys are mode, repair"},
    };
    for (size_t i = 0; i < TENON_COUNT(rows); i++) {
        tenon_source source = {"f", tenon_str_of(rows[i][0])};
        tenon_json value;
        tenon_error err;
        assert_int_equal(tenon_document_read(&value, *state, &source, NULL, &err), TENON_OK);
        assert_int_equal(
            tenon_document_check_keys(&value, known, "policy", &source, TENON_ERR_CONTRACT, &err),
            TENON_ERR_CONTRACT);
        assert_string_equal(err.message, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        arena_test(reads_yaml_with_the_core_schema),
        arena_test(names_the_cause_and_the_place),
        arena_test(json_text_reads_alike_under_any_name),
        arena_test(refuses_bombs),
        arena_test(suggests_the_nearest_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
