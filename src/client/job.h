/* One request on an engine: it carries out what the call asks for. */
#ifndef TENON_CLIENT_JOB_H
#define TENON_CLIENT_JOB_H

#include "client/engine.h"
#include "client/plan.h"

typedef struct tenon_job tenon_job;

/** Check and plan `request`, which is borrowed for the job's life. Any thread may do this. */
tenon_status tenon_job_new(tenon_job **out, tenon_engine *engine, const tenon_request *request,
                           tenon_error *err);

/** Takes over `result`; when that is NULL, `error` says why. It may free the job. */
typedef void (*tenon_job_done)(void *data, tenon_result *result, const tenon_error *error);

/** On the loop's thread. `done` is called once, perhaps before this returns. */
void tenon_job_start(tenon_job *job, tenon_job_done done, void *data);

/** On the loop's thread: the verdict of the deferred rule that the job waits for, if any. */
void tenon_job_answer(tenon_job *job, const char *objection);

/** On the loop's thread, if it has started. It cancels a job that is not done. NULL is allowed. */
void tenon_job_free(tenon_job *job);

#endif
