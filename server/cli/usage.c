#include "server/cli/usage.h"

#include "api/endpoints/endpoint.h"
#include "config/help.h"
#include "server/cli/arguments.h"

static const char SUMMARY[] =
    "xrayd X-rays detector geometries (GDML, ROOT, meshes), on the GPU if there is one.";

void usage_print(FILE *out)
{
    fprintf(out,
            "%s\n\n"
            "Usage: xrayd [SETTING...]                    serve HTTP until SIGTERM\n"
            "       xrayd COMMAND FILE [QUERY] [-o OUT]   answer one request, without a server\n\n"
            "Commands:",
            SUMMARY);
    for (const struct endpoint *const *endpoint = endpoint_list; *endpoint; endpoint++)
        fprintf(out, " %s%s", (*endpoint)->name, endpoint[1] ? "," : ".");
    fputs(" See xrayd render --help.\n\n", out);
    help_print_settings(out);
}

void usage_print_man_page(FILE *out)
{
    fputs(".TH XRAYD 1 \"\" \"xrayd " XRAYD_VERSION "\"\n"
          ".SH NAME\nxrayd \\- X-rays of particle detectors\n"
          ".SH SYNOPSIS\n.B xrayd\n[SETTING...]\n.br\n.B xrayd\nCOMMAND FILE [QUERY...] [OPTION...]\n"
          ".SH DESCRIPTION\n",
          out);
    help_print_roff_line(out, SUMMARY);
    fputs("Without a command it serves HTTP until SIGTERM: / is the viewer, and /openapi.yaml describes the\n"
          "routes. A command answers one request, without a server.\n.SH COMMANDS\n",
          out);
    for (const struct endpoint *const *endpoint = endpoint_list; *endpoint; endpoint++) {
        fprintf(out, ".TP\n.B %s\n", (*endpoint)->name);
        help_print_roff_line(out, (*endpoint)->summary);
    }
    fputs(".PP\n.nf\n", out);
    help_print_roff_line(out, arguments_help);
    fputs(".fi\n", out);
    help_print_settings_roff(out);
    fputs(".SH EXIT STATUS\n"
          "Of the daemon: 0 when told to stop, 1 if it could not start or the GPU failed, and 2 for a\n"
          "mistake in the settings.\n",
          out);
}
