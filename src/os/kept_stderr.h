/* A way to the process's first stderr at exit, by when many programs have closed theirs. */
#ifndef OS_KEPT_STDERR_H
#define OS_KEPT_STDERR_H

/* At start-up. It costs a descriptor, closed on exec. */
void kept_stderr_open(void);

/* The copy, or else 2, if it is still that file; otherwise -1. */
int kept_stderr(void);

/* Closes the copy if it is of a pipe or a socket. */
void kept_stderr_after_fork_in_child(void);

/* For another descriptor that we keep between calls. Returns its number, if need be the old one. */
int fd_move_out_of_the_way(int fd);

#endif
