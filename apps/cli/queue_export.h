/* A resolved case as a contract test or a labelled row. */
#ifndef TENON_CLI_QUEUE_EXPORT_H
#define TENON_CLI_QUEUE_EXPORT_H

#include "cli/cli.h"
#include "client/queue_case.h"

typedef struct cli_export_options {
    cli_list fields;         /* the members of the resolution to expect; none for all but prose */
    const char *attachments; /* the folder to save them in, or NULL */
    bool labels;
} cli_export_options;

/** Print one line for a file of tests or labels. For a test, the case's contract must be loaded. */
tenon_status cli_export_case(tenon_arena *arena, const tenon_queue_case *queued,
                             const cli_export_options *options, tenon_error *err);

/** Save a case's attachments in `folder`, privately, and give the array of their paths. */
tenon_status cli_save_attachments(tenon_json *paths, tenon_arena *arena,
                                  const tenon_queue_case *queued, const char *folder,
                                  tenon_error *err);

#endif
