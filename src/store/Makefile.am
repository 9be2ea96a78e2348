## libscalemm-store. It has its own copy of the marker, and of the parts of os/ that it uses.

store_sources = $(marker_sources) \
	src/os/assertion.c src/os/clock.c src/os/cpu.c src/os/cpu_count.c src/os/emulation.c \
	src/os/extent.c src/os/files.c src/os/loaded_object.c \
	src/os/lock.c src/os/machine.c src/os/machine.h src/os/memory.c src/os/process.c \
	src/os/scratch.c src/os/sifting.c src/os/signals.c src/os/tasks.c src/os/text.c \
	src/os/write.c \
	src/store/addresses.c src/store/addresses.h \
	src/store/anchors.c \
	src/store/array.c src/store/array.h \
	src/store/audit.c src/store/audit.h \
	src/store/blocks.c \
	src/store/checkpoint.c \
	src/store/classes.h \
	src/store/code/cache.c src/store/code/cache.h \
	src/store/code/catalog.c src/store/code/catalog.h \
	src/store/code/drafts.c \
	src/store/code/entry.c src/store/code/entry.h \
	src/store/code/imports.c \
	src/store/code/lookup.c \
	src/store/code/notes.c src/store/code/notes.h \
	src/store/code/perf_map.c src/store/code/perf_map.h \
	src/store/code/publish.c \
	src/store/code/saving.c \
	src/store/code/space.c src/store/code/space.h \
	src/store/code/unwind.c src/store/code/unwind.h \
	src/store/code/validity.c src/store/code/validity.h \
	src/store/collect.c \
	src/store/commits.c \
	src/store/creation.c src/store/creation.h \
	src/store/damage.c src/store/damage.h \
	src/store/draft.c src/store/draft.h \
	src/store/emptying.c src/store/emptying.h \
	src/store/errors.c src/store/errors.h \
	src/store/file.c src/store/file.h \
	src/store/fork_guard.c src/store/fork_guard.h \
	src/store/format.h \
	src/store/heap.c src/store/heap.h \
	src/store/journal.c src/store/journal.h \
	src/store/log.c \
	src/store/mapping.c src/store/mapping.h \
	src/store/neighbours.c src/store/neighbours.h \
	src/store/opening.c \
	src/store/reach.c src/store/reach.h \
	src/store/refresh.c \
	src/store/retired.c src/store/retired.h \
	src/store/rewrite.c src/store/rewrite.h \
	src/store/roots.c \
	src/store/runs.c src/store/runs.h \
	src/store/salvage.c \
	src/store/store.c src/store/store.h \
	src/store/survey.c src/store/survey.h \
	src/store/table.c src/store/table.h \
	src/store/tracker.c src/store/tracker.h

if HAVE_STORE
noinst_LTLIBRARIES += libstore.la
lib_LTLIBRARIES += libscalemm-store.la
pkginclude_HEADERS += src/include/scalemm/store.h src/include/scalemm/code.h
archive_DATA += libscalemm-store.a
endif

libstore_la_SOURCES = $(store_sources)
libstore_la_CFLAGS = $(library_cflags)
libstore_la_LIBADD = $(XXHASH_LIBS)

libscalemm_store_la_SOURCES =
libscalemm_store_la_LIBADD = libstore.la
libscalemm_store_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,now -Wl,-z,relro -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/libscalemm-store.map
EXTRA_libscalemm_store_la_DEPENDENCIES = libscalemm-store.map
EXTRA_DIST += libscalemm-store.map

## Only the shared libxxhash has the functions that choose by CPU.
libscalemm-store.a: archive_renames = --redefine-sym XXH3_64bits_dispatch=XXH3_64bits \
	--redefine-sym XXH3_64bits_withSeed_dispatch=XXH3_64bits_withSeed
libscalemm-store.a: libstore.la
	$(AM_V_GEN)$(make_archive)
