#include "draft.h"

#include "names.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* Shared while a draft gets or gives up its name, so that the list is true when they are removed, and stays so. */
static pthread_rwlock_t naming_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t drafts_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, draft) drafts;
static sigset_t fatal_signals;
static uint64_t host_hash;

/* The process is ending, so the locks are kept. */
static void remove_drafts(void)
{
    pthread_rwlock_wrlock(&naming_lock);
    pthread_mutex_lock(&drafts_lock);
    for (struct draft *draft = LIST_FIRST(&drafts); draft; draft = LIST_NEXT(draft, link))
        unlink(draft->temporary);
}

static void *await_signal(void *unused)
{
    int number;
    sigwait(&fatal_signals, &number);
    remove_drafts();
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    return unused;
}

void guard_drafts(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    host_hash = hash_name(host);
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&fatal_signals, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    atexit(remove_drafts);
    at_quick_exit(remove_drafts);
}

static char *beside(const char *path, const char *name)
{
    return formatted("%.*s%s", (int)(base_name(path) - path), path, name);
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. NULL for a loop. */
static char *follow_links(const char *path)
{
    char *target = must(strdup(path)), link[PATH_MAX];
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return target;
        link[length] = '\0';
        char *next = beside(*link == '/' ? "" : target, link);
        free(target);
        target = next;
    }
    free(target);
    return NULL;
}

static bool stat_parent(const char *path, struct stat *status)
{
    char *parent = beside(path, ".");
    bool exists = stat(parent, status) == 0;
    free(parent);
    return exists;
}

bool same_target(const char *a, const char *b)
{
    char *first = follow_links(a), *second = follow_links(b);
    struct stat parents[2];
    bool same = first && second && strcmp(base_name(first), base_name(second)) == 0 &&
                stat_parent(first, &parents[0]) && stat_parent(second, &parents[1]) &&
                same_file(&parents[0], &parents[1]);
    free(first);
    free(second);
    return same;
}

static bool has_name(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && same_file(&opened, &named);
}

static bool remove_if_abandoned(const char *temporary)
{
    int fd = open(temporary, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_removed = flock(fd, LOCK_EX | LOCK_NB) == 0 && has_name(fd, temporary) && unlink(temporary) == 0;
    close(fd);
    return is_removed;
}

/* Until it is locked, another run may take the new file for abandoned. Where there are no locks, none can. */
static int create_locked(const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (fd < 0 || flock(fd, LOCK_EX) || has_name(fd, path))
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

static int create_temporary(struct draft *draft, unsigned rivals, mode_t mode)
{
    char name[64];
    snprintf(name, sizeof name, ".gpuimg-%016" PRIx64 "-%u.tmp", hash_name(base_name(draft->target)) ^ host_hash,
             rivals);
    free(draft->temporary);
    draft->temporary = beside(draft->target, name);

    pthread_rwlock_rdlock(&naming_lock);
    draft->fd = create_locked(draft->temporary, mode);
    int error = draft->fd < 0 ? errno : 0;
    if (!error) {
        pthread_mutex_lock(&drafts_lock);
        LIST_INSERT_HEAD(&drafts, draft, link);
        pthread_mutex_unlock(&drafts_lock);
    }
    pthread_rwlock_unlock(&naming_lock);
    return error;
}

int open_draft(struct draft *draft, const char *path, const struct stat *existing)
{
    *draft = (struct draft){0};
    if (existing && !S_ISREG(existing->st_mode)) {
        draft->fd = open(path, O_WRONLY | O_NOCTTY);
        return draft->fd < 0 ? errno : 0;
    }
    draft->target = follow_links(path);
    if (!draft->target)
        return ELOOP;
    mode_t mode = existing ? existing->st_mode & 0666 : 0666; /* a private file stays private */
    int error;
    for (unsigned rivals = 0; (error = create_temporary(draft, rivals, mode)) == EEXIST;)
        rivals += !remove_if_abandoned(draft->temporary);
    if (error) {
        free(draft->temporary);
        free(draft->target);
    }
    return error;
}

static int close_draft(struct draft *draft, bool keep)
{
    if (!draft->temporary)
        return close(draft->fd) ? errno : 0;
    /* Closing is where NFS reports a failed write, but the lock must outlast the name. */
    int twin = dup(draft->fd), error = twin < 0 || close(twin) ? errno : 0;
    pthread_rwlock_rdlock(&naming_lock);
    if (keep && !error && rename(draft->temporary, draft->target))
        error = errno;
    if (!keep || error)
        unlink(draft->temporary);
    pthread_mutex_lock(&drafts_lock);
    LIST_REMOVE(draft, link);
    pthread_mutex_unlock(&drafts_lock);
    pthread_rwlock_unlock(&naming_lock);
    close(draft->fd);
    free(draft->temporary);
    free(draft->target);
    return error;
}

int publish_draft(struct draft *draft)
{
    return close_draft(draft, true);
}

void discard_draft(struct draft *draft)
{
    close_draft(draft, false);
}
