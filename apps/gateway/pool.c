#include "gateway/pool.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/thread.h"

enum {
    SUBJECTS_AT_ONCE = 4, /* of one tenant, each with its full share */
    TENANTS_AT_ONCE = 4,
    NICENESS = 5,
};

struct gw_pool {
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

gw_pool *gw_pool_new(size_t share)
{
    gw_pool *pool = calloc(1, sizeof *pool + most_threads(share) * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->share = share;
    pool->niceness = getpriority(PRIO_PROCESS, 0) + NICENESS;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->running);
    return pool;
}

void gw_pool_free(gw_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static bool is_within_share(const gw_pool *pool, const gw_task *task)
{
    size_t of_tenant = 0;
    size_t of_subject = 0;
    for (const gw_task *other = TAILQ_FIRST(&pool->running); other;
         other = TAILQ_NEXT(other, link)) {
        if (strcmp(other->tenant, task->tenant) == 0) {
            of_tenant++;
            of_subject += other->subject == task->subject;
        }
    }
    return of_subject < pool->share && of_tenant < pool->share * SUBJECTS_AT_ONCE;
}

static gw_task *next_task(const gw_pool *pool)
{
    gw_task *task = TAILQ_FIRST(&pool->waiting);
    while (task && !is_within_share(pool, task))
        task = TAILQ_NEXT(task, link);
    return task;
}

static void *run_tasks(void *data);

/* One at a time: it calls for the next if there is more to do. */
static void wake_thread(gw_pool *pool)
{
    size_t count = pool->thread_count;
    if (pool->busy < count)
        pthread_cond_signal(&pool->changed);
    else if (count < most_threads(pool->share) &&
             tenon_thread_start(&pool->threads[count], run_tasks, pool, NULL) == TENON_OK)
        pool->thread_count++;
}

static void *run_tasks(void *data)
{
    gw_pool *pool = data;
#ifdef __linux__ /* elsewhere this would lower the whole process */
    setpriority(PRIO_PROCESS, 0, pool->niceness);
#endif
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        gw_task *task = next_task(pool);
        if (!task) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        TAILQ_REMOVE(&pool->waiting, task, link);
        TAILQ_INSERT_TAIL(&pool->running, task, link);
        pool->busy++;
        if (next_task(pool))
            wake_thread(pool);
        pthread_mutex_unlock(&pool->lock);
        task->run(task->data);
        pthread_mutex_lock(&pool->lock);
        TAILQ_REMOVE(&pool->running, task, link);
        pool->busy--;
        task->done(task->data);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

bool gw_pool_submit(gw_pool *pool, gw_task *task)
{
    pthread_mutex_lock(&pool->lock);
    if (is_within_share(pool, task))
        wake_thread(pool);
    bool accepted = pool->thread_count > 0;
    if (accepted)
        TAILQ_INSERT_TAIL(&pool->waiting, task, link);
    pthread_mutex_unlock(&pool->lock);
    return accepted;
}

bool gw_pool_withdraw(gw_pool *pool, gw_task *task)
{
    pthread_mutex_lock(&pool->lock);
    gw_task *found = TAILQ_FIRST(&pool->waiting);
    while (found && found != task)
        found = TAILQ_NEXT(found, link);
    if (found)
        TAILQ_REMOVE(&pool->waiting, task, link);
    pthread_mutex_unlock(&pool->lock);
    return found;
}
