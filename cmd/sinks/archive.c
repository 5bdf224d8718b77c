#include "archive.h"

#include "../names.h"
#include "../report.h"
#include "../sources/archive.h"
#include "guard.h"
#include "manifest.h"
#include "resume.h"
#include "revocable.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAMES_COMPARED = 64 }; /* two members that come to share a name had one stem, so they lie close */

struct sample {
    char *key;
    bool is_left_out;
    size_t members;               /* that it would have had */
    size_t first_item, last_item; /* of its pictures; the first is SIZE_MAX until there is one */
    uint64_t names[NAMES_COMPARED];
};

struct archive {
    struct sink *sink;
    struct atomic_file file; /* unless it is for stdout */
    struct revocable output;
    bool is_open;
    char *path;
    int error; /* after which nothing more is written */
    bool is_error_told, lacks_members;
    size_t first_item, last_item;
    struct file_version input; /* the last archive that was read into it */
    bool skips_copy;           /* whose name is taken */
    struct gi_member picture;  /* whose products are coming */
    struct sample sample;
};

static const uint8_t zeros[2 * GI_TAR_BLOCK];

/* Which sinks */

/* One after a stage that gathers gets a single product, and one of match none that stands for an input. */
static bool takes_each_input(const struct sink *sink)
{
    return sink->stage < sink->all->chain->length && !follows_gathering(sink);
}

static bool follows_its_inputs(const struct sink *sink)
{
    const bool is_like_stdout =
        sink->destination == TO_STDOUT || (sink->destination == TO_FILE && !extension_of(sink->path));
    return is_like_stdout && sink->kind == VALUE_IMAGE;
}

bool expect_archive(struct sinks *sinks, bool is_first)
{
    bool is_written_again = false;
    for (struct sink *sink = sinks->list; sink < sinks->list + sinks->count; sink++) {
        if (!takes_each_input(sink))
            continue;
        if (is_first && follows_its_inputs(sink)) {
            sink->is_archive = true;
            sink->is_joined = false;
        }
        is_written_again |= sink->is_archive || sink->destination == TO_DIRECTORY;
    }
    return is_written_again;
}

bool goes_into_archive(const struct sink *sink, const struct source_entry *entry)
{
    if (!sink->is_archive && !(entry->member && sink->destination == TO_DIRECTORY))
        return false;
    return takes_each_input(sink) == (entry->input != NULL);
}

static bool lies_beside_result(const struct sink *sink)
{
    struct stat own, other;
    return sink->is_drawing && stat(sink->path, &own) == 0 && stat(sink->all->result->path, &other) == 0 &&
           same_file(&own, &other);
}

char *archive_path(const struct sink *sink, const struct input *input)
{
    if (sink->is_archive)
        return must(strdup(sink->path));
    const char *name = archive_name(input), *extension = extension_of(name);
    const int stem = (int)(extension ? (size_t)(extension - 1 - name) : strlen(name));
    return formatted("%s%s%.*s%s%s", sink->path, *base_name(sink->path) ? "/" : "", stem, name,
                     lies_beside_result(sink) ? "-drawn" : "", name + stem);
}

const char *path_of_open_archive(const struct sink *sink)
{
    return sink->archive->path;
}

/* Samples */

static void put(struct archive *archive, const void *data, size_t size)
{
    if (!archive->error && !archive->sample.is_left_out)
        archive->error = write_revocably(&archive->output, (gpuimg_bytes){data, size});
}

static void put_header(struct archive *archive, const struct gi_member *header)
{
    uint8_t usual[GI_TAR_BLOCK];
    const size_t size = gi_tar_header_size(header);
    uint8_t *bytes = size > sizeof usual ? must(malloc(size)) : usual;
    gi_write_tar_header(header, bytes);
    put(archive, bytes, size);
    if (bytes != usual)
        free(bytes);
}

