/* `x-tenon-evidence`: the marked strings and numbers of an answer must be found in the input. */
#ifndef TENON_EVIDENCE_EVIDENCE_H
#define TENON_EVIDENCE_EVIDENCE_H

#include "schema/schema.h"

/** Another text of a conversation. A value found in it gets `key` and `label` in its entry. */
typedef struct tenon_other_text {
    tenon_str text;
    const char *key;
    tenon_json label;
} tenon_other_text;

/** Where one page of a PDF lies in the input, in code points. */
typedef struct tenon_pdf_page {
    size_t start;
    size_t end;
    size_t number;
    const char *attachment; /* NULL if the PDF is the whole input */
} tenon_pdf_page;

typedef struct tenon_pdf_pages {
    tenon_pdf_page *items;
    size_t count;
    size_t capacity;
} tenon_pdf_pages;

/** What an answer was made from. */
typedef struct tenon_input {
    tenon_str text;     /* its pointer is NULL if the user gave none */
    tenon_str as_given; /* before its line ends were changed, for the offsets; or empty */
    tenon_pdf_pages pages;
    bool has_attachments;
    bool by_person; /* who may know better than the text, so a missing value only warns */
    struct {
        tenon_other_text *items; /* searched in this order, after `text` */
        size_t count;
        size_t capacity;
    } others;
} tenon_input;

/** What a schema marks. Immutable, so threads may share it. */
typedef struct tenon_evidence_marks {
    const tenon_schema *schema;
    const tenon_schema_node *first; /* that is marked */
    const char *instruction;        /* the sentence that tells a model to copy the values */
} tenon_evidence_marks;

/** `*out` is NULL if nothing is marked. A mark that is not true or false gives TENON_ERR_CONTRACT.
 */
tenon_status tenon_evidence_read_marks(const tenon_evidence_marks **out, tenon_arena *arena,
                                       const tenon_schema *schema, tenon_error *err);

/** The mark on one subschema, or NULL. */
const tenon_json *tenon_evidence_mark(const tenon_schema_node *node);

typedef struct tenon_evidence {
    tenon_verdict verdict;
    tenon_json places; /* an array of {path, start, end, match} */
    tenon_notes errors;
    bool no_text; /* there are values to find, but no text to search */
} tenon_evidence;

/** Look for the marked parts of `value`, which has passed the schema. Check `arena`. */
tenon_evidence tenon_evidence_find(tenon_arena *arena, const tenon_evidence_marks *marks,
                                   const tenon_json *value, const tenon_input *input);

#endif
