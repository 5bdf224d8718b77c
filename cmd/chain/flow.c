#include "flow.h"

#include "../report.h"

#include <math.h>
#include <stdlib.h>

gpuimg_image *images_of(const struct flow *flows, size_t count)
{
    gpuimg_image *images = must(calloc(count, sizeof *images));
    for (size_t i = 0; i < count; i++)
        images[i] = flows[i].in.image;
    return images;
}

void note_dropped_alpha(const struct flow *flow)
{
    if (flow->in.image.alpha)
        add_note(flow->notes, "alpha is dropped, so what lies under transparent pixels shows; to lay the picture over "
                              "white, put `convert -C 3` first");
}

int note_infinite_samples(gpuimg_ctx *cx, const struct flow *flow)
{
    const gpuimg_image *image = &flow->in.image;
    if ((image->type != GPUIMG_F32 && image->type != GPUIMG_F64) || image->count > 1)
        return GPUIMG_OK;
    const gpuimg_stats_params all = gpuimg_stats_defaults();
    gpuimg_statistics found;
    const int status = gpuimg_stats(cx, &all, image, &found);
    if (!status && !(isfinite(found.min) && isfinite(found.max)))
        add_note(flow->notes, "has NaN or infinity, which spoils its whole transform; replace those samples first");
    return status;
}
