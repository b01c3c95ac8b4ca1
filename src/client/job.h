/* One request on an engine. It passes the gate, looks in the cache, runs its chain, and records the
 * result. */
#ifndef TENON_CLIENT_JOB_H
#define TENON_CLIENT_JOB_H

#include "client/engine.h"
#include "client/plan.h"

typedef struct tenon_job tenon_job;

/** Check and plan `request`, which is borrowed for the job's life. Any thread may do this.
 * The memory account that the thread has entered, if any, is borrowed too, and pays for the job. */
tenon_status tenon_job_new(tenon_job **out, tenon_engine *engine, const tenon_request *request,
                           tenon_error *err);

/** The same with the providers, models and limits of another configuration than the engine's: that
 * of `router`, which is borrowed for the job's life. */
tenon_status tenon_job_new_routed(tenon_job **out, tenon_engine *engine, tenon_router *router,
                                  const tenon_request *request, tenon_error *err);

const tenon_plan *tenon_job_plan(const tenon_job *job);

/** The id of its log row and its span. */
const char *tenon_job_id(const tenon_job *job);

/** The provider/model that it has called last, or else the first that it will call. */
const char *tenon_job_model(const tenon_job *job);

/** Takes over `result`; when that is NULL, `error` says why. It may free the job. */
typedef void (*tenon_job_done)(void *data, tenon_result *result, const tenon_error *error);

/** On the loop's thread. `done` is called once, perhaps before this returns. */
void tenon_job_start(tenon_job *job, tenon_job_done done, void *data);

/** On the loop's thread: the verdict of the deferred rule that the job waits for, if any. */
void tenon_job_answer(tenon_job *job, const char *objection);

/** Called when a reply of `bytes` has arrived whole. True means that the front will call
 * tenon_job_judge() on any thread, and then tenon_job_resume() or tenon_job_free() on the loop's.
 * That keeps a costly validation off the loop. Stream events may come from tenon_job_judge(). */
typedef bool (*tenon_job_defer_hook)(void *data, size_t bytes);

/** Before the job starts. The hook gets the `data` of tenon_job_start(). */
void tenon_job_on_reply(tenon_job *job, tenon_job_defer_hook hook);
void tenon_job_judge(tenon_job *job);
void tenon_job_resume(tenon_job *job);

/** On the loop's thread, also from a stream event: stop or go on reading the provider's reply. */
void tenon_job_pause(tenon_job *job, bool paused);

/** On the loop's thread, if it has started. It cancels a job that is not done. NULL is allowed. */
void tenon_job_free(tenon_job *job);

#endif
