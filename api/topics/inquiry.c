#include "api/topics/inquiry.h"

#include "api/encode/output.h"
#include "gpu/base/clock.h"

static const char *const table_formats[] = {"json", "csv", "text", NULL};

const struct rule table_rules[] = {
    {RULE(format, VALUE_CHOICE), .choices = table_formats},
    {0},
};

bool inquiry_run(const struct question *question, const struct rule *const *rules,
                 bool (*work)(struct inquiry *inquiry, struct error *err), struct answer *answer,
                 struct error *err)
{
    double start = clock_ms();
    struct inquiry inquiry = {.question = question, .answer = answer};
    bool ok = query_read(question, rules, &inquiry.query, err) &&
              filter_read(question, &inquiry.query, &inquiry.filter, err) && work(&inquiry, err);
    filter_free(&inquiry.filter);
    answer->encode_ms = greater(clock_ms() - start - answer->timing.queue_ms - answer->timing.trace_ms, 0);
    return ok;
}

bool inquiry_reserve(const struct inquiry *inquiry, size_t bytes, struct error *err)
{
    const struct question *question = inquiry->question;
    return !question->reserve || question->reserve(question->reserve_context, bytes, err);
}

bool inquiry_name_backend(const struct inquiry *inquiry, struct error *err)
{
    return output_header(inquiry->answer, "X-Xray-Backend", err, "%s",
                         engine_info(inquiry->question->engine)->backend);
}
