// <scalemm/ref.hpp> on the host.
#include "tests/ref/pretend_cuda.hpp"

#include <memory>
#include <scalemm/ref.hpp>
#include <string>

extern "C" {
#include "tests/support/cmocka.h"
}

#define THROWS(type, ...)                                                                          \
    try {                                                                                          \
        (void)(__VA_ARGS__);                                                                       \
        REQUIRE(!"it throws " #type);                                                              \
    } catch (const type &) {                                                                       \
    }

static int deletions;

struct Named {
    std::string name;
};

struct Tracked : std::function<void()>, Named {
    explicit Tracked(const char *given) : Named{given} {}
    ~Tracked() { deletions++; }
};

struct Refusing {
    Refusing() = default;
    Refusing(const Refusing &) { throw std::runtime_error("no copies"); }
    ~Refusing() = default;
    void operator()(int) const { deletions++; }
};

UNIT_TEST(copies_moves_and_self_assignments_delete_once)
{
    deletions = 0;
    smm::ref<Tracked> one = smm::make_ref<Tracked>("one"), two = smm::make_ref<Tracked>("two"),
                      &same = one;
    smm::weak<smm::ref<Tracked>> watcher = one;
    one = same;
    one = std::move(same);
    two = one;
    assert_true(deletions == 1 && one == two && one.use_count() == 2 &&
                watcher.lock()->name == "one");
    smm::ref<const Named> base = one;
    smm::ref<std::string> member(one, &one->name);
    two = std::move(one);
    two.reset();
    assert_true(!same); // NOLINT(bugprone-use-after-move)
    assert_true(!two && base->name == "one" && member.use_count() == 2);
    base = {};
    member = {};
    assert_true(deletions == 2 && !watcher.lock());
}

UNIT_TEST(handles_take_any_deleter_and_live_in_functions)
{
    auto closed = smm::make_ref<std::vector<int>>();
    {
        std::function<int()> command;
        smm::handle<int> zero(
            0, [&, only_moves = std::make_unique<int>()](int value) { closed->push_back(value); });
        smm::handle<int> negative(-7, [&](int value) { closed->push_back(value); });
        command = [zero, negative] { return zero ? negative.get() : 0; };
        zero.reset();
        negative.reset();
        assert_true(std::function<int()>(command)() == -7 && closed->empty());
    }
    assert_true(closed->size() == 2 && (*closed)[0] + (*closed)[1] == -7);
    smm::ref<void> untyped(malloc(1), free);
    assert_int_equal(untyped.use_count(), 1);
} // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot follow the counts

UNIT_TEST(throwing_constructors_leak_nothing_and_delete_once)
{
    struct Failing : Tracked {
        Failing() : Tracked("") { throw std::runtime_error("failed"); }
    };
    struct alignas(256) Aligned {
        int a, b;
    };
    deletions = 0;
    THROWS(std::runtime_error, smm::make_ref<Failing>())
    THROWS(std::runtime_error, smm::handle<int>(1, Refusing()))
    auto aligned = smm::make_ref<Aligned>(1, 2);
    assert_true(deletions == 2 && aligned->b == 2 &&
                reinterpret_cast<uintptr_t>(aligned.get()) % 256 == 0);
}

UNIT_TEST(c_and_cxx_share_one_count)
{
    deletions = 0;
    smm_ref raw = smm_ref_copy(smm::make_ref<Tracked>("shared").c_ref());
    smm::ref<Tracked> back(smm::adopt, smm_ref_copy(raw));
    assert_true(back.use_count() == 2 && back->name == "shared");
    back.reset();
    smm_ref_reset(&raw);
    assert_int_equal(deletions, 1);
}

UNIT_TEST(a_slot_loads_lends_and_exchanges)
{
    deletions = 0;
    {
        smm::slot<smm::ref<Tracked>> slot(smm::make_ref<Tracked>("first"));
        smm::ref<Tracked> expected, second = smm::make_ref<Tracked>("second");
        assert_true(slot.borrow()->name == "first" && slot.load().use_count() == 2);
        assert_true(!slot.compare_exchange(expected, second) && expected == slot.borrow().copy());
        assert_true(slot.compare_exchange(expected, second) && slot.exchange({}) == second &&
                    !slot.borrow());
        slot.store(expected);
    }
    assert_true(smm_slot_drain() && deletions == 2);
}

UNIT_TEST(views_index_and_throw)
{
    smm::buffer<int> items(12);
    int next = 0;
    for (int &item : items)
        item += next++;
    smm::view<int, 2> table(items, {3, 4});
    assert_true(table(1, 2) == 6 && table.transpose().at(2, 1) == 6 &&
                items.slice(5, 2).at(1) == 6);
    assert_int_equal(table.slice(1, 3, 2, -2).index(0, 2)(1), 9);
    THROWS(std::out_of_range, table.at(3, 0))
    THROWS(std::out_of_range, items.slice(5, 8))
    THROWS(std::invalid_argument, smm::view<int, 2>(items, {5, 5}))
    THROWS(std::length_error, smm::buffer<int>(SIZE_MAX / 2))
    items.reset();
    assert_true(items.size() == 0 && table.use_count() == 1 && table.extent(1) == 4);
}

UNIT_TEST(a_buffer_or_a_view_may_be_assigned_what_only_it_keeps_alive)
{
    struct Node {
        int items[1];
        smm::buffer<int> next = smm::buffer<int>(5);
        smm::view<int, 1> row = smm::view<int, 1>(next, {5});
        ~Node() { next = {}, row = {}; }
    };
    auto one = smm::make_ref<Node>(), other = smm::make_ref<Node>();
    Node *first = one.get(), *second = other.get();
    smm::buffer<int> items(smm::ref<int>(one, first->items), 1);
    smm::view<int, 1> row({smm::ref<int>(other, second->items), 1}, {1});
    one = other = {};
    items = first->next;
    row = second->row;
    assert_true(items.size() == 5 && row.extent(0) == 5);
}

UNIT_TEST(a_stream_keeps_memory_and_its_callback_frees_none)
{
    PretendStream stream;
    smm::keep_alive(&stream, smm::make_device_buffer<int>(10));
    assert_true(smm_slot_drain() && device_blocks == 1);
    run_stream(&stream);
    assert_true(smm_slot_drain() && device_blocks == 0);

    smm::make_device_buffer<int>(10, &stream);
    assert_int_equal(device_blocks, 1);
    run_stream(&stream);
    THROWS(smm::cuda_error, smm::make_device_buffer<int>(1000000))
    THROWS(std::length_error, smm::make_device_buffer<int>(SIZE_MAX / 4 + 2))
    stream.launch_result = cudaErrorMemoryAllocation;
    THROWS(smm::cuda_error, smm::keep_alive(&stream, smm::make_device_buffer<int>(10)), 0)
    stream = {{}, cudaStreamCaptureStatusActive};
    THROWS(smm::cuda_error, smm::keep_alive(&stream, smm::make_device_buffer<int>(10)), 0)
    assert_true(smm_slot_drain() && device_blocks == 0);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_moves_and_self_assignments_delete_once),
        cmocka_unit_test(handles_take_any_deleter_and_live_in_functions),
        cmocka_unit_test(throwing_constructors_leak_nothing_and_delete_once),
        cmocka_unit_test(c_and_cxx_share_one_count),
        cmocka_unit_test(a_slot_loads_lends_and_exchanges),
        cmocka_unit_test(views_index_and_throw),
        cmocka_unit_test(a_buffer_or_a_view_may_be_assigned_what_only_it_keeps_alive),
        cmocka_unit_test(a_stream_keeps_memory_and_its_callback_frees_none),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
