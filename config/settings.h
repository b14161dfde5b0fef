/* The table of settings, and how text becomes a value of each type. */
#pragma once

#include "config/config.h"

enum setting_type {
    SETTING_TEXT,    /* const char * */
    SETTING_LIST,    /* text_list */
    SETTING_SWITCH,  /* bool */
    SETTING_CHOICE,  /* unsigned: the place of the word in `argument`, where they stand between bars */
    SETTING_COUNT,   /* unsigned */
    SETTING_SIZE,    /* size_t */
    SETTING_SECONDS, /* double */
};

struct setting {
    const char *name; /* the flag without its dashes */
    enum setting_type type;
    size_t offset;       /* in struct config */
    const char *initial; /* the default as a user would write it, or NULL */
    double min, max;     /* of a number */
    const char *argument, *help;
};

enum { SETTING_MAX_COUNT = 64 };

extern const struct setting settings_table[];
extern const size_t settings_count;

/* Sets the field, or appends to a list. `origin` says where the text stood, for the message. */
bool settings_assign(const struct setting *setting, struct config *config, const char *text,
                     const char *origin, struct error *err);
/* Empties a list; does nothing to another type. */
void settings_clear(const struct setting *setting, struct config *config);
