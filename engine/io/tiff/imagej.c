#include "io/tiff/imagej.h"
#include "io/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 64,
    FIRST_LINK = 4, /* where the header says where the first directory is */
};

typedef struct __attribute__((packed)) entry {
    uint16_t tag, type;
    uint32_t count, value;
} entry;

typedef struct __attribute__((packed)) directory {
    uint16_t count;
    entry entries[MAX_ENTRIES + 1]; /* the link to the next directory follows the last */
} directory;

static size_t link_of(const directory *listed)
{
    return sizeof listed->count + listed->count * sizeof(entry);
}

static bool read_directory(int descriptor, off_t offset, bool swapped, directory *listed)
{
    const ssize_t size = pread(descriptor, listed, sizeof *listed, offset);
    if (size < (ssize_t)sizeof listed->count)
        return false;
    listed->count = swapped ? __builtin_bswap16(listed->count) : listed->count;
    if (listed->count > MAX_ENTRIES || (size_t)size < link_of(listed))
        return false;
    for (entry *each = listed->entries; swapped && each < listed->entries + listed->count; each++)
        *each = (entry){__builtin_bswap16(each->tag), __builtin_bswap16(each->type),
                        __builtin_bswap32(each->count), __builtin_bswap32(each->value)};
    return true;
}

static entry *find_entry(directory *listed, int tag)
{
    for (int i = 0; i < listed->count; i++)
        if (listed->entries[i].tag == tag)
            return &listed->entries[i];
    return NULL;
}

bool ks_tiff_get_lut(const ks_tiff_file *file, uint8_t lut[3 * KS_LUT_SIZE])
{
    directory listed;
    uint8_t stored[3 * KS_LUT_SIZE][2];
    if (TIFFIsBigTIFF(file->tiff) ||
        !read_directory(file->descriptor, (off_t)TIFFCurrentDirOffset(file->tiff),
                        TIFFIsByteSwapped(file->tiff), &listed))
        return false;
    const entry *map = find_entry(&listed, TIFFTAG_COLORMAP);
    if (!map || map->count != 3 * KS_LUT_SIZE || map->type != TIFF_SHORT ||
        pread(file->descriptor, stored, sizeof stored, map->value) != sizeof stored)
        return false;
    for (int i = 0; i < 3 * KS_LUT_SIZE; i++)
        lut[i] = stored[i][!TIFFIsBigEndian(file->tiff)];
    return true;
}

/* 0 on failure. */
static uint32_t read_first(int descriptor, directory *listed)
{
    uint32_t offset;
    return pread(descriptor, &offset, sizeof offset, FIRST_LINK) == sizeof offset &&
                   read_directory(descriptor, offset, false, listed)
               ? offset
               : 0;
}

int ks_tiff_resolve_lut(int descriptor)
{
    directory first;
    const uint32_t offset = read_first(descriptor, &first);
    entry *lut = offset ? find_entry(&first, KS_TIFF_LUT) : NULL;
    if (!lut)
        return offset ? 0 : EIO;
    lut->tag = TIFFTAG_COLORMAP;
    return ks_transfer_at(descriptor, offset, &first, link_of(&first), true);
}

/* Each is a copy of the first, with which it shares its longer values. */
int ks_tiff_list_pages(int descriptor, int pages, size_t page_bytes)
{
    directory first;
    directory other = {0};
    const uint32_t offset = read_first(descriptor, &first);
    for (int i = 0; offset && i < first.count; i++) {
        const int tag = first.entries[i].tag;
        if (tag != TIFFTAG_IMAGEDESCRIPTION && tag != KS_TIFF_LUT && tag != KS_TIFF_IMAGEJ_SIZES &&
            tag != KS_TIFF_IMAGEJ_ITEMS)
            other.entries[other.count++] = first.entries[i];
    }
    entry *strip = find_entry(&other, TIFFTAG_STRIPOFFSETS);
    if (!strip)
        return EIO;
    const size_t size = link_of(&other) + sizeof(uint32_t);
    const uint64_t start = (strip->value + pages * page_bytes + 1) / 2 * 2;
    if (pages < 2 || start + pages * size > UINT32_MAX)
        return 0;
    int error = ks_transfer_at(descriptor, (off_t)(offset + link_of(&first)), &(uint32_t){start},
                               sizeof(uint32_t), true);
    for (int page = 1; page < pages && !error; page++) {
        const uint32_t next = page + 1 < pages ? start + page * size : 0;
        strip->value += page_bytes;
        memcpy((char *)&other + link_of(&other), &next, sizeof next);
        error = ks_transfer_at(descriptor, (off_t)(start + (page - 1) * size), &other, size, true);
    }
    return error;
}
