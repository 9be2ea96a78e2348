#include "os/rebinding.h"

#include <sys/mman.h>

#include "os/cpu.h"
#include "os/files.h"
#include "os/process.h"

struct lock rebinding_lock;

/* A reference in a packed struct is not aligned. */
typedef volatile uintptr_t __attribute__((aligned(1))) word;

/* The loader makes read-only the pages that end within this segment. */
static bool is_sealed(const struct object *object, uintptr_t page)
{
    struct extent sealed = object_part(object, PT_GNU_RELRO);
    return page + os_page_size() - 1 - sealed.start < extent_bytes(sealed);
}

/* Keeps the segment's own rights: on aarch64 these pages can hold code that we are running. */
static bool protect(const struct object *object, uintptr_t slot, int extra_rights)
{
    const ElfW(Phdr) *segment = object_segment(object, (void *)slot);
    if (!segment)
        return false;
    uintptr_t page = align_down(slot, os_page_size());
    int rights = (segment->p_flags & PF_R ? PROT_READ : 0) |
                 (segment->p_flags & PF_W && !is_sealed(object, page) ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return OS_CALL(mprotect, page, slot + sizeof(word) - page, rights | extra_rights) == 0;
}

/* The pages that a write at `slot` touches are those of one at `other`. */
static bool shares_pages(uintptr_t slot, uintptr_t other)
{
    uintptr_t last = sizeof(word) - 1;
    return ((slot ^ other) | ((slot + last) ^ (other + last))) < os_page_size();
}

/* `*open` is a slot that is now writable, or 0, so that neighbours share the calls. */
static bool open_only(const struct object *object, uintptr_t slot, uintptr_t *open)
{
    if (shares_pages(slot, *open))
        return true;
    if (*open)
        protect(object, *open, 0);
    *open = slot && protect(object, slot, PROT_WRITE) ? slot : 0;
    return *open != 0;
}

/* A sandbox may refuse to make code writable, and yet allow a debugger's way. */
static bool write_word(const struct object *object, uintptr_t slot, uintptr_t value,
                       uintptr_t *open)
{
    if (!open_only(object, slot, open))
        return os_write_own_memory(slot, sizeof value, &value);
    *(word *)slot = value;
    return true;
}

bool object_redirect(const struct object *object, binding_chooser *choose, void *context)
{
    bool is_done = true;
    uintptr_t open = 0;
    lock_acquire(&rebinding_lock);
    for (size_t i = 0; i < object->symbol_count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[i];
        if (!is_function_definition(symbol))
            continue;
        uintptr_t address = object->base + symbol->st_value;
        uintptr_t chosen = choose(object->names + symbol->st_name, address, context);
        /* The difference may wrap; so does the loader's sum. */
        is_done &= chosen == address ||
                   write_word(object, (uintptr_t)&symbol->st_value, chosen - object->base, &open);
    }
    open_only(object, 0, &open);
    lock_release(&rebinding_lock);
    return is_done;
}

static bool rebind_table(const struct object *object, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag,
                         binding_chooser *choose, void *context)
{
    const ElfW(Rela) *table = object_table(object, table_tag);
    size_t count = table ? object_number(object, size_tag) / sizeof *table : 0;
    bool is_done = true;
    uintptr_t open = 0;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(table[i].r_info)];
        if (symbol->st_name == 0 || ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
            continue;
        uintptr_t slot = object->base + table[i].r_offset, address = *(word *)slot;
        uintptr_t chosen = choose(object->names + symbol->st_name, address, context);
        is_done &= chosen == address || write_word(object, slot, chosen, &open);
    }
    open_only(object, 0, &open);
    return is_done;
}

bool object_rebind(const struct object *object, binding_chooser *choose, void *context)
{
    lock_acquire(&rebinding_lock);
    bool is_done = rebind_table(object, DT_RELA, DT_RELASZ, choose, context) &&
                   rebind_table(object, DT_JMPREL, DT_PLTRELSZ, choose, context);
    lock_release(&rebinding_lock);
    return is_done;
}

void object_replace_pointers(const struct object *object, uintptr_t old, uintptr_t replacement)
{
    struct extent tables = object_part(object, PT_GNU_RELRO);
    uintptr_t open = 0;
    lock_acquire(&rebinding_lock);
    for (uintptr_t slot = align_up(tables.start, sizeof(word));
         old && slot + sizeof(word) <= tables.end; slot += sizeof(word))
        if (*(word *)slot == old)
            write_word(object, slot, replacement, &open);
    open_only(object, 0, &open);
    lock_release(&rebinding_lock);
}

void object_bind_calls(const struct object *object, uintptr_t (*find)(const char *name))
{
    const ElfW(Rela) *table = object_table(object, DT_JMPREL);
    size_t count = table ? object_number(object, DT_PLTRELSZ) / sizeof *table : 0;
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    const char *names = object_table(object, DT_STRTAB);
    uintptr_t open = 0;
    lock_acquire(&rebinding_lock);
    for (size_t i = 0; i < count; i++) {
        uintptr_t function = find(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name);
        uintptr_t slot = object->base + table[i].r_offset;
        if (function && (!is_sealed(object, align_down(slot, os_page_size())) ||
                         open_only(object, slot, &open)))
            *(word *)slot = function;
    }
    open_only(object, 0, &open);
    lock_release(&rebinding_lock);
}
