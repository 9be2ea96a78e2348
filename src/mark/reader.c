#include "mark/reader.h"

struct extent reader_take(const struct reader *reader, struct extent *rest,
                          struct reader_buffer *buffer)
{
    uintptr_t start = min_size(align_up(rest->start, reader_stride(reader)), rest->end);
    rest->start = min_size(align_down(start, READER_PAGE) + READER_PAGE, rest->end);
    size_t bytes = rest->start - start;
    const char *view = bytes > 0 ? reader->view(start, bytes, buffer->bytes) : NULL;
    if (!view)
        return extent_at(buffer->bytes, 0);
    size_t seam = reader->is_unaligned ? min_size(extent_bytes(*rest), sizeof(uintptr_t) - 1) : 0;
    const char *next = seam > 0 ? reader->view(rest->start, seam, buffer->bytes + bytes) : NULL;
    if (!next)
        return extent_at(view, bytes);
    if (next != view + bytes) {
        view = memmove(buffer->bytes, view, bytes);
        memmove(buffer->bytes + bytes, next, seam);
    }
    return extent_at(view, bytes + seam);
}
