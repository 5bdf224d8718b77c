#include "detector.h"
#include "cuda/device.h"
#include "keypoints.h"

enum { MOST_MAIL = 8 << 20 }; /* bytes for one wait, unless one image needs more */

static size_t mail_size(const struct gi_detector *detector, const void *params, const struct gi_image_job *job)
{
    return GI_ROUND_UP(detector->mail_size(params, &job->in), GI_ALIGN);
}

static void queue_and_collect(gpuimg_ctx *cx, const struct gi_detector *detector, const void *params, char *mailbox,
                              struct gi_image_job *jobs, size_t count)
{
    char *mail = mailbox;
    for (struct gi_image_job *job = jobs; job < jobs + count; mail += mail_size(detector, params, job++)) {
        const gi_mark mark = gi_begin(cx);
        gi_release(cx, mark, gi_record_status(job, detector->queue(cx, params, &job->in, mail)), NULL);
    }
    const int waited = gpuimg_wait(cx);
    mail = mailbox;
    for (struct gi_image_job *job = jobs; job < jobs + count; mail += mail_size(detector, params, job++)) {
        if (job->status)
            continue;
        const gi_mark mark = gi_begin(cx);
        const int status = waited ? waited : detector->collect(cx, params, &job->in, mail, &job->keypoints);
        gi_record_status(job, gi_release_all_but_keypoints(cx, mark, status, &job->keypoints));
    }
}

void gi_detect_many(gpuimg_ctx *cx, const struct gi_detector *detector, const void *params, bool may_queue,
                    struct gi_image_job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jobs[i] = (struct gi_image_job){.in = jobs[i].in};
    if (GI_IS_GPU(cx->device) && may_queue) {
        for (size_t first = 0, end = 0; first < count; first = end) {
            size_t size = mail_size(detector, params, &jobs[end++]);
            while (end < count && size + mail_size(detector, params, &jobs[end]) <= MOST_MAIL)
                size += mail_size(detector, params, &jobs[end++]);
            if (end - first == 1)
                continue;
            char *mailbox = gi_cuda_mailbox(cx, size);
            if (mailbox)
                queue_and_collect(cx, detector, params, mailbox, jobs + first, end - first);
            for (size_t i = first; !mailbox && i < end; i++)
                gi_record_status(&jobs[i], cx->status);
        }
    }
    for (struct gi_image_job *job = jobs; job < jobs + count; job++)
        if (!job->status && !job->keypoints.points)
            gi_record_status(job, detector->detect(cx, params, &job->in, &job->keypoints));
}
