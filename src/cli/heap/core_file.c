#include "cli/heap/core_file.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/remote_heap.h"
#include "cli/support.h"

extern const Elf64_Ehdr __ehdr_start; /* our own */

/* Memory whose contents the file tells. */
struct piece {
    struct extent extent;
    uint64_t offset;
    bool is_zero;
};

static struct {
    const char *path;
    uint64_t bytes;
    struct piece *pieces;
    size_t piece_count;
    struct area *files; /* the mappings of files */
    size_t file_count;
    uintptr_t in_first_stack;
    struct {
        struct user_regs_struct general;
        uintptr_t thread_pointer; /* where that is not among them */
    } registers;                  /* of the last thread */
} core;

static _Noreturn void fail_for_damage(void)
{
    fail("%s is damaged: its headers make no sense", core.path);
}

static void require_bytes(uint64_t offset, uint64_t bytes)
{
    if (offset > core.bytes || bytes > core.bytes - offset)
        fail("%s is truncated: `ulimit -c` or a full disk may have cut it short", core.path);
}

static bool read_memory(const struct remote *remote, uintptr_t address, void *copy, size_t bytes)
{
    for (size_t part; bytes > 0; address += part, copy = (char *)copy + part, bytes -= part) {
        const struct piece *piece =
            element_around(core.pieces, core.piece_count, sizeof *piece, address);
        part = piece ? min_size(bytes, piece->extent.end - address) : 0;
        if (piece && piece->is_zero)
            memset(copy, 0, part);
        else if (!piece ||
                 pread(remote->memory, copy, part,
                       (off_t)(piece->offset + address - piece->extent.start)) != (ssize_t)part)
            return false;
    }
    return true;
}

static uint64_t word_number(const char *words, size_t number)
{
    uint64_t word;
    memcpy(&word, words + number * sizeof word, sizeof word);
    return word;
}

/* A count and a page size; a start, an end and an offset in pages for each file; then the paths. */
static void read_files(const char *note, size_t bytes)
{
    size_t words = bytes / sizeof(uint64_t), count = words > 2 ? word_number(note, 0) : 0;
    if (count > excess(words, 2) / 3)
        fail_for_damage();
    const char *path = note + (2 + 3 * count) * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++, path += strlen(path) + 1) {
        if (!memchr(path, '\0', note + bytes - path))
            fail_for_damage();
        *APPEND(core.files, core.file_count) =
            (struct area){.extent = {word_number(note, 2 + 3 * i), word_number(note, 3 + 3 * i)},
                          .offset = word_number(note, 4 + 3 * i) * word_number(note, 1),
                          .path = path};
    }
}

static void read_thread(struct image *image, const char *note)
{
    struct elf_prstatus status;
    memcpy(&status, note, sizeof status);
    memcpy(&core.registers.general, &status.pr_reg, sizeof core.registers.general);
    image_add_thread(image, status.pr_pid, &core.registers);
    image_add_registers(image, &status.pr_reg, sizeof status.pr_reg);
}

static void read_process(struct image *image, const char *note)
{
    struct elf_prpsinfo info;
    memcpy(&info, note, sizeof info);
    image->remote.pid = info.pr_pid;
    image->program = formatted("%.*s", (int)sizeof info.pr_fname, info.pr_fname);
}

static void read_note(struct image *image, unsigned type, const char *note, size_t bytes)
{
    if (type == NT_FILE)
        read_files(note, bytes);
    if (type == NT_PRSTATUS && bytes >= sizeof(struct elf_prstatus))
        read_thread(image, note);
    if (type == NT_PRPSINFO && bytes >= sizeof(struct elf_prpsinfo))
        read_process(image, note);
    if (type == NT_FPREGSET || type == NT_X86_XSTATE || type == NT_ARM_SVE)
        image_add_registers(image, note, bytes);
    if (type == NT_ARM_TLS && bytes >= sizeof(uint64_t) && image->thread_count > 0)
        image->threads[image->thread_count - 1].thread_pointer = word_number(note, 0);
    for (size_t i = 0; type == NT_AUXV && i + 1 < bytes / sizeof(uint64_t); i += 2)
        if (word_number(note, i) == AT_EXECFN)
            core.in_first_stack = word_number(note, i + 1);
}

static void read_notes(struct image *image, Elf *elf, const GElf_Phdr *segment)
{
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_NHDR);
    GElf_Nhdr header;
    for (size_t at = 0, name, note; data && (at = gelf_getnote(data, at, &header, &name, &note));)
        read_note(image, header.n_type, (const char *)data->d_buf + note, header.n_descsz);
}

