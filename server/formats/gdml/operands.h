/* The operands of Booleans. A Boolean with one that is not defined yet waits until all has been read. */
#pragma once

#include "gpu/model/volumes.h"
#include "server/formats/gdml/solids.h"

struct gdml_operand {
    struct model_reference solid;
    const char *tag; /* of the element that names it, for messages */
    struct affine to_parent;
};

struct gdml_waiting_boolean {
    enum shape_kind kind;
    const char *type;
    struct gdml_operand *operands;
    size_t count, ready; /* how many, from the first on, are known to be complete */
    bool is_open;        /* its operands are being completed */
};

/* Makes `operand` the solid that the attribute names. `tag` must last. */
void gdml_operand_read(struct gdml_reader *reader, struct xml_element *element, const char *tag,
                       const char *attribute, struct gdml_operand *operand);
/* Fills the shape, or leaves the Boolean in the reader's `waiting` for gdml_solid_end(). */
void gdml_operands_combine(struct gdml_reader *reader, struct shape *shape, enum shape_kind kind,
                           const struct gdml_operand *operands, size_t count);
/* Adds each waiting Boolean to the model after its operands, or gives it a fault. */
void gdml_operands_resolve(struct gdml_reader *reader);
