#include "checks.h"
#include "grey.h"
#include "resize.h"
#include "scale.h"

gpuimg_convert_params gpuimg_convert_defaults(void)
{
    return (gpuimg_convert_params){.scale = 1, .threshold = NAN};
}

static bool crops(const gpuimg_rect *crop)
{
    return crop->x || crop->y || crop->width || crop->height;
}

int gpuimg_convert_check(gpuimg_ctx *cx, const gpuimg_convert_params *params)
{
    const gpuimg_rect *crop = &params->crop;
    if (crops(crop) && (crop->x < 0 || crop->y < 0 || crop->width < 1 || crop->height < 1))
        return gi_fail_on(cx, "crop", GPUIMG_USAGE, "a crop needs sides of at least 1 and a corner of at least 0");
    if (params->size.width < 0 || params->size.height < 0)
        return gi_fail_on(cx, "size", GPUIMG_USAGE, "a side cannot be negative");
    GI_TRY(gi_check_finite(cx, "scale", params->scale));
    GI_TRY(gi_check_finite(cx, "offset", params->offset));
    return gi_check_type(cx, params->type);
}

/* Straight from wherever the source is, so that only the part crosses the bus. */
static int crop_image(gpuimg_ctx *cx, const gpuimg_rect *crop, const gpuimg_image *source, gpuimg_image *out)
{
    if (crop->width > source->width - crop->x || crop->height > source->height - crop->y)
        return gi_fail_on(cx, "crop", GPUIMG_INPUT, "%dx%d+%d+%d reaches outside this %dx%d image; crop within it",
                          crop->width, crop->height, crop->x, crop->y, source->width, source->height);
    *out = *source;
    out->width = crop->width;
    out->height = crop->height;
    out->device = cx->device;
    GI_TRY(gpuimg_alloc(cx, out));
    const char *corner = (const char *)gi_row(source, crop->y) + (size_t)crop->x * gi_pixel_size(source);
    return gi_copy_rows(cx, out->device, out->data, out->stride, source->device, corner, source->stride,
                        gi_row_size(out), out->height);
}

static int resize_image(gpuimg_ctx *cx, gpuimg_size size, const gpuimg_image *in, gpuimg_image *out)
{
    double width = size.width ? size.width : fmax(1, rint((double)size.height * in->width / in->height));
    double height = size.height ? size.height : fmax(1, rint((double)size.width * in->height / in->width));
    GI_TRY(gi_check_shape(cx, (uint64_t)width, (uint64_t)height, in->channels, in->type));
    return gi_resize(cx, in, (gpuimg_size){(int)width, (int)height}, out);
}

/* Makes `next` the current image, and frees the one before it unless that is the caller's. */
static void advance(gpuimg_ctx *cx, gpuimg_image *image, const gpuimg_image *next, const gpuimg_image *source)
{
    if (image->data != source->data && image->data != next->data)
        gpuimg_free(cx, image->data);
    *image = *next;
}

static int convert(gpuimg_ctx *cx, const gpuimg_convert_params *params, const gpuimg_image *source, gpuimg_image *image)
{
    GI_TRY(gpuimg_convert_check(cx, params));
    GI_TRY(gi_check_picture(cx, source));
    GI_TRY(crops(&params->crop) ? crop_image(cx, &params->crop, source, image) : gi_input(cx, source, image));

    gpuimg_image next;
    if (params->grey) {
        GI_TRY(gi_grey(cx, image, &next));
        advance(cx, image, &next, source);
    }
    if (params->size.width || params->size.height) {
        GI_TRY(resize_image(cx, params->size, image, &next));
        advance(cx, image, &next, source);
    }
    struct gi_scaling scaling = {params->scale, params->offset, params->threshold,
                                 isnan(params->threshold) ? GI_NO_TEST : GI_ABOVE};
    gpuimg_type type = params->type ? params->type : image->type;
    if (scaling.scale != 1 || scaling.offset != 0 || scaling.test || type != image->type) {
        GI_TRY(gi_scale(cx, scaling, image, type, &next));
        advance(cx, image, &next, source);
    }
    return image->data == source->data ? gpuimg_copy(cx, source, cx->device, image) : GPUIMG_OK;
}

int gpuimg_convert(gpuimg_ctx *cx, const gpuimg_convert_params *params, const gpuimg_image *in, gpuimg_image *out)
{
    gi_mark mark = gi_begin(cx);
    return gi_release_all_but(cx, mark, convert(cx, params, in, out), out);
}
