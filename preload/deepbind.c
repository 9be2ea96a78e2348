#include "preload/deepbind.h"

#include "os/cpu.h"
#include "os/process.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <scalemm.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* Arrays, not pointers: nothing to relocate in the many processes that never come here. */
static const char replaced_names[][20] = {
    "aligned_alloc",
    "calloc",
    "cfree",
    "free",
    "free_aligned_sized",
    "free_sized",
    "mallinfo",
    "mallinfo2",
    "malloc",
    "malloc_info",
    "malloc_stats",
    "malloc_trim",
    "malloc_usable_size",
    "mallopt",
    "memalign",
    "posix_memalign",
    "pvalloc",
    "realloc",
    "reallocarray",
    "sigaltstack",
    "valloc",
    "__libc_calloc",
    "__libc_free",
    "__libc_mallinfo",
    "__libc_malloc",
    "__libc_mallopt",
    "__libc_memalign",
    "__libc_pvalloc",
    "__libc_realloc",
    "__libc_valloc",
};

/* A program or shared library, as the loader mapped it. */
struct object {
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    ElfW(Sym) * symbols;
    size_t symbol_count;
    const char *names;
};

static const ElfW(Phdr) * segment_holding(const struct object *object, const void *address)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t offset = (uintptr_t)address - object->base - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
            return segment;
    }
    return NULL;
}

struct search {
    const void *address;
    struct object *result;
};

static int stop_at_holder(struct dl_phdr_info *info, size_t info_size, void *argument)
{
    (void)info_size;
    const struct search *search = argument;
    *search->result = (struct object){
        .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum};
    return segment_holding(search->result, search->address) != NULL;
}

static bool find_object_holding(const void *address, struct object *result)
{
    struct search search = {address, result};
    return dl_iterate_phdr(stop_at_holder, &search) != 0;
}

static const ElfW(Dyn) * dynamic_section(const struct object *object)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(object->base + object->segments[i].p_vaddr);
    return NULL;
}

static void *dynamic_table(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry && entry->d_tag; entry++) {
        if (entry->d_tag != tag)
            continue;
        /* The loader has added the base already, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr;
        return (void *)(address < object->base ? object->base + address : address);
    }
    return NULL;
}

/* The GNU hash table does not store the count: the last symbol ends the last bucket's chain. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    uint32_t bucket_count = table[0], first_hashed = table[1], bloom_words = table[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)&table[4] + bloom_words);
    const uint32_t *chains = &buckets[bucket_count];

    size_t last = 0;
    for (uint32_t i = 0; i < bucket_count; i++)
        if (buckets[i] > last)
            last = buckets[i];
    if (last < first_hashed)
        return first_hashed;
    while ((chains[last - first_hashed] & 1) == 0)
        last++;
    return last + 1;
}

static bool read_symbol_table(struct object *object)
{
    const uint32_t *gnu_hash = dynamic_table(object, DT_GNU_HASH);
    const Elf_Symndx *sysv_hash = dynamic_table(object, DT_HASH);
    if (gnu_hash)
        object->symbol_count = count_by_gnu_hash(gnu_hash);
    else if (sysv_hash)
        object->symbol_count = sysv_hash[1];
    object->symbols = dynamic_table(object, DT_SYMTAB);
    object->names = dynamic_table(object, DT_STRTAB);
    return object->symbols && object->names && object->symbol_count > 0;
}

static bool is_function_definition(const ElfW(Sym) * symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static bool is_replaced(const char *name)
{
    for (size_t i = 0; i < sizeof replaced_names / sizeof *replaced_names; i++)
        if (name[0] == replaced_names[i][0] && strcmp(name, replaced_names[i]) == 0)
            return true;
    return false;
}

static const ElfW(Sym) * find_function(const struct object *object, const char *name)
{
    for (size_t i = 0; i < object->symbol_count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[i];
        if (is_function_definition(symbol) && strcmp(object->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

/*
 * Our addresses come from our symbol table, since `&free` could be a wrapper in the program, and
 * that may well call what it takes for libc's free. Each version of a name has its own entry.
 */
static void redirect_symbols(const struct object *libc, const struct object *ours)
{
    for (size_t i = 0; i < libc->symbol_count; i++) {
        ElfW(Sym) *symbol = &libc->symbols[i];
        const char *name = libc->names + symbol->st_name;
        if (!is_function_definition(symbol) || !is_replaced(name))
            continue;
        const ElfW(Sym) *replacement = find_function(ours, name);
        if (replacement) /* The difference may wrap; so does the loader's sum. */
            symbol->st_value = ours->base + replacement->st_value - libc->base;
    }
}

/* Keeps the segment's own rights: on aarch64 these pages can hold code that we are running. */
static bool protect_symbol_table(const struct object *object, int extra_rights)
{
    const ElfW(Phdr) *segment = segment_holding(object, object->symbols);
    if (!segment)
        return false;
    int rights = (segment->p_flags & PF_R ? PROT_READ : 0) |
                 (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uintptr_t start = (uintptr_t)object->symbols & ~(os_page_size() - 1);
    uintptr_t end = (uintptr_t)&object->symbols[object->symbol_count];
    return OS_CALL(mprotect, start, end - start, rights | extra_rights) == 0;
}

const char *deepbind_redirect_libc(void)
{
    /* Found by their data: a function's address can be a stub in the program. */
    struct object libc, ours;
    if (!find_object_holding(gnu_get_libc_version(), &libc) ||
        !find_object_holding(replaced_names, &ours))
        return "libc is not among the loaded objects";

    bool is_static_program = libc.segments == ours.segments;
    if (is_static_program || !smm_is_active())
        return NULL;

    if (!read_symbol_table(&libc) || !read_symbol_table(&ours))
        return "a dynamic symbol table is missing";
    if (!protect_symbol_table(&libc, PROT_WRITE))
        return "libc's symbol table cannot be made writable";
    redirect_symbols(&libc, &ours);
    if (!protect_symbol_table(&libc, 0))
        return "libc's symbol table cannot be made read-only again";
    return NULL;
}
