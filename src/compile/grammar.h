/* Ollama writes a schema's grammar into a buffer of four times the schema's length, between 32 KiB
 * and 1 MiB. A longer grammar is cut short, which crashes the model's runner. */
#ifndef TENON_COMPILE_GRAMMAR_H
#define TENON_COMPILE_GRAMMAR_H

#include "json/value.h"

/** Replace the lowered `*schema` with a padded copy if its grammar may not fit. NULL then; but if
 * no padding can help, a phrase such as tenon_measure_excess() gives. */
const char *tenon_make_room_for_grammar(const tenon_json **schema, tenon_arena *arena);

#endif
