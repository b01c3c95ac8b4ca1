/* Keeps credentials out of results, since a server may echo them. */
#ifndef TENON_REQUEST_REDACT_H
#define TENON_REQUEST_REDACT_H

#include "base/notes.h"
#include "json/value.h"

#define TENON_REDACTED "[redacted]"

/* `secrets` ends with NULL. */

/** `secrets` with copies of those in `more` that it lacks. When there are none, or `arena` fails,
 * this is `secrets` itself. */
const char *const *tenon_secrets_with(tenon_arena *arena, const char *const *secrets,
                                      const char *const *more);

/** A NUL-terminated copy of `text` with each secret, or clipped start of one, replaced. */
tenon_str tenon_redact(tenon_arena *arena, tenon_str text, const char *const *secrets);

/** The same for a C string, which may be NULL. */
const char *tenon_redact_name(tenon_arena *arena, const char *text, const char *const *secrets);

tenon_notes tenon_redact_notes(tenon_arena *arena, const tenon_notes *notes,
                               const char *const *secrets);

/** The same for every string and key of a value. The copy borrows the numbers. */
tenon_json tenon_redact_json(tenon_arena *arena, const tenon_json *value,
                             const char *const *secrets);

/** Whether `text` holds a whole secret that is too long to be there by chance. */
bool tenon_holds_secret(tenon_str text, const char *const *secrets);

/** The same for every key, string and number of a value. */
bool tenon_json_holds_secret(const tenon_json *value, const char *const *secrets);

/** For a text that is still growing: where a secret, or enough of its start to matter, first stands
 * near or after `from`; else the length of `text`. */
size_t tenon_secret_start(tenon_str text, size_t from, const char *const *secrets);

#endif
