/* Destroys any number of static C++ objects at exit, where newlib's table has room for 32.
 *
 * Objects that are constructed one after another share a place in that table. A call of atexit between two of
 * them starts a new group, so that everything still runs in reverse order.
 */
#include <reent.h>
#include <stdlib.h>

#include "../runtime/runtime.h"

#ifndef _GLOBAL_ATEXIT
#define _GLOBAL_ATEXIT __atexit /* since newlib 4.3 */
#endif

static struct object {
    struct object *earlier;
    void (*destroy)(void *);
    void *address;
} *latest;
static uintptr_t count;
/* How full newlib's table was after the latest group had joined it. */
static int places_taken = -1;

static void destroy_down_to(int status __attribute__((unused)), void *kept)
{
    while (count > (uintptr_t)kept) {
        struct object *object = latest;
        latest = object->earlier;
        count--;
        places_taken = -1;
        object->destroy(object->address);
    }
}

REPLACEABLE int __cxa_atexit(void (*destroy)(void *), void *address, void *library __attribute__((unused)))
{
    struct object *object = malloc(sizeof *object);
    if (!object)
        return -1;
    liteseal_take_lock(liteseal_once_lock);
    int joins = _GLOBAL_ATEXIT && _GLOBAL_ATEXIT->_ind == places_taken;
    /* If the table is full, the latest group serves. */
    if (!joins && on_exit(destroy_down_to, (void *)count) == 0)
        places_taken = _GLOBAL_ATEXIT->_ind;
    *object = (struct object){latest, destroy, address};
    latest = object;
    count++;
    liteseal_give_lock(liteseal_once_lock);
    return 0;
}
