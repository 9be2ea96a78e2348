#include "report/debug_descriptor.h"

#include <string.h>

#include "gc/stop/stop_by_signal.h"
#include "heap/api/heap_walk.h"
#include "heap/base/options.h"
#include "heap/cache/threads.h"
#include "os/cpu.h"
#include "os/entry.h"
#include "os/rest.h"
#include "preload/libc_names.h"
#include "report/answers.h"

static struct debug_descriptor descriptor = {
    .signature = DESCRIPTOR_SIGNATURE,
    .self = &descriptor,
    .version = PACKAGE_VERSION,
    .bound_malloc = malloc,
    .own_malloc = own_malloc,
    .first_cache = &threads_newest_cache,
    .layout = DESCRIPTOR_LAYOUT,
    .shared_heaps = shared_heaps,
    .newest_private_heap = &newest_private_heap,
    .page_counts = &page_counts,
    .mappings = &mapping_table,
    .page_map = &page_map,
    .limits = &limits,
    .requests = &requests,
    .meta_areas = &meta_areas,
    .newest_scratch = &newest_scratch,
    .block_table = block_table,
    .not_roots = __start_smm_not_roots,
    .not_roots_end = __stop_smm_not_roots,
    .offices = offices,
    .entry = os_entry,
    .rest = os_rest,
    .handler = signal_handle,
    .restorer = os_return_from_signal,
    .displaced_action = &signal_displaced,
};

__attribute__((constructor(102))) static void fill_in_descriptor(void)
{
    heap_start();
    const char *mode = options_mode_name();
    memcpy(descriptor.mode, mode, strlen(mode) + 1);
    descriptor.first_thread_pointer = __builtin_thread_pointer();
    __asm__ volatile("" : : "r"(&descriptor) : "memory"); /* its reader is another process */
}
