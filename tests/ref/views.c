#include "tests/ref/cases.h"

#define REFUSED(call, error) assert_true(smm_ref_is_empty((call).ref) && errno == (error))

enum { ITEMS = 3 * 4 * 5 * 6 };

/* A view as a plain array of the numbers of its items. */
struct dense {
    size_t rank, shape[SMM_VIEW_MAX_RANK];
    int items[ITEMS];
};

static size_t count_of(const struct dense *dense)
{
    size_t count = 1;
    for (size_t axis = 0; axis < dense->rank; axis++)
        count *= dense->shape[axis];
    return count;
}

static void split(const struct dense *dense, size_t position, size_t *indices)
{
    for (size_t axis = dense->rank; axis-- > 0; position /= dense->shape[axis])
        indices[axis] = position % dense->shape[axis];
}

static int item_at(const struct dense *dense, const size_t *indices)
{
    size_t position = 0;
    for (size_t axis = 0; axis < dense->rank; axis++)
        position = position * dense->shape[axis] + indices[axis];
    return dense->items[position];
}

/* Applies one random operation to both, unless it is out of range. */
static void transform(smm_view *view, struct dense *dense, struct random *random)
{
    struct dense old = *dense;
    size_t kind = random_below(random, 5), axis = random_below(random, old.rank),
           other = random_below(random, old.rank);
    size_t first = random_below(random, 6), count = kind == 0 ? 1 : random_below(random, 5),
           at[SMM_VIEW_MAX_RANK] = {0};
    ptrdiff_t step = (ptrdiff_t[]){1, 1, 2, -1, -2}[random_below(random, 5)];
    smm_view next = kind == 0   ? smm_view_index(view, axis, first)
                    : kind == 1 ? smm_view_transpose(view, axis, other)
                                : smm_view_slice(view, axis, first, count, step);
    bool fits = kind == 1 || first <= old.shape[axis];
    for (size_t i = 0; kind != 1 && i < count; i++)
        fits &= first + i * step < old.shape[axis];
    REQUIRE(fits ? !smm_ref_is_empty(next.ref) : smm_ref_is_empty(next.ref) && errno == ERANGE);
    if (!fits)
        return;
    dense->shape[axis] = kind == 1 ? old.shape[other] : count;
    dense->shape[other] = kind == 1 ? old.shape[axis] : dense->shape[other];
    for (size_t position = 0; position < count_of(dense); position++) {
        split(dense, position, at);
        size_t index = at[axis];
        at[axis] = kind == 1 ? at[other] : first + index * step;
        at[other] = kind == 1 ? index : at[other];
        dense->items[position] = item_at(&old, at);
    }
    if (kind == 0)
        memmove(&dense->shape[axis], &dense->shape[axis + 1],
                (--dense->rank - axis) * sizeof(size_t));
    smm_view_reset(view);
    *view = next;
}

CASE(views_agree_with_dense_copies)
{
    struct random random = random_create(3);
    for (size_t round = 0; round < 1000; round++) {
        struct dense dense = {4, {3, 4, 5, 6}, {0}};
        size_t at[SMM_VIEW_MAX_RANK] = {0};
        smm_buffer buffer = smm_buffer_make(ITEMS, sizeof(int));
        for (int i = 0; i < ITEMS; i++)
            dense.items[i] = *(int *)smm_buffer_at(&buffer, i) += i;
        SMM_SCOPED(view) view = smm_view_of(&buffer, dense.rank, dense.shape);
        smm_buffer_reset(&buffer);
        for (size_t step = 0; step < 8 && dense.rank > 0; step++) {
            transform(&view, &dense, &random);
            REQUIRE(view.rank == dense.rank && smm_ref_count(view.ref) == 1);
            REQUIRE(memcmp(view.shape, dense.shape, dense.rank * sizeof(size_t)) == 0);
            for (size_t position = 0; position < count_of(&dense); position++) {
                split(&dense, position, at);
                REQUIRE(*(int *)smm_view_at(&view, at) == dense.items[position]);
            }
        }
    }
}

CASE(overflowing_sizes_are_errors)
{
    volatile size_t most = SIZE_MAX;
    SMM_SCOPED(buffer) none = smm_buffer_make(0, 8);
    assert_true(smm_ref_is_empty(smm_ref_make(most - 8, NULL, NULL)) && errno == EOVERFLOW);
    assert_true(smm_ref_is_empty(smm_ref_allocate(1, most / 2 + 1, NULL, NULL)) &&
                errno == EOVERFLOW);
    assert_true(smm_ref_is_empty(smm_ref_allocate(1, 12, NULL, NULL)) && errno == EINVAL);
    REFUSED(smm_buffer_make(most / 8 + 2, 8), EOVERFLOW);
    REFUSED(smm_buffer_make(most / 2, 1), EOVERFLOW);
    REFUSED(smm_buffer_of(none.ref, most / 4, 3), EOVERFLOW);
    REFUSED(smm_view_of(&none, 2, (size_t[]){(size_t)1 << 32, (size_t)1 << 32}), EOVERFLOW);
    REFUSED(smm_view_of(&none, 2, (size_t[]){most, 0}), EOVERFLOW);
    REFUSED(smm_buffer_make(1, 0), EINVAL);
}

CASE(what_is_out_of_range_is_an_error)
{
    SMM_SCOPED(buffer) buffer = smm_buffer_make(12, 4);
    SMM_SCOPED(buffer) tail = smm_buffer_slice(&buffer, 10, 2);
    SMM_SCOPED(view) view = smm_view_of(&buffer, 2, (size_t[]){3, 4});
    SMM_SCOPED(view) one = smm_view_slice(&view, 0, 2, 1, PTRDIFF_MIN);
    assert_ptr_equal(smm_buffer_at(&tail, 1), smm_view_at(&one, (size_t[]){0, 3}));
    assert_true(!smm_buffer_at(&tail, 2) && !smm_view_at(&view, (size_t[]){0, 4}) &&
                errno == ERANGE);
    REFUSED(smm_buffer_slice(&buffer, 13, 0), ERANGE);
    REFUSED(smm_view_of(&buffer, 2, (size_t[]){3, 5}), EINVAL);
    REFUSED(smm_buffer_slice(&buffer, 2, SIZE_MAX), ERANGE);
    REFUSED(smm_view_of(&buffer, 5, (size_t[]){1, 1, 1, 3, 4}), EINVAL);
    REFUSED(smm_view_slice(&view, 1, 0, 3, PTRDIFF_MIN), ERANGE);
    REFUSED(smm_view_slice(&view, 1, 0, 2, 0), EINVAL);
    REFUSED(smm_view_slice(&view, 1, 1, SIZE_MAX, 1), ERANGE);
    REFUSED(smm_view_transpose(&view, 0, 2), EINVAL);
    REFUSED(smm_view_index(&view, 0, 3), ERANGE);
    REFUSED(smm_view_index(&(smm_view){0}, 0, 0), EINVAL);
    assert_int_equal(smm_ref_count(buffer.ref), 4);
}
