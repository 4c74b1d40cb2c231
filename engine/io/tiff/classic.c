/* The samples and the longer values stay where they are. Classic directories are appended, and the
 * header is pointed at them last. */
#include "io/tiff/classic.h"
#include "io/files.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 64,
    RUN = 512, /* offsets that are narrowed at a time */
};

typedef struct __attribute__((packed)) big_entry {
    uint16_t tag, type;
    uint64_t count, value;
} big_entry;

typedef struct __attribute__((packed)) classic_entry {
    uint16_t tag, type;
    uint32_t count, value;
} classic_entry;

/* The first failure sticks. */
typedef struct conversion {
    int descriptor;
    uint64_t end;
    int error; /* EOVERFLOW if the file is too large */
} conversion;

static void get(conversion *file, uint64_t offset, void *bytes, size_t size)
{
    if (!file->error)
        file->error = ks_transfer_at(file->descriptor, (off_t)offset, bytes, size, false);
}

static void put(conversion *file, uint64_t offset, const void *bytes, size_t size)
{
    if (!file->error && offset + size > UINT32_MAX)
        file->error = EOVERFLOW;
    if (!file->error)
        file->error = ks_transfer_at(file->descriptor, (off_t)offset, (void *)bytes, size, true);
}

static uint32_t append(conversion *file, const void *bytes, size_t size)
{
    put(file, file->end, bytes, size);
    file->end += size;
    return (uint32_t)(file->end - size);
}

static uint32_t append_narrowed(conversion *file, uint64_t offset, uint64_t count)
{
    const uint32_t start = (uint32_t)file->end;
    for (uint64_t done = 0; done < count && !file->error; done += RUN) {
        const size_t run = count - done < RUN ? count - done : RUN;
        uint64_t wide[RUN] = {0};
        uint32_t narrow[RUN];
        get(file, offset + done * sizeof *wide, wide, run * sizeof *wide);
        for (size_t i = 0; i < run; i++)
            narrow[i] = (uint32_t)wide[i];
        append(file, narrow, run * sizeof *narrow);
    }
    return start;
}

/* A value that no longer fits in its entry is pointed to in the old one. */
static classic_entry convert_entry(conversion *file, uint64_t offset)
{
    big_entry big = {0};
    get(file, offset, &big, sizeof big);
    classic_entry entry = {big.tag, big.type, (uint32_t)big.count, (uint32_t)big.value};
    const uint64_t size = big.count * TIFFDataWidth(big.type);
    if (big.type == TIFF_LONG8) {
        entry.type = TIFF_LONG;
        entry.value = big.count > 1 ? append_narrowed(file, big.value, big.count) : entry.value;
    } else if (size <= sizeof entry.value) {
        memcpy((char *)&entry + offsetof(classic_entry, value),
               (char *)&big + offsetof(big_entry, value), sizeof entry.value);
    } else if (size <= sizeof big.value) {
        entry.value = (uint32_t)(offset + offsetof(big_entry, value));
    }
    return entry;
}

/* Returns where the classic directory starts, and moves `offset` to the next big one. */
static uint32_t convert_directory(conversion *file, uint64_t *offset)
{
    uint64_t count = 0;
    classic_entry entries[MAX_ENTRIES];
    get(file, *offset, &count, sizeof count);
    if (count > MAX_ENTRIES) {
        file->error = EIO;
        return 0;
    }
    const uint64_t first = *offset + sizeof count;
    for (uint64_t i = 0; i < count; i++)
        entries[i] = convert_entry(file, first + i * sizeof(big_entry));
    get(file, first + count * sizeof(big_entry), offset, sizeof *offset);
    const uint32_t start = append(file, &(uint16_t){(uint16_t)count}, sizeof(uint16_t));
    append(file, entries, count * sizeof *entries);
    append(file, &(uint32_t){0}, sizeof(uint32_t));
    return start;
}

int ks_tiff_make_classic(int descriptor)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    conversion file = {descriptor, size + size % 2, size < 0 ? errno : 0};
    TIFFHeaderBig big = {0};
    get(&file, 0, &big, sizeof big);
    TIFFHeaderClassic header = {big.tiff_magic, TIFF_VERSION_CLASSIC};
    for (uint64_t offset = big.tiff_diroff; offset && !file.error;) {
        const uint64_t last_link = file.end - sizeof(uint32_t);
        const uint32_t start = convert_directory(&file, &offset);
        if (header.tiff_diroff)
            put(&file, last_link, &start, sizeof start);
        else
            header.tiff_diroff = start;
    }
    put(&file, 0, &header, sizeof header);
    if (file.error != EOVERFLOW)
        return file.error;
    return ftruncate(descriptor, size) == 0 ? 0 : errno;
}
