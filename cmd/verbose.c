#include "verbose.h"

#include "report.h"

#include <math.h>
#include <stdlib.h>

void report_device(const struct batch *batch)
{
    bool on_gpu = batch->device != GPUIMG_CPU;
    char *device = on_gpu ? name_gpus(&batch->sites) : formatted("cpu");
    if (batch->chain->settings.device != DEVICE_AUTO)
        report("device: %s", device);
    else if (batch->gpu_trouble)
        report("device: %s, since the GPU cannot be used: %s", device, batch->gpu_trouble);
    else if (!on_gpu)
        report("device: %s, since a GPU would not save the time that it takes to start", device);
    else if (isinf(batch->saving))
        report("device: %s, since this build has no FFT for the CPU", device);
    else if (batch->moved_at && batch->sites.list->matcher.sets && !batch->inputs.has_stream)
        report("device: cpu, then %s for the matching", device);
    else if (batch->moved_at)
        report("device: cpu, then %s from image %zu, once the stream was long enough", device, batch->moved_at);
    else
        report("device: %s, expected to save %.1f s", device, batch->saving);
    free(device);
}

void report_times(const struct batch *batch)
{
    const struct tally *tally = &batch->tally;
    const double *seconds = batch->crew.seconds;
    double elapsed = seconds_now() - tally->start;
    if (batch->sites.list->matcher.sets)
        report("%zu operands in %.3f s, then %zu %s in %.3f s, %.1f a second", tally->sets->count,
               tally->start - batch->start, tally->written, tally->unit, elapsed, (double)tally->written / elapsed);
    else
        report("%zu %s, %zu skipped, %zu failed in %.3f s, %.1f a second", tally->written,
               gathering_stage(batch->chain) ? "gathered" : "written", tally->skipped, tally->failed, elapsed,
               (double)tally->written / elapsed);
    for (int i = 0; batch->sites.count > 1 && i < batch->sites.count; i++)
        report("gpu:%d took %zu", batch->sites.list[i].gpu, batch->sites.list[i].items);
    report("decoded: %zu on the GPU, %zu on the cores", batch->crew.decoded[ON_GPU], batch->crew.decoded[ON_CORES]);
    report("seconds over %d worker%s: read %.3f, decode %.3f, process %.3f, encode %.3f, write %.3f", batch->crew.size,
           batch->crew.size == 1 ? "" : "s", seconds[READING], seconds[DECODING], seconds[PROCESSING],
           seconds[ENCODING], seconds[WRITING]);
}
