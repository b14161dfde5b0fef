/* The parameter `overlap`: who gets an interval that several volumes hold. */
#pragma once

#include "api/query/filter.h"

extern const struct query_rule overlap_rule_rules[]; /* `overlap` alone, into a struct query_value */

/* Sets the rule in the selection of each side. */
void overlap_rule_apply(struct filter *filter, const struct query_value *overlap);
