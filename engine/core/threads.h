/* OpenMP, made fit for a library. The build includes this in every file of the engine. */
#ifndef KS_CORE_THREADS_H
#define KS_CORE_THREADS_H

#include <kasane/extend.h>

#include <omp.h>

/* OpenMP expands macros in its directives, so each region's clause goes through ks_team(). A region
 * must have the clause, and must do all its work with fewer threads than it asks for. */
#define num_threads(wanted) num_threads(ks_team(wanted))

/* As many as the host has told OpenMP; otherwise one for each core that it may use. */
int ks_default_threads(void);

/* Makes it safe for the host to fork from now on. */
void ks_prepare_for_forks(void);

/* In spinning.c. A team of this size has just been formed, or is about to work again. */
void ks_adapt_spinning(int team);
bool ks_is_spinning_curbed(void);
/* Between these two, spinning.c has no thread and starts none. */
void ks_pause_adapting(void);
void ks_resume_adapting(void);

#endif
