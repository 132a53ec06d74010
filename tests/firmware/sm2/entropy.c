/* getentropy() for tests on the host: repeatable, and scripted by ENTROPY. That is hex for the first bytes,
 * and the source fails for good when it reaches a `!`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int getentropy(void *buffer, size_t length)
{
    static const char *script;
    if (!script)
        script = getenv("ENTROPY") ? getenv("ENTROPY") : "";
    for (uint8_t *byte = buffer; length--; byte++) {
        if (*script == '!')
            return -1;
        if (sscanf(script, "%2hhx", byte) == 1)
            script += 2;
        else
            *byte = (uint8_t)random();
    }
    return 0;
}
