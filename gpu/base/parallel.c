#include "gpu/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

struct loop {
    void (*run)(void *context, size_t task, unsigned thread);
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_uint helpers;
};

static void take_tasks(struct loop *loop, unsigned thread)
{
    for (size_t task; (task = loop->next_task++) < loop->count;)
        loop->run(loop->context, task, thread);
}

static void *help(void *context)
{
    struct loop *loop = context;
    take_tasks(loop, ++loop->helpers);
    return NULL;
}

void parallel_for(size_t count, unsigned threads, void (*run)(void *context, size_t task, unsigned thread),
                  void *context)
{
    struct loop loop = {run, context, count, 0, 0};
    pthread_t helpers[PARALLEL_MAX_THREADS];
    unsigned started = 0;
    while (started + 1 < threads && started + 1 < count && started + 1 < PARALLEL_MAX_THREADS &&
           pthread_create(&helpers[started], NULL, help, &loop) == 0)
        started++;
    take_tasks(&loop, 0);
    while (started)
        pthread_join(helpers[--started], NULL);
}
