/* Random contents for a store: blocks of all sizes under one root, each with its checksum. */
#ifndef TESTS_STORE_LEDGER_H
#define TESTS_STORE_LEDGER_H

#include "tests/store/fixture.h"

/* Allocates, resizes, frees and overwrites a few. Verifies that new memory is zero. */
void ledger_change(smm_store *store, struct random *random);

/* Verifies it, and returns a number that differs after each change. 0 if there is no ledger. */
uint64_t ledger_digest(smm_store *store);

#endif
