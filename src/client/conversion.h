/* Converting what a request's models cannot take. It blocks, so keep it off event loops. */
#ifndef TENON_CLIENT_CONVERSION_H
#define TENON_CLIENT_CONVERSION_H

#include "client/route.h"
#include "request/request.h"

static inline bool tenon_request_has_files(const tenon_request *request)
{
    return request->attachments.count + request->documents.count > 0;
}

/** Whether it has a document or a PDF that is not yet converted. */
bool tenon_request_may_convert(const tenon_request *request);

/** Change `request` in place, with memory from `arena`. A second call does nothing. */
tenon_status tenon_request_convert(tenon_request *request, tenon_arena *arena, tenon_router *router,
                                   tenon_error *err);

/** The same for a request that must not change. If there is anything to convert, `*request` becomes
 * a copy in `arena` that borrows from it. */
tenon_status tenon_request_convert_copy(const tenon_request **request, tenon_arena *arena,
                                        tenon_router *router, tenon_error *err);

#endif
