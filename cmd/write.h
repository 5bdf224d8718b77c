/* Puts results where output.h has planned them, and never over an input. */
#ifndef WRITE_H
#define WRITE_H

#include "output.h"

/* Both report a failure. The first makes the directories, or sees that the files may be written. */
bool start_outputs(struct outputs *outputs);
bool end_outputs(struct outputs *outputs, bool keep, bool has_failures);

/* Writes one file of the output directory, from any thread. Returns 0 or a write error, as does the next. */
int write_file(struct output *output, const char *path, gpuimg_bytes content);
/* Adds to stdout or the one file, in the order of the inputs. */
int append_output(struct output *output, gpuimg_bytes content);

const char *describe_write_error(int error);
/* Whether every later file would meet this write error too. */
bool stops_the_run(int error);

#endif
