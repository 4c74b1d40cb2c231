/* The thread that does jobs, one at a time, so that the window never waits for the engine. */
#ifndef VIEWER_COMPUTE_WORKER_H
#define VIEWER_COMPUTE_WORKER_H

#include "viewer/compute/workbench.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

typedef struct worker {
    workbench *bench;
    struct GLFWwindow *window; /* hidden; its context is the workbench's */
    pthread_t thread;
    sem_t work;
    bool busy, stopping;
    job job;
    _Atomic(const result *) done;
} worker;

bool start_worker(worker *self);
void stop_worker(worker *self); /* once it is not busy */

/* Once it is not busy. It posts an empty GLFW event when the result is ready. */
void give_job(worker *self, const job *wanted);
const result *take_result(worker *self); /* or NULL */

#endif
