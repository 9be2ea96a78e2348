/* Runs the user's program, and stands in for it: signals go to it, and its end becomes ours. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int status; /* as from wait() */
};

/* Between these two, no signal but SIGKILL ends this process. */
void signals_hold(void);
void signals_release(void);

/* On failure, says why and exits with 126 or 127, as a shell does. */
_Noreturn void become(char **command);

/* Needs signals held. Returns when the program has ended and its descendants have had a moment. */
struct child child_run(char **command);

/* Exits with that status, or dies of that signal. */
_Noreturn void end_like(struct child child);

#endif
