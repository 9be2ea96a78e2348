/* Buffers and views. Every item of one lies within PTRDIFF_MAX bytes of every other. */
#include <errno.h>
#include <scalemm/ref.h>

#include "ref/ordering.h"

static bool require(bool condition, int error)
{
    if (!condition)
        errno = error;
    return condition;
}

static bool multiply(size_t a, size_t b, size_t *product)
{
    return require(!__builtin_mul_overflow(a, b, product) && *product <= PTRDIFF_MAX, EOVERFLOW);
}

static smm_ref moved_by(smm_ref ref, ptrdiff_t bytes)
{
    return smm_ref_alias(ref, bytes ? (char *)ref.value + bytes : ref.value);
}

smm_buffer smm_buffer_make(size_t count, size_t item_bytes)
{
    size_t bytes;
    if (!require(item_bytes > 0, EINVAL) || !multiply(count, item_bytes, &bytes))
        return (smm_buffer){0};
    smm_ref ref = smm_ref_make(bytes, NULL, NULL);
    return ref.control ? (smm_buffer){ref, count, item_bytes} : (smm_buffer){0};
}

smm_buffer smm_buffer_of(smm_ref ref, size_t count, size_t item_bytes)
{
    size_t bytes;
    if (!require(ref.control && item_bytes > 0, EINVAL) || !multiply(count, item_bytes, &bytes))
        return (smm_buffer){0};
    return (smm_buffer){smm_ref_copy(ref), count, item_bytes};
}

smm_buffer smm_buffer_slice(const smm_buffer *buffer, size_t first, size_t count)
{
    if (!require(buffer->ref.control, EINVAL) ||
        !require(first <= buffer->count && count <= buffer->count - first, ERANGE))
        return (smm_buffer){0};
    return (smm_buffer){moved_by(buffer->ref, first * buffer->item_bytes), count,
                        buffer->item_bytes};
}

void *smm_buffer_at(const smm_buffer *buffer, size_t index)
{
    return require(index < buffer->count, ERANGE)
               ? (char *)buffer->ref.value + index * buffer->item_bytes
               : NULL;
}

void smm_buffer_reset(smm_buffer *buffer)
{
    smm_ref ref = buffer->ref;
    *buffer = (smm_buffer){0};
    note_release(ref.control);
    smm_ref_reset(&ref);
}

/* An axis of no items counts as one here, so that the others' strides cannot overflow either. */
smm_view smm_view_of(const smm_buffer *buffer, size_t rank, const size_t *shape)
{
    smm_view view = {.rank = rank, .item_bytes = buffer->item_bytes};
    size_t stride = buffer->item_bytes, count = 1;
    if (!require(buffer->ref.control && rank <= SMM_VIEW_MAX_RANK, EINVAL))
        return (smm_view){0};
    for (size_t axis = rank; axis-- > 0;) {
        view.shape[axis] = shape[axis];
        view.strides[axis] = stride;
        count *= shape[axis];
        if (!multiply(stride, shape[axis] ? shape[axis] : 1, &stride))
            return (smm_view){0};
    }
    if (!require(count == buffer->count, EINVAL))
        return (smm_view){0};
    view.ref = smm_ref_copy(buffer->ref);
    return view;
}

static bool has_axis(const smm_view *view, size_t axis)
{
    return require(view->ref.control && axis < view->rank, EINVAL);
}

/* A view with no items stays where it is, since there may be no memory to move in. */
static smm_ref moved_along(const smm_view *view, size_t axis, size_t index)
{
    for (size_t other = 0; other < view->rank; other++)
        index = view->shape[other] ? index : 0;
    return moved_by(view->ref, (ptrdiff_t)index * view->strides[axis]);
}

static bool is_within(size_t length, size_t first, size_t count, ptrdiff_t step)
{
    if (count == 0 || first >= length)
        return count == 0 && first <= length;
    return count - 1 <= (step > 0 ? (length - 1 - first) / (size_t)step : first / -(size_t)step);
}

smm_view smm_view_slice(const smm_view *view, size_t axis, size_t first, size_t count,
                        ptrdiff_t step)
{
    if (!has_axis(view, axis) || !require(step != 0, EINVAL) ||
        !require(is_within(view->shape[axis], first, count, step), ERANGE))
        return (smm_view){0};
    smm_view slice = *view;
    slice.ref = moved_along(view, axis, count > 0 ? first : 0);
    slice.shape[axis] = count;
    slice.strides[axis] *= count > 1 ? step : 1;
    return slice;
}

smm_view smm_view_transpose(const smm_view *view, size_t axis, size_t other_axis)
{
    if (!has_axis(view, axis) || !has_axis(view, other_axis))
        return (smm_view){0};
    smm_view turned = smm_view_copy(view);
    turned.shape[axis] = view->shape[other_axis];
    turned.shape[other_axis] = view->shape[axis];
    turned.strides[axis] = view->strides[other_axis];
    turned.strides[other_axis] = view->strides[axis];
    return turned;
}

smm_view smm_view_index(const smm_view *view, size_t axis, size_t index)
{
    if (!has_axis(view, axis) || !require(index < view->shape[axis], ERANGE))
        return (smm_view){0};
    smm_view rest = {moved_along(view, axis, index), view->rank - 1,
                     .item_bytes = view->item_bytes};
    for (size_t kept = 0; kept < rest.rank; kept++) {
        rest.shape[kept] = view->shape[kept + (kept >= axis)];
        rest.strides[kept] = view->strides[kept + (kept >= axis)];
    }
    return rest;
}

void *smm_view_at(const smm_view *view, const size_t *indices)
{
    ptrdiff_t offset = 0;
    if (!require(view->ref.control, EINVAL))
        return NULL;
    for (size_t axis = 0; axis < view->rank; axis++) {
        if (!require(indices[axis] < view->shape[axis], ERANGE))
            return NULL;
        offset += (ptrdiff_t)indices[axis] * view->strides[axis];
    }
    return (char *)view->ref.value + offset;
}

void smm_view_reset(smm_view *view)
{
    smm_ref ref = view->ref;
    *view = (smm_view){0};
    note_release(ref.control);
    smm_ref_reset(&ref);
}
