#include "api/answer.h"

#include <stdlib.h>
#include <string.h>

#include "api/topics/inquiry.h"
#include "gpu/base/clock.h"
#include "gpu/base/nearest.h"

static const struct topic *const topics[] = {
    &render_topic,   &slice_topic,   &ray_topic,       &budget_topic,
    &overlaps_topic, &volumes_topic, &materials_topic, NULL,
};

const struct topic *topic_find(const char *name)
{
    const struct topic *const *topic = topics;
    while (*topic && strcmp((*topic)->name, name) != 0)
        topic++;
    return *topic;
}

const char *topic_hint(const char *name, char *text, size_t size)
{
    struct nearest nearest = nearest_start(name);
    for (const struct topic *const *topic = topics; *topic; topic++)
        nearest_offer(&nearest, (*topic)->name);
    return nearest_hint(&nearest, text, size);
}

static void blame_volume(const struct side *side, struct error *err)
{
    struct source source =
        side ? side->model->volumes.items[side->selection.volume].source : (struct source){0};
    error_locate(err, source.file, source.line);
}

bool answer_question(const struct question *question, struct answer *answer, struct error *err)
{
    double start = clock_ms();
    struct inquiry inquiry = {.question = question, .answer = answer};
    bool ok = query_read(question, question->topic->rules, &inquiry.query, err) &&
              filter_read(question, &inquiry.query, &inquiry.filter, err) &&
              question->topic->work(&inquiry, err);
    if (!ok && err->kind == ERROR_GEOMETRY && !*err->file)
        blame_volume(inquiry.filter.leading, err);
    filter_free(&inquiry.filter);
    answer->encode_ms = max_of(clock_ms() - start - answer->timing.queue_ms - answer->timing.trace_ms, 0);
    return ok;
}

void answer_free(struct answer *answer)
{
    for (size_t i = 0; i < answer->headers.count; i++)
        free(answer->headers.items[i].value);
    free(answer->headers.items);
    free(answer->body);
    *answer = (struct answer){0};
}
