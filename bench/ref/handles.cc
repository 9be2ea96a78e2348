// The handles beside libstdc++'s std::shared_ptr and std::atomic<std::shared_ptr>.
#include <atomic>
#include <memory>
#include <scalemm/ref.hpp>
#include <thread>
#include <vector>

#include "bench/support/duel.h"

namespace
{

constexpr size_t STEPS = 1000000, TURNS = 31;

struct Payload {
    long values[4];
};

struct Destructible : Payload {
    ~Destructible() { __asm__ volatile(""); }
};

template <class T> void use(T &value)
{
    __asm__ volatile("" : : "r"(&value) : "memory");
}

template <class Step> struct Loop {
    Step step;
    size_t threads;

    static __attribute__((noinline)) void repeat(Step step)
    {
        for (size_t i = 0; i < STEPS; i++)
            step();
    }

    static void run(void *context)
    {
        auto *self = static_cast<Loop *>(context);
        std::vector<std::thread> others;
        for (size_t i = 1; i < self->threads; i++)
            others.emplace_back(repeat, self->step);
        repeat(self->step);
        for (auto &thread : others)
            thread.join();
    }
};

template <class Ours, class Theirs>
void compare(const char *row, size_t threads, Ours ours, Theirs theirs)
{
    Loop<Ours> one{ours, threads};
    Loop<Theirs> other{theirs, threads};
    duel(row, TURNS, STEPS, {"scalemm", one.run, &one}, {"std", other.run, &other});
}

// The result is used, and then released.
template <class Make> auto using_result(Make make)
{
    return [=] {
        auto result = make();
        use(result);
    };
}

void compare_owners(const char *copy_row, const char *make_row, size_t threads)
{
    auto ours = smm::make_ref<Payload>();
    auto theirs = std::make_shared<Payload>();
    compare(copy_row, threads, using_result([&] { return ours; }),
            using_result([&] { return theirs; }));
    compare(make_row, threads, using_result([] { return smm::make_ref<Payload>(); }),
            using_result([] { return std::make_shared<Payload>(); }));
}

#ifdef __cpp_lib_atomic_shared_ptr
void compare_slots(const char *load_row, const char *borrow_row, size_t threads)
{
    smm::slot<smm::ref<Payload>> ours(smm::make_ref<Payload>());
    std::atomic<std::shared_ptr<Payload>> theirs(std::make_shared<Payload>());
    auto their_load = using_result([&] { return theirs.load(std::memory_order_acquire); });
    compare(load_row, threads, using_result([&] { return ours.load(); }), their_load);
    compare(borrow_row, threads, using_result([&] { return ours.borrow(); }), their_load);
}
#endif

} // namespace

// Both count without atomic instructions until there has been a second thread.
int main() // NOLINT(bugprone-exception-escape)
{
    compare_owners("copy, in a program of one thread", "make, in a program of one thread", 1);
    compare("make, with a destructor", 1,
            using_result([] { return smm::make_ref<Destructible>(); }),
            using_result([] { return std::make_shared<Destructible>(); }));
    compare_owners("copy, on two threads at once", "make, on two threads at once", 2);
    compare_owners("copy, on one thread of several", "make, on one thread of several", 1);
#ifdef __cpp_lib_atomic_shared_ptr
    compare_slots("owning load, one reader", "borrow, one reader", 1);
    compare_slots("owning load, two readers", "borrow, two readers", 2);
#endif
}
