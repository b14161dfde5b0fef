#include "server/store/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/base/load_budget.h"
#include "gpu/base/memory.h"

/* Closes a descriptor and passes on the result, and errno, of what was done with it. */
static bool close_after(int fd, bool ok)
{
    int cause = errno;
    bool closed = close(fd) == 0;
    if (!ok)
        errno = cause;
    return ok && closed;
}

static char *read_to_end(int fd, size_t limit, size_t *size)
{
    ARRAY(char) text = {0};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    /* The size is only a hint, since a pipe has none. */
    size_t room = (size_t)status.st_size + 256;
    bool fits = (size_t)status.st_size <= limit;
    while (fits && ARRAY_RESERVE(text, room)) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, text.items + text.count, text.capacity - text.count));
        if (got == 0) {
            text.items[text.count] = '\0';
            *size = text.count;
            return text.items;
        }
        if (got < 0)
            break;
        text.count += (size_t)got;
        fits = text.count <= limit;
        room = 1;
    }
    int cause = fits ? errno : EFBIG;
    free(text.items);
    errno = cause;
    return NULL;
}

char *file_read(int dir, const char *path, size_t limit, size_t *size)
{
    int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *text = read_to_end(fd, limit, size);
    close_after(fd, text != NULL);
    return text;
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_write(int dir, const char *path, const void *bytes, size_t size)
{
    int fd = openat(dir, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return fd >= 0 && close_after(fd, write_all(fd, bytes, size) && fsync(fd) == 0);
}

int file_stage(int dir, const void *bytes, size_t size)
{
    enum { PIECE_BYTES = 16 << 20 }; /* each is synced, so that no one wait is long */
    int fd = openat(dir, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    for (size_t done = 0; fd >= 0 && done < size; done += PIECE_BYTES) {
        size_t piece = size - done < PIECE_BYTES ? size - done : PIECE_BYTES;
        if (!load_budget_poll() || !write_all(fd, (const char *)bytes + done, piece) || fsync(fd) != 0) {
            close_after(fd, false);
            return -1;
        }
    }
    return fd;
}

bool file_link_staged(int staged, int dir, const char *path)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", staged);
    return linkat(AT_FDCWD, link, dir, path, AT_SYMLINK_FOLLOW) == 0;
}

bool file_exists(int dir, const char *path)
{
    struct stat status;
    return fstatat(dir, path, &status, 0) == 0;
}

static bool remove_entry(void *dir, const char *name)
{
    return file_remove(*(int *)dir, name);
}

bool file_remove(int dir, const char *path)
{
    if (unlinkat(dir, path, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    int inner = openat(dir, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return inner >= 0 && close_after(inner, file_list_directory(inner, ".", remove_entry, &inner)) &&
           unlinkat(dir, path, AT_REMOVEDIR) == 0;
}

bool file_create_directory(const char *path)
{
    char prefix[PATH_MAX + sizeof "/.."];
    if (strlen(path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (int end = 1; path[end - 1]; end++) {
        if (path[end] && path[end] != '/')
            continue;
        snprintf(prefix, sizeof prefix, "%.*s", end, path);
        if (file_exists(AT_FDCWD, prefix))
            continue;
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return false;
        snprintf(prefix, sizeof prefix, "%.*s/..", end, path);
        if (!file_sync_directory(AT_FDCWD, prefix))
            return false;
    }
    return true;
}

bool file_sync_directory(int dir, const char *path)
{
    int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Network file systems that commit each change of a directory at once answer EINVAL. */
    return fd >= 0 && close_after(fd, fsync(fd) == 0 || errno == EINVAL);
}

bool file_list_directory(int dir, const char *path, bool (*visit)(void *context, const char *name),
                         void *context)
{
    int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    DIR *stream = fdopendir(fd);
    if (!stream)
        return close_after(fd, false);
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(stream);
    } while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                       visit(context, entry->d_name)));
    int cause = errno;
    closedir(stream);
    errno = cause;
    return !entry && cause == 0;
}
