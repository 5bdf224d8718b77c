#include "choice.h"

#include "../report.h"
#include "auto.h"
#include "engine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A card may be far smaller than its host, and what fails there for want of room is done again one item at a time. */
static void fit_budget_to_gpus(struct engine *engine)
{
    enum { DIVISOR = 2 };
    if (engine->choice.is_for_one_input) /* asking takes time */
        return;
    size_t smallest = SIZE_MAX;
    for (int i = 0; i < engine->devices.count; i++)
        smallest = MIN(smallest, memory_of(&engine->devices.list[i]));
    lower_ceiling(&engine->budget, smallest / DIVISOR * (size_t)engine->devices.count);
}

void expect_saving(struct engine *engine, double seconds, const char *occasion, ...)
{
    struct choice *choice = &engine->choice;
    choice->saving += seconds;
    if (!choice->may_move || choice->saving < saving_needed())
        return;
    choice->may_move = false;
    if (gpuimg_use_gpu(engine->cx, 0)) {
        choice->gpu_trouble = must(strdup(gpuimg_error(engine->cx)));
        return;
    }
    choice->device = 0;
    fit_budget_to_gpus(engine);
    if (engine->added) {
        va_list arguments;
        va_start(arguments, occasion);
        choice->moved_when = formatted_list(occasion, arguments);
        va_end(arguments);
    }
}

/* The workers' streams share a few hardware queues, and a stream that waits for its own work holds up the others on
 * its queue. But each queue takes time to set up and to take down, so a job gets as many as its size repays. */
static int choose_cuda_queues(const struct survey *survey)
{
    static const struct {
        double from_seconds;
        const char *queues;
    } steps[] = {{1, "8"}, {0.2, "4"}, {0.06, "2"}, {0, "1"}};
    size_t step = 0;
    while (survey->on_one_queue < steps[step].from_seconds)
        step++;
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", steps[step].queues, 0);
    return (int)strtol(steps[step].queues, NULL, 10);
}

/* A GPU that would get no worker is not started, and an ORDERED stage keeps its state on one. */
static int most_gpus(const struct chain *chain, size_t expected)
{
    const size_t threads = (size_t)chain->settings.threads;
    return ordered_stage(chain) ? 1 : (int)(expected ? MIN(expected, threads) : threads);
}

bool choose_devices(struct engine *engine, size_t expected)
{
    struct chain *chain = engine->chain;
    const int wanted = every_stage_is(chain, HEADER_ONLY) ? GPUIMG_CPU : chain->settings.device;
    struct survey survey = {0};
    int queues = 0;
    if (wanted != GPUIMG_CPU) {
        survey = survey_inputs(engine->cx, &engine->sinks);
        if (wanted == DEVICE_AUTO && engine->inputs.has_stream) /* it will start a GPU only for a long one */
            survey.on_one_queue += saving_needed();
        queues = choose_cuda_queues(&survey);
    }
    if (wanted != ALL_GPUS)
        engine->devices = one_device(chain, engine->cx, MAX(wanted, 0));
    else if (!open_all_gpus(&engine->devices, chain, engine->cx, most_gpus(chain, expected)))
        return false;
    if (wanted >= 0 && gpuimg_use_gpu(engine->cx, wanted)) {
        report("gpu:%d: %s", wanted, gpuimg_error(engine->cx));
        return false;
    }
    engine->choice = (struct choice){.device = gpuimg_device(engine->cx),
                                     .queues = queues,
                                     .is_mixed = survey.is_mixed,
                                     .may_move = wanted == DEVICE_AUTO,
                                     .is_for_one_input = expected == 1};
    if (engine->choice.may_move)
        expect_saving(engine, survey.saving, "for the files");
    else if (engine->choice.device != GPUIMG_CPU)
        fit_budget_to_gpus(engine);
    return true;
}
