#include "jobs.h"

#include <math.h>

struct convert_params {
    struct gi_convert_params steps; /* first, so that a pointer to this leads there */
    bool to_srgb;
};

#define PARAM(name) MEMBER(gpuimg_convert_params, name)
#define STEP(name) MEMBER(struct gi_convert_params, name)

static const char *const channel_counts[] = {"3", "4", NULL}, *const fits[] = {"fit", "fill", "pad", NULL};
static const char *const interpolations[] = {"nearest",  "linear", "cubic",   "area",
                                             "triangle", "catrom", "lanczos", NULL};
static const char *const turns[] = {"90", "180", "270", NULL}, *const mirrors[] = {"h", "v", NULL};
static const int degrees[] = {90, 180, 270};

static const struct option_spec options[] = {
    {'e', FLAG, NULL, MEMBER(struct convert_params, to_srgb),
     "convert the colours from the picture's ICC profile to sRGB"},
    {'q', CHOICE, "DEGREES", STEP(degrees), "turn clockwise", .choices = turns, .values = degrees},
    {'m', CHOICE, "WAY", STEP(mirror), "mirror left to right, or top to bottom", .min = GI_LEFT_TO_RIGHT,
     .choices = mirrors},
    {'c', RECT, "WxH+X+Y", PARAM(crop), "crop to WxH from column X, row Y; WxH alone takes the centre",
     .other_offset = offsetof(struct gi_convert_params, centres_crop)},
    {'g', FLAG, NULL, PARAM(grey), "turn to grey (BT.601), and drop alpha"},
    {'C', CHOICE, "N", PARAM(channels), "turn to RGB, laid over the colour of -B, or to RGBA", .min = 3,
     .choices = channel_counts, .not_with = 'g'},
    {'r', RESIZING, "WxH", PARAM(size), "resize to WxH; or keep the proportions, with Wx, xH or N%",
     .other_offset = offsetof(struct gi_convert_params, percent)},
    {'s', FLAG, NULL, STEP(shrinks_only), "with -r, only shrink: never enlarge a small picture"},
    {'d', FLAG, NULL, STEP(drafts), "with -r, shrink a JPEG while decoding it: faster, and slightly softer"},
    {'f', CHOICE, "FIT", PARAM(fit),
     "with -r WxH, keep the proportions: fit inside WxH, fill it and crop, or fit and add a margin", .min = GPUIMG_FIT,
     .choices = fits},
    INTERPOLATION_OPTION(gpuimg_convert_params, "how to resize (default: area to shrink a side, linear to enlarge it)",
                         interpolations),
    {'B', NUMBERS, "R,G,B[,A]", PARAM(background),
     "the background for -C 3 (default white) and -f pad (default black), from 0 to 255"},
    {'p', INTERVAL, "LO,HI", STEP(percentiles),
     "stretch the contrast: these percentiles become black and white; try 1,99"},
    {'a', REAL, "SCALE", PARAM(scale), "multiply each sample by SCALE"},
    {'b', REAL, "OFFSET", PARAM(offset), "add OFFSET to each sample"},
    {'T', REAL, "LEVEL", PARAM(threshold),
     "threshold: 255 above LEVEL, else 0; -T otsu picks the level for a grey image of u8 or u16", .word = "otsu",
     .other_offset = offsetof(gpuimg_convert_params, otsu)},
    TYPE_OPTION(gpuimg_convert_params, "change the sample type, rounding and clipping the values"),
    {'n', FLAG, NULL, PARAM(normalize),
     "with -t, rescale so that white stays white, as from 65535 in u16 to 255 in u8, or 1 in floats"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    ((struct gi_convert_params *)params)->base = gpuimg_convert_defaults();
}

static void take_settings(void *params, const struct settings *settings)
{
    struct gi_convert_params *steps = params;
    steps->alpha_is_data = settings->alpha_is_data;
    steps->are_labels = settings->are_labels;
}

static int check(gpuimg_ctx *cx, const void *params)
{
    return gi_convert_check(cx, params);
}

static bool thresholds(const gpuimg_convert_params *convert)
{
    return convert->otsu || !isnan(convert->threshold);
}

static int count_steps(const struct gi_convert_params *steps)
{
    const gpuimg_convert_params *base = &steps->base;
    const bool maps_values = base->scale != 1 || base->offset != 0 || thresholds(base) || base->type;
    return (steps->degrees || steps->mirror) + (base->crop.width != 0) + (base->grey || base->channels) +
           gi_convert_resizes(steps) + gi_convert_stretches(steps) + maps_values;
}

static void forecast(const void *params, struct forecast *ahead)
{
    const struct gi_convert_params *steps = params;
    const gpuimg_convert_params *base = &steps->base;
    ahead->core_ms += 0.6 * count_steps(steps) + (steps->degrees || steps->mirror ? 2 : 0) +
                      (base->interpolation >= GI_TRIANGLE ? 6 : 0) + (gi_convert_stretches(steps) ? 6 : 0);
    ahead->two_level = thresholds(base) || (ahead->two_level && !gi_convert_resizes(steps));
    if (base->channels || base->grey)
        ahead->has_alpha = base->channels == 4;
    ahead->needs_alpha = (ahead->needs_alpha && ahead->has_alpha) || gi_convert_adds_alpha(steps);
    ahead->has_alpha |= ahead->needs_alpha;
    if (base->type || base->otsu)
        ahead->type = base->type ? base->type : GPUIMG_U8;
}

static void reshape(const void *params, gpuimg_image *shape)
{
    gi_convert_shape(params, shape);
}

static gpuimg_rect reads(const void *params, const gpuimg_image *shape, struct gi_draft draft)
{
    return gi_convert_reads(params, shape, draft);
}

static int draft_factor(const void *params, const gpuimg_image *shape)
{
    return gi_convert_draft_factor(params, shape);
}

static void locate(const void *params, const struct flow *flow, double matrix[9])
{
    gi_convert_matrix(params, &flow->in.image, flow->draft, matrix);
}

static void convert_images(gpuimg_ctx *cx, const void *params, UNUSED const struct settings *settings,
                           struct gi_image_job *jobs, size_t count)
{
    gi_convert_many(cx, params, jobs, count);
}

static int take_steps(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    const struct gi_convert_params *convert = params;
    for (struct flow *flow = flows; flow < flows + count; flow++) {
        if (convert->base.grey)
            note_dropped_alpha(flow);
        if (!count_steps(convert))
            flow->out = flow->in; /* so spectra and stacks pass too */
    }
    return count_steps(convert) ? process_as_jobs(cx, convert_images, params, flows, count) : GPUIMG_OK;
}

/* A profile is applied on the cores, an image at a time. */
static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    return ((const struct convert_params *)params)->to_srgb ? GPUIMG_USAGE : take_steps(cx, params, flows, count);
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const struct value source = flow->in;
    if (!((const struct convert_params *)params)->to_srgb)
        return take_steps(cx, params, flow, 1);
    int status = gi_convert_to_srgb(cx, &source.image, &flow->origin.metadata, &flow->in.image);
    if (!status)
        status = take_steps(cx, params, flow, 1);
    if (flow->in.image.data != source.image.data && flow->in.image.data != flow->out.image.data)
        gpuimg_free(cx, flow->in.image.data);
    flow->in = source;
    return status;
}

const struct command convert_command = {
    .name = "convert",
    .summary = "resize, crop, turn, threshold, or change the format or type",
    .description = "Resizes, crops, turns or otherwise changes each image. The steps happen in the\n"
                   "order below, however they are written. With none, only the format changes.\n",
    .examples = "  gpuimg convert photo.jpg -o photo.png\n"
                "  gpuimg convert -r 640x photos -o small/\n"
                "  gpuimg convert -d -s -r 640x -i lanczos -Q 85 -R photos -o thumbnails/\n"
                "  gpuimg convert -c 800x600+40+40 -g -T otsu scan.jpg -o page.png\n"
                "  gpuimg convert -R -C 3 -r 224x224 -f fill -t u8 -n -F jpg raw -o train/\n",
    .options = options,
    .params_size = sizeof(struct convert_params),
    .defaults = defaults,
    .flags = EXACT | TAKES_STACKS,
    .take_settings = take_settings,
    .check = check,
    .forecast = forecast,
    .reshape = reshape,
    .reads = reads,
    .draft_factor = draft_factor,
    .locate = locate,
    .process = process,
    .process_many = process_many,
};
