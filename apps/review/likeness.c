#include "review/likeness.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/str.h"

enum {
    MOST_PIECES = 1000
};

static int by_value(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left;
    unsigned b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

/* The different pieces, sorted. They lie within words, so the order of the words does not count. */
static size_t read_pieces(unsigned *pieces, const char *text)
{
    size_t count = 0;
    unsigned window = 0;
    for (; *text && count < MOST_PIECES; text++) {
        unsigned char byte = (unsigned char)*text;
        bool in_word = byte >= 0x80 || isalnum(byte);
        window =
            in_word ? (window << 8 | (byte < 0x80 ? (unsigned)tolower(byte) : byte)) & 0xFFFFFF : 0;
        if (window > 0xFFFF)
            pieces[count++] = window;
    }
    qsort(pieces, count, sizeof *pieces, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || pieces[kept - 1] != pieces[i])
            pieces[kept++] = pieces[i];
    }
    return kept;
}

static bool has_piece(const unsigned *pieces, size_t count, unsigned piece)
{
    return bsearch(&piece, pieces, count, sizeof *pieces, by_value) != NULL;
}

static size_t read_pieces_except(unsigned *pieces, const char *text, const char *ignored)
{
    unsigned others[MOST_PIECES];
    size_t other_count = read_pieces(others, ignored);
    size_t count = read_pieces(pieces, text);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!has_piece(others, other_count, pieces[i]))
            pieces[kept++] = pieces[i];
    }
    return kept;
}

double review_likeness(const char *a, const char *b, const char *ignored)
{
    unsigned ours[MOST_PIECES];
    unsigned theirs[MOST_PIECES];
    size_t our_count = read_pieces_except(ours, a, ignored);
    size_t their_count = read_pieces_except(theirs, b, ignored);
    size_t shared = 0;
    if (our_count + their_count == 0)
        return strcmp(a, b) == 0;
    for (size_t i = 0; i < our_count; i++)
        shared += has_piece(theirs, their_count, ours[i]);
    return 2.0 * (double)shared / (double)(our_count + their_count);
}
