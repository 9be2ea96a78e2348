core_sources += \
	src/os/assertion.c src/os/assertion.h \
	src/os/atomic_stack.h \
	src/os/bits.h \
	src/os/call_frame.h \
	src/os/cgroup.c src/os/cgroup.h \
	src/os/clock.c src/os/clock.h \
	src/os/compiler.h \
	src/os/confinement.h \
	src/os/cpu.c src/os/cpu.h \
	src/os/cpu_count.c src/os/cpu_count.h \
	src/os/emulation.c src/os/emulation.h \
	src/os/entry.c src/os/entry.h \
	src/os/exit_detector.c src/os/exit_detector.h \
	src/os/exponential.c src/os/exponential.h \
	src/os/extent.c src/os/extent.h \
	src/os/fibers.c src/os/fibers.h \
	src/os/files.c src/os/files.h \
	src/os/heartbeat.h \
	src/os/interruption.c src/os/interruption.h \
	src/os/json.c src/os/json.h \
	src/os/kept_stderr.c src/os/kept_stderr.h \
	src/os/lanes.h \
	src/os/lasting_objects.c src/os/lasting_objects.h \
	src/os/loaded_object.c src/os/loaded_object.h \
	src/os/lock.c src/os/lock.h \
	src/os/memory.c src/os/memory.h \
	src/os/page_scan.h \
	src/os/phrase.c src/os/phrase.h \
	src/os/place.c src/os/place.h \
	src/os/process.c src/os/process.h \
	src/os/process_copy.c src/os/process_copy.h \
	src/os/quick_clock.c src/os/quick_clock.h \
	src/os/rebinding.c src/os/rebinding.h \
	src/os/registers.c src/os/registers.h \
	src/os/relaxed.h \
	src/os/rest.c src/os/rest.h \
	src/os/scrambling.c src/os/scrambling.h \
	src/os/scratch.c src/os/scratch.h \
	src/os/search_order.c src/os/search_order.h \
	src/os/sifting.c src/os/sifting.h \
	src/os/signals.c src/os/signals.h \
	src/os/table.c src/os/table.h \
	src/os/tasks.c src/os/tasks.h \
	src/os/text.c src/os/text.h \
	src/os/trampoline.h \
	src/os/vacancies.c src/os/vacancies.h \
	src/os/write.c src/os/write.h