static void end_sample(struct sink *sink)
{
    struct archive *archive = sink->archive;
    struct sample *sample = &archive->sample;
    if (!archive->error)
        archive->error = (sample->is_left_out ? revoke_written : confirm_written)(&archive->output);
    if (sample->is_left_out && sample->members && !archive->error) {
        report("%s: %zu other member%s of the sample %s left out with it", archive->path, sample->members,
               sample->members == 1 ? "" : "s", sample->key);
        record_loss(sink, sample->first_item, sample->last_item, "left out with a bad picture of its sample");
    }
    sink->has_content |= sample->members && !sample->is_left_out;
    free(sample->key);
    sample->key = NULL;
    sample->is_left_out = false;
    sample->members = 0;
    sample->first_item = SIZE_MAX;
}

/* The name up to the first dot of its last part, to free. The ._a.jpg that macOS packs before a.jpg has that one's, or
 * it would split the sample. */
static char *key_of(const char *name)
{
    const char *last = base_name(name), *own = strncmp(last, "._", 2) == 0 ? last + 2 : last;
    const size_t folder = (size_t)(last - name), stem = strcspn(own, ".");
    char *key = must(calloc(folder + stem + 1, 1));
    memcpy(mempcpy(key, name, folder), own, stem);
    return key;
}

static void enter_sample(struct sink *sink, const char *name)
{
    struct sample *sample = &sink->archive->sample;
    char *key = key_of(name);
    if (sample->key && strcmp(sample->key, key) != 0)
        end_sample(sink);
    free(sample->key);
    sample->key = key;
}

static bool take_name(struct sample *sample, const char *name)
{
    const uint64_t hash = hash_name(name);
    for (size_t i = 0; i < sample->members && i < NAMES_COMPARED; i++)
        if (sample->names[i] == hash)
            return false;
    sample->names[sample->members++ % NAMES_COMPARED] = hash;
    return true;
}

static bool put_copy(struct sink *sink, const struct source_entry *entry, const struct copied_member *copy)
{
    struct archive *archive = sink->archive;
    if (copy->offset == 0) {
        enter_sample(sink, copy->header.name);
        archive->skips_copy = !take_name(&archive->sample, copy->header.name);
        if (archive->skips_copy) {
            report("%s/%s: %s: %s", entry->input->path, copy->header.name, archive->path,
                   describe_write_error(MEMBER_NAME_IS_TAKEN));
            return false;
        }
        put_header(archive, &copy->header);
    }
    if (!archive->skips_copy) {
        put(archive, copy->bytes, copy->size);
        put(archive, zeros, copy->offset + copy->size == copy->header.size ? gi_tar_padding(copy->header.size) : 0);
    }
    return true;
}

/* Archives */

static void open_archive(struct sink *sink, const struct input *input, size_t number)
{
    struct archive *archive = sink->archive = must(calloc(1, sizeof *archive));
    archive->sink = sink;
    archive->path = archive_path(sink, input);
    archive->first_item = number;
    archive->sample.first_item = SIZE_MAX;
    archive->error = sink->destination == TO_STDOUT ? 0 : open_guarded(sink, &archive->file, archive->path);
    archive->is_open = !archive->error;
    archive->output = (struct revocable){.fd = sink->destination == TO_STDOUT ? STDOUT_FILENO : archive->file.fd,
                                         .can_truncate = archive->is_open && archive->file.temporary,
                                         .may_use_thread = sink->all->chain->settings.threads > 1};
}

/* What has gone down a pipe cannot be taken back, and most programs take an archive that stops between two members for
 * whole. So it stops within one. */
static void put_ending(struct archive *archive, bool is_whole)
{
    if (is_whole)
        put(archive, zeros, sizeof zeros);
    else
        put_header(archive, &(struct gi_member){.name = "gpuimg-cut-short", .size = GI_TAR_BLOCK});
}

static int publish(struct archive *archive)
{
    if (archive->file.temporary)
        backdate_if_stale(archive->file.fd, &archive->input);
    return publish_atomic_file(&archive->file);
}

static void free_archive(struct archive *archive)
{
    free(archive->path);
    free(archive);
}

