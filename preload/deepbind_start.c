/* Applies SCALEMM_DEEPBIND at start-up. */
#include "heap/options.h"
#include "heap/threads.h"
#include "os/text.h"
#include "preload/deepbind.h"

__attribute__((constructor(102))) static void redirect_if_asked(void)
{
    heap_start();
    const char *reason = options.deepbind ? deepbind_redirect_libc() : NULL;
    if (!reason)
        return;
    text_tell("SCALEMM_DEEPBIND has no effect: ", reason);
}
