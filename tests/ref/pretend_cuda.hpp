// The few calls of CUDA's runtime that ref.hpp makes, on the host, with one stream that runs on
// request.
#ifndef TESTS_REF_PRETEND_CUDA_HPP
#define TESTS_REF_PRETEND_CUDA_HPP

#include <atomic>
#include <cstdlib>
#include <functional>
#include <utility>
#include <vector>

#include "tests/support/require.h"

#define CUDART_VERSION 11020

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorStreamCaptureUnsupported };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };

enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed };

struct PretendStream {
    std::vector<std::function<void()>> work;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t launch_result = cudaSuccess;
};
using cudaStream_t = PretendStream *;

inline std::atomic<int> device_blocks;
inline thread_local bool is_in_callback;

inline void run_stream(cudaStream_t stream)
{
    for (const auto &job : std::exchange(stream->work, {}))
        job();
}

inline const char *cudaGetErrorString(cudaError_t)
{
    return "pretend failure";
}

inline cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    if (bytes > 1000000)
        return cudaErrorMemoryAllocation;
    *memory = malloc(bytes);
    device_blocks++;
    return cudaSuccess;
}

inline cudaError_t cudaMallocAsync(void **memory, size_t bytes, cudaStream_t)
{
    return cudaMalloc(memory, bytes);
}

inline cudaError_t cudaFree(void *memory)
{
    REQUIRE(!is_in_callback);
    free(memory);
    device_blocks--;
    return cudaSuccess;
}

inline cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream)
{
    stream->work.emplace_back([=] { cudaFree(memory); });
    return cudaSuccess;
}

inline void cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *)
{
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status)
{
    *status = stream->capture;
    return cudaSuccess;
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*callback)(void *), void *argument)
{
    if (stream->launch_result == cudaSuccess)
        stream->work.emplace_back([=] {
            is_in_callback = true;
            callback(argument);
            is_in_callback = false;
        });
    return stream->launch_result;
}

#endif
