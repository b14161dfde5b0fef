#include "server/formats/gdml/attributes.h"
#include "server/formats/gdml/loop.h"
#include "server/formats/gdml/materials.h"
#include "server/formats/gdml/matter.h"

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

bool take_molar_mass(struct reader *reader, struct element *child, double *molar_mass)
{
    if (!has_tag(child, "atom"))
        return false;
    *molar_mass = number_of(reader, child, "value") *
                  (unit_of(reader, child, "unit", DIMENSION_MOLAR_MASS, UNIT_GRAM) / UNIT_GRAM);
    if (*molar_mass < 0 || *molar_mass > MAX_MOLAR_MASS)
        *molar_mass =
            fail(reader, child, "%g g/mole is no molar mass; the value is multiplied by its unit attribute",
                 *molar_mass);
    else if (*molar_mass > UNLIKELY_MOLAR_MASS)
        warn(reader, WARNING_MOLAR_MASS, child,
             "this is %g g/mole, as in Geant4: the value is multiplied by its unit attribute", *molar_mass);
    return true;
}

double atomic_number_of(struct reader *reader, struct element *element)
{
    double z = number_of(reader, element, "Z");
    return z >= 0 && z <= MATTER_MAX_Z
               ? z
               : fail(reader, element, "Z is %g, not between 0 and %d", z, MATTER_MAX_Z);
}

double share_of(struct reader *reader, struct element *element)
{
    double n = number_of(reader, element, "n");
    return n >= 0 && n < MAX_SHARE
               ? n
               : fail(reader, element, "n is %g, which is %s", n, n < 0 ? "negative" : "too large");
}

static void take_part(struct reader *reader, struct element *child, void *context)
{
    struct atom_parts *parts = context;
    if (take_molar_mass(reader, child, &parts->molar_mass))
        return;
    if (!has_tag(child, "fraction")) {
        warn_unknown_element(reader, child);
        return;
    }
    const struct atom *isotope = reference_of(reader, child, "ref", &reader->isotopes, "isotope");
    double n = share_of(reader, child);
    if (!isotope)
        return;
    if (parts->z != 0 && parts->z != isotope->z)
        fail(reader, child, "its isotopes are of Z = %g and of Z = %g", parts->z, isotope->z);
    parts->z = isotope->z;
    parts->atoms += n;
    parts->mass += n * isotope->molar_mass;
}

/* Files repeat the periodic table, and only a repeat that differs is worth a word. */
static void end_atom(struct reader *reader, struct names *names, struct atom *atom)
{
    const struct atom *first = names_get(names, atom->definition.name);
    if (failed(reader) || !first || first->z != atom->z ||
        fabs(first->molar_mass - atom->molar_mass) > 1e-9 * atom->molar_mass)
        end_definition(reader, names, &atom->definition);
}

static void check_mass(struct reader *reader, const struct element *element, const struct atom *atom)
{
    if (atom->z > 0.5 && atom->molar_mass < 0.99 * atom->z)
        fail(reader, element, "its molar mass, %g g/mole, is less than its Z, %g", atom->molar_mass, atom->z);
}

void isotope_read(struct reader *reader, struct element *element)
{
    struct atom *isotope = begin_definition(reader, element, sizeof *isotope);
    if (!isotope)
        return;
    struct atom_parts parts = {0};
    isotope->z = rint(atomic_number_of(reader, element));
    double nucleons = round(min_of(fabs(number_of(reader, element, "N")), MAX_NUCLEONS));
    each_child(reader, element, take_part, &parts);
    isotope->molar_mass =
        parts.molar_mass > 0 ? parts.molar_mass : isotope_mass((int)isotope->z, (int)nucleons);
    if (isotope->molar_mass == 0 && nucleons > 0 && !failed(reader)) {
        isotope->molar_mass = nucleons;
        warn(reader, WARNING_ASSUMED, element,
             "it has no <atom> and is not tabulated; its mass is taken as N g/mole");
    }
    check_mass(reader, element, isotope);
    end_atom(reader, &reader->isotopes, isotope);
}

static void add_formula(struct reader *reader, struct element *element, const struct atom *atom)
{
    const char *formula = text_of(element, "formula");
    if (!formula || !*formula || names_get(&reader->formulas, formula))
        return;
    struct atom alias = {
        {keep_string(reader, formula), element->source, reader->fault}, atom->z, atom->molar_mass};
    struct atom *kept = keep(reader, &alias, 1, sizeof alias);
    if (!reader->stopped)
        allocated(reader, names_put(&reader->formulas, &kept->definition));
}

void element_use_natural(struct reader *reader, const struct constituent *natural)
{
    reader->natural_in_use[(int)natural->z] = true;
}

static const struct constituent *natural_in_use(const struct reader *reader, const char *name)
{
    const struct constituent *natural = element_by_symbol(name, stem_length(name));
    return natural && reader->natural_in_use[(int)natural->z] ? natural : NULL;
}

/* Of two elements with one name the first is used, and that may be a natural one. */
static void yield_to_natural(struct reader *reader, const struct element *element, struct atom *atom)
{
    const struct constituent *natural = natural_in_use(reader, atom->definition.name);
    if (!natural || failed(reader) || names_get(&reader->elements, atom->definition.name))
        return;
    if (atom->z != natural->z || fabs(atom->molar_mass / natural->molar_mass - 1) > SAME_MASS)
        warn(reader, WARNING_DUPLICATE_NAME, element,
             "an earlier material has the natural element of this name, so that is used (Z = %g, A = %g), as "
             "in "
             "Geant4; give this one another name",
             natural->z, natural->molar_mass);
    atom->z = natural->z;
    atom->molar_mass = natural->molar_mass;
}

void element_read(struct reader *reader, struct element *element)
{
    struct atom *atom = begin_definition(reader, element, sizeof *atom);
    if (!atom)
        return;
    struct atom_parts parts = {0};
    atom->z = atomic_number_of(reader, element);
    each_child(reader, element, take_part, &parts);
    atom->molar_mass = parts.molar_mass;
    const struct constituent *natural = element_by_z(lrint(atom->z));
    if (parts.atoms > 0) {
        atom->z = parts.z;
        atom->molar_mass = parts.mass / parts.atoms;
    } else if (parts.z > 0) {
        fail(reader, element, "the fractions of its isotopes are all 0");
    } else if (atom->molar_mass == 0 && natural && !failed(reader)) {
        atom->molar_mass = natural->molar_mass;
        warn(reader, WARNING_ASSUMED, element,
             "it has no <atom>, which Geant4 refuses; its natural mass is used");
    }
    if (atom->z <= 0.5)
        atom->z = 0;
    check_mass(reader, element, atom);
    add_formula(reader, element, atom);
    yield_to_natural(reader, element, atom);
    end_atom(reader, &reader->elements, atom);
}

bool element_find(struct reader *reader, const char *name, struct constituent *found)
{
    const struct atom *atom = names_get(&reader->elements, name);
    if (!atom && !natural_in_use(reader, name))
        atom = names_get(&reader->formulas, name);
    if (atom) {
        inherit(reader, &atom->definition);
        *found = (struct constituent){atom->z, atom->molar_mass, 1};
        return true;
    }
    const struct constituent *natural = element_by_symbol(name, stem_length(name));
    if (!natural)
        return false;
    element_use_natural(reader, natural);
    *found = *natural;
    return true;
}
