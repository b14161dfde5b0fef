#include "api/query/overlap_rule.h"

static const char *const names[] = {[OVERLAP_PLACED] = "placed", [OVERLAP_GEANT4] = "geant4", NULL};

const struct query_rule overlap_rule_rules[] = {
    {.key = "overlap", .kind = VALUE_CHOICE, .choices = names},
    {0},
};

void overlap_rule_apply(struct filter *filter, const struct query_value *overlap)
{
    for (size_t side = 0; side < filter->count; side++)
        filter->sides[side].selection.overlap = overlap->choice;
}
