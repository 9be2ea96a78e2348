/* What grew between two reports. */
#ifndef CLI_GROWTH_H
#define CLI_GROWTH_H

#include "cli/findings.h"

/*
 * Lowers each stack's figures by those in `base`, whichever processes had them. A section that
 * `base` lacks is left out.
 */
void keep_growth(struct findings *findings, const struct findings *base);

#endif
