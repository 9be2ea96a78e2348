/*
 * SCALEMM_DEEPBIND. A plugin opened with RTLD_DEEPBIND looks in its own dependencies first, so it
 * finds libc's free and hands our blocks to it. The cure is to make libc's entries name ours.
 */
#ifndef SCALEMM_PRELOAD_DEEPBIND_H
#define SCALEMM_PRELOAD_DEEPBIND_H

/*
 * Points libc's dynamic symbols of the malloc family at ours, for every later lookup. Does nothing
 * in a static program, or if another malloc is in charge. Returns NULL, or why it failed.
 *
 * Call it while there is one thread. It does not allocate, keeps errno, and may run before libc's
 * constructors.
 */
const char *deepbind_redirect_libc(void);

#endif
