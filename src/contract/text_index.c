#include "contract/text_index.h"

#include <math.h>
#include <sqlite3.h>
#include <utf8proc.h>

#include "base/script.h"
#include "schema/hash_index.h"

/* The start of a text says enough about its kind, and this bounds the time of a search. */
#define BYTES_READ ((size_t)64 << 10)
#define BM25_K1 1.2
#define BM25_B 0.75
#define LEAST_WEIGHT 1e-6 /* of a word that is in over half of the texts */

typedef struct posting {
    uint32_t text;
    uint32_t occurrences;
} posting;

typedef struct term {
    uint64_t hash;
    posting *items;
    size_t count;
    size_t capacity;
} term;

struct tenon_text_index {
    fts5_tokenizer porter;
    void *porter_data;
    struct {
        term *items;
        size_t count;
        size_t capacity;
    } terms;
    tenon_hash_index by_hash;
    double *damping; /* for each text, the part of BM25's divisor that its length decides */
    size_t text_count;
};

typedef struct word_hashes {
    tenon_arena *arena;
    uint64_t *items;
    size_t count;
    size_t capacity;
} word_hashes;

static void add_word(word_hashes *words, const char *start, const char *end)
{
    uint64_t *slot = end > start ? TENON_PUSH(words->arena, words) : NULL;
    if (slot)
        *slot = tenon_hash_bytes((tenon_str){start, (size_t)(end - start)});
}

/* FTS5 gives a whole sentence of Chinese or Thai as one token. In such scripts, each character and
 * each pair of neighbours counts as a word. */
static int take_token(void *data, int flags, const char *token, int len, int from, int to)
{
    (void)flags;
    (void)from;
    (void)to;
    word_hashes *words = data;
    const char *end = token + len;
    const char *word = token;
    const char *previous = NULL;
    for (const char *at = token, *next; at < end; at = next) {
        utf8proc_int32_t c = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, end - at, &c);
        next = at + (size > 0 ? size : 1);
        if (!tenon_script_is_unspaced(c)) {
            previous = NULL;
            continue;
        }
        add_word(words, word, at);
        add_word(words, at, next);
        if (previous)
            add_word(words, previous, next);
        previous = at;
        word = next;
    }
    add_word(words, word, end);
    return words->arena->failed ? SQLITE_NOMEM : SQLITE_OK;
}

/* A tokenizer has buffers of its own, so each call makes one. */
static word_hashes words_of(tenon_arena *arena, const tenon_text_index *index, tenon_str text)
{
    const char *arguments[] = {"unicode61", "remove_diacritics", "2", "categories", "L* N* Co M*"};
    word_hashes words = {.arena = arena};
    Fts5Tokenizer *tokenizer;
    text = tenon_str_clip(text, BYTES_READ);
    if (text.len == 0)
        return words;
    int code =
        index->porter.xCreate(index->porter_data, arguments, TENON_COUNT(arguments), &tokenizer);
    if (code == SQLITE_OK) {
        code = index->porter.xTokenize(tokenizer, &words, FTS5_TOKENIZE_DOCUMENT, text.ptr,
                                       (int)text.len, take_token);
        index->porter.xDelete(tokenizer);
    }
    arena->failed |= code != SQLITE_OK;
    return words;
}

static void close_database(void *database)
{
    sqlite3_close(database);
}

/* FTS5 hands out its tokenizers through a connection, which must then stay open. */
static tenon_status find_tokenizer(tenon_text_index *index, tenon_arena *arena, tenon_error *err)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    fts5_api *api = NULL;
    int code = sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE, NULL);
    if (!tenon_arena_defer(arena, close_database, database))
        return tenon_fail_nomem(err);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(database, "SELECT fts5(?1)", -1, &statement, NULL);
    if (code == SQLITE_OK) {
        sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
        sqlite3_step(statement);
        code = sqlite3_finalize(statement);
    }
    if (code == SQLITE_NOMEM)
        return tenon_fail_nomem(err);
    if (!api || api->xFindTokenizer(api, "porter", &index->porter_data, &index->porter))
        return tenon_fail(err, TENON_ERR_CONFIG, "this system's SQLite was built without FTS5");
    return TENON_OK;
}

static term *find_term(const tenon_text_index *index, uint64_t hash)
{
    tenon_hash_index_search search = {.hash = tenon_hash_word(hash)};
    while (tenon_hash_index_next(&index->by_hash, &search))
        if (index->terms.items[search.position].hash == hash)
            return &index->terms.items[search.position];
    return NULL;
}

static void add_occurrence(tenon_text_index *index, tenon_arena *arena, uint64_t hash, size_t text)
{
    term *found = find_term(index, hash);
    if (!found) {
        found = TENON_PUSH(arena, &index->terms);
        if (!found)
            return;
        found->hash = hash;
        tenon_hash_index_add(&index->by_hash, arena, tenon_hash_word(hash), index->terms.count - 1);
    }
    bool repeated = found->count > 0 && found->items[found->count - 1].text == text;
    posting *last = repeated ? &found->items[found->count - 1] : TENON_PUSH(arena, found);
    if (last)
        *last = (posting){(uint32_t)text, last->occurrences + 1};
}

tenon_status tenon_text_index_build(const tenon_text_index **out, tenon_arena *arena,
                                    const tenon_str *texts, size_t count, tenon_error *err)
{
    tenon_text_index *index = tenon_arena_zalloc(arena, sizeof *index);
    double *damping = tenon_arena_array(arena, count, sizeof *damping);
    tenon_status status =
        index && damping ? find_tokenizer(index, arena, err) : tenon_fail_nomem(err);
    if (status != TENON_OK)
        return status;
    tenon_arena scratch = TENON_ARENA_INIT;
    double total = 0;
    for (size_t i = 0; i < count && !arena->failed; i++) {
        word_hashes words = words_of(&scratch, index, texts[i]);
        for (size_t w = 0; w < words.count; w++)
            add_occurrence(index, arena, words.items[w], i);
        damping[i] = (double)words.count;
        total += damping[i];
        arena->failed |= scratch.failed;
        tenon_arena_reset(&scratch);
    }
    tenon_arena_release(&scratch);
    for (size_t i = 0; total > 0 && i < count; i++)
        damping[i] = BM25_K1 * (1 - BM25_B + BM25_B * damping[i] / (total / (double)count));
    index->damping = damping;
    index->text_count = count;
    *out = index;
    return tenon_arena_check(arena, err);
}

static void add_scores(double *scores, const tenon_text_index *index, const term *word)
{
    double with = (double)word->count;
    double rarity = log(((double)index->text_count - with + 0.5) / (with + 0.5));
    double weight = (rarity > 0 ? rarity : LEAST_WEIGHT) * (BM25_K1 + 1);
    for (const posting *in = word->items; in < word->items + word->count; in++)
        scores[in->text] += weight * in->occurrences / (in->occurrences + index->damping[in->text]);
}

double *tenon_text_index_score(tenon_arena *arena, const tenon_text_index *index, tenon_str query)
{
    word_hashes words = words_of(arena, index, query);
    double *scores = tenon_arena_array(arena, index->text_count, sizeof *scores);
    bool *counted = tenon_arena_array(arena, index->terms.count + 1, sizeof *counted);
    if (!scores || !counted || arena->failed)
        return NULL;
    for (size_t i = 0; i < words.count; i++) {
        const term *word = find_term(index, words.items[i]);
        if (!word || counted[word - index->terms.items])
            continue;
        counted[word - index->terms.items] = true;
        add_scores(scores, index, word);
    }
    return scores;
}
