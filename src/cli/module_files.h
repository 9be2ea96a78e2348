/* Finds a module's file and debugging information on this machine, by path and by build-id. */
#ifndef CLI_MODULE_FILES_H
#define CLI_MODULE_FILES_H

#include <elfutils/libdwfl.h>

#include "cli/frames.h"

/* Both may be NULL. Paths are tried under `root` first; `debug_folder` is like /usr/lib/debug. */
void module_files_configure(const char *root, const char *debug_folder);

/* At the file's own addresses. NULL unless a file has the module's build-id. */
Dwfl_Module *module_open(const struct module *module);

#endif
