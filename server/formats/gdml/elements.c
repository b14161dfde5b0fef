#include "gpu/model/matter.h"
#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"

#define UNLIKELY_MOLAR_MASS 1e6 /* g/mol */
#define MAX_MOLAR_MASS 1e25
#define MAX_NUCLEONS 1e6
#define MAX_SHARE 1e30
#define SAME_MASS 5e-3 /* files round their masses */

/* What the children of an <isotope> or <element> say. */
struct atom_parts {
    double molar_mass;
    double z, atoms, mass; /* of the isotopes */
};

bool gdml_take_molar_mass(struct gdml_reader *reader, struct xml_element *child, double *molar_mass)
{
    if (!gdml_has_tag(child, "atom"))
        return false;
    *molar_mass = gdml_number(reader, child, "value") *
                  (gdml_unit(reader, child, "unit", DIMENSION_MOLAR_MASS, UNIT_GRAM) / UNIT_GRAM);
    if (*molar_mass < 0 || *molar_mass > MAX_MOLAR_MASS)
        *molar_mass = gdml_fail(reader, child,
                                "%g g/mole is no molar mass; the value is multiplied by its unit attribute",
                                *molar_mass);
    else if (*molar_mass > UNLIKELY_MOLAR_MASS)
        gdml_warn(reader, WARNING_MOLAR_MASS, child,
                  "this is %g g/mole, as in Geant4: the value is multiplied by its unit attribute",
                  *molar_mass);
    return true;
}

double gdml_atomic_number(struct gdml_reader *reader, struct xml_element *element)
{
    double z = gdml_number(reader, element, "Z");
    return z >= 0 && z <= MATTER_MAX_Z
               ? z
               : gdml_fail(reader, element, "Z is %g, not between 0 and %d", z, MATTER_MAX_Z);
}

double gdml_share(struct gdml_reader *reader, struct xml_element *element)
{
    double n = gdml_number(reader, element, "n");
    return n >= 0 && n < MAX_SHARE
               ? n
               : gdml_fail(reader, element, "n is %g, which is %s", n, n < 0 ? "negative" : "too large");
}

static void take_part(struct gdml_reader *reader, struct xml_element *child, void *context)
{
    struct atom_parts *parts = context;
    if (gdml_take_molar_mass(reader, child, &parts->molar_mass))
        return;
    if (!gdml_has_tag(child, "fraction")) {
        gdml_warn_unknown_element(reader, child);
        return;
    }
    const struct gdml_atom *isotope = gdml_reference(reader, child, "ref", &reader->isotopes, "isotope");
    double n = gdml_share(reader, child);
    if (!isotope)
        return;
    if (parts->z != 0 && parts->z != isotope->z)
        gdml_fail(reader, child, "its isotopes are of Z = %g and of Z = %g", parts->z, isotope->z);
    parts->z = isotope->z;
    parts->atoms += n;
    parts->mass += n * isotope->molar_mass;
}

/* Files repeat the periodic table, and only a repeat that differs is worth a word. */
static void end_atom(struct gdml_reader *reader, struct model_names *names, struct gdml_atom *atom)
{
    const struct gdml_atom *first = model_names_get(names, atom->definition.name);
    if (gdml_failed(reader) || !first || first->z != atom->z ||
        fabs(first->molar_mass - atom->molar_mass) > 1e-9 * atom->molar_mass)
        gdml_end_definition(reader, names, &atom->definition);
}

static void check_mass(struct gdml_reader *reader, const struct xml_element *element,
                       const struct gdml_atom *atom)
{
    if (atom->z > 0.5 && atom->molar_mass < 0.99 * atom->z)
        gdml_fail(reader, element, "its molar mass, %g g/mole, is less than its Z, %g", atom->molar_mass,
                  atom->z);
}

void gdml_isotope_read(struct gdml_reader *reader, struct xml_element *element)
{
    struct gdml_atom *isotope = gdml_begin_definition(reader, element, sizeof *isotope);
    if (!isotope)
        return;
    struct atom_parts parts = {0};
    isotope->z = rint(gdml_atomic_number(reader, element));
    double nucleons = round(min_of(fabs(gdml_number(reader, element, "N")), MAX_NUCLEONS));
    gdml_each_child(reader, element, take_part, &parts);
    isotope->molar_mass =
        parts.molar_mass > 0 ? parts.molar_mass : matter_isotope_mass((int)isotope->z, (int)nucleons);
    if (isotope->molar_mass == 0 && nucleons > 0 && !gdml_failed(reader)) {
        isotope->molar_mass = nucleons;
        gdml_warn(reader, WARNING_ASSUMED, element,
                  "it has no <atom> and is not tabulated; its mass is taken as N g/mole");
    }
    check_mass(reader, element, isotope);
    end_atom(reader, &reader->isotopes, isotope);
}

static void add_formula(struct gdml_reader *reader, struct xml_element *element, const struct gdml_atom *atom)
{
    const char *formula = gdml_text(element, "formula");
    if (!formula || !*formula || model_names_get(&reader->formulas, formula))
        return;
    struct gdml_atom alias = {
        {model_keep_string(reader->builder, formula), element->source, reader->builder->fault},
        atom->z,
        atom->molar_mass};
    struct gdml_atom *kept = model_keep(reader->builder, &alias, 1, sizeof alias);
    if (!reader->builder->stopped)
        model_allocated(reader->builder, model_names_put(&reader->formulas, &kept->definition));
}

