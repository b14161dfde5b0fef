/* Finds a model's volumes or materials by the names that people type. */
#pragma once

#include <stdint.h>

#include "gpu/base/error.h"
#include "gpu/base/memory.h"

#define NAME_ABSENT UINT32_MAX

struct sorted_name {
    const char *text; /* the model's */
    uint32_t index;
};

/* Starts zeroed but for `kind`. Push the entries, then sort them. The owner frees `entries.items`. */
struct sorted_names {
    const char *kind; /* for messages: "volume" */
    ARRAY(struct sorted_name) entries;
    size_t most_commas; /* in one name */
};

void names_sort(struct sorted_names *names);
/* The index of exactly this name, or NAME_ABSENT. */
uint32_t names_exact(const struct sorted_names *names, const char *text, size_t length);
/* By the exact name, or else by one without its 0x suffix. `index` is NAME_ABSENT if there is none; only a
 * choice of several is an error. `key` is the parameter that the message names. */
bool names_find(const struct sorted_names *names, const char *key, const char *text, uint32_t *index,
                struct error *err);
/* What another version of a geometry calls `text`, a name of `own`: the same but perhaps for the 0x suffix,
 * if that is unambiguous in both. Else NAME_ABSENT. */
uint32_t names_counterpart(const struct sorted_names *own, const char *text,
                           const struct sorted_names *other);
/* Sets the error for a name or pattern that matches nothing, with the nearest names. `other` may be NULL. */
bool names_refuse(const struct sorted_names *names, const struct sorted_names *other, const char *key,
                  const char *text, struct error *err);

/* The length of a name less the 0x suffix that an exporter gave it, if that is as long as an address. */
size_t names_stem_length(const char *name);
/* That length if it leaves no doubt which of the names is meant, and else the whole. */
size_t names_short_length(const struct sorted_names *names, const char *name);
/* "*" stands for any text. The pattern need not cover the suffix. */
bool names_match_pattern(const char *name, const char *pattern);