static void add_memory(struct image *image, const GElf_Phdr *segment)
{
    struct extent extent = {segment->p_vaddr, segment->p_vaddr + segment->p_memsz};
    struct extent stored = {extent.start, extent.start + segment->p_filesz};
    if (extent.end < extent.start || segment->p_filesz > segment->p_memsz)
        fail_for_damage();
    *APPEND(image->areas, image->area_count) =
        (struct area){extent, segment->p_flags & PF_R, segment->p_flags & PF_W,
                      segment->p_flags & PF_X, .path = ""};
    if (segment->p_filesz > 0)
        *APPEND(core.pieces, core.piece_count) = (struct piece){stored, segment->p_offset, false};
    extents_add(stored, &image->written);
}

static void read_segments(struct image *image, Elf *elf)
{
    size_t count, stored_bytes = 0;
    if (elf_getphdrnum(elf, &count) != 0)
        fail_for_damage();
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, (int)i, &segment))
            fail_for_damage();
        require_bytes(segment.p_filesz > 0 ? segment.p_offset : 0, segment.p_filesz);
        if ((stored_bytes += segment.p_filesz) > core.bytes)
            fail_for_damage();
        if (segment.p_type == PT_NOTE)
            read_notes(image, elf, &segment);
        if (segment.p_type == PT_LOAD)
            add_memory(image, &segment);
    }
}

/* gdb leaves out the mappings that their files hold, which only the notes then list. */
static void name_areas(struct image *image)
{
    size_t count = image->area_count;
    extents_sort(image->areas, count, sizeof *image->areas);
    for (const struct area *file = core.files; file < core.files + core.file_count; file++) {
        struct area *area = element_around(image->areas, count, sizeof *area, file->extent.start);
        if (!area)
            *(area = APPEND(image->areas, image->area_count)) = *file;
        area->offset = file->offset;
        area->path = file->path;
    }
    extents_sort(image->areas, image->area_count, sizeof *image->areas);
    struct area *stack = (struct area *)image_area_at(image, core.in_first_stack);
    if (stack)
        stack->path = "[stack]";
}

/* The kernel stores nothing of an anonymous mapping that was never written. */
static void add_unwritten(const struct image *image)
{
    size_t stored = core.piece_count;
    extents_sort(core.pieces, stored, sizeof *core.pieces);
    for (const struct area *area = image->areas; area < image->areas + image->area_count; area++)
        if (area->is_writable && !*area->path && extent_bytes(area->extent) > 0 &&
            !element_around(core.pieces, stored, sizeof *core.pieces, area->extent.start))
            *APPEND(core.pieces, core.piece_count) = (struct piece){area->extent, 0, true};
    extents_sort(core.pieces, core.piece_count, sizeof *core.pieces);
}

static void find_heap(struct image *image)
{
    struct remote *remote = &image->remote;
    for (const struct area *area = image->areas; area < image->areas + image->area_count; area++)
        if (!remote->has_descriptor && area->is_writable && *area->path == '/')
            remote->has_descriptor =
                remote_search(remote, (char *)area->extent.start, (char *)area->extent.end);
    if (remote->has_descriptor && !remote_has_our_layout(remote))
        fail("%s is of a process on scalemm %s: it needs that release's command", core.path,
             remote->descriptor.version);
    if (!remote_heap_is_active(remote))
        fail("%s is of a process that did not run on scalemm, or lacks its private memory: "
             "/proc/PID/coredump_filter must have its lowest bit set",
             core.path);
    image_require_readable_mode(remote);
}

static void check_header(int fd)
{
    Elf64_Ehdr header = {0};
    bool is_whole = pread(fd, &header, sizeof header, 0) == sizeof header;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || (is_whole && header.e_type != ET_CORE))
        fail("%s is not a core file; `coredumpctl dump` unpacks those that systemd keeps",
             core.path);
    require_bytes(0, sizeof header);
    if (header.e_machine != __ehdr_start.e_machine || header.e_ident[EI_CLASS] != ELFCLASS64)
        fail("%s is from another kind of processor: read it on one of those", core.path);
    require_bytes(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    require_bytes(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
}

void core_file_open(const char *path, struct image *image)
{
    struct stat status;
    errno = 0;
    int fd = open_regular(path, 0);
    if (fd < 0 || fstat(fd, &status) != 0)
        fail("%s: %s", path, errno ? strerror(errno) : "a core must be a regular file");
    core.path = path;
    core.bytes = status.st_size;
    check_header(fd);
    *image = (struct image){.remote = {.memory = fd, .read = read_memory}, .program = ""};
    read_segments(image, elf_begin(fd, ELF_C_READ, NULL));
    extents_merge(&image->written);
    name_areas(image);
    add_unwritten(image);
    find_heap(image);
}
