#include "evidence/fold.h"

#include <utf8proc.h>

#include "base/buf.h"
#include "base/script.h"

enum {
    LONGEST_DECOMPOSITION = 32,
    MOST_ACCENTS_SORTED = 30, /* Unicode's own limit for text that is safe to stream */
};

typedef struct folder {
    tenon_buf chars;
    tenon_gap gap;
    uint32_t offset;
} folder;

static bool is_quotation_mark(int32_t c)
{
    return c == '"' || c == '\'' || c == '`' || c == 0xAB || c == 0xB4 || c == 0xBB || c == 0x2BC ||
           (c >= 0x2018 && c <= 0x201F) || c == 0x2032 || c == 0x2033 || c == 0x2039 ||
           c == 0x203A || (c >= 0x300C && c <= 0x300F) || (c >= 0x301D && c <= 0x301F);
}

static tenon_gap gap_of(int32_t c)
{
    if ((c >= '\n' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029)
        return TENON_GAP_LINE;
    if (c == ' ')
        return TENON_GAP_SPACE;
    if (c == 0xA0 || c == 0x2007 || c == 0x2009 || c == 0x202F)
        return TENON_GAP_NARROW;
    bool wide = c < ' ' || (c >= 0x80 && utf8proc_category(c) == UTF8PROC_CATEGORY_ZS);
    return wide ? TENON_GAP_WIDE : TENON_GAP_NONE;
}

static void add_gap(folder *state, tenon_gap gap)
{
    if (state->gap != TENON_GAP_LINE)
        state->gap = state->gap == TENON_GAP_NONE || gap == TENON_GAP_LINE ? gap : TENON_GAP_WIDE;
}

static tenon_folded_char *last_char(const folder *state)
{
    return (tenon_folded_char *)(void *)(state->chars.data + state->chars.len) - 1;
}

static tenon_folded_char *add_char(folder *state, int32_t code, tenon_char_kind kind)
{
    tenon_folded_char *added = (void *)tenon_buf_reserve(&state->chars, sizeof *added);
    if (!added)
        return NULL;
    bool in_word = kind == TENON_CHAR_LETTER || kind == TENON_CHAR_DIGIT;
    *added = (tenon_folded_char){
        .code = (unsigned)code,
        .kind = kind,
        .gap = state->gap,
        .joined = in_word && !state->gap &&
                  (added[-1].kind == TENON_CHAR_LETTER || added[-1].kind == TENON_CHAR_DIGIT),
        .offset = state->offset,
    };
    tenon_buf_commit(&state->chars, sizeof *added);
    state->gap = TENON_GAP_NONE;
    return added;
}

/* Accents on one letter may come in any order, so they are sorted as Unicode does. */
static void add_accent(folder *state, int32_t code)
{
    /* This is what the lower case of the Turkish capital I with a dot leaves. */
    if (state->chars.status != TENON_OK || (code == 0x307 && last_char(state)->code == 'i'))
        return;
    tenon_folded_char *at = add_char(state, code, last_char(state)->kind);
    if (!at)
        return;
    at->joined = at[-1].code != 0 && !at->gap;
    int order = utf8proc_get_property(code)->combining_class;
    for (size_t moved = 0; order > 0 && moved < MOST_ACCENTS_SORTED &&
                           utf8proc_get_property((int32_t)at[-1].code)->combining_class > order;
         moved++, at--) {
        at->code = at[-1].code;
        at[-1].code = (unsigned)code;
    }
}

/* Unicode keeps each script's digits in a row, from zero to nine. */
static int32_t ascii_digit(int32_t digit)
{
    int32_t first = digit;
    while (utf8proc_category(first - 1) == UTF8PROC_CATEGORY_ND)
        first--;
    return '0' + (digit - first) % 10;
}

static void add_decomposed(folder *state, int32_t c)
{
    utf8proc_category_t category = utf8proc_category(c);
    bool ends_syllable = c >= 0x1160 && c <= 0x11FF; /* the vowels and finals of Hangul */
    if (gap_of(c))
        add_gap(state, gap_of(c));
    else if (is_quotation_mark(c))
        add_char(state, '\'', TENON_CHAR_OTHER);
    else if (ends_syllable ||
             (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME))
        add_accent(state, c);
    else if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
        add_char(state, c == 0x131 ? 'i' : c,
                 tenon_script_is_unspaced(c) ? TENON_CHAR_UNSPACED : TENON_CHAR_LETTER);
    else if (category == UTF8PROC_CATEGORY_ND)
        add_char(state, ascii_digit(c), TENON_CHAR_DIGIT);
    else if (category == UTF8PROC_CATEGORY_PD || c == 0x2212)
        add_char(state, '-', TENON_CHAR_OTHER);
    else if (c == 0x66B || c == 0x66C) /* the Arabic marks for decimals and thousands */
        add_char(state, c == 0x66B ? '.' : ',', TENON_CHAR_OTHER);
    else
        add_char(state, c,
                 category == UTF8PROC_CATEGORY_SC ? TENON_CHAR_CURRENCY : TENON_CHAR_OTHER);
}

static void add_unicode(folder *state, int32_t c)
{
    if (gap_of(c) || is_quotation_mark(c)) {
        add_decomposed(state, c);
        return;
    }
    utf8proc_int32_t parts[LONGEST_DECOMPOSITION];
    utf8proc_ssize_t count = utf8proc_decompose_char(
        c, parts, LONGEST_DECOMPOSITION,
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, NULL);
    /* A superscript or a sign such as TM decomposes to digits or letters that are no part of the
     * word beside it. */
    utf8proc_category_t category = utf8proc_category(c);
    bool apart = category == UTF8PROC_CATEGORY_NO || category == UTF8PROC_CATEGORY_SO;
    /* After a narrow digit, the wide comma of Chinese parts two numbers. */
    bool lists = c == 0xFF0C && last_char(state)->offset + 1 == state->offset;
    if (apart)
        add_gap(state, TENON_GAP_WIDE);
    for (utf8proc_ssize_t i = 0; i < count && count <= LONGEST_DECOMPOSITION; i++)
        add_decomposed(state, parts[i]);
    if (apart || lists)
        add_gap(state, TENON_GAP_WIDE);
}

tenon_folded tenon_fold(tenon_arena *arena, tenon_str text)
{
    static const tenon_folded_char edge = {0};
    const tenon_str edge_bytes = {(const char *)&edge, sizeof edge};
    folder state = {.chars = TENON_BUF_INIT, .gap = TENON_GAP_LINE};
    tenon_buf_reserve(&state.chars, (tenon_str_characters(text) + 2) * sizeof edge);
    tenon_buf_add(&state.chars, edge_bytes);
    for (size_t at = 0; at < text.len && state.chars.status == TENON_OK;) {
        utf8proc_int32_t c = (unsigned char)text.ptr[at];
        utf8proc_ssize_t size = 1;
        state.offset = (uint32_t)at;
        if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z')
            add_char(&state, c | 0x20, TENON_CHAR_LETTER);
        else if (c >= '0' && c <= '9')
            add_char(&state, c, TENON_CHAR_DIGIT);
        else if (c == ' ')
            add_gap(&state, TENON_GAP_SPACE);
        else if (c < 0x80)
            add_decomposed(&state, c);
        else if ((size = utf8proc_iterate((const utf8proc_uint8_t *)text.ptr + at,
                                          (utf8proc_ssize_t)(text.len - at), &c)) > 0)
            add_unicode(&state, c);
        at += size > 0 ? (size_t)size : 1;
    }
    tenon_buf_add(&state.chars, edge_bytes);
    tenon_str bytes = tenon_buf_finish(&state.chars, arena);
    if (arena->failed)
        return (tenon_folded){0};
    return (tenon_folded){(tenon_folded_char *)(void *)bytes.ptr + 1, bytes.len / sizeof edge - 2};
}
