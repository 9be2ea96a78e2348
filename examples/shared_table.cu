// One table on the GPU, shared by several steps of a simulation and passed to their kernel.
#include <cstdio>
#include <functional>
#include <numeric>
#include <scalemm/ref.hpp>
#include <vector>

constexpr size_t ROWS = 2, CELLS = 256;

__global__ void cool(smm::view<float, 1> rates, smm::buffer<float> heat)
{
    if (threadIdx.x < heat.size())
        heat[threadIdx.x] -= rates(threadIdx.x);
}

using step = std::function<void(const smm::buffer<float> &heat)>;

// The table's only owners, once this returns, are the rows that the steps have captured.
static std::vector<step> make_steps()
{
    std::vector<float> rates(ROWS * CELLS);
    std::iota(rates.begin(), rates.end(), 0.0f);
    smm::buffer<float> items = smm::make_device_buffer<float>(rates.size());
    smm::cuda_check(cudaMemcpy(items.data(), rates.data(), rates.size() * sizeof(float),
                               cudaMemcpyHostToDevice));
    smm::view<float, 2> table(items, {ROWS, CELLS});

    std::vector<step> steps;
    for (size_t row = 0; row < ROWS; row++)
        steps.push_back([its_row = table.index(0, row)](const smm::buffer<float> &heat) {
            cool<<<1, CELLS>>>(its_row, heat);
            smm::cuda_check(cudaGetLastError());
            smm::keep_alive(nullptr, its_row); // the kernel may outlast this step
        });
    return steps;
}

int main()
try {
    float last;
    smm::buffer<float> heat = smm::make_device_buffer<float>(CELLS);
    smm::cuda_check(cudaMemset(heat.data(), 0, CELLS * sizeof(float)));
    for (const step &apply : make_steps())
        apply(heat);
    smm::cuda_check(
        cudaMemcpy(&last, heat.data() + CELLS - 1, sizeof last, cudaMemcpyDeviceToHost));
    smm_slot_drain();
    std::printf("the last cell cooled by %.0f\n", -last);
} catch (const smm::cuda_error &error) {
    std::fprintf(stderr, "CUDA: %s\n", error.what());
    return 1;
}
