/* What counts as finding a value in a text. */
#include "evidence/search.h"
#include "support/arena.h"
#include "json/reader.h"

typedef struct row {
    const char *text;
    const char *value; /* as JSON */
    const char *match; /* or NULL */
} row;

static void check(const row *rows, size_t count)
{
    size_t wrong = 0;
    for (const row *r = rows; r < rows + count; r++) {
        tenon_arena arena = TENON_ARENA_INIT;
        tenon_json value;
        tenon_evidence_place place = {0};
        size_t steps = 0;
        assert_int_equal(
            tenon_json_read(&value, &arena, tenon_str_of(r->value), &tenon_limits_default, NULL),
            TENON_OK);
        tenon_search *search = tenon_search_new(&arena, tenon_str_of(r->text));
        tenon_search_find(&place, &steps, 100000, search, &value, false);
        if (!tenon_str_is(place.text, r->match)) {
            print_error("%s in <%s> gave <%.*s>\n", r->value, r->text, TENON_STR_ARG(place.text));
            wrong++;
        }
        tenon_arena_release(&arena);
    }
    assert_int_equal(wrong, 0);
}

static void strings_match_however_they_are_typed(void **state)
{
    (void)state;
    static const row rows[] = {
        {"from ACME  Trading\r\nLtd.", "\"acme trading ltd\"", "ACME  Trading\r\nLtd"},
        {"Große Straße", "\"GROSSE STRASSE\"", "Große Straße"},
        {"le Cafe\u0301 noir", "\"café\"", "Cafe\u0301"},
        {"Vie\u0302\u0323t", "\"Việt\"", "Vie\u0302\u0323t"},
        {"the oﬃce", "\"office\"", "oﬃce"},
        {"ＡＣＭＥ１２", "\"acme12\"", "ＡＣＭＥ１２"},
        {"İSTANBUL", "\"istanbul\"", "İSTANBUL"},
        {"ΟΔΟΣ", "\"οδος\"", "ΟΔΟΣ"},
        {"O’Neil said „yes“", "\"O'Neil said \\\"yes\\\"\"", "O’Neil said „yes“"},
        {"1990–1995", "\"1990-1995\"", "1990–1995"},
        {"an in-\nternational firm", "\"international\"", "in-\nternational"},
        {"Jean-\nPaul", "\"Jean-Paul\"", "Jean-\nPaul"},
        {"co\u00ADoperate", "\"cooperate\"", "co\u00ADoperate"},
        {"Acme™ tools", "\"Acme\"", "Acme"},
        {"Acme's", "\"acme\"", "Acme"},
        {"DE89 3704 0044 0532", "\"DE89370400440532\"", "DE89 3704 0044 0532"},
        {"call 012 345 6789", "\"0123456789\"", "012 345 6789"},
        {"pay RM1,234.50 now", "\"RM 1234.50\"", "RM1,234.50"},
        {"pay 1 234,50 € now", "\"1.234,50 €\"", "1 234,50 €"},
        {"RM26.10", "\"RM\"", "RM"},
        {"2018-03-13T12:00", "\"2018-03-13\"", "2018-03-13"},
        {"total 100.90", "\"100.9\"", "100.90"},
        {"total 1,234.50", "\"1,234.5\"", "1,234.50"},
        {"total 1,234.50", "\"1.234,50\"", "1,234.50"},
        {"total 1234.5", "\"1 234,50\"", "1234.5"},
        {"is -1234.5", "\"-1,234.50\"", "-1234.5"},
        {"rooms 2\n100", "\"2 100\"", "2\n100"},
        {"call 555-12 34567", "\"555-1234567\"", "555-12 34567"},
        {"a-b and c - d", "\"-\"", "-"},
        {"$5", "\"$\"", "$"},
        {"a party for art", "\"art\"", "art"},
        {"我住在北京\n市朝阳区", "\"北京市\"", "北京\n市"},
        {"新型iPhoneを買った", "\"iphone\"", "iPhone"},
        {"ｶﾞｲﾄﾞです", "\"ガイド\"", "ｶﾞｲﾄﾞ"},
        {"서울에서", "\"서울\"", "서울"},
        {"ไปกรุงเทพวันนี้", "\"กรุงเทพ\"", "กรุงเทพ"},
    };
    check(rows, TENON_COUNT(rows));
}

