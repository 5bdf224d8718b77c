#include "report.h"

#include "private/escape.h"
#include "private/formats.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool progress_is_shown;
static FILE *messages; /* stderr, whatever becomes of the variable of that name */

__attribute__((constructor)) static void keep_stderr(void)
{
    messages = stderr;
    gi_allow_muting_stderr();
}

void *must(void *allocation)
{
    if (allocation)
        return allocation;
    /* Other threads may get here too, or be in CUDA, which exit() would tear down under them. */
    flockfile(messages);
    fputs("gpuimg: out of memory; free some, or lower -j\n", messages);
    quick_exit(EXIT_FAILURE);
}

void *duplicate(const void *data, size_t size)
{
    return size ? memcpy(must(malloc(size)), data, size) : NULL;
}

char *formatted_list(const char *format, va_list arguments)
{
    char *text;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *formatted(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_list(format, arguments);
    va_end(arguments);
    return text;
}

char *escaped(const char *text)
{
    const size_t size = strlen(text);
    char *result = must(malloc(4 * size + 1));
    *gi_print_escaped(result, text, size) = '\0';
    return result;
}

char *row_about(const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *columns = formatted_list(format, arguments), *name = escaped(path),
         *row = formatted("%s %s\n", columns, name);
    va_end(arguments);
    free(columns);
    free(name);
    return row;
}

__attribute__((format(printf, 1, 0))) static void report_list(const char *format, va_list arguments)
{
    char *text = formatted_list(format, arguments), *line = escaped(text);
    clear_progress();
    fprintf(messages, "gpuimg: %s\n", line);
    free(line);
    free(text);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

void show_progress(size_t done, size_t total, const char *unit, double elapsed)
{
    static double next_drawing;
    if (elapsed < 1 || seconds_now() < next_drawing) /* a short run shows none */
        return;
    next_drawing = seconds_now() + 0.2;

    double rate = (double)done / elapsed;
    if (total) {
        long left = (long)((double)(total - done) / rate + 0.5);
        fprintf(messages, "\r%zu of %zu %s, %.1f a second, %ld:%02ld:%02ld left\033[K", done, total, unit, rate,
                left / 3600, left / 60 % 60, left % 60);
    } else {
        fprintf(messages, "\r%zu %s, %.1f a second\033[K", done, unit, rate);
    }
    progress_is_shown = true;
}

void clear_progress(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", messages);
    progress_is_shown = false;
}

double to_thousandths(double value)
{
    return round(value * 1000) / 1000 + 0.0;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
