/* Hosts such as Vertex AI, which speak another vendor's wire format at paths of their own. */
#ifndef TENON_WIRE_CALL_PATH_H
#define TENON_WIRE_CALL_PATH_H

#include "wire/encoder.h"

/** Send a built request to its provider's call_path or stream_path. If that names the model, the
 * body no longer does. */
void tenon_encoder_use_call_path(tenon_encoder *encoder, tenon_http_request *request);

#endif
