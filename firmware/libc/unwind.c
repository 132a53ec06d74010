/* Finds the description of a stack frame for gcc's unwinder, which carries C++ exceptions.
 *
 * The unwinder's own search would sort all descriptions at the first throw, which takes millions of cycles and
 * needs the heap. This takes its place. It reads them in order, and remembers what it has found.
 */
#include "../runtime/runtime.h"

enum { REMEMBERED = 251 };

/* An entry of .eh_frame. One whose `common_part` is 0 is such a part, and describes no function. */
struct description {
    uint32_t further_bytes, common_part;
    uint32_t function; /* an offset from this word */
    uint32_t function_bytes;
};

struct bases {
    uintptr_t text, data, function;
};

extern const struct description __eh_frame_start[];

static uintptr_t function_of(const struct description *each)
{
    return (uintptr_t)&each->function + each->function;
}

static int covers(const struct description *each, uintptr_t pc)
{
    return each->common_part && pc - function_of(each) < each->function_bytes;
}

const struct description *__wrap__Unwind_Find_FDE(uintptr_t pc, struct bases *bases)
{
    /* Each is one word and is checked before use, so tasks need no lock. */
    static const struct description *volatile remembered[REMEMBERED];
    const struct description *each = remembered[pc % REMEMBERED];
    if (!each || !covers(each, pc)) {
        for (each = __eh_frame_start; each->further_bytes && !covers(each, pc);)
            each = (const void *)((uintptr_t)&each->common_part + each->further_bytes);
        if (!each->further_bytes)
            return NULL;
        remembered[pc % REMEMBERED] = each;
    }
    *bases = (struct bases){.function = function_of(each)};
    return each;
}
