#include "wire/progress.h"

#include "wire/decoder.h"

size_t tenon_decoder_progress(const tenon_decoder *decoder)
{
    size_t progress = decoder->blocks.count + decoder->reasoning.len + decoder->refusal.len;
    for (size_t i = 0; i < decoder->blocks.count; i++)
        progress += decoder->blocks.items[i]->content.len + decoder->blocks.items[i]->signature.len;
    return progress;
}
