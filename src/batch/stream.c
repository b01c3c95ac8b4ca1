#include "batch/stream.h"

#include <stdlib.h>

#include "batch/line.h"
#include "json/writer.h"

enum {
    /* A slow request holds back later results: at most this many for each that may run. */
    BACKLOG = 64
};

void tenon_batch_stream_open(tenon_batch_stream *stream, const tenon_contract *contract,
                             size_t concurrency)
{
    *stream = (tenon_batch_stream){.contract = contract, .most_waiting = concurrency * BACKLOG};
    TAILQ_INIT(&stream->slots);
}

void tenon_batch_stream_remove_first(tenon_batch_stream *stream)
{
    tenon_batch_slot *slot = TAILQ_FIRST(&stream->slots);
    TAILQ_REMOVE(&stream->slots, slot, link);
    stream->taken++;
    tenon_arena_release(&slot->arena);
    free(slot);
}

void tenon_batch_stream_close(tenon_batch_stream *stream)
{
    while (stream->taken < stream->supplied)
        tenon_batch_stream_remove_first(stream);
    tenon_request_free(stream->request);
    tenon_arena_release(&stream->arena);
}

static void set_unsent(tenon_batch_stream *stream, tenon_batch_slot *slot, const char *status,
                       const char *message)
{
    tenon_json result = tenon_batch_unsent_result(&slot->arena, stream->contract, status, message);
    slot->result = tenon_json_dump(&slot->arena, &result).ptr;
    stream->failed++;
}

tenon_status tenon_batch_stream_supply(tenon_batch_stream *stream, tenon_request *request,
                                       const char *fault, tenon_error *err)
{
    stream->wants_request = false;
    /* Only a further row shows that the outage cut the batch short. */
    stream->stopped_by_outage = stream->ended = stream->outage.cause;
    tenon_batch_slot *slot = stream->ended ? NULL : calloc(1, sizeof *slot);
    if (!slot) {
        tenon_request_free(request);
        return stream->ended ? TENON_OK : tenon_fail_nomem(err);
    }
    slot->index = stream->supplied++;
    TAILQ_INSERT_TAIL(&stream->slots, slot, link);
    stream->request = request;
    if (!request)
        set_unsent(stream, slot, TENON_BATCH_BAD_ROW, fault);
    return tenon_arena_check(&slot->arena, err);
}

static tenon_status next_request(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    (void)err;
    tenon_batch_stream *stream = data;
    *out = stream->request;
    *tag = TAILQ_LAST(&stream->slots, tenon_batch_slots);
    stream->request = NULL;
    stream->wants_request =
        !*out && !stream->ended && stream->supplied - stream->taken < stream->most_waiting;
    return TENON_OK;
}

/* A failure waits for its turn too, so that the requests before it can finish. */
static tenon_status take_result(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    tenon_batch_stream *stream = data;
    tenon_batch_slot *slot = tag;
    if (result) {
        tenon_outage_observe(&stream->outage, &stream->arena, result);
        slot->result = tenon_arena_copy(&slot->arena, result->json).ptr;
        if (result->output_json.ptr)
            slot->output = tenon_arena_copy(&slot->arena, result->output_json).ptr;
        stream->passed += result->answer->outcome == TENON_OUTCOME_OK;
        stream->failed += result->answer->outcome != TENON_OUTCOME_OK;
    } else if (tenon_batch_is_row_fault(err->status)) {
        set_unsent(stream, slot, TENON_BATCH_BAD_ROW, err->message);
    } else if ((slot->failure = tenon_arena_alloc(&slot->arena, sizeof *slot->failure))) {
        *slot->failure = *err;
        stream->ended = true;
    }
    return tenon_arena_check(&slot->arena, err);
}

tenon_work tenon_batch_stream_work(tenon_batch_stream *stream)
{
    return (tenon_work){.next = next_request, .done = take_result, .data = stream};
}

tenon_batch_slot *tenon_batch_stream_first(tenon_batch_stream *stream, bool is_over)
{
    tenon_batch_slot *first = TAILQ_FIRST(&stream->slots);
    tenon_batch_slot *ready = first;
    while (ready && !ready->result && !ready->failure)
        ready = is_over ? TAILQ_NEXT(ready, link) : NULL;
    if (ready && ready != first)
        set_unsent(stream, first, TENON_BATCH_NOT_RUN, TENON_BATCH_NOT_RUN_MESSAGE);
    return ready ? first : NULL;
}
