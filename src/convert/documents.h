/* A request's documents: taking them in, and making their text a part of its input. */
#ifndef TENON_CONVERT_DOCUMENTS_H
#define TENON_CONVERT_DOCUMENTS_H

#include "config/config.h"
#include "request/request.h"

/** How a file that is given as the input is read. */
typedef struct tenon_file_options {
    const char *encoding; /* of text; NULL for UTF-8 */
    bool convert;         /* also HTML, e-mail and RTF, which otherwise go as they are */
} tenon_file_options;

typedef struct tenon_input_file {
    tenon_file_kind kind;
    bool is_attached; /* to be converted or sent as a file; else it is text */
    tenon_str bytes;  /* in UTF-8, if the encoding applies to it */
} tenon_input_file;

/** Decide how a file goes to a model. One that is neither text nor of a known kind fails when its
 * text is taken. */
tenon_status tenon_input_file_read(tenon_input_file *out, tenon_arena *arena, const char *name,
                                   tenon_str bytes, const tenon_file_options *options,
                                   tenon_error *err);

/** What to tell the user of a file that goes as markup though it could be converted; else NULL. */
const char *tenon_input_file_notice(tenon_arena *arena, const char *name,
                                    const tenon_input_file *file);

/** Add the text of its documents to the input of `request`. With `with_pdfs`, also make the input
 * that has the text of its PDFs. What this adds lives in `arena`. It blocks. */
tenon_status tenon_documents_convert(tenon_request *request, tenon_arena *arena,
                                     const tenon_config *config, bool with_pdfs, tenon_error *err);

#endif
