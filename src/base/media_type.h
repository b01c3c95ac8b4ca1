/* The kinds of file that a request may have attached. */
#ifndef TENON_BASE_MEDIA_TYPE_H
#define TENON_BASE_MEDIA_TYPE_H

#include "base/str.h"

/** The media type that the first bytes show, if an attachment may have it; else NULL. */
const char *tenon_media_type(tenon_str bytes);

#endif
