/* Ranks texts by their likeness to a query, with the words and the BM25 formula of SQLite's FTS5.
 * The index is kept in plain arrays rather than in a table, so a search takes no lock and no text
 * is ever read as query syntax. */
#ifndef TENON_CONTRACT_TEXT_INDEX_H
#define TENON_CONTRACT_TEXT_INDEX_H

#include "base/arena.h"

/** Immutable, so threads may share it. */
typedef struct tenon_text_index tenon_text_index;

/** The index lives in `arena`, and does not borrow `texts`. */
tenon_status tenon_text_index_build(const tenon_text_index **out, tenon_arena *arena,
                                    const tenon_str *texts, size_t count, tenon_error *err);

/** The score of each text, which is 0 if it shares no word with `query`. NULL if `arena` fails. */
double *tenon_text_index_score(tenon_arena *arena, const tenon_text_index *index, tenon_str query);

#endif
