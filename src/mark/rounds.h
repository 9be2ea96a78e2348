/*
 * One marker's inner loop: scans the objects on its work list, and all that they lead to.
 *
 * It goes in rounds of four steps. Each is a short loop whose cache misses were prefetched a step
 * before, so the order of objects in memory matters little.
 *
 *   1. Take some objects off the work list, and prefetch them.
 *   2. Look up the words that the last round picked, and prefetch their objects and colours.
 *   3. Pick the words that may be pointers out of the objects of step 1.
 *   4. Make the WHITE objects of step 2 BLACK, and put them on the work list.
 *
 * Words that name neighbouring objects in turn, as an array's often do, take one lookup. Their row
 * of objects is one piece of work, long enough for the sifter.
 *
 * A round's last object starts a chain. While chains are long, each round is one chain and no more.
 */
#ifndef MARK_ROUNDS_H
#define MARK_ROUNDS_H

#include "mark/marker.h"

/* Returns with an empty stack. Work may be left in its offer, parked, or GREY in the map. */
void rounds_drain(struct marker *marker);

#endif
