/* Reads PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6), and PAM (P7). Samples keep
 * their values whatever the stated maximum, except that black and white become 0 and 255. */
#include "io/netpbm.h"

#include <string.h>

typedef struct pnm_reader {
    bool text, bitmap;
    int64_t width, height, channels, maximum;
    ks_meaning meaning;
} pnm_reader;

static bool pnm_recognises(const uint8_t *head)
{
    return head[0] == 'P' && head[1] >= '1' && head[1] <= '7' &&
           (ks_is_space(head[2]) || head[2] == '#');
}

static ks_status read_pam_fields(ks_reader *reader, pnm_reader *pnm)
{
    static const char *const names[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    int64_t *const fields[] = {&pnm->width, &pnm->height, &pnm->channels, &pnm->maximum};
    for (;;) {
        char word[KS_WORD_SIZE];
        KS_TRY(ks_netpbm_word(reader, word));
        if (strcmp(word, "ENDHDR") == 0)
            return KS_OK;
        if (strncmp(word, "CMYK", 4) == 0)
            return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "a CMYK PAM cannot be read");
        const bool colour = strncmp(word, "RGB", 3) == 0;
        if (colour || strncmp(word, "GRAYSCALE", 9) == 0 || strncmp(word, "BLACKANDWHITE", 13) == 0)
            pnm->meaning = ks_meaning_of(colour, strstr(word, "_ALPHA") != NULL);
        for (int i = 0; i < KS_COUNT(names); i++)
            if (strcmp(word, names[i]) == 0)
                KS_TRY(ks_netpbm_number(reader, fields[i]));
    }
}

static ks_status read_fields(ks_reader *reader, pnm_reader *pnm)
{
    char magic[KS_WORD_SIZE] = "";
    KS_TRY(ks_netpbm_word(reader, magic));
    const int kind = magic[1] - '0';
    if (kind == 7)
        return read_pam_fields(reader, pnm);
    pnm->text = kind <= 3;
    pnm->bitmap = kind % 3 == 1;
    pnm->channels = kind % 3 == 0 ? 3 : 1;
    pnm->meaning = ks_picture_meaning((int)pnm->channels);
    pnm->maximum = 1;
    KS_TRY(ks_netpbm_number(reader, &pnm->width));
    KS_TRY(ks_netpbm_number(reader, &pnm->height));
    return pnm->bitmap ? KS_OK : ks_netpbm_number(reader, &pnm->maximum);
}

static ks_status pnm_open(ks_reader *reader)
{
    pnm_reader *pnm = reader->state;
    KS_TRY(read_fields(reader, pnm));
    if (pnm->maximum < 1 || pnm->maximum > UINT16_MAX)
        return ks_reader_damaged(reader, "its maximum value is not in 1..65535");
    const ks_type type = pnm->maximum > UINT8_MAX ? KS_U16 : KS_U8;
    KS_TRY(ks_reader_set_shape(reader, pnm->width, pnm->height, pnm->channels, type));
    reader->page.shape.meaning = pnm->meaning;
    if (pnm->text)
        return ks_reader_expect(reader, pnm->width * pnm->height * pnm->channels);
    return ks_netpbm_begin_samples(reader, pnm->bitmap ? (size_t)(pnm->width + 7) / 8 * pnm->height
                                                       : ks_shape_bytes(reader->page.shape));
}

static ks_status read_text_sample(ks_reader *reader, const pnm_reader *pnm, int64_t *value)
{
    if (pnm->bitmap) /* bits need nothing between them */
        *value = ks_netpbm_character(reader) - '0';
    else
        KS_TRY(ks_netpbm_number(reader, value));
    /* A number that ends the file has lost digits unless one more could not fit. */
    if (feof(reader->file) && *value <= pnm->maximum / 10)
        return ks_reader_cut_off(reader);
    if (*value < 0 || *value > pnm->maximum)
        return ks_reader_damaged(reader, "a sample is above its maximum value");
    return KS_OK;
}

static ks_status read_text(ks_reader *reader, const ks_image *image, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        KS_TRY(read_text_sample(reader, reader->state, &value));
        if (image->shape.type == KS_U16)
            ((uint16_t *)image->data)[i] = value;
        else
            ((uint8_t *)image->data)[i] = value;
    }
    return KS_OK;
}

static ks_status read_bits(ks_reader *reader, const ks_image *image)
{
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *row = ks_image_row(image, y);
        KS_TRY(ks_reader_bytes(reader, row, ks_divide_up(image->shape.width, 8)));
        for (int x = image->shape.width - 1; x >= 0; x--)
            row[x] = ks_packed_sample(row, x, 1);
    }
    return KS_OK;
}

static ks_status pnm_decode(ks_reader *reader, ks_image *image)
{
    const pnm_reader *pnm = reader->state;
    const size_t count = pnm->width * pnm->height * pnm->channels;
    if (pnm->text) {
        KS_TRY(read_text(reader, image, count));
    } else if (pnm->bitmap) {
        KS_TRY(read_bits(reader, image));
    } else {
        KS_TRY(ks_reader_bytes(reader, image->data, ks_shape_bytes(image->shape)));
        if (!KS_BIG_ENDIAN)
            ks_samples_swap_bytes(image->data, count, ks_type_size(image->shape.type));
    }
    if (pnm->maximum == 1) {
        const uint8_t black = pnm->bitmap ? 1 : 0;
        uint8_t *samples = image->data;
        for (size_t i = 0; i < count; i++)
            samples[i] = samples[i] == black ? 0 : UINT8_MAX;
    }
    return ks_netpbm_end(reader);
}

const ks_decoder ks_pnm_decoder = {
    .name = "PNM",
    .state_size = sizeof(pnm_reader),
    .recognises = pnm_recognises,
    .open = pnm_open,
    .decode = pnm_decode,
};
