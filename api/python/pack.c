/* xrayd-pack PATH [ENTRY] makes an upload of what lies on disk, as the command line does, for the Python
 * package: only the readers know what a main file includes. Limits come from the XRAYD_* variables.
 *
 * It writes the entry, a NUL, the folder of the files, a NUL, and the upload. After an error it writes the
 * file, a NUL, the line, a NUL and the message, and exits with 2. */
#include <stdlib.h>
#include <unistd.h>

#include "config/config.h"
#include "server/loading.h"

enum { EXIT_REFUSED = 2 };

static bool pack(const struct config *config, const char *path, const char *entry,
                 struct formats_packed *packed, struct error *err)
{
    struct loading loading = {&DEADLINE_NONE, .memory_limit = config->load_memory};
    return loading_pack(&loading, path, entry, config->max_unpacked, packed, err);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("Usage: xrayd-pack PATH [ENTRY]\n", stderr);
        return EXIT_FAILURE;
    }
    struct config config;
    struct formats_packed packed = {0};
    struct error err = {0};
    bool ok = config_load(&config, (char *[]){NULL}, environ, &err) &&
              pack(&config, argv[1], argv[2], &packed, &err);
    const char *folder = packed.folder ? packed.folder : "";
    if (ok) {
        printf("%s%c%s%c", packed.entry ? packed.entry : "", '\0', folder, '\0');
        fwrite(packed.bytes, 1, packed.size, stdout);
    } else {
        printf("%s%s%c%ld%c%s", *err.file ? folder : "", err.file, '\0', err.line, '\0', err.message);
    }
    formats_packed_free(&packed);
    config_free(&config);
    return fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : ok ? EXIT_SUCCESS : EXIT_REFUSED;
}
