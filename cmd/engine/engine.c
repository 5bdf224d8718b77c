#include "engine.h"

#include "../machine.h"
#include "../report.h"
#include "../sinks/plan.h"
#include "commit.h"
#include "sequence.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    SLOTS_PER_THREAD = 16,
    SLOTS_PER_THREAD_ON_GPU = 8 * MAX_GROUP, /* so that one slow file does not hold up the quick ones behind it */
    BUDGET_DIVISOR = 4,                      /* of the machine's memory */
};

struct engine *open_engine(struct chain *chain, gpuimg_ctx *cx)
{
    /* Never torn down: closing CUDA streams and freeing names one by one would only delay the exit. */
    static struct engine engine;
    engine = (struct engine){.chain = chain, .cx = cx, .next_start = seconds_now()};
    plan_sinks(&engine.sinks, chain, &engine.inputs);
    list_inputs(chain, &engine.inputs);
    return &engine;
}

bool start_engine(struct engine *engine, size_t expected)
{
    struct chain *chain = engine->chain;
    /* Failed writes come back as errors, so that the run can stop in good order. */
    engine->on_closed_pipe = signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (count_sinks(&engine->sinks, TO_STDOUT) < engine->sinks.count || engine->sinks.manifest)
        prepare_atomic_files();
    init_budget(&engine->budget, usable_memory() / BUDGET_DIVISOR);
    open_sequences(chain);
    if (!choose_devices(engine, expected) || !prepare_devices(&engine->devices) || !start_sinks(&engine->sinks))
        return false;

    const size_t slots = engine->choice.device == GPUIMG_CPU ? SLOTS_PER_THREAD : SLOTS_PER_THREAD_ON_GPU;
    const size_t lookahead = lookahead_of(stage_that_looks_ahead(chain));
    queue_init(&engine->queue, slots * (size_t)chain->settings.threads + 2 * lookahead, commit_item);
    init_pool(&engine->pool, engine);
    return true;
}

bool add_item(struct pass *pass, struct item item)
{
    struct engine *engine = pass->engine;
    item.pass = pass;
    item.device = engine->choice.device;
    item.ordinal = engine->added;
    engine->added += !item.is_another_shard && !item.entry.has_no_picture;
    grow_pool(&engine->pool, &item);
    return queue_add(&engine->queue, &item);
}

bool run_pass(struct engine *engine, struct pass *pass)
{
    const bool would_mix = count_sinks(&engine->sinks, TO_STDOUT) && isatty(STDOUT_FILENO);
    engine->shows_progress = pass->unit && pass->expected_steps != 1 && isatty(STDERR_FILENO) && !would_mix;
    /* One FIFO may be filled only after another. A worker that waits for it must not hold up that other, by having it
     * in hand or by having borrowed its worker's core. */
    pass->forms_groups &= engine->inputs.fifo_count < 2;
    pass->engine = engine;
    pass->start = engine->next_start;
    pass->feed(pass);
    const bool is_whole = queue_drain(&engine->queue);
    engine->next_start = seconds_now();
    pass->seconds = engine->next_start - pass->start;
    return is_whole;
}

bool stop_engine(struct engine *engine, bool keep)
{
    queue_close(&engine->queue);
    join_workers(&engine->pool);
    clear_progress();
    const bool is_whole = end_sinks(&engine->sinks, keep && !engine->is_halted, engine->failed);
    if (!engine->pipe_is_closed) {
        report_notes(engine->source_notes);
        report_notes(engine->notes);
    }
    return is_whole && !engine->failed && !engine->inputs.incomplete;
}

int exit_status(const struct engine *engine, bool went_well)
{
    if (engine->pipe_is_closed) {
        signal(SIGPIPE, engine->on_closed_pipe);
        raise(SIGPIPE);
    }
    return went_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
