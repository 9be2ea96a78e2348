/* Names frames, when first asked, from DWARF or else from symbol tables. */
#ifndef CLI_SYMBOLS_H
#define CLI_SYMBOLS_H

#include "cli/frames.h"

/* Returns the frame, which then has at least one place. */
struct frame *named(struct frame *frame);

/* Without the frames of operator new at the top, which say no more than malloc's would. */
struct stack stack_from_caller(struct stack stack);

/* The address of the module's code less its position in the file; 0 if unknown. */
uint64_t module_code_displacement(struct module *module);

#endif
