#include "gpu/base/cores.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What is missing, or is a word such as "max", reads 0. */
static double read_number(const char *root, const char *group, const char *name, int position)
{
    char path[PATH_MAX], line[64] = "";
    FILE *file =
        snprintf(path, sizeof path, "%s%s/%s", root, group, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    for (; rest && position > 0; position--)
        rest = strchr(rest + 1, ' ');
    return rest ? strtod(rest, NULL) : 0;
}

/* A container may see only the top of the tree, and its own quota there. */
static double tightest_above(const char *root, char *group, bool unified)
{
    double cores = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        double quota = read_number(root, group, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        double period = read_number(root, group, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
        if (quota > 0 && period > 0)
            cores = fmin(cores, quota / period);
    }
    return cores;
}

static bool controls_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

unsigned cores_quota(const char *membership, const char *root)
{
    char line[PATH_MAX], cpu_root[PATH_MAX];
    snprintf(cpu_root, sizeof cpu_root, "%s/cpu", root);
    FILE *file = fopen(membership, "re");
    if (!file)
        return UINT_MAX;
    double cores = UINT_MAX;
    while (fgets(line, sizeof line, file)) { /* number:controllers:group */
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        bool unified = group && !*controllers;
        if (unified || (group && controls_cpu(controllers)))
            cores = fmin(cores, tightest_above(unified ? root : cpu_root, group, unified));
    }
    fclose(file);
    return (unsigned)ceil(cores);
}

unsigned cores_available(void)
{
    cpu_set_t allowed;
    unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
    unsigned quota = cores_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return quota < cores ? quota : cores;
}
