#include "viewer/compute/worker.h"

#include <GLFW/glfw3.h>

static void *work(void *user)
{
    worker *hand = user;
    glfwMakeContextCurrent(hand->window);
    for (;;) {
        if (sem_wait(&hand->work) != 0)
            continue;
        if (hand->stopping)
            break;
        atomic_store(&hand->done, do_job(hand->bench, &hand->job));
        glfwPostEmptyEvent();
    }
    glfwMakeContextCurrent(NULL);
    return NULL;
}

bool start_worker(worker *hand)
{
    return sem_init(&hand->work, 0, 0) == 0 && pthread_create(&hand->thread, NULL, work, hand) == 0;
}

void stop_worker(worker *hand)
{
    hand->stopping = true;
    sem_post(&hand->work);
    pthread_join(hand->thread, NULL);
    sem_destroy(&hand->work);
}

void give_job(worker *hand, const job *wanted)
{
    /* The job will overwrite textures that the window's queued draws may still read. */
    glFinish();
    hand->job = *wanted;
    hand->busy = true;
    sem_post(&hand->work);
}

const result *take_result(worker *hand)
{
    const result *made = atomic_exchange(&hand->done, NULL);
    hand->busy &= !made;
    return made;
}