/* Geant4 gives an element that has neither a formula nor isotopes the symbol of its Z. */
static void note_symbol(struct gdml_reader *reader, struct xml_element *element, const struct gdml_atom *atom,
                        bool has_isotopes)
{
    const char *formula = gdml_text(element, "formula");
    const struct constituent *natural = formula && *formula
                                            ? matter_element_by_symbol(formula, strlen(formula))
                                        : has_isotopes ? NULL
                                                       : matter_element_by_z(lrint(atom->z));
    if (natural && !gdml_failed(reader) && !reader->symbol_holders[(int)natural->z])
        reader->symbol_holders[(int)natural->z] = model_keep(reader->builder, atom, 1, sizeof *atom);
}

void gdml_element_use_natural(struct gdml_reader *reader, const struct constituent *natural)
{
    reader->natural_in_use[(int)natural->z] = true;
}

static const struct constituent *natural_in_use(const struct gdml_reader *reader, const char *name)
{
    const struct constituent *natural = matter_element_by_symbol(name, model_stem_length(name));
    return natural && reader->natural_in_use[(int)natural->z] ? natural : NULL;
}

/* Of two elements with one name the first is used, and that may be a natural one. */
static void yield_to_natural(struct gdml_reader *reader, const struct xml_element *element,
                             struct gdml_atom *atom)
{
    const struct constituent *natural = natural_in_use(reader, atom->definition.name);
    if (!natural || gdml_failed(reader) || model_names_get(&reader->elements, atom->definition.name))
        return;
    if (atom->z != natural->z || fabs(atom->molar_mass / natural->molar_mass - 1) > SAME_MASS)
        gdml_warn(
            reader, WARNING_DUPLICATE_NAME, element,
            "an earlier material has the natural element of this name, so that is used (Z = %g, A = %g), as "
            "in "
            "Geant4; give this one another name",
            natural->z, natural->molar_mass);
    atom->z = natural->z;
    atom->molar_mass = natural->molar_mass;
}

void gdml_element_read(struct gdml_reader *reader, struct xml_element *element)
{
    struct gdml_atom *atom = gdml_begin_definition(reader, element, sizeof *atom);
    if (!atom)
        return;
    struct atom_parts parts = {0};
    atom->z = gdml_atomic_number(reader, element);
    gdml_each_child(reader, element, take_part, &parts);
    atom->molar_mass = parts.molar_mass;
    const struct constituent *natural = matter_element_by_z(lrint(atom->z));
    if (parts.atoms > 0) {
        atom->z = parts.z;
        atom->molar_mass = parts.mass / parts.atoms;
    } else if (parts.z > 0) {
        gdml_fail(reader, element, "the fractions of its isotopes are all 0");
    } else if (atom->molar_mass == 0 && natural && !gdml_failed(reader)) {
        atom->molar_mass = natural->molar_mass;
        gdml_warn(reader, WARNING_ASSUMED, element,
                  "it has no <atom>, which Geant4 refuses; its natural mass is used");
    }
    if (atom->z <= 0.5)
        atom->z = 0;
    check_mass(reader, element, atom);
    add_formula(reader, element, atom);
    note_symbol(reader, element, atom, parts.atoms > 0);
    yield_to_natural(reader, element, atom);
    end_atom(reader, &reader->elements, atom);
}

/* Geant4 takes the first element with the symbol. That is followed unless it is another kind of atom. */
static void heed_symbol_holder(struct gdml_reader *reader, const struct xml_element *element,
                               const char *symbol, const struct gdml_atom *holder, struct constituent *found)
{
    if (holder->z == found->z &&
        fabs(holder->molar_mass - found->molar_mass) <= SAME_MASS * found->molar_mass)
        found->molar_mass = holder->molar_mass;
    else
        gdml_warn(
            reader, WARNING_NOT_GEANT4, element,
            "\"%.160s\" is read as Z = %g, A = %g; Geant4 would take the element \"%.160s\" (Z = %g, A = %g) "
            "for it, because that has no formula; give it one",
            symbol, found->z, found->molar_mass, holder->definition.name, holder->z, holder->molar_mass);
}

bool gdml_element_find(struct gdml_reader *reader, const struct xml_element *element, const char *name,
                       struct constituent *found)
{
    const struct gdml_atom *atom = model_names_get(&reader->elements, name), *holder = NULL;
    const struct constituent *natural = atom ? NULL : matter_element_by_symbol(name, model_stem_length(name));
    if (!atom && !natural_in_use(reader, name)) {
        atom = model_names_get(&reader->formulas, name);
        holder = natural ? reader->symbol_holders[(int)natural->z] : NULL;
    }
    if (!atom && !natural)
        return false;
    *found = atom ? (struct constituent){atom->z, atom->molar_mass, 1} : *natural;
    if (atom && !model_inherit_fault(reader->builder, &atom->definition))
        return true;
    if (holder)
        heed_symbol_holder(reader, element, name, holder, found);
    else if (!atom)
        gdml_element_use_natural(reader, natural);
    return true;
}
