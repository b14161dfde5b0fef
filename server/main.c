#include <stdlib.h>
#include <unistd.h>

#include "api/endpoints/endpoint.h"
#include "server/cli/cli.h"
#include "server/cli/usage.h"
#include "server/daemon.h"

enum { EXIT_USAGE = 2 };

int main(int argc, char **argv)
{
    if (argc > 1 && cli_is_command(argv[1]))
        return cli_main(argc, argv);

    char hint[64];
    if (argc > 1 && *argv[1] != '-' && *endpoint_hint(argv[1], hint, sizeof hint)) {
        fprintf(stderr, "xrayd: unknown command \"%s\"%s\n", argv[1], hint);
        return EXIT_USAGE;
    }

    struct config config;
    struct error err;
    int status = EXIT_SUCCESS;
    if (!config_load(&config, argv + (argc > 0), environ, &err)) {
        fprintf(stderr, "xrayd: %s\nxrayd --help lists the settings.\n", err.message);
        status = EXIT_USAGE;
    } else if (config.wants_help) {
        usage_print(stdout);
    } else if (config.wants_man_page) {
        usage_print_man_page(stdout);
    } else if (config.wants_version) {
        puts("xrayd " XRAYD_VERSION);
    } else {
        status = daemon_run(&config);
    }
    config_free(&config);
    return status;
}
