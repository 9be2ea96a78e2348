/*
 * Every executable and library that the process has been seen to have, so that a frame can still be
 * named after its code was unloaded. A module that is loaded at another address is another module.
 */
#ifndef REPORT_MODULES_H
#define REPORT_MODULES_H

#include "os/compiler.h"
#include "os/text.h"

/* A module's position from 1 on, above an offset from its load bias; or 0 above an address. */
typedef uint64_t frame;

enum { FRAME_OFFSET_BITS = 48 };

/*
 * With no lock held, since it takes the loader's. Brings the list up to date, and returns a number
 * that changes whenever anything is loaded or unloaded.
 */
uint64_t modules_refresh(void);

/* Whether a module has been loaded over one that was in some frame. Needs no lock. */
bool modules_have_replaced_code(void);

/* Needs no lock, and is false until the first refresh. */
bool modules_loader_has(const void *address);

/* These need collector_lock. `generation` is the caller's last modules_refresh(). */
frame modules_frame_at(const void *address, uint64_t generation);
void modules_write(struct text *text);

#endif
