#include "base/media_type.h"

const char *tenon_media_type(tenon_str bytes)
{
    if (tenon_str_starts_with(bytes, "\x89PNG\r\n\x1A\n"))
        return "image/png";
    if (tenon_str_starts_with(bytes, "\xFF\xD8\xFF"))
        return "image/jpeg";
    if (tenon_str_starts_with(bytes, "GIF87a") || tenon_str_starts_with(bytes, "GIF89a"))
        return "image/gif";
    if (bytes.len >= 12 && tenon_str_starts_with(bytes, "RIFF") &&
        tenon_str_starts_with(tenon_str_skip(bytes, 8), "WEBP"))
        return "image/webp";
    return tenon_str_starts_with(bytes, "%PDF-") ? "application/pdf" : NULL;
}
