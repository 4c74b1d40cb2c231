#include "viewer/compute/worker.h"

#include <GLFW/glfw3.h>

static void *work(void *user)
{
    worker *self = user;
    glfwMakeContextCurrent(self->window);
    for (;;) {
        if (sem_wait(&self->work) != 0)
            continue;
        if (self->stopping)
            break;
        atomic_store(&self->done, do_job(self->bench, &self->job));
        glfwPostEmptyEvent();
    }
    glfwMakeContextCurrent(NULL);
    return NULL;
}

bool start_worker(worker *self)
{
    return sem_init(&self->work, 0, 0) == 0 && pthread_create(&self->thread, NULL, work, self) == 0;
}

void stop_worker(worker *self)
{
    self->stopping = true;
    sem_post(&self->work);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->work);
}

void give_job(worker *self, const job *wanted)
{
    /* The job will overwrite textures that the window's queued draws may still read. */
    glFinish();
    self->job = *wanted;
    self->busy = true;
    sem_post(&self->work);
}

const result *take_result(worker *self)
{
    const result *made = atomic_exchange(&self->done, NULL);
    self->busy &= !made;
    return made;
}
