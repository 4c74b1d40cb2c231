// One dispatch may serve both images of a pair. The second's bindings then begin with `other_`, and
// its planes follow the first's along z.

uniform int first_planes;

int side = SIDES == 2 && int(GROUP_ID.z) >= first_planes ? 1 : 0;
int plane = int(GROUP_ID.z) - side * first_planes;

#if SIDES == 2
#define BOTH(DECLARE, name) DECLARE(name); DECLARE(other_##name)
#define of_side(read, name, at) (side == 0 ? read(name, at) : read(other_##name, at))
#define to_side(write, name, at, value) \
    if (side == 0) write(name, at, value); else write(other_##name, at, value)
#else
#define BOTH(DECLARE, name) DECLARE(name)
#define of_side(read, name, at) read(name, at)
#define to_side(write, name, at, value) write(name, at, value)
#endif

// To read and write a buffer in the same way.
#define element_of(name, index) name[index]
#define set_element(name, index, value) name[index] = value
