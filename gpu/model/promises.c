#include "gpu/model/promises.h"

#include <string.h>

/* Any more are not compared with each other, which takes quadratic time. */
enum { COMPARED = 2000 };

#define PROMISE(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return #condition;                                                                               \
    } while (0)

static uint64_t edge_hash(uint64_t from, uint64_t to)
{
    uint64_t hash = (from << 32 | to) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static const char *check_mesh(const struct shape *shape)
{
    const uint32_t *corners = shape->mesh.triangles;
    uint64_t unmatched_edges = 0;
    for (size_t i = 0; i < 3 * shape->mesh.triangle_count; i++) {
        uint32_t from = corners[i], to = corners[i - i % 3 + (i + 1) % 3];
        PROMISE(from < shape->mesh.vertex_count);
        unmatched_edges += edge_hash(from, to) - edge_hash(to, from);
    }
    PROMISE(shape->mesh.triangle_count >= 4 && unmatched_edges == 0);
    return NULL;
}

static bool is_wedge(struct wedge phi, unsigned sides)
{
    return isfinite(phi.start) && phi.delta > 0 && phi.delta <= 2 * PI && sides <= MODEL_MAX_SIDES &&
           (sides == 0 || phi.delta / sides < PI);
}

static const char *check_stacked(const struct shape *shape)
{
    if (shape->kind == SHAPE_POLYCONE) {
        const struct zplane *planes = shape->polycone.planes;
        PROMISE(is_wedge(shape->polycone.phi, shape->polycone.sides) && shape->polycone.count >= 2);
        for (size_t i = 0; i < shape->polycone.count; i++)
            PROMISE(0 <= planes[i].rmin && planes[i].rmin <= planes[i].rmax &&
                    (i == 0 || planes[i - 1].z <= planes[i].z));
    } else if (shape->kind == SHAPE_OUTLINE) {
        PROMISE(is_wedge(shape->outline.phi, shape->outline.sides) && shape->outline.count >= 3);
        for (size_t i = 0; i < shape->outline.count; i++)
            PROMISE(shape->outline.points[i].x >= 0);
    } else {
        const struct xtru_section *sections = shape->xtru.sections;
        PROMISE(shape->xtru.count >= 3 && shape->xtru.section_count >= 2);
        for (size_t i = 0; i < shape->xtru.section_count; i++)
            PROMISE(sections[i].scale >= 0 && (i == 0 || sections[i - 1].z <= sections[i].z));
    }
    return NULL;
}

static const char *check_boolean(const struct shape *shape, size_t index)
{
    PROMISE(shape->boolean.count > 0);
    for (size_t i = 0; i < shape->boolean.count; i++)
        PROMISE(shape->boolean.operands[i].shape < index &&
                isnormal(affine_determinant(&shape->boolean.operands[i].to_parent)));
    return NULL;
}

static const char *check_quadric(const struct shape *shape)
{
    if (shape->kind == SHAPE_ELTUBE)
        PROMISE(shape->eltube.x > 0 && shape->eltube.y > 0 && shape->eltube.z > 0);
    if (shape->kind == SHAPE_ELLIPSOID)
        PROMISE(-shape->ellipsoid.semi_axes.z <= shape->ellipsoid.z_min &&
                shape->ellipsoid.z_max <= shape->ellipsoid.semi_axes.z);
    if (shape->kind == SHAPE_ELCONE)
        PROMISE(0 < shape->elcone.half_z && shape->elcone.half_z <= shape->elcone.z_apex);
    if (shape->kind == SHAPE_PARABOLOID)
        PROMISE(shape->paraboloid.r_low >= 0 && shape->paraboloid.r_high >= 0 &&
                shape->paraboloid.half_z > 0);
    if (shape->kind == SHAPE_HYPE)
        PROMISE(0 <= shape->hype.rmin && shape->hype.rmin <= shape->hype.rmax && shape->hype.half_z > 0);
    return NULL;
}

const char *model_broken_shape_promise(const struct shape *shape, size_t index)
{
    PROMISE(shape->name && shape->type);
    switch (shape->kind) {
    case SHAPE_BOX:
        PROMISE(shape->box.x > 0 && shape->box.y > 0 && shape->box.z > 0);
        return NULL;
    case SHAPE_ARB8:
        PROMISE(shape->arb8.half_z > 0);
        for (int i = 0; i < 8; i++)
            PROMISE(isfinite(shape->arb8.corners[i].x + shape->arb8.corners[i].y));
        return NULL;
    case SHAPE_CUT_TUBE:
        PROMISE(0 <= shape->cut_tube.rmin && shape->cut_tube.rmin < shape->cut_tube.rmax);
        PROMISE(is_wedge(shape->cut_tube.phi, 0) && shape->cut_tube.low.z < 0 && 0 < shape->cut_tube.high.z);
        return NULL;
    case SHAPE_SPHERE:
        PROMISE(0 <= shape->sphere.rmin && shape->sphere.rmin < shape->sphere.rmax);
        PROMISE(is_wedge(shape->sphere.phi, 0) && 0 <= shape->sphere.theta_min);
        PROMISE(shape->sphere.theta_min < shape->sphere.theta_max && shape->sphere.theta_max <= PI);
        return NULL;
    case SHAPE_TORUS:
        PROMISE(is_wedge(shape->torus.phi, 0) && 0 <= shape->torus.rmin);
        PROMISE(shape->torus.rmin < shape->torus.rmax && shape->torus.rmax <= shape->torus.rtor);
        return NULL;
    case SHAPE_POLYCONE:
    case SHAPE_OUTLINE:
    case SHAPE_XTRU:
        return check_stacked(shape);
    case SHAPE_MESH:
        return check_mesh(shape);
    case SHAPE_UNION:
    case SHAPE_SUBTRACTION:
    case SHAPE_INTERSECTION:
        return check_boolean(shape, index);
    default:
        return check_quadric(shape);
    }
}

static const char *check_material(const struct model *model, size_t index)
{
    const struct material *material = &model->materials.items[index];
    double mass = 0;
    for (size_t i = 0; i < material->constituent_count; i++)
        mass += material->constituents[i].mass_fraction;
    PROMISE(material->constituent_count == 0 || fabs(mass - 1) < 1e-6);
    if (material->density == 0)
        PROMISE(isinf(material->x0) && isinf(material->lambda));
    else if (material->constituent_count == 0)
        PROMISE(isnan(material->x0) && isnan(material->lambda));
    else
        PROMISE(material->density > 0 && isnormal(material->x0) && material->x0 > 0 && material->lambda > 0);
    for (size_t i = 0; i < index && index < COMPARED; i++)
        PROMISE(strcmp(model->materials.items[i].name, material->name) != 0);
    return NULL;
}

static const char *check_imprints(const struct model *model, uint32_t index)
{
    const struct volume *mother = &model->volumes.items[index];
    uint32_t at = 0;
    while (at < mother->daughter_count) {
        uint32_t first = mother->first_daughter + at;
        const struct placement *parts = &model->placements.items[first];
        uint32_t volume = model_next_daughter(model, index, &at)->volume;
        PROMISE(at <= mother->daughter_count && model_is_assembly(model, volume) == (parts->imprint != 0));
        const struct volume *assembly = &model->volumes.items[volume];
        for (uint32_t i = 0; parts->imprint && i < assembly->daughter_count; i++)
            PROMISE(assembly->first_daughter + i < first && parts[i].imprint == parts->imprint &&
                    parts[i].volume == model->placements.items[assembly->first_daughter + i].volume);
    }
    return NULL;
}

static const char *check_volume(const struct model *model, size_t index)
{
    const struct volume *volumes = model->volumes.items, *volume = &volumes[index];
    PROMISE(volume->shape < model->shapes.count && volume->material < model->materials.count);
    PROMISE(volume->principal < model->volumes.count &&
            volumes[volume->principal].principal == volume->principal);
    PROMISE(strcmp(volumes[volume->principal].name, volume->name) == 0);
    PROMISE((size_t)volume->first_daughter + volume->daughter_count <= model->placements.count);
    PROMISE(model_is_assembly(model, index) == (volume->material == model_named_materials(model)));
    if (index >= COMPARED)
        return NULL;
    for (size_t i = 0; i < index; i++)
        PROMISE(volumes[i].principal == volume->principal || strcmp(volumes[i].name, volume->name) != 0);
    /* The builder writes daughters first, which also shows that no volume contains itself. */
    for (size_t i = 0; i < volume->daughter_count; i++) {
        const struct placement *placement = &model->placements.items[volume->first_daughter + i];
        PROMISE(placement->volume < index && isfinite(vec3_length(placement->to_mother.shift)));
        PROMISE(fabs(fabs(affine_determinant(&placement->to_mother)) - 1) < 1e-9);
    }
    return check_imprints(model, index);
}

const char *model_broken_promise(const struct model *model)
{
    const char *broken = NULL;
    PROMISE(model->world < model->volumes.count);
    for (size_t i = 0; !broken && i < model->shapes.count; i++)
        broken = model_broken_shape_promise(&model->shapes.items[i], i);
    for (size_t i = 0; !broken && i < model->materials.count; i++)
        broken = check_material(model, i);
    for (size_t i = 0; !broken && i < model->volumes.count; i++)
        broken = check_volume(model, i);
    return broken;
}
