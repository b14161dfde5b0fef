#include "api/topics/inquiry.h"

#include "api/encode/output.h"

static const char *const table_formats[] = {"json", "csv", "text", NULL};

const struct rule table_rules[] = {
    {RULE(format, VALUE_CHOICE), .choices = table_formats},
    {0},
};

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
