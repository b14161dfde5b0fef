#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config/config.h"
#include "gpu/engine.h"
#include "tests/unit/suite.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static char *nothing[] = {NULL};
static struct config config;
static struct error err;

static void free_config(void)
{
    config_free(&config);
}

/* The path of a file with that content, which lasts as long as the test's process. */
static char *file_with(const char *text)
{
    static char path[32];
    int fd = memfd_create("settings", 0);
    ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

START_TEST(defaults_are_the_documented_ones)
{
    ck_assert(config_load(&config, nothing, WORDS("HOME=/home/a", "XDG_DATA_HOME=relative"), &err));
    ck_assert_str_eq(config.bind, "127.0.0.1");
    ck_assert_uint_eq(config.port, 8080);
    ck_assert_str_eq(config.data_dir, "/home/a/.local/share/xrayd");
    ck_assert_uint_eq(config.backend, BACKEND_AUTO);
    ck_assert_uint_ge(config.max_pixels, 8192 * 8192);
    ck_assert_ptr_null(config.token_file);
    config_free(&config);
    ck_assert(
        config_load(&config, WORDS("--backend", "cpu"), WORDS("HOME=/home/a", "XDG_DATA_HOME=/x"), &err));
    ck_assert_str_eq(config.data_dir, "/x/xrayd");
    ck_assert_uint_eq(config.backend, BACKEND_CPU);
}
END_TEST

START_TEST(a_flag_beats_a_variable_which_beats_the_file)
{
    char *path =
        file_with("{\"port\": 1, \"threads\": 1, \"max_renders\": 1, \"idle-timeout\": 0.5, "
                  "\"allow-unauthenticated\": true, \"preload\": [\"x\"], \"allowed-host\": [\"a\", \"b\"]}");
    ck_assert_msg(config_load(&config, WORDS("--config", path, "--port=3", "--preload", "a=b", "--preload=c"),
                              WORDS("XRAYD_PORT=2", "XRAYD_THREADS=2", "XRAYD_PRELOAD=y",
                                    "XRAYD_CORS_ORIGIN=http://a, http://b", "XRAYD_CONFIG=/absent"),
                              &err),
                  "%s", err.message);
    ck_assert(config.port == 3 && config.threads == 2 && config.max_renders == 1);
    ck_assert(config.idle_timeout == 0.5 && config.allow_unauthenticated);
    ck_assert(config.preload.count == 2 && config.allowed_hosts.count == 2 && config.cors_origins.count == 2);
    ck_assert_str_eq(config.preload.items[0], "a=b");
    ck_assert_str_eq(config.cors_origins.items[1], "http://b");
}
END_TEST

START_TEST(the_variables_of_a_kubernetes_service_are_no_settings)
{
    ck_assert(
        config_load(&config, nothing,
                    WORDS("HOME=/", "XRAYD_PORT=tcp://10.0.0.1:80", "XRAYD_SERVICE_HOST=10.0.0.1",
                          "XRAYD_PORT_80_TCP_PROTO=tcp", "XRAYD_SERVICE_PORT_HTTP=80", "XRAYD=build/xrayd"),
                    &err));
    ck_assert_uint_eq(config.port, 8080);
}
END_TEST

static const struct {
    char *text;
    size_t bytes;
} sizes[] = {
    {"4096", 4096},      {"1k", 1024},       {"1.5M", 3 << 19},
    {"2GiB", 2UL << 30}, {"8Gi", 8UL << 30}, {"3 MB", 3 << 20},
};

START_TEST(sizes_take_units)
{
    ck_assert(config_load(&config, WORDS("--max-upload", sizes[_i].text), WORDS("HOME=/"), &err));
    ck_assert_uint_eq(config.max_upload, sizes[_i].bytes);
}
END_TEST

static const struct {
    char *flag, *variable;
    const char *file, *message;
} mistakes[] = {
    {.flag = "--prot=1", .message = "unknown setting --prot; did you mean \"port\""},
    {.flag = "--por=1", .message = "unknown setting --por"},
    {.flag = "--max=1", .message = "unknown setting --max"},
    {.flag = "-p", .message = "unknown command or flag"},
    {.flag = "rendre", .message = "unknown command"},
    {.flag = "--port", .message = "--port needs a value"},
    {.flag = "--port=65536", .message = "from 0 to 65535"},
    {.flag = "--port=-1", .message = "whole number"},
    {.flag = "--port=80.5", .message = "whole number"},
    {.flag = "--port=", .message = "whole number"},
    {.flag = "--idle-timeout=nan", .message = "number of seconds"},
    {.flag = "--max-upload=12Q", .message = "must be a size"},
    {.flag = "--max-upload=1e30", .message = "must be a size"},
    {.flag = "--backend=gpu", .message = "auto|cuda|cpu"},
    {.flag = "--tls-key=k", .message = "go together"},
    {.flag = "--read-token-file=t", .message = "needs --token-file"},
    {.flag = "--cors-origin=*", .message = "needs --token-file"},
    {.flag = "--cors-origin=https://a.example/", .message = "no path"},
    {.flag = "--config=/absent", .message = "/absent"},
    {.variable = "XRAYD_TOKEN_FILE=", .message = "XRAYD_TOKEN_FILE is empty"},
    {.variable = "XRAYD_DATADIR=x", .message = "unknown setting XRAYD_DATADIR"},
    {.variable = "XRAYD_ALLOW_UNAUTHENTICATED=maybe", .message = "true or false"},
    {.file = "{\"prot\": 1}", .message = "unknown setting \"prot\""},
    {.file = "{\n\"port\": 1,\n}", .message = "line 3"},
    {.file = "{\"port\": 1, \"port\": 2}", .message = "duplicate"},
    {.file = "{\"port\": [1]}", .message = "whole number"},
    {.file = "{\"bind\": 1}", .message = "must be a string"},
    {.file = "[]", .message = "JSON object"},
};

START_TEST(a_mistake_is_named)
{
    char **flags =
        mistakes[_i].file ? WORDS("--config", file_with(mistakes[_i].file)) : WORDS(mistakes[_i].flag);
    ck_assert(!config_load(&config, flags, WORDS("HOME=/", mistakes[_i].variable), &err));
    ck_assert_msg(strstr(err.message, mistakes[_i].message), "got: %s", err.message);
}
END_TEST

static char *const command_lines[][8] = {
    {"file", "a=1", "-o", "out", "-q", "--threads", "3"},
    {"-o=out", "--quiet", "--threads=3", "file", "a=1"},
    {"--output", "out", "file", "--threads=3", "a=1", "-q"},
    {"--output=out", "-q", "--threads=3", "--", "file", "a=1"},
};

START_TEST(a_command_takes_its_flags_anywhere)
{
    const char *output = NULL, *quiet = NULL;
    const struct command_flag flags[] = {{"output", 'o', true, &output}, {"quiet", 'q', false, &quiet}, {0}};
    const struct command_syntax syntax = {.flags = flags, .settings = (const char *const[]){"threads", NULL}};
    ck_assert_msg(config_load_command(&config, &syntax, command_lines[_i], WORDS("HOME=/"), &err), "%s",
                  err.message);
    ck_assert_str_eq(output, "out");
    ck_assert(quiet && config.threads == 3 && config.operands.count == 2);
    ck_assert_str_eq(config.operands.items[0], "file");
    ck_assert_str_eq(config.operands.items[1], "a=1");
    config_free(&config);
    ck_assert(!config_load_command(&config, &syntax, WORDS("--port=1"), WORDS("HOME=/"), &err));
}
END_TEST

START_TEST(a_switch_takes_a_value_only_after_an_equals_sign)
{
    ck_assert(config_load(&config, WORDS("--allow-unauthenticated", "--port", "1"), WORDS("HOME=/"), &err));
    ck_assert(config.allow_unauthenticated && config.port == 1);
    config_free(&config);
    ck_assert(config_load(&config, WORDS("--allow-unauthenticated=no"),
                          WORDS("HOME=/", "XRAYD_ALLOW_UNAUTHENTICATED=1"), &err));
    ck_assert(!config.allow_unauthenticated);
    config_free(&config);
    ck_assert(!config_load(&config, WORDS("--token-file", "--allow-unauthenticated"), WORDS("HOME=/"), &err));
    ck_assert_str_eq(err.message, "--token-file needs a value");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("config");
    TCase *cases = tcase_create("settings");
    tcase_add_checked_fixture(cases, NULL, free_config);
    tcase_add_test(cases, defaults_are_the_documented_ones);
    tcase_add_test(cases, a_flag_beats_a_variable_which_beats_the_file);
    tcase_add_test(cases, the_variables_of_a_kubernetes_service_are_no_settings);
    tcase_add_loop_test(cases, sizes_take_units, 0, COUNT(sizes));
    tcase_add_loop_test(cases, a_mistake_is_named, 0, COUNT(mistakes));
    tcase_add_loop_test(cases, a_command_takes_its_flags_anywhere, 0, COUNT(command_lines));
    tcase_add_test(cases, a_switch_takes_a_value_only_after_an_equals_sign);
    suite_add_tcase(suite, cases);
    return suite;
}
