// Allocating and freeing, beside Boost.Interprocess's managed_mapped_file.
#include <boost/interprocess/managed_mapped_file.hpp>
#include <random>
#include <thread>
#include <vector>

#include "support.h"

namespace
{

constexpr size_t STEPS = 1000000;

struct Ours {
    smm_store *store = create_store("bench.store");
    void *allocate(size_t size) { return smm_store_alloc(store, size); }
    void release(void *block) { smm_store_free(store, block); }
};

struct Boost {
    boost::interprocess::managed_mapped_file file{boost::interprocess::create_only, "bench.boost",
                                                  256 * MIB};
    void *allocate(size_t size) { return file.allocate(size); }
    void release(void *block) { file.deallocate(block); }
};

struct Step {
    uint32_t slot, size;
};

struct Row {
    const char *name;
    size_t threads, slots, smallest, largest;
};

// Each step frees one of the thread's blocks, allocates another in its place, and writes to it.
template <class Heap> struct Churn {
    Heap &heap;
    const std::vector<Step> &steps;
    std::vector<std::vector<void *>> blocks;

    void work(std::vector<void *> &slots)
    {
        for (Step step : steps) {
            heap.release(slots[step.slot]);
            *static_cast<volatile char *>(slots[step.slot] = heap.allocate(step.size)) = 1;
        }
    }

    static void run(void *context)
    {
        auto *self = static_cast<Churn *>(context);
        std::vector<std::thread> others;
        for (size_t i = 1; i < self->blocks.size(); i++)
            others.emplace_back([=] { self->work(self->blocks[i]); });
        self->work(self->blocks[0]);
        for (auto &thread : others)
            thread.join();
    }
};

void compare(const Row &row)
{
    std::minstd_rand random;
    std::vector<Step> steps(STEPS);
    for (Step &step : steps)
        step = {uint32_t(random() % row.slots),
                uint32_t(row.smallest + random() % (row.largest - row.smallest + 1))};
    std::vector<std::vector<void *>> blocks(row.threads, std::vector<void *>(row.slots));
    unlink("bench.boost");
    Ours ours;
    Boost boost;
    unlink("bench.boost");
    Churn<Ours> one{ours, steps, blocks};
    Churn<Boost> other{boost, steps, blocks};
    duel(row.name, 7, STEPS * row.threads, {"scalemm", one.run, &one},
         {"Boost", other.run, &other});
    smm_store_close(ours.store);
    unlink("bench.store");
}

} // namespace

// Locks are cheaper for both until there has been a second thread, so the order matters.
int main() // NOLINT(bugprone-exception-escape)
{
    compare({"one block of 64 bytes", 1, 1, 64, 64});
    compare({"10,000 blocks of 16 to 512 bytes", 1, 10000, 16, 512});
    compare({"the same on each of two threads", 2, 10000, 16, 512});
    compare({"the same on one thread of several", 1, 10000, 16, 512});
    compare({"one block, on one thread of several", 1, 1, 64, 64});
}
