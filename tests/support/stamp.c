#include "tests/support/stamp.h"

#include <string.h>

#include "tests/support/blocks.h"

enum { HEAD_BYTES = 4096, SPOT_BYTES = 64 };

struct spot {
    size_t start;
    size_t length;
    unsigned char byte;
};

static struct spot first_spot(unsigned char key)
{
    return (struct spot){0, HEAD_BYTES, key};
}

/* Each spot has its own byte, so that contents moved by the wrong distance don't match. */
static struct spot next_spot(struct spot spot)
{
    size_t end = spot.start + spot.length;
    return (struct spot){end + end / 2, SPOT_BYTES, (unsigned char)(spot.byte * 5)};
}

static size_t length_within(struct spot spot, size_t size)
{
    return spot.length < size - spot.start ? spot.length : size - spot.start;
}

void stamp_write(void *block, size_t size, unsigned char key)
{
    for (struct spot spot = first_spot(key); spot.start < size; spot = next_spot(spot))
        memset((char *)block + spot.start, spot.byte, length_within(spot, size));
}

bool stamp_matches(const void *block, size_t size, unsigned char key)
{
    for (struct spot spot = first_spot(key); spot.start < size; spot = next_spot(spot)) {
        if (!holds_only((const char *)block + spot.start, spot.byte, length_within(spot, size)))
            return false;
    }
    return true;
}
