/* Puts the library that belongs to this command into the programs that it starts. */
#ifndef CLI_PRELOAD_H
#define CLI_PRELOAD_H

/* Sets the environment, or fails. */
void preload_library(void);

#endif
