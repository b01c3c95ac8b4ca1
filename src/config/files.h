/* Reading the files that users name. The path "-" is standard input. */
#ifndef TENON_CONFIG_FILES_H
#define TENON_CONFIG_FILES_H

#include "base/loader.h"
#include "base/media_type.h"
#include "contract/contract.h"
#include "wire/wire.h"

/** Reads UTF-8 text from regular files and pipes. Here "-" is an ordinary name. */
extern const tenon_loader tenon_file_loader;

/** As tenon_loader.read. A file whose size is past the limit is refused unread. */
tenon_status tenon_file_read(tenon_str *out, tenon_arena *arena, const char *path, size_t limit,
                             const char *limit_name, tenon_error *err);

/** Users' bytes as text in `arena`: without a BOM, and with CRLF as LF. What is not UTF-8 text
 * gives TENON_ERR_INPUT, naming `name`, the cause and the fix. */
tenon_status tenon_text_from_bytes(tenon_str *out, tenon_arena *arena, const char *name,
                                   tenon_str bytes, tenon_error *err);

/** Bytes in `encoding`, a name that iconv knows, as UTF-8. With NULL they stay as they are. */
tenon_status tenon_text_recode(tenon_str *out, tenon_arena *arena, const char *name,
                               tenon_str bytes, const char *encoding, tenon_error *err);

/** What to add to `refusal` where the user can name an encoding, if that could help; else "". */
const char *tenon_encoding_advice(const char *refusal);

/** Read a contract. `options` may be NULL, and its loader is tenon_file_loader by default. */
tenon_status tenon_contract_read_file(tenon_contract **out, const char *path,
                                      const tenon_schema_options *options, tenon_error *err);

#endif
