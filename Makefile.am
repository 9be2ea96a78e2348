## One Makefile for the whole tree. Each folder has a fragment, included below, which appends to
## these lists. Sources are listed with their headers.

ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

## The allocator under its smm_* names, and what puts it in the place of libc's.
core_sources =
libc_sources =
## What calls dlopen or dlsym, or rebinds other objects at start-up, and so stays out of the archive.
shared_sources =
## What only a static program needs.
archive_sources =

check_LIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
check_DATA =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE README.md docs libscalemm.map .ci/run .clang-format .clang-tidy .flake8 .gitignore mypy.ini \
	.shellcheckrc scripts/check-layers scripts/lint scripts/packages.sh scripts/soak scripts/test \
	scripts/test-aarch64 scripts/test-aarch64-kernel

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src/include -I$(srcdir)/src -I$(srcdir)

## The compiler must not rewrite malloc and memset as calloc, nor drop a test's allocation.
no_builtin_malloc = -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc \
	-fno-builtin-free -fno-builtin-aligned_alloc -fno-builtin-memalign \
	-fno-builtin-posix_memalign -fno-builtin-valloc
AM_CFLAGS = -std=gnu11 -pthread $(no_builtin_malloc) $(WARNING_CFLAGS)
AM_CXXFLAGS = -std=gnu++17 -pthread $(no_builtin_malloc) $(WARNING_CXXFLAGS)

## Initial-exec, because the other TLS models may call malloc on a thread's first access.
library_cflags = $(AM_CFLAGS) -fvisibility=hidden -ftls-model=initial-exec -fno-plt $(BRANCH_CFLAGS)

include_HEADERS = src/include/scalemm.h
pkginclude_HEADERS = src/include/scalemm/gc.h src/include/scalemm/heap.hpp \
	src/include/scalemm/inline.h

noinst_LTLIBRARIES = libcore.la libnames.la libstatic.la
libcore_la_SOURCES = $(core_sources)
libcore_la_CFLAGS = $(library_cflags)
libnames_la_SOURCES = $(libc_sources)
libnames_la_CFLAGS = $(library_cflags)
libstatic_la_SOURCES = $(archive_sources)
libstatic_la_CFLAGS = $(library_cflags)

## nodelete: blocks and thread destructors outlive a dlclose. now: malloc never enters the loader.
## initfirst: our constructors run before others can start threads or close stderr.
## noseparate-code: two mappings fewer, which is 2% of a small program's run.
## No -Bsymbolic: the library must see which malloc the process really has.
lib_LTLIBRARIES = libscalemm.la
libscalemm_la_SOURCES = $(shared_sources)
libscalemm_la_CFLAGS = $(library_cflags)
libscalemm_la_LIBADD = libcore.la libnames.la
libscalemm_la_LDFLAGS = -version-info 1:0:0 -Wl,--version-script=$(srcdir)/libscalemm.map \
	-Wl,-z,nodelete -Wl,-z,now -Wl,-z,relro -Wl,-z,initfirst -Wl,-z,noseparate-code
EXTRA_libscalemm_la_DEPENDENCIES = libscalemm.map

## An archive holds one object. A static link then takes all of libc's names from us or none,
## and our internal names can be made local, so that they collide with nobody's.
archivedir = $(libdir)
archive_DATA = libscalemm.a
CLEANFILES += $(archive_DATA) $(archive_DATA:.a=.o)
make_archive = $(CC) $(library_cflags) $(CFLAGS) $(PARTIAL_LINK_FLAGS) -fPIC -r -nostdlib \
	-Wno-unused-command-line-argument -o $(@:.a=.o) \
	-Wl,--whole-archive $(^:%.la=.libs/%.a) -Wl,--no-whole-archive && \
	$(OBJCOPY) --localize-hidden $(archive_renames) $(@:.a=.o) && rm -f $@ && $(AR) crs $@ $(@:.a=.o)
libscalemm.a: libcore.la libnames.la libstatic.la
	$(AM_V_GEN)$(make_archive)

## This is the order of the code too. Every process runs the first two, so they share pages.
include src/os/Makefile.am
include src/heap/Makefile.am
include src/calls/Makefile.am
include src/mark/Makefile.am
include src/profile/Makefile.am
include src/gc/Makefile.am
include src/check/Makefile.am
include src/modes/Makefile.am
include src/unwind/Makefile.am
include src/report/Makefile.am
include preload/Makefile.am
include src/leaks/Makefile.am
include src/store/Makefile.am
include src/ref/Makefile.am
include src/libgc/Makefile.am
include src/cli/Makefile.am
include man/Makefile.am
include packaging/Makefile.am
include tests/Makefile.am
include bench/Makefile.am
include examples/Makefile.am
