#ifndef CLI_STORE_H
#define CLI_STORE_H

/* `scalemm store`, from the words after `scalemm`. Returns the exit status. */
int run_store_command(int argc, char **argv);

#endif
