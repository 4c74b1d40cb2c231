/* How OpenMP's threads wait. By default libgomp spins for several milliseconds at each barrier.
 * When the thread that it waits for has no core, because another process took it or because both
 * started on the same one, that makes a command several times slower. libgomp reads its settings
 * as it is initialised, so the program links it statically and this runs first. */
#include <stdlib.h>

__attribute__((constructor(101))) static void spin_briefly(void)
{
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "2000", 0);
}
