#include "../chain/command.h"
#include "../report.h"
#include "private/statistics.h"

#include <stdlib.h>
#include <string.h>

struct stats_params {
    gpuimg_stats_params samples; /* first, so that a pointer to this leads there */
    bool by_channel, of_all;
};

#define PARAM(name) MEMBER(struct stats_params, name)

static const struct option_spec options[] = {
    {'m', MASK, "MASK", MEMBER(gpuimg_stats_params, mask), "count only where the image MASK is not zero"},
    {'c', FLAG, NULL, PARAM(by_channel), "print a row for each channel, with its number before the file"},
    {'a', FLAG, NULL, PARAM(of_all), "take all the inputs together, under the name 'all'"},
    {0},
};

static void defaults(void *params, UNUSED int kind)
{
    *(gpuimg_stats_params *)params = gpuimg_stats_defaults();
}

static void forecast(UNUSED const void *params, struct forecast *ahead)
{
    ahead->core_ms += 3;
}

/* To free. `channel` is empty, or a column with a space before it. */
static char *row_of(gpuimg_statistics found, const char *channel, const char *path)
{
    /* Adding 0 takes the sign from a zero. */
    return row_about(path, "%.10g %.10g %.10g %.10g%s", found.min + 0.0, found.max + 0.0, found.mean + 0.0,
                     found.stddev, channel);
}

static void print_row(FILE *table, const struct gi_moments *moments, const char *channel, const char *path)
{
    char *row = row_of(gi_statistics_of(moments), channel, path);
    fputs(row, table);
    free(row);
}

static void print_channels(FILE *table, const struct gi_moments *channels, size_t count, const char *path)
{
    for (size_t c = 0; c < count; c++) {
        char column[24];
        snprintf(column, sizeof column, " %zu", c);
        print_row(table, &channels[c], column, path);
    }
}

static void give_channels(const struct stats_params *stats, struct flow *flow, const struct gi_moments *channels)
{
    const size_t count = (size_t)gi_measured_channels(&flow->in.image);
    if (stats->of_all) {
        flow->out.record_size = count * sizeof *channels;
        flow->out.text = duplicate(channels, flow->out.record_size);
        return;
    }
    size_t size;
    FILE *table = must(open_memstream(&flow->out.text, &size));
    print_channels(table, channels, count, flow->origin.path);
    const bool is_cut = ferror(table);
    must(fclose(table) || is_cut ? NULL : flow->out.text);
}

static int measure_channels(gpuimg_ctx *cx, const struct stats_params *stats, struct flow *flows, size_t count)
{
    gpuimg_image *images = images_of(flows, count);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (size_t)gi_measured_channels(&images[i]);
    struct gi_moments *channels = gpuimg_malloc(cx, total * sizeof *channels);
    const int status = channels ? gi_measure_channels(cx, &stats->samples, images, count, channels) : GPUIMG_NOMEM;
    for (size_t i = 0, first = 0; !status && i < count; first += (size_t)gi_measured_channels(&images[i++]))
        give_channels(stats, &flows[i], channels + first);
    gpuimg_free(cx, channels);
    free(images);
    return status;
}

static int process(gpuimg_ctx *cx, const void *params, struct flow *flow)
{
    const struct stats_params *stats = params;
    if (stats->by_channel || stats->of_all)
        return measure_channels(cx, stats, flow, 1);
    gpuimg_statistics found;
    const int status = gpuimg_stats(cx, params, &flow->in.image, &found);
    if (!status)
        flow->out.text = row_of(found, "", flow->origin.path);
    return status;
}

static int process_many(gpuimg_ctx *cx, const void *params, struct flow *flows, size_t count)
{
    const struct stats_params *stats = params;
    return stats->by_channel || stats->of_all ? measure_channels(cx, stats, flows, count) : GPUIMG_USAGE;
}

/* Of all the inputs. An image's record is the moments of its channels. */

struct totals {
    struct gi_moments *channels;
    size_t count;
};

static bool is_of_all(const void *params)
{
    return ((const struct stats_params *)params)->of_all;
}

static void add_image(void *state, gpuimg_bytes record)
{
    struct totals *totals = state;
    const struct gi_moments *channels = (const void *)record.data;
    const size_t count = record.size / sizeof *channels;
    if (count > totals->count) {
        totals->channels = must(realloc(totals->channels, record.size));
        memset(totals->channels + totals->count, 0, (count - totals->count) * sizeof *channels);
        totals->count = count;
    }
    for (size_t c = 0; c < count; c++)
        gi_add_moments(&totals->channels[c], &channels[c]);
}

static int print_totals(UNUSED gpuimg_ctx *cx, const void *params, void *state, FILE *table)
{
    const struct totals *totals = state;
    if (!totals->count)
        return GPUIMG_OK;
    if (((const struct stats_params *)params)->by_channel) {
        if (totals->channels[totals->count - 1].count < totals->channels->count)
            report("stats: some inputs have fewer channels than others, and count only in the first rows; "
                   "'convert -C 3' makes them all RGB");
        print_channels(table, totals->channels, totals->count, "all");
        return GPUIMG_OK;
    }
    struct gi_moments all = {0};
    for (size_t c = 0; c < totals->count; c++)
        gi_add_moments(&all, &totals->channels[c]);
    print_row(table, &all, "", "all");
    return GPUIMG_OK;
}

const struct command stats_command = {
    .name = "stats",
    .summary = "print each image's extremes, mean and standard deviation",
    .description = "Prints a row for each image, over all its channels but alpha:\n"
                   "  min max mean stddev file\n",
    .examples = "  gpuimg stats -R photos | awk '$3 < 20'\n"
                "  gpuimg convert -g -r 800x photos : filter laplacian : stats | sort -gk4\n"
                "  gpuimg convert -C 3 -R photos : stats -c -a\n",
    .options = options,
    .params_size = sizeof(struct stats_params),
    .defaults = defaults,
    .gives = VALUE_TEXT,
    .flags = EXACT,
    .forecast = forecast,
    .process = process,
    .process_many = process_many,
    .summing_up =
        &(const struct summing_up){
            .is_wanted = is_of_all, .state_size = sizeof(struct totals), .add = add_image, .write = print_totals},
};
