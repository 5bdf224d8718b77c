/* A file for each product, named after its input. */
#include "guard.h"
#include "resume.h"

#include <errno.h>
#include <unistd.h>

static int start(struct sink *sink)
{
    const int error = make_parents(sink->path);
    if (error || access(sink->path, X_OK))
        return error ? error : errno;
    return check_other_directories(sink);
}

/* Makes a new file, and fails with EEXIST rather than replace one. It takes the directory's lock once, where a hidden
 * file takes it three times, and that lock is what bounds a batch of small files. */
static int write_new(const struct product *product, const struct file_version *input)
{
    struct sink *sink = product->sink;
    int fd, error = open_unnamed_file(product->path, &fd);
    if (error == ENOENT && !(error = make_parents(product->path)))
        error = open_unnamed_file(product->path, &fd);
    if (error)
        return error;
    error = write_all(fd, product->content);
    if (error) {
        close(fd);
        return error;
    }
    backdate_if_stale(fd, input);
    error = name_and_close(fd, product->path);
    if (error == EEXIST)
        sink->has_met_old_file = true;
    else if (error && error != ENAMETOOLONG)
        sink->cannot_link = true;
    return error;
}

static int write_over(const struct product *product, const struct file_version *input)
{
    struct atomic_file file;
    int error = open_guarded(product->sink, &file, product->path);
    if (error)
        return error;
    error = write_all(file.fd, product->content);
    if (error) {
        discard_atomic_file(&file);
        return error;
    }
    if (file.temporary)
        backdate_if_stale(file.fd, input);
    return publish_atomic_file(&file);
}

static int write_file(const struct product *product, const struct file_version *input)
{
    const struct sink *sink = product->sink;
    struct stat status;
    if (sink->cannot_link || (sink->has_met_old_file && lstat(product->path, &status) == 0) ||
        check_other_sinks(sink, product->path, NULL))
        return write_over(product, input);
    const int error = write_new(product, input);
    /* The name may be taken, or the file system have no unnamed files, as NFS has none. */
    return error && !stops_the_run(error) ? write_over(product, input) : error;
}

const struct sink_type directory_sink = {.start = start, .write = write_file};
