/* The verdict on a document's text, with the line and column of each fault. */
#ifndef TENON_CONTRACT_INSPECT_H
#define TENON_CONTRACT_INSPECT_H

#include "contract/contract.h"

/** The caller sets `source` and `line`, and zeroes the rest. */
typedef struct tenon_inspection {
    tenon_source source;
    size_t line;       /* on which it starts */
    tenon_input input; /* that it answers, if the caller has that */
    tenon_json value;
    bool parsed;
    size_t fault_offset; /* where parsing failed */
    tenon_validation validation;
    size_t last_offset; /* the latest place that was located, from which the next is counted */
    tenon_position last_position;
} tenon_inspection;

/** Parse and validate the text. `context` may be NULL. Check `arena` afterwards. */
void tenon_inspect(tenon_inspection *doc, tenon_arena *arena, const tenon_contract *contract,
                   const tenon_json *context);

/** Record that the text is invalid because it cannot be read. */
void tenon_inspection_refuse(tenon_inspection *doc, tenon_arena *arena, const tenon_error *cause);

tenon_position tenon_inspection_position(tenon_inspection *doc, const tenon_note *note);

/** {"valid", "errors", "warnings"} */
tenon_json tenon_inspection_json(tenon_arena *arena, tenon_inspection *doc);

#endif
