#include "server/formats/gdml/operands.h"

#include <stdlib.h>

static struct gdml_solid *solid_of(const struct gdml_operand *operand)
{
    return (struct gdml_solid *)operand->solid.target;
}

void gdml_operand_read(struct gdml_reader *reader, struct xml_element *element, const char *tag,
                       const char *attribute, struct gdml_operand *operand)
{
    struct name_buffer buffer;
    const char *name = gdml_name(reader, element, attribute, &buffer);
    operand->tag = tag;
    operand->solid = model_refer_to(name ? model_names_get(&reader->solids, name) : NULL, element->source);
    if (operand->solid.target)
        model_inherit_fault(reader->builder, operand->solid.target);
    else if (name)
        operand->solid.name = model_keep_string(reader->builder, name);
}

static void make_boolean(struct gdml_reader *reader, struct shape *shape, enum shape_kind kind,
                         const struct gdml_operand *operands, size_t count)
{
    struct operand *made = calloc(count, sizeof *made);
    for (size_t i = 0; made && i < count; i++)
        made[i] = (struct operand){solid_of(&operands[i])->solid.shape, operands[i].to_parent};
    if (model_allocated(reader->builder, made))
        shape_make_boolean(reader->builder, shape, kind, made, count);
    free(made);
}

void gdml_operands_combine(struct gdml_reader *reader, struct shape *shape, enum shape_kind kind,
                           const struct gdml_operand *operands, size_t count)
{
    if (gdml_failed(reader))
        return;
    size_t ready = 0;
    while (ready < count && solid_of(&operands[ready]) && !solid_of(&operands[ready])->waiting)
        ready++;
    if (ready == count) {
        make_boolean(reader, shape, kind, operands, count);
        return;
    }
    struct gdml_waiting_boolean waiting = {
        kind,  shape->type, model_keep(reader->builder, operands, count, sizeof *operands),
        count, ready,       false};
    reader->waiting = model_keep(reader->builder, &waiting, 1, sizeof waiting);
}

/* The next operand that waits itself. NULL once all are complete, or with a fault pending. */
static struct gdml_solid *next_to_complete(struct gdml_reader *reader, struct gdml_solid *solid)
{
    for (struct gdml_waiting_boolean *boolean = solid->waiting; boolean->ready < boolean->count;
         boolean->ready++) {
        struct gdml_operand *operand = &boolean->operands[boolean->ready];
        const struct xml_element *element = GDML_ELEMENT_AT(operand->tag, operand->solid.source);
        const char *name = operand->solid.name;
        if (name)
            operand->solid.target = model_names_get(&reader->solids, name);
        struct gdml_solid *inner = solid_of(operand);
        if (!inner)
            gdml_fail_unknown(reader, element, &reader->solids, name, "the solid \"%.160s\" is not defined",
                              name);
        else if (inner->waiting && inner->waiting->is_open)
            gdml_fail(reader, element, "the solid \"%.160s\" cannot be made of itself",
                      inner->solid.definition.name);
        else if (inner->waiting)
            return inner;
        else if (model_inherit_fault(reader->builder, &inner->solid.definition) && name)
            gdml_warn(reader, WARNING_NOT_GEANT4, element,
                      "\"%.160s\" is defined only later, which Geant4 refuses", name);
        if (gdml_failed(reader))
            break;
    }
    return NULL;
}

static void complete(struct gdml_reader *reader, struct gdml_solid *solid)
{
    const struct gdml_waiting_boolean *boolean = solid->waiting;
    struct shape shape = {.type = boolean->type};
    if (!gdml_failed(reader))
        make_boolean(reader, &shape, boolean->kind, boolean->operands, boolean->count);
    model_add_solid(reader->builder, &solid->solid, &shape);
    model_end_definition(reader->builder, &solid->solid.definition);
    solid->waiting = NULL;
}

/* A depth-first search, with a stack of its own: a chain may be many thousands long. */
void gdml_operands_resolve(struct gdml_reader *reader)
{
    ARRAY(struct gdml_solid *) stack = {0};
    for (size_t i = 0; i < reader->solids.all.count && !gdml_failed(reader); i++) {
        struct gdml_solid *next = (struct gdml_solid *)reader->solids.all.items[i];
        if (!next->waiting)
            continue;
        do {
            if (next && !model_allocated(reader->builder, ARRAY_PUSH(stack, next)))
                break;
            struct gdml_solid *solid = stack.items[stack.count - 1];
            solid->waiting->is_open = true;
            reader->builder->owner = (struct model_owner){solid->waiting->type, solid->solid.definition.name};
            next = next_to_complete(reader, solid);
            if (!next)
                complete(reader, stack.items[--stack.count]);
        } while (stack.count > 0 && !reader->builder->stopped);
    }
    free((void *)stack.items);
}
