/* Ids that carry content. The gateway keeps no conversation, so whatever it needs again must come
 * back from the client. In OpenAI's APIs, an id is the one thing that every client returns. */
#ifndef TENON_GATEWAY_IDS_H
#define TENON_GATEWAY_IDS_H

#include "json/value.h"

/** `id`, a marker, and `content` in letters, digits, "-" and "_". */
const char *gw_id_carrying(tenon_arena *arena, const char *id, tenon_str content);

/** What the string `*id` carries, which is cut from it. Empty if it carries nothing. */
tenon_str gw_id_take_content(tenon_arena *arena, tenon_json *id);

#endif
