/* Carries out a chain's actions on an event loop. A request has one group of runners. They share
 * its budget and deadline, and each has a chain, a transfer and a timer of its own. A runner also
 * runs the chains that vote on its chain's answer, and its hooks and functions cover those. */
#ifndef TENON_CLIENT_RUNNER_H
#define TENON_CLIENT_RUNNER_H

#include <sys/queue.h>

#include "client/send.h"
#include "request/chain.h"

typedef struct tenon_runner tenon_runner;

/** Only the loop's thread may use it. A zeroed group is empty, and may be released. */
typedef struct tenon_runner_group {
    struct event_base *base;
    tenon_http *http;
    tenon_memory_account *account; /* or NULL; charged for what its runners allocate */
    tenon_budget budget;
    LIST_HEAD(, tenon_runner) runners;
} tenon_runner_group;

/** Each hook gets `data`. Only `on_done` is required, and only it may free runners or the group. */
typedef struct tenon_runner_hooks {
    /* A request is about to go to this target, with these credentials. */
    void (*on_send)(void *data, size_t target, const tenon_credentials *credentials);
    /* The result may have gained attempts or warnings. */
    void (*on_progress)(void *data);
    /* A reply of `bytes` has arrived whole, or votes are to be counted. True means that the owner
     * will call tenon_runner_judge() on any thread, and then tenon_runner_resume() or
     * tenon_runner_free() on the loop's. */
    bool (*defer_reply)(void *data, size_t bytes);
    /* Called once. The result is complete if `error` is NULL. */
    void (*on_done)(void *data, const tenon_error *error);
    void *data;
} tenon_runner_hooks;

/** Add a runner whose chain fills `result`. `endpoints` has one for each of the setup's targets.
 * They and `result` are borrowed for the runner's life. NULL when memory has run out. */
tenon_runner *tenon_runner_new(tenon_runner_group *group, const tenon_chain_setup *setup,
                               const tenon_endpoint *const *endpoints, tenon_result *result,
                               const tenon_runner_hooks *hooks);

/** `on_done` may be called before this returns. */
void tenon_runner_start(tenon_runner *runner);

/** The verdict of the deferred rule that it waits for. Ignored if it waits for none. */
void tenon_runner_answer(tenon_runner *runner, const char *objection);

void tenon_runner_judge(tenon_runner *runner);
void tenon_runner_resume(tenon_runner *runner);

/** It will be freed before it is done, so put in its result the votes that have been paid for. */
void tenon_runner_abandon(tenon_runner *runner);

/** Cancel it if it is not done, and take it out of its group. The others go on. */
void tenon_runner_free(tenon_runner *runner);

/** Stop or go on reading the replies of the runners that it has now. Votes are not streamed to
 * the caller, so they go on. */
void tenon_runner_group_pause(tenon_runner_group *group, bool paused);

/** Free each runner that is left. */
void tenon_runner_group_release(tenon_runner_group *group);

#endif
