## The scalemm command. It preloads the library into other programs, and does not link with it.

if HAVE_COMMAND
bin_PROGRAMS = scalemm
endif
scalemm_SOURCES = \
	src/cli/amounts.c src/cli/amounts.h src/cli/areas.c src/cli/areas.h src/cli/arguments.c \
	src/cli/arguments.h src/cli/child.c src/cli/child.h src/cli/child_registry.c \
	src/cli/child_registry.h src/cli/extents.c src/cli/extents.h src/cli/family.c src/cli/family.h \
	src/cli/findings.c src/cli/findings.h src/cli/formats.c src/cli/formats.h src/cli/frames.c \
	src/cli/frames.h src/cli/growth.c src/cli/growth.h src/cli/heartbeat.c src/cli/heartbeat.h \
	src/cli/inherited.c src/cli/inherited.h src/cli/inquiry.c src/cli/inquiry.h \
	src/cli/ledger_file.c src/cli/ledger_file.h src/cli/live.c src/cli/live.h src/cli/main.c \
	src/cli/module_files.c src/cli/module_files.h src/cli/obstacles.c src/cli/obstacles.h \
	src/cli/outline.c src/cli/outline.h src/cli/page.c src/cli/page.h src/cli/perf_maps.c \
	src/cli/perf_maps.h src/cli/pools.c src/cli/pools.h src/cli/preload.c src/cli/preload.h \
	src/cli/progress.c src/cli/progress.h src/cli/ranges.c src/cli/ranges.h src/cli/reader.c \
	src/cli/reader.h src/cli/remote.c src/cli/remote.h src/cli/remote_heap.c src/cli/remote_heap.h \
	src/cli/remote_lists.c src/cli/remote_lists.h src/cli/residence.c src/cli/residence.h \
	src/cli/container.c src/cli/container.h \
	src/cli/cut_calls.c src/cli/cut_calls.h src/cli/file_kinds.c src/cli/file_kinds.h \
	src/cli/stale_calls.c src/cli/stale_calls.h \
	src/cli/rest_plan.c src/cli/rest_plan.h src/cli/resume.c src/cli/resume.h \
	src/cli/stats.c src/cli/stats.h src/cli/stats_view.c src/cli/stats_view.h src/cli/store.h \
	src/cli/support.c src/cli/support.h src/cli/suppressions.c src/cli/suppressions.h \
	src/cli/symbols.c src/cli/symbols.h src/cli/thread_entry.c src/cli/thread_entry.h \
	src/cli/thread_places.c src/cli/thread_places.h \
	src/cli/thread_signal.c src/cli/thread_signal.h src/cli/tracing.c src/cli/tracing.h \
	src/cli/usage.c src/cli/usage.h src/cli/write_errors.c src/cli/write_errors.h \
	src/cli/write_folded.c src/cli/write_heap.c src/cli/write_json.c src/cli/write_pprof.c \
	src/cli/write_profile.c src/cli/write_text.c src/cli/writers.h src/cli/heap/blocks.c \
	src/cli/heap/blocks.h src/cli/heap/core_file.c src/cli/heap/core_file.h \
	src/cli/heap/dominators.c src/cli/heap/dominators.h src/cli/heap/ends.c src/cli/heap/ends.h \
	src/cli/heap/explanation.c \
	src/cli/heap/explanation.h src/cli/heap/graph.c src/cli/heap/graph.h src/cli/heap/groups.c \
	src/cli/heap/groups.h src/cli/heap/holders.c src/cli/heap/holders.h src/cli/heap/image.c \
	src/cli/heap/image.h src/cli/heap/loaded_files.c src/cli/heap/loaded_files.h \
	src/cli/heap/own_memory.c src/cli/heap/own_memory.h src/cli/heap/process_image.c \
	src/cli/heap/process_image.h src/cli/heap/roots.c src/cli/heap/roots.h src/cli/heap/scan.c \
	src/cli/heap/scan.h src/cli/heap/standstill.c src/cli/heap/standstill.h src/cli/heap/table.c \
	src/cli/heap/table.h src/cli/heap/types.c src/cli/heap/types.h src/cli/heap/unreached.c \
	src/cli/heap/unreached.h src/cli/heap/walk.c src/cli/heap/walk.h \
	src/cli/heap/write_explanation.c src/cli/heap/write_explanation.h

## What it shares with the library.
scalemm_SOURCES += \
	src/calls/call_snapshot.c src/calls/first_thread.c \
	src/heap/api/sums.c src/heap/base/size_class.c src/os/cgroup.c \
	src/os/clock.c src/os/cpu.c src/os/entry.c src/os/files.c src/os/interruption.c \
	src/os/json.c src/os/phrase.c src/os/registers.c src/os/rest.c src/os/signals.c \
	src/os/text.c src/os/write.c src/profile/ledger_text.c
nodist_scalemm_SOURCES = src/cli/page_files.c
scalemm_LDADD = $(COMMAND_LIBS)
if HAVE_STORE
scalemm_SOURCES += src/cli/code_cache.c src/cli/code_cache.h src/cli/store.c
scalemm_LDADD += libstore.la
endif
scalemm_CPPFLAGS = $(AM_CPPFLAGS) -DLIBDIR='"$(libdir)"' \
	-DLIBDIR_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')\""

## Each file of the web page becomes a string, such as page_frame_html.
page_files = \
	src/cli/page/charts.js src/cli/page/elements.js src/cli/page/explanation.js \
	src/cli/page/frame.html src/cli/page/profile.js src/cli/page/report.js src/cli/page/stacks.js
EXTRA_DIST += $(page_files)
CLEANFILES += src/cli/page_files.c
src/cli/page_files.c: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) src/cli && for file in $(page_files); do \
		echo "const unsigned char page_$$(basename $$file | tr . _)[] = {" && \
		od -An -v -tu1 $(srcdir)/$$file | sed 's/[0-9][0-9]*/&,/g' && \
		echo '0};' || exit; \
	done >$@.tmp && mv $@.tmp $@
