#include "gateway/helpers.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/thread.h"

enum {
    SUBJECTS_AT_ONCE = 4, /* of one tenant, each with its full share */
    TENANTS_AT_ONCE = 4,
    NICENESS = 5,
};

struct gw_helpers {
    size_t share;
    int niceness;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    gw_tasks waiting;
    gw_tasks running;
    size_t busy; /* the length of `running` */
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

static size_t most_threads(size_t share)
{
    return share * SUBJECTS_AT_ONCE * TENANTS_AT_ONCE;
}

gw_helpers *gw_helpers_new(size_t share)
{
    gw_helpers *helpers = calloc(1, sizeof *helpers + most_threads(share) * sizeof(pthread_t));
    if (!helpers)
        return NULL;
    helpers->share = share;
    helpers->niceness = getpriority(PRIO_PROCESS, 0) + NICENESS;
    pthread_mutex_init(&helpers->lock, NULL);
    pthread_cond_init(&helpers->changed, NULL);
    TAILQ_INIT(&helpers->waiting);
    TAILQ_INIT(&helpers->running);
    return helpers;
}

void gw_helpers_free(gw_helpers *helpers)
{
    if (!helpers)
        return;
    pthread_mutex_lock(&helpers->lock);
    helpers->stopping = true;
    pthread_cond_broadcast(&helpers->changed);
    pthread_mutex_unlock(&helpers->lock);
    for (size_t i = 0; i < helpers->thread_count; i++)
        pthread_join(helpers->threads[i], NULL);
    pthread_cond_destroy(&helpers->changed);
    pthread_mutex_destroy(&helpers->lock);
    free(helpers);
}

static bool is_within_share(const gw_helpers *helpers, const gw_task *task)
{
    size_t of_tenant = 0;
    size_t of_subject = 0;
    for (const gw_task *other = TAILQ_FIRST(&helpers->running); other;
         other = TAILQ_NEXT(other, link)) {
        if (strcmp(other->tenant, task->tenant) == 0) {
            of_tenant++;
            of_subject += other->subject == task->subject;
        }
    }
    return of_subject < helpers->share && of_tenant < helpers->share * SUBJECTS_AT_ONCE;
}

static gw_task *next_task(const gw_helpers *helpers)
{
    gw_task *task = TAILQ_FIRST(&helpers->waiting);
    while (task && !is_within_share(helpers, task))
        task = TAILQ_NEXT(task, link);
    return task;
}

static void *help(void *data);

/* One at a time: it calls for the next if there is more to do. */
static void call_a_helper(gw_helpers *helpers)
{
    size_t count = helpers->thread_count;
    if (helpers->busy < count)
        pthread_cond_signal(&helpers->changed);
    else if (count < most_threads(helpers->share) &&
             tenon_thread_start(&helpers->threads[count], help, helpers, NULL) == TENON_OK)
        helpers->thread_count++;
}

static void *help(void *data)
{
    gw_helpers *helpers = data;
#ifdef __linux__ /* elsewhere this would lower the whole process */
    setpriority(PRIO_PROCESS, 0, helpers->niceness);
#endif
    pthread_mutex_lock(&helpers->lock);
    while (!helpers->stopping) {
        gw_task *task = next_task(helpers);
        if (!task) {
            pthread_cond_wait(&helpers->changed, &helpers->lock);
            continue;
        }
        TAILQ_REMOVE(&helpers->waiting, task, link);
        TAILQ_INSERT_TAIL(&helpers->running, task, link);
        helpers->busy++;
        if (next_task(helpers))
            call_a_helper(helpers);
        pthread_mutex_unlock(&helpers->lock);
        task->run(task->data);
        pthread_mutex_lock(&helpers->lock);
        TAILQ_REMOVE(&helpers->running, task, link);
        helpers->busy--;
        task->done(task->data);
    }
    pthread_mutex_unlock(&helpers->lock);
    return NULL;
}

bool gw_helpers_submit(gw_helpers *helpers, gw_task *task)
{
    pthread_mutex_lock(&helpers->lock);
    if (is_within_share(helpers, task))
        call_a_helper(helpers);
    bool accepted = helpers->thread_count > 0;
    if (accepted)
        TAILQ_INSERT_TAIL(&helpers->waiting, task, link);
    pthread_mutex_unlock(&helpers->lock);
    return accepted;
}

bool gw_helpers_withdraw(gw_helpers *helpers, gw_task *task)
{
    pthread_mutex_lock(&helpers->lock);
    gw_task *found = TAILQ_FIRST(&helpers->waiting);
    while (found && found != task)
        found = TAILQ_NEXT(found, link);
    if (found)
        TAILQ_REMOVE(&helpers->waiting, task, link);
    pthread_mutex_unlock(&helpers->lock);
    return found;
}
