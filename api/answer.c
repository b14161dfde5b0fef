#include "api/answer.h"

#include <stdlib.h>
#include <string.h>

#include "api/topics/inquiry.h"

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

void answer_free(struct answer *answer)
{
    for (size_t i = 0; i < answer->headers.count; i++)
        free(answer->headers.items[i].value);
    free(answer->headers.items);
    free(answer->body);
    *answer = (struct answer){0};
}
