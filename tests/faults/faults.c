/* Failures on demand, for the HTTP tests. The linker sends the daemon's calls here (--wrap), and a test
 * switches a fault on by creating a file in the folder $FAULTS:
 *
 *   hold_render   renders of more than one row stay in the engine, as a long one would
 *   hold_parse    uploads and reloads stay in the reader, unless the file holds the word "quick"
 *   card          holds N: the back end is said to be the GPU "card N"
 *   device_room   holds N: the device is out of memory once it has N scenes
 *   dead_device   the next render kills the context
 *   no_flock      the file system cannot lock
 *   crash_at      holds N: the process is killed at the Nth change to the disk from now
 *   full_at       holds N: from the Nth change on, those that need space fail
 *   journal       each change to the disk is appended to this file
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/base/load_budget.h"
#include "gpu/engine.h"
#include "server/formats/formats.h"

#define WRAP(function) extern __typeof__(function) __real_##function, __wrap_##function
WRAP(engine_alive);
WRAP(engine_image);
WRAP(engine_info);
WRAP(engine_load);
WRAP(engine_unload);
WRAP(flock);
WRAP(formats_read);
WRAP(fsync);
WRAP(mkdirat);
WRAP(renameat);
WRAP(unlinkat);
WRAP(write);

static atomic_bool context_dead;
static atomic_long scenes_on_device, changes;

static const char *switch_path(const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", getenv("FAULTS"), name);
    return path;
}

/* The number in a switch's file: 0 if it is empty, and -1 if the switch is off. */
static long switch_value(const char *name)
{
    char path[PATH_MAX];
    char text[32] = "";
    int file = open(switch_path(name, path), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    long value = read(file, text, sizeof text - 1) > 0 ? strtol(text, NULL, 10) : 0;
    close(file);
    return value;
}

static bool is_on(const char *name)
{
    return switch_value(name) >= 0;
}

bool __wrap_engine_alive(const struct engine *engine)
{
    return !context_dead && __real_engine_alive(engine);
}

const struct engine_info *__wrap_engine_info(const struct engine *engine)
{
    static const struct engine_info cards[] = {{.backend = "cuda", .device = "card 0"},
                                               {.backend = "cuda", .device = "card 1"}};
    long card = switch_value("card");
    return card < 0 ? __real_engine_info(engine) : &cards[card % COUNT(cards)];
}

int __wrap_flock(int fd, int operation)
{
    if (!is_on("no_flock"))
        return __real_flock(fd, operation);
    errno = ENOSYS;
    return -1;
}

bool __wrap_engine_image(struct engine *engine, const struct image_job *job, void *pixels,
                         struct image_result *result, struct error *err)
{
    for (; job->camera.height > 1 && is_on("hold_render"); usleep(2000))
        if (job->progress.proceed && !job->progress.proceed(job->progress.context, 0))
            return error_set(err, ERROR_CANCELLED, "cancelled");
    if (is_on("dead_device"))
        context_dead = true;
    if (context_dead)
        return error_set(err, ERROR_DEVICE, "an illegal memory access was encountered");
    return __real_engine_image(engine, job, pixels, result, err);
}

struct resident *__wrap_engine_load(struct engine *engine, const struct scene *scene, struct error *err)
{
    long room = switch_value("device_room");
    if (room >= 0 && scenes_on_device >= room) {
        error_no_memory(err);
        return NULL;
    }
    struct resident *resident = __real_engine_load(engine, scene, err);
    scenes_on_device += resident != NULL;
    return resident;
}

void __wrap_engine_unload(struct engine *engine, struct resident *resident)
{
    scenes_on_device -= resident != NULL;
    __real_engine_unload(engine, resident);
}

struct model *__wrap_formats_read(const struct upload *upload, struct error *err)
{
    const struct upload_file *file = upload_main_file(upload);
    bool is_exempt = memmem(file->bytes, file->size, "quick", strlen("quick"));
    while (!is_exempt && load_budget_poll() && is_on("hold_parse"))
        usleep(2000);
    return __real_formats_read(upload, err);
}

/* Whether a change to what `fd` refers to, or to `name` in that directory, may go ahead. */
static bool allow_change(const char *call, int fd, const char *name, bool needs_space)
{
    char link[32], target[PATH_MAX] = "", path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (fd == STDERR_FILENO || readlink(link, target, sizeof target - 1) < 0 || target[0] != '/')
        return true;
    int journal = open(switch_path("journal", path), O_WRONLY | O_APPEND);
    if (journal >= 0) {
        dprintf(journal, "%s %s%s%s\n", call, target, *name ? "/" : "", name);
        close(journal);
    }
    long crash_at = switch_value("crash_at"), full_at = switch_value("full_at");
    changes = crash_at < 0 && full_at < 0 ? 0 : changes + 1;
    if (changes == crash_at)
        raise(SIGKILL);
    errno = ENOSPC;
    return full_at < 0 || changes < full_at || !needs_space;
}

int __wrap_fsync(int fd)
{
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    return allow_change("fsync", fd, "", is_file) ? __real_fsync(fd) : -1;
}

int __wrap_mkdirat(int dir, const char *path, mode_t mode)
{
    return allow_change("mkdir", dir, path, true) ? __real_mkdirat(dir, path, mode) : -1;
}

int __wrap_renameat(int from_dir, const char *from, int to_dir, const char *to)
{
    return allow_change("rename", to_dir, to, false) ? __real_renameat(from_dir, from, to_dir, to) : -1;
}

int __wrap_unlinkat(int dir, const char *path, int flags)
{
    return allow_change("unlink", dir, path, false) ? __real_unlinkat(dir, path, flags) : -1;
}

/* Writes only half of a long buffer, so that a fault can also come in the middle of a file. */
ssize_t __wrap_write(int fd, const void *bytes, size_t size)
{
    if (!allow_change("write", fd, "", true))
        return -1;
    return __real_write(fd, bytes, fd != STDERR_FILENO && size > 512 ? size / 2 : size);
}
