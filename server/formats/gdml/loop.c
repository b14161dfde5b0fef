#include "server/formats/gdml/loop.h"

#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/define.h"

enum { ELEMENT_COST = 16 }; /* bytes, so that even the shortest tags count */

static const struct {
    int most;
    const char *what;
} limits[LOOP_COSTS] = {
    [LOOP_TURNS] = {GDML_MAX_LOOP_TURNS, "iterations"},
    [LOOP_PLACEMENTS] = {MODEL_MAX_PLACEMENTS, "placements"},
    [LOOP_NAMES] = {GDML_MAX_LOOP_NAMES, "definitions"},
    [LOOP_MIB] = {GDML_MAX_LOOP_MIB, "MiB of text"},
};

struct loop_range {
    struct gdml_constant *variable;
    double first, step, count;
};

/* What one turn repeats. A loop inside counts its own body when it runs.
 * NOLINTNEXTLINE(misc-no-recursion): at most GDML_MAX_ELEMENT_DEPTH deep */
static void add_body(struct xml_element *parent, double costs[LOOP_COSTS])
{
    for (struct xml_element *child = parent->first_child; child; child = child->next) {
        costs[LOOP_MIB] += (double)(ELEMENT_COST + child->bytes) / (double)MIB(1);
        if (gdml_has_tag(child, "physvol") || gdml_has_tag(child, "parameters"))
            costs[LOOP_PLACEMENTS]++;
        else if (gdml_has_tag(child, "matrix"))
            costs[LOOP_NAMES] += (double)child->bytes / 2;
        else if (gdml_has_tag(parent, "loop") || gdml_has_tag(parent, "define"))
            costs[LOOP_NAMES] += gdml_has_value(child, "name");
        if (!gdml_has_tag(child, "loop"))
            add_body(child, costs);
    }
}

static struct gdml_constant *find_variable(struct gdml_reader *reader, struct xml_element *loop)
{
    struct name_buffer buffer;
    const char *name = gdml_name(reader, loop, "for", &buffer);
    struct gdml_constant *variable = name ? model_names_get(&reader->scope->numbers, name) : NULL;
    if (!name || (variable && variable->is_variable))
        return variable;
    if (variable) {
        gdml_fail(reader, loop, "\"%.160s\" is a constant; a loop needs a <variable>", name);
        return NULL;
    }
    if (!gdml_has_value(loop, "from")) {
        gdml_fail_unknown(reader, loop, &reader->scope->numbers, name,
                          "the variable \"%.160s\" is not defined", name);
        return NULL;
    }
    model_warn_about(
        reader->builder, WARNING_NOT_GEANT4, name, loop->source,
        "the loop's variable \"%.160s\" is not defined, which Geant4 refuses; the loop defines it", name);
    variable = gdml_define_number(reader, name, loop->source, 0);
    if (variable)
        variable->is_variable = true;
    return variable;
}

static bool read_turns(struct gdml_reader *reader, struct xml_element *loop, struct loop_range *turns)
{
    turns->variable = find_variable(reader, loop);
    if (!turns->variable || !model_inherit_fault(reader->builder, &turns->variable->definition))
        return false;
    turns->first = gdml_has_value(loop, "from") ? gdml_integer(reader, loop, "from") : turns->variable->value;
    double last = gdml_integer(reader, loop, "to");
    turns->step = gdml_has_value(loop, "step") ? gdml_integer(reader, loop, "step") : 1;
    if (gdml_failed(reader))
        return false;
    if (turns->first != round(turns->first))
        return gdml_fail(reader, loop, "the variable starts at %g, which is not a whole number",
                         turns->first);
    if (turns->step == 0 || (last - turns->first) * turns->step < 0)
        return gdml_fail(reader, loop, "a step of %.10g never gets from %.10g to %.10g", turns->step,
                         turns->first, last);
    if (!gdml_has_value(loop, "step"))
        gdml_warn(reader, WARNING_ASSUMED, loop, "there is no step, which Geant4 refuses; it is taken as 1");
    if (last < turns->first)
        gdml_warn(reader, WARNING_IGNORED, loop, "a descending loop runs no times, as in Geant4");
    turns->count = last < turns->first ? 0 : floor((last - turns->first) / turns->step) + 1;
    gdml_warn_unused_attributes(reader, loop);
    return true;
}

/* Judges by what the loops around will make of this one, so that a refusal comes before the work. */
static bool within_limits(struct gdml_reader *reader, struct xml_element *loop, double count)
{
    if (reader->all_loop_depth == GDML_MAX_LOOP_DEPTH)
        return model_stop(reader->builder, ERROR_TOO_LARGE, loop->source,
                          "<loop>: loops nest deeper than the limit of %d", GDML_MAX_LOOP_DEPTH);
    double costs[LOOP_COSTS] = {[LOOP_TURNS] = 1};
    if (count > 0)
        add_body(loop, costs);
    for (size_t i = 0; i < LOOP_COSTS; i++) {
        reader->loop_costs[i] += count * costs[i];
        if (max_of(reader->loop_costs[i], reader->outer_turns * count * costs[i]) > limits[i].most)
            return model_stop(reader->builder, ERROR_TOO_LARGE, loop->source,
                              "<loop>: loops make more than the limit of %d %s", limits[i].most,
                              limits[i].what);
    }
    return model_expect_placements(reader->builder, reader->outer_turns * count * costs[LOOP_PLACEMENTS]);
}

void gdml_loop_run(struct gdml_reader *reader, struct xml_element *loop, gdml_visit *visit, void *context)
{
    struct loop_range turns = {0};
    if (!read_turns(reader, loop, &turns) || !within_limits(reader, loop, turns.count))
        return;
    double outer_turns = reader->outer_turns;
    reader->outer_turns *= turns.count;
    reader->loop_depth++;
    reader->all_loop_depth++;
    for (long turn = 0; turn < (long)turns.count && !gdml_failed(reader); turn++) {
        turns.variable->value = turns.first + (double)turn * turns.step;
        for (struct xml_element *child = loop->first_child;
             model_may_go_on(reader->builder) && child && !gdml_failed(reader); child = child->next)
            visit(reader, child, context);
    }
    reader->loop_depth--;
    reader->all_loop_depth--;
    reader->outer_turns = outer_turns;
}

void gdml_loop_warn_of_place(struct gdml_reader *reader, const struct xml_element *loop, const char *where)
{
    model_warn_about(reader->builder, WARNING_NOT_GEANT4, where, loop->source,
                     "a <loop> inside <%.60s> is run here; Geant4 drops or refuses it", where);
}

struct child_visit {
    const struct xml_element *parent;
    gdml_visit *visit;
    void *context;
};

static void visit_child(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    const struct child_visit *walk = context;
    if (!gdml_has_tag(child, "loop")) {
        walk->visit(reader, child, walk->context);
        return;
    }
    gdml_loop_warn_of_place(reader, child, walk->parent->tag);
    gdml_loop_run(reader, child, visit_child, context);
}

void gdml_each_child(struct gdml_reader *reader, struct xml_element *parent, gdml_visit *visit, void *context)
{
    struct child_visit walk = {parent, visit, context};
    for (struct xml_element *child = parent->first_child; child && !gdml_failed(reader); child = child->next)
        visit_child(reader, child, &walk);
}
