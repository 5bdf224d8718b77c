#include "summary.h"

#include "../names.h"
#include "../read.h"
#include "../report.h"
#include "commit.h"

#include <stdlib.h>

static int add_stored_records(gpuimg_ctx *cx, const struct summing_up *summing_up, void *state, const char *path)
{
    gpuimg_bytes file;
    const int status = read_path(cx, path, ANY_CONTENT, &file);
    if (!status) {
        summing_up->add(state, file);
        gpuimg_free(cx, file.data);
    }
    return status;
}

void write_summary(const struct pass *inputs)
{
    struct engine *engine = inputs->engine;
    struct sink *sink = engine->sinks.result;
    int write_error = 0;
    const struct stage *stage = &engine->chain->stages[sink->stage];
    const struct summing_up *summing_up = stage->command->summing_up;
    const char *stored = stored_records(engine->chain);
    void *state = sink->sum;
    int status = stored ? add_stored_records(engine->cx, summing_up, state, stored) : GPUIMG_OK;
    if (!status) {
        clear_progress();
        if (summing_up->core_seconds)
            expect_saving(engine, summing_up->core_seconds(state) / engine->chain->settings.cores, "for the table");
        FILE *text = open_text_sink(sink, &write_error);
        status = summing_up->write(engine->cx, stage->params, state, text);
        fclose(text);
    }
    if (status == GPUIMG_DEVICE)
        halt_on_gpu_failure(inputs, gpuimg_device(engine->cx), gpuimg_error(engine->cx));
    else if (status)
        halt(inputs, stored ? label_of(stored) : stage->command->name, describe_read_error(engine->cx, status));
    else if (write_error)
        halt_on_write_error(inputs, sink, sink->path, write_error);
    engine->failed += engine->is_halted;
}
