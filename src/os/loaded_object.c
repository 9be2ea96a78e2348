#include "os/loaded_object.h"

#include <string.h>
#include <sys/mman.h>

#include "os/cpu.h"
#include "os/process.h"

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

struct object object_from(const struct dl_phdr_info *info)
{
    return (struct object){
        .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum};
}

struct search {
    const void *address;
    struct object *result;
};

static int stop_at_holder(struct dl_phdr_info *info, size_t info_size, void *argument)
{
    (void)info_size;
    const struct search *search = argument;
    *search->result = object_from(info);
    return segment_holding(search->result, search->address) != NULL;
}

bool object_find_holder(const void *address, struct object *result)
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

static size_t object_number(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base already, unless the section is read-only. */
static void *object_table(const struct object *object, ElfW(Sxword) tag)
{
    uintptr_t address = object_number(object, tag);
    return (void *)(address && address < object->base ? object->base + address : address);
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

static size_t find_build_id(const char *at, const ElfW(Phdr) * segment, const void **id)
{
    const char *end = at + segment->p_memsz;
    size_t alignment = max_size(segment->p_align, sizeof(ElfW(Word)));
    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        *id = at + align_up(sizeof *note + note->n_namesz, alignment);
        at = (const char *)*id + align_up(note->n_descsz, alignment);
        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0)
            return note->n_descsz;
    }
    return 0;
}

size_t object_build_id(const struct object *object, const void **id)
{
    size_t bytes = 0;
    for (size_t i = 0; i < object->segment_count && bytes == 0; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == PT_NOTE)
            bytes = find_build_id((const char *)(object->base + segment->p_vaddr), segment, id);
    }
    return bytes;
}

bool object_read_symbols(struct object *object)
{
    const uint32_t *gnu_hash = object_table(object, DT_GNU_HASH);
    const Elf_Symndx *sysv_hash = object_table(object, DT_HASH);
    if (gnu_hash)
        object->symbol_count = count_by_gnu_hash(gnu_hash);
    else if (sysv_hash)
        object->symbol_count = sysv_hash[1];
    object->symbols = object_table(object, DT_SYMTAB);
    object->names = object_table(object, DT_STRTAB);
    return object->symbols && object->names && object->symbol_count > 0;
}

bool is_function_definition(const ElfW(Sym) * symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

const ElfW(Sym) * object_find_function(const struct object *object, const char *name)
{
    for (size_t i = 0; i < object->symbol_count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[i];
        if (is_function_definition(symbol) && strcmp(object->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

/* The loader makes read-only the pages that end within this segment. */
static bool is_sealed(const struct object *object, uintptr_t page)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        uintptr_t start = object->base + object->segments[i].p_vaddr;
        if (object->segments[i].p_type == PT_GNU_RELRO)
            return page + os_page_size() - 1 - start < object->segments[i].p_memsz;
    }
    return false;
}

/* Keeps the segment's own rights: on aarch64 these pages can hold code that we are running. */
static bool object_protect(const struct object *object, const void *start, size_t bytes,
                           int extra_rights)
{
    const ElfW(Phdr) *segment = segment_holding(object, start);
    if (!segment)
        return false;
    uintptr_t page = align_down((uintptr_t)start, os_page_size());
    int rights = (segment->p_flags & PF_R ? PROT_READ : 0) |
                 (segment->p_flags & PF_W && !is_sealed(object, page) ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return OS_CALL(mprotect, page, (uintptr_t)start + bytes - page, rights | extra_rights) == 0;
}

bool object_protect_symbols(const struct object *object, int extra_rights)
{
    return object_protect(object, object->symbols, object->symbol_count * sizeof *object->symbols,
                          extra_rights);
}

static bool write_slot(const struct object *object, void *slot, uintptr_t address)
{
    if (!object_protect(object, slot, sizeof address, PROT_WRITE))
        return false;
    memcpy(slot, &address, sizeof address);
    return object_protect(object, slot, sizeof address, 0);
}

static bool rebind_table(const struct object *object, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag,
                         binding_chooser *choose, void *context)
{
    const ElfW(Rela) *table = object_table(object, table_tag);
    size_t count = table ? object_number(object, size_tag) / sizeof *table : 0;
    bool is_done = true;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(table[i].r_info)];
        if (symbol->st_name == 0 || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
            continue;
        void *slot = (void *)(object->base + table[i].r_offset);
        uintptr_t address;
        memcpy(&address, slot, sizeof address);
        uintptr_t chosen = choose(object->names + symbol->st_name, address, context);
        is_done &= chosen == address || write_slot(object, slot, chosen);
    }
    return is_done;
}

bool object_rebind(const struct object *object, binding_chooser *choose, void *context)
{
    return rebind_table(object, DT_RELA, DT_RELASZ, choose, context) &&
           rebind_table(object, DT_JMPREL, DT_PLTRELSZ, choose, context);
}
