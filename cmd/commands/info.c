#include "../chain/command.h"
#include "../report.h"

static int process(UNUSED gpuimg_ctx *cx, UNUSED const void *params, struct flow *flow)
{
    const gpuimg_image *image = &flow->in.image;
    flow->out.text = row_about(flow->origin.path, "%d %d %d %s %s", image->width, image->height, image->channels,
                               gpuimg_type_name(image->type), gpuimg_format_name(flow->origin.format));
    return GPUIMG_OK;
}

const struct command info_command = {
    .name = "info",
    .summary = "print each image's size, type and format",
    .description = "Prints a row for each image, from its header:\n"
                   "  width height channels type format file\n",
    .examples = "  gpuimg info photo.jpg\n"
                "  gpuimg info -R photos | awk '$1 < 640'\n",
    .gives = VALUE_TEXT,
    .flags = EXACT | HEADER_ONLY,
    .process = process,
};
