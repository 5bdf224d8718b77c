/* An image's way: batch.c queues it, worker.c reads it, and phases.c decodes it, has run.c take it through the
 * commands, and encodes the result. The worker writes that at once, or leaves it to commit.c if the order matters. */
#include "batch.h"
#include "parse.h"
#include "prepare.h"
#include "report.h"
#include "search.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These last as long as the process, which frees them faster than we could. */
static struct chain chain;
static gpuimg_ctx *context;

static bool flush_stdout(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    report("stdout: %s", strerror(errno));
    return false;
}

int main(int argc, char **argv)
{
    if (!parse_chain(argc, argv, &chain))
        return flush_stdout() ? EXIT_SUCCESS : EXIT_FAILURE;
    context = open_context(&chain.settings);
    check_chain(&chain, context);

    const struct command *command = chain.stages->command;
    if (chain_gives(&chain) == VALUE_MATCHES)
        return run_search(&chain, context);
    if (!command->main)
        return run_batch(&chain, context);
    int status = command->main(context, chain.stages->params, chain.operands);
    if (flush_stdout())
        return status;
    return command->trouble_status ? command->trouble_status : EXIT_FAILURE;
}