static void a_string_is_never_part_of_a_longer_word_or_number(void **state)
{
    (void)state;
    static const row rows[] = {
        {"a party", "\"art\"", NULL},
        {"Annabel", "\"Anna\"", NULL},
        {"Joanna", "\"Anna\"", NULL},
        {"Москва", "\"Моск\"", NULL},
        {"cafe\u0301", "\"cafe\"", NULL},
        {"भारतीय", "\"भारत\"", NULL},
        {"서울", "\"서우\"", NULL},
        {"ガ", "\"カ\"", NULL},
        {"INV-0012", "\"INV-001\"", NULL},
        {"AB12C", "\"AB12\"", NULL},
        {"13/03/2018", "\"13/03/20\"", NULL},
        {"13/03/2018", "\"3/03/2018\"", NULL},
        {"13/03/20 18:30", "\"13/03/2018\"", NULL},
        {"qty 1 3-03-2018", "\"13-03-2018\"", NULL},
        {"-1,234.50", "\"1,234.50\"", NULL},
        {"RM 10 000", "\"RM 10\"", NULL},
        {"10-20", "\"-\"", NULL},
        {"The end.", "\".\"", NULL},
        {"RM 12.50", "\"RM 12\"", NULL},
        {"RM 1,200", "\"RM 1\"", NULL},
        {"RM 1 25.90", "\"RM 125.90\"", NULL},
        {"01234", "\"1234\"", NULL},
        {"1234", "\"01234\"", NULL},
        {"-5.00", "\"5.00\"", NULL},
        {"well-known", "\"wellknown\"", NULL},
        {"", "\"a\"", NULL},
    };
    check(rows, TENON_COUNT(rows));
}

static void numbers_match_by_value(void **state)
{
    (void)state;
    static const row rows[] = {
        {"TOTAL: 100.90.", "100.9", "100.90"},
        {"$1,234,567.80", "1234567.8", "1,234,567.80"},
        {"1.234,56 €", "1234.56", "1.234,56"},
        {"12,5 kg", "12.5", "12,5"},
        {"CHF 1’234.50", "1234.5", "1’234.50"},
        {"1 234 567,89", "1234567.89", "1 234 567,89"},
        {"1 234 567", "1234567", "1 234 567"},
        {"10 050,5", "10050.5", "10 050,5"},
        {"qty 2 100 000", "100000", "100 000"},
        {"1\u202F234,5", "1234.5", "1\u202F234,5"},
        {"₹12,34,567", "1234567", "12,34,567"},
        {"1,500", "1.5e3", "1,500"},
        {"1.500", "1500", "1.500"},
        {"1.500", "1.5", "1.500"},
        {"1,500 kg at 2,20", "1.5", "1,500"},
        {"0,125", "0.125", "0,125"},
        {"qty 2 100.00", "100", "100.00"},
        {"qty 2 100.00", "2", "2"},
        {"bolt,3,12.50", "12.5", "12.50"},
        {"RM26.10SR", "26.1", "26.10"},
        {"USD100", "100", "100"},
        {"5kg", "5", "5"},
        {"2x3", "3", "3"},
        {"p = .05", "0.05", ".05"},
        {"No.5", "5", "5"},
        {"1.5E-3", "0.0015", "1.5E-3"},
        {"007", "7", "007"},
        {"٣٤٫٥", "34.5", "٣٤٫٥"},
        {"合計１，２００円", "1200", "１，２００"},
        {"12345678901234567891", "12345678901234567891", "12345678901234567891"},
        {"100，200", "200", "200"},
        {"is −5", "-5", "−5"},
        {"is -$5.00", "-5", "-$5.00"},
        {"is -RM 5.00", "-5", "-RM 5.00"},
        {"is $-5", "-5", "-5"},
        {"(5.00)", "-5", "5.00"},
        {"(5.00)", "5", "5.00"},
        {"5.00-", "-5", "5.00"},
        {"10-20", "20", "20"},
        {"- 5 eggs", "5", "5"},
        {"-0.00", "0", "-0.00"},
    };
    check(rows, TENON_COUNT(rows));
}

static void a_number_is_never_part_of_a_longer_one(void **state)
{
    (void)state;
    static const row rows[] = {
        {"10 000", "10", NULL},      {"10 000", "0", NULL},
        {"120", "12", NULL},         {"120", "20", NULL},
        {"12.50", "12", NULL},       {"12.50", "50", NULL},
        {"12.50", "1250", NULL},     {"12,50", "1250", NULL},
        {"1,100", "100", NULL},      {"1,100", "1", NULL},
        {"1,500", "1.5", NULL},      {"1.500 at 2.20", "1500", NULL},
        {"1\u00A0234", "234", NULL}, {"1\n234", "1234", NULL},
        {"12 34", "1234", NULL},     {"v 1.2.3", "1.2", NULL},
        {"p = .05", "5", NULL},      {"1.5e3", "1.5", NULL},
        {"10²", "102", NULL},        {"A100", "100", NULL},
        {"7f7129a", "7", NULL},      {"is -5", "5", NULL},
        {"is 5", "-5", NULL},        {"10-20", "-20", NULL},
        {"COVID-19", "-19", NULL},   {"12345678901234567891", "12345678901234567890", NULL},
    };
    check(rows, TENON_COUNT(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_match_however_they_are_typed),
        cmocka_unit_test(a_string_is_never_part_of_a_longer_word_or_number),
        cmocka_unit_test(numbers_match_by_value),
        cmocka_unit_test(a_number_is_never_part_of_a_longer_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
