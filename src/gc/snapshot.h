/* A copy of the stopped process, which can be examined while the process runs on. */
#ifndef GC_SNAPSHOT_H
#define GC_SNAPSHOT_H

/*
 * With the world stopped. As fork, it sets `*copy` to 0 in the copy and to its id here; or leaves
 * it, and returns why. The program gets no SIGCHLD, its wait calls do not see the copy, and its
 * fork handlers do not run. The copy is killed if the caller dies.
 */
const char *snapshot_take(int *copy);

#endif
