/* From samples as files store them to what a viewer shows. */
#include "cpu/cpu.h"
#include "formats/formats.h"

void gi_unpack_bits(void *to, const uint8_t *from, size_t count, int bits, bool scales)
{
    const uint32_t highest = (1U << bits) - 1, white = !scales ? highest : bits <= 8 ? UINT8_MAX : UINT16_MAX;
    if (bits == 1) { /* the scans of fax machines and copiers, which are large */
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = (uint8_t)((from[i / 8] >> (7 - i % 8) & 1) * white);
        return;
    }
    uint32_t window = 0;
    int held = 0;
    for (size_t i = 0; i < count; i++, held -= bits) {
        for (; held < bits; held += 8)
            window = window << 8 | *from++;
        const uint32_t sample = gi_rescale(window >> (held - bits) & highest, highest, white);
        if (bits <= 8)
            ((uint8_t *)to)[i] = (uint8_t)sample;
        else
            ((uint16_t *)to)[i] = (uint16_t)sample;
    }
}

GI_VECTORIZED static void invert_integers(const gpuimg_image *image)
{
    const int size = gi_type_size(image->type), step = gi_pixel_size(image), row_size = gi_row_size(image);
    for (int y = 0; y < image->height; y++) {
        uint8_t *row = gi_row(image, y);
        if (image->channels == 1)
            for (int i = 0; i < row_size; i++)
                row[i] = ~row[i];
        else
            for (int i = 0; i < row_size; i++)
                row[i] ^= i % step < size ? UINT8_MAX : 0;
    }
}

void gi_invert_grey(const gpuimg_image *image)
{
    if (image->type != GPUIMG_F32 && image->type != GPUIMG_F64)
        invert_integers(image);
}

void gi_divide_by_alpha(const gpuimg_image *image, int colours)
{
    const double white = gi_type_white(image->type);
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            double pixel[5];
            void *samples = gi_sample(image, x * image->channels, y);
            gi_load_row_f64(pixel, samples, image->type, colours + 1);
            if (!(pixel[colours] > 0) || pixel[colours] == white)
                continue;
            for (int c = 0; c < colours; c++)
                pixel[c] = pixel[c] * white / pixel[colours];
            gi_store_row_f64(samples, image->type, pixel, colours);
        }
}
