/*
 * A linker for libtcc's x86-64 objects. tcc_relocate() would do this job, but makes its memory
 * writable and executable at once.
 */
#include <elf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "jit.h"

enum { MOST_SECTIONS = 16, MOST_IMPORTS = 32 };

struct linker {
    const char *object;
    const Elf64_Shdr *sections;
    size_t section_count, offsets[MOST_SECTIONS];
    const char *imports[MOST_IMPORTS];
    struct smm_code_plan plan;
    smm_code *draft;
    char *code;     /* to be published */
    size_t got_end; /* addresses that the code loads lie after it */
};

struct relocation {
    const Elf64_Rela *entry;
    size_t section;
    const Elf64_Sym *symbol;
    const char *name;
};

static void each_relocation(struct linker *linker,
                            void (*visit)(struct linker *, struct relocation))
{
    for (size_t i = 0; i < linker->section_count; i++) {
        const Elf64_Shdr *list = &linker->sections[i], *table = &linker->sections[list->sh_link];
        const Elf64_Rela *entries = (const void *)(linker->object + list->sh_offset);
        const Elf64_Sym *symbols = (const void *)(linker->object + table->sh_offset);
        const char *names = linker->object + linker->sections[table->sh_link].sh_offset;
        for (size_t n = 0; list->sh_type == SHT_RELA && n < list->sh_size / sizeof *entries; n++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[n].r_info)];
            visit(linker,
                  (struct relocation){&entries[n], list->sh_info, symbol, names + symbol->st_name});
        }
    }
}

static size_t import_index(struct linker *linker, const char *name)
{
    size_t index = 0;
    while (index < linker->plan.import_count && strcmp(linker->imports[index], name) != 0)
        index++;
    if (index == MOST_IMPORTS)
        errx(2, "a function has too many imports");
    linker->imports[index] = name;
    linker->plan.import_count += index == linker->plan.import_count;
    return index;
}

static bool is_import(struct relocation relocation)
{
    return relocation.symbol->st_shndx == SHN_UNDEF && strcmp(relocation.name, "jit_counters") != 0;
}

static void plan_for(struct linker *linker, struct relocation relocation)
{
    if (is_import(relocation))
        import_index(linker, relocation.name);
    if (ELF64_R_TYPE(relocation.entry->r_info) == R_X86_64_GOTPCREL)
        linker->plan.code_bytes += sizeof(void *);
}

static bool is_data(const struct linker *linker, size_t section)
{
    return linker->sections[section].sh_flags & SHF_WRITE;
}

/* Where a section will run, and where it is written now. */
static char *address_of(const struct linker *linker, size_t section)
{
    char *start =
        is_data(linker, section) ? smm_code_data(linker->draft) : smm_code_address(linker->draft);
    return start + linker->offsets[section];
}

static char *contents_of(const struct linker *linker, size_t section)
{
    return is_data(linker, section) ? address_of(linker, section)
                                    : linker->code + linker->offsets[section];
}

static char *target_of(struct linker *linker, struct relocation relocation)
{
    if (is_import(relocation))
        return smm_code_stub(linker->draft, import_index(linker, relocation.name));
    if (relocation.symbol->st_shndx == SHN_UNDEF)
        return (char *)smm_code_counters(linker->draft);
    if (relocation.symbol->st_shndx >= linker->section_count)
        errx(2, "cannot link %s", relocation.name);
    return address_of(linker, relocation.symbol->st_shndx) + relocation.symbol->st_value;
}

static void apply(struct linker *linker, struct relocation relocation)
{
    const Elf64_Rela *entry = relocation.entry;
    char *target = target_of(linker, relocation);
    char *field = contents_of(linker, relocation.section) + entry->r_offset;
    unsigned type = ELF64_R_TYPE(entry->r_info);
    if (type == R_X86_64_GOTPCREL) {
        memcpy(linker->code + linker->got_end, &target, sizeof target);
        target = (char *)smm_code_address(linker->draft) + linker->got_end;
        linker->got_end += sizeof target;
    }
    target += entry->r_addend;
    int32_t distance =
        (int32_t)(target - (address_of(linker, relocation.section) + entry->r_offset));
    if (type == R_X86_64_64)
        memcpy(field, &target, sizeof target);
    else if (type == R_X86_64_PC32 || type == R_X86_64_PLT32 || type == R_X86_64_GOTPCREL)
        memcpy(field, &distance, sizeof distance);
    else
        errx(2, "cannot apply a relocation of type %u", type);
}

smm_code *link_object(smm_code_cache *cache, const struct smm_code_key *key, const char *object,
                      const struct translation *translation)
{
    const Elf64_Ehdr *header = (const void *)object;
    struct linker linker = {
        object, (const void *)(object + header->e_shoff), header->e_shnum,
        .plan = {.counter_count = translation->counter_count, .imports = linker.imports}};
    if (linker.section_count > MOST_SECTIONS)
        errx(2, "a function has too many sections");
    for (size_t i = 0; i < linker.section_count; i++) {
        size_t *end = is_data(&linker, i) ? &linker.plan.data_bytes : &linker.plan.code_bytes;
        linker.offsets[i] = *end;
        if (linker.sections[i].sh_flags & SHF_ALLOC)
            *end += (linker.sections[i].sh_size + 15) / 16 * 16;
    }
    linker.got_end = linker.plan.code_bytes;
    each_relocation(&linker, plan_for);

    linker.draft = smm_code_begin(cache, key, &linker.plan, sizeof linker.plan);
    require(linker.draft);
    if (!(linker.code = calloc(linker.plan.code_bytes + 1, 1)))
        err(2, NULL);
    for (size_t i = 0; i < linker.section_count; i++)
        if (linker.sections[i].sh_flags & SHF_ALLOC && linker.sections[i].sh_type != SHT_NOBITS)
            memcpy(contents_of(&linker, i), object + linker.sections[i].sh_offset,
                   linker.sections[i].sh_size);
    each_relocation(&linker, apply);
    for (size_t i = 0; i < translation->constant_count; i++)
        require(smm_code_depend_on(linker.draft, translation->constants[i]));
    smm_code *code = smm_code_publish(linker.draft, linker.code, linker.plan.code_bytes);
    free(linker.code);
    return code;
}
