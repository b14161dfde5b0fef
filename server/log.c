#include "server/log.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "server/timestamp.h"

static enum log_format chosen_format = LOG_FORMAT_TEXT;
static enum log_level chosen_level = LOG_LEVEL_INFO;
static const char *const level_names[] = {"error", "warning", "info", "debug"};

/* No longer than a pipe takes in one piece, so that the lines of two threads never mix. */
struct log_line {
    char text[PIPE_BUF];
    size_t length;
};

enum { MAX_VALUE_BYTES = 1500 }; /* two such values and all the short ones fit a line */

void log_configure(enum log_format format, enum log_level level)
{
    chosen_format = format;
    chosen_level = level;
}

__attribute__((format(printf, 2, 3))) static void append(struct log_line *line, const char *format, ...)
{
    size_t room = sizeof line->text - line->length;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(line->text + line->length, room, format, arguments);
    va_end(arguments);
    line->length += length < room ? length : room - 1;
}

/* Only printable ASCII passes, so that a user's text can neither forge a line nor drive a terminal. */
static void append_escaped(struct log_line *line, const char *text, bool quoted)
{
    size_t end = line->length + MAX_VALUE_BYTES;
    end = end < sizeof line->text - 16 ? end : sizeof line->text - 16;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (line->length >= end) {
            append(line, "...");
            return;
        }
        if (*c < ' ' || *c > '~')
            append(line, chosen_format == LOG_FORMAT_JSON ? "\\\\x%02x" : "\\x%02x", *c);
        else if (quoted && (*c == '"' || *c == '\\'))
            append(line, "\\%c", *c);
        else
            line->text[line->length++] = (char)*c;
    }
}

static void append_key(struct log_line *line, const char *key)
{
    append(line, chosen_format == LOG_FORMAT_JSON ? ",\"%s\":" : " %s=", key);
}

static void append_text(struct log_line *line, const char *key, const char *value)
{
    if (!*value)
        return;
    const char *quote = chosen_format == LOG_FORMAT_JSON || strpbrk(value, " \"\\=") ? "\"" : "";
    append_key(line, key);
    append(line, "%s", quote);
    append_escaped(line, value, true);
    append(line, "%s", quote);
}

static void append_number(struct log_line *line, const char *key, double value, int decimals)
{
    append_key(line, key);
    append(line, "%.*f", decimals, value);
}

static void begin(struct log_line *line, enum log_level level, const char *message)
{
    line->length = 0;
    if (chosen_format == LOG_FORMAT_JSON) {
        append(line, "{\"time\":\"%s\",\"level\":\"%s\"", timestamp_now().text, level_names[level]);
        append_text(line, "message", message);
    } else {
        append(line, "%s %s ", timestamp_now().text, level_names[level]);
        append_escaped(line, message, false);
    }
}

static void finish(struct log_line *line)
{
    if (chosen_format == LOG_FORMAT_JSON)
        append(line, "}");
    line->text[line->length++] = '\n';
    /* A log that cannot be written has nowhere to say so, and is no reason to stop serving. */
    ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, line->text, line->length));
    (void)written;
}

void log_message(enum log_level level, const char *format, ...)
{
    if (level > chosen_level)
        return;
    char message[MAX_VALUE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct log_line line;
    begin(&line, level, message);
    finish(&line);
}

void log_notice(const char *message)
{
    struct log_line line;
    begin(&line, LOG_LEVEL_INFO, message);
    finish(&line);
}

void log_request(const struct log_request *request)
{
    enum log_level level = request->status >= 500 ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO;
    if (level > chosen_level)
        return;
    struct log_line line;
    begin(&line, level, "request");
    append_text(&line, "client", request->client);
    append_text(&line, "method", request->method);
    append_text(&line, "target", request->target);
    append_number(&line, "status", request->status, 0);
    append_number(&line, "received", (double)request->received, 0);
    append_number(&line, "sent", (double)request->sent, 0);
    append_number(&line, "ms", request->ms, 2);
    append_text(&line, "geometry", request->geometry);
    append_text(&line, "detail", request->detail);
    finish(&line);
}