/* On the writer's thread. */
static void publish_late(void *owner, int error)
{
    struct archive *archive = owner, *none = NULL;
    if (error)
        discard_atomic_file(&archive->file);
    archive->error = error ? error : publish(archive);
    if (!archive->error || !atomic_compare_exchange_strong(&archive->sink->failed_archive, &none, archive))
        free_archive(archive);
}

int late_write_error(const struct sink *sink, const char **path)
{
    const struct archive *archive = sink->failed_archive;
    *path = archive ? archive->path : NULL;
    return archive ? archive->error : 0;
}

static int close_archive(struct sink *sink, bool keep)
{
    struct archive *archive = sink->archive;
    keep &= !archive->lacks_members;
    if (!keep) { /* its last sample may be incomplete */
        archive->sample.is_left_out = true;
        archive->sample.members = 0;
    }
    end_sample(sink);
    if (keep || !archive->output.can_truncate)
        put_ending(archive, keep);
    sink->archive = NULL;
    if (keep && !archive->error && archive->output.writer && !sink->is_archive) {
        leave_to_writer(&archive->output, publish_late, archive);
        return 0;
    }
    const int last_error =
        close_revocable(&archive->output, !archive->error && (keep || !archive->output.can_truncate));
    int error = archive->error ? archive->error : last_error;
    if (archive->is_open && sink->destination != TO_STDOUT) {
        if (keep && !error)
            error = publish(archive);
        else
            discard_atomic_file(&archive->file);
    }
    if (error || !keep)
        record_loss(sink, archive->first_item, archive->last_item, "its archive was not written whole");
    error = archive->is_error_told ? 0 : error;
    free_archive(archive);
    return error;
}

bool begin_archive_entry(struct sink *sink, const struct source_entry *entry, size_t number)
{
    if (!sink->archive)
        open_archive(sink, entry->input, number);
    struct archive *archive = sink->archive;
    archive->last_item = number;
    bool went_well = true;
    for (const struct copied_member *copy = entry->member ? entry->member->copies : NULL; copy; copy = copy->next)
        went_well &= put_copy(sink, entry, copy);
    if (!entry->has_no_picture) {
        enter_sample(sink, entry->name);
        archive->picture = entry->member ? entry->member->header : (struct gi_member){.mode = 0644};
        archive->sample.first_item = archive->sample.first_item < number ? archive->sample.first_item : number;
        archive->sample.last_item = number;
    }
    return went_well;
}

int add_to_archive(const struct product *product)
{
    struct archive *archive = product->sink->archive;
    struct gi_member header = archive->picture;
    header.name = product->member;
    header.size = product->content.size;
    if (!take_name(&archive->sample, header.name))
        return MEMBER_NAME_IS_TAKEN;
    put_header(archive, &header);
    put(archive, product->content.data, product->content.size);
    put(archive, zeros, gi_tar_padding(header.size));
    return 0;
}

int end_archive_entry(struct sink *sink, const struct source_entry *entry, bool has_failed)
{
    struct archive *archive = sink->archive;
    const struct member *member = entry->member;
    if (member && member->ends_archive) {
        archive->lacks_members |= has_failed && (member->follows_others || !sink->is_archive);
        archive->input = member->archive;
        if (!sink->is_archive)
            return close_archive(sink, true);
        if (!archive->lacks_members)
            end_sample(sink);
    } else {
        archive->sample.is_left_out |= has_failed;
    }
    const int error = archive->is_error_told ? 0 : archive->error;
    archive->is_error_told = archive->error;
    return error;
}

int end_archives(struct sink *sink, bool keep, bool has_failures)
{
    struct archive *archive = sink->archive;
    keep &= sink->is_archive;
    if (keep && archive->lacks_members && archive->output.can_truncate)
        report("%s: not written, since it would lack part of an archive", sink->path);
    if (keep && !archive->lacks_members)
        end_sample(sink);
    return close_archive(sink, keep && (sink->has_content || !has_failures || !archive->output.can_truncate));
}
