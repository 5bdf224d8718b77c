/* Times the tracker on frames that are already on the device: bench-track [-c] PICTURE
 *
 * The frames are a camera's circling over the picture. Prints the frames a second. -c uses one core of the CPU. */
#include "program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 64, RADIUS = 20 };
static const double least_seconds = 0.5;

static gpuimg_image frame_of(gpuimg_image picture, int i)
{
    const double angle = 2 * M_PI * i / FRAMES;
    const size_t x = lround(RADIUS * (1 + cos(angle))), y = lround(RADIUS * (1 + sin(angle)));
    picture.data = (char *)picture.data + y * picture.stride + x * picture.channels * gpuimg_type_size(picture.type);
    picture.width -= 2 * RADIUS;
    picture.height -= 2 * RADIUS;
    return picture;
}

static void go_round(gpuimg_ctx *cx, gpuimg_tracker *tracker, gpuimg_image picture)
{
    for (int i = 1; i <= FRAMES; i++) {
        const gpuimg_image frame = frame_of(picture, i);
        gpuimg_sighting sighting;
        require(cx, gpuimg_track_next(cx, tracker, &frame, &sighting));
    }
}

int main(int argc, char **argv)
{
    const bool on_cpu = argc > 1 && strcmp(argv[1], "-c") == 0;
    if (argc != 2 + on_cpu) {
        fputs("usage: bench-track [-c] PICTURE\n", stderr);
        return EXIT_USAGE;
    }
    gpuimg_ctx *cx = open_context(on_cpu, 1);
    const gpuimg_image picture = load_image(cx, argv[argc - 1]), first = frame_of(picture, 0);
    gpuimg_track_params params = gpuimg_track_defaults();
    params.box = (gpuimg_box){first.width / 2.0, first.height / 2.0, 64, 78};
    gpuimg_tracker *tracker;
    require(cx, gpuimg_track_open(cx, &params, &first, &tracker));
    go_round(cx, tracker, picture);

    const double start = now();
    int frames = 0;
    for (; now() - start < least_seconds; frames += FRAMES)
        go_round(cx, tracker, picture);
    printf("%g\n", frames / (now() - start));
    gpuimg_track_close(cx, tracker);
    gpuimg_close(cx);
    return EXIT_SUCCESS;
}
