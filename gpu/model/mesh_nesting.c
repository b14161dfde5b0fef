/* Which shell of a mesh lies in which: a BVH of their boxes names candidates, and a ray decides. */
#include <stdlib.h>

#include "gpu/base/load_budget.h"
#include "gpu/model/mesh_shells.h"

#define BOX_SLACK 1e-9 /* of a shell's size */

/* A shell gets a BVH once it has been scanned so often that one would have paid. */
enum { SCANS_BEFORE_BVH = 32, LEAST_BVH_TRIANGLES = 64, LEAF_ITEMS = 4 };

static const struct vec3 RAY = {0.3137, 0.8191, 0.4803};

struct shell_surface {
    size_t scans;
    struct bvh bvh; /* its order holds the mesh's triangle numbers */
};

static struct bounds widened(struct bounds box, const struct mesh_shell *shell)
{
    struct vec3 slack = vec3_scale((struct vec3){1, 1, 1}, BOX_SLACK * vec3_length(bounds_half(shell->box)));
    return (struct bounds){vec3_sub(box.min, slack), vec3_add(box.max, slack)};
}

/* +1 or -1, by the way that it is wound, if the ray from the point crosses the triangle; else 0. */
static int crossing(const struct model_mesh *mesh, uint32_t triangle, struct vec3 point)
{
    const struct vec3 *vertices = mesh->vertices.items;
    const uint32_t *corners = mesh->triangles.items[triangle].corners;
    struct vec3 a = vec3_sub(vertices[corners[0]], point), b = vec3_sub(vertices[corners[1]], point);
    struct vec3 c = vec3_sub(vertices[corners[2]], point), across = vec3_cross(a, b);
    bool side = vec3_dot(across, RAY) > 0;
    if ((vec3_dot(vec3_cross(b, c), RAY) > 0) != side || (vec3_dot(vec3_cross(c, a), RAY) > 0) != side ||
        (vec3_dot(across, c) > 0) != side)
        return 0;
    return side ? 1 : -1;
}

/* The slab test. */
static bool ray_meets(struct bounds box, struct vec3 point)
{
    struct vec3 low = vec3_sub(box.min, point), high = vec3_sub(box.max, point);
    return max_of(max_of(0, low.x / RAY.x), max_of(low.y / RAY.y, low.z / RAY.z)) <=
           min_of(high.x / RAY.x, min_of(high.y / RAY.y, high.z / RAY.z));
}

static bool index_surface(const struct mesh_shells *shells, const struct mesh_shell *shell, struct bvh *bvh)
{
    const struct model_mesh *mesh = shells->mesh;
    struct bounds *boxes = malloc(shell->triangle_count * sizeof *boxes);
    uint32_t *triangles = calloc(shell->triangle_count, sizeof *triangles);
    bool ok = boxes && triangles;
    size_t count = 0;
    for (uint32_t i = shell->first_triangle; ok && i != SHELL_END; i = shells->next[i]) {
        struct bounds box = BOUNDS_EMPTY;
        for (int k = 0; k < 3; k++) {
            struct vec3 corner = mesh->vertices.items[mesh->triangles.items[i].corners[k]];
            box = bounds_union(box, (struct bounds){corner, corner});
        }
        boxes[count] = widened(box, shell);
        triangles[count++] = i;
    }
    ok = ok && bvh_build(bvh, boxes, count, LEAF_ITEMS);
    for (size_t i = 0; ok && i < count; i++)
        bvh->order[i] = triangles[bvh->order[i]];
    free(boxes);
    free(triangles);
    return ok;
}

static long winding_number(const struct shell_nesting *nesting, uint32_t index, struct vec3 point)
{
    const struct mesh_shells *shells = nesting->shells;
    const struct bvh *bvh = &nesting->surfaces[index].bvh;
    long winding = 0;
    if (bvh->nodes.count == 0)
        for (uint32_t i = shells->all.items[index].first_triangle; i != SHELL_END; i = shells->next[i])
            winding += crossing(shells->mesh, i, point);
    for (size_t at = 0; at < bvh->nodes.count;) {
        const struct bvh_build_node *node = &bvh->nodes.items[at];
        bool meets = ray_meets(node->box, point);
        at = meets ? at + 1 : node->skip;
        for (uint32_t i = 0; meets && i < node->count; i++)
            winding += crossing(shells->mesh, bvh->order[node->first + i], point);
    }
    return winding;
}

/* Sets `around` if the shell of this index encloses `inner`. */
static bool try_shell(struct shell_nesting *nesting, uint32_t index, const struct mesh_shell *inner,
                      const struct mesh_shell **around)
{
    const struct mesh_shell *shell = &nesting->shells->all.items[index];
    struct shell_surface *surface = &nesting->surfaces[index];
    if (!mesh_box_holds(widened(shell->box, shell), inner->box))
        return true;
    if (surface->scans++ == SCANS_BEFORE_BVH && shell->triangle_count >= LEAST_BVH_TRIANGLES &&
        !index_surface(nesting->shells, shell, &surface->bvh))
        return false;
    if (winding_number(nesting, index, inner->inner_point) != 0)
        *around = shell;
    return load_budget_poll();
}

static bool index_shells(struct shell_nesting *nesting)
{
    size_t count = nesting->shells->all.count;
    struct bounds *boxes = malloc(count * sizeof *boxes);
    for (size_t i = 0; boxes && i < count; i++)
        boxes[i] = widened(nesting->shells->all.items[i].box, &nesting->shells->all.items[i]);
    nesting->surfaces = calloc(count, sizeof *nesting->surfaces);
    bool ok = boxes && nesting->surfaces && bvh_build(&nesting->boxes, boxes, count, 1);
    free(boxes);
    return ok;
}

static int falling(const void *a, const void *b)
{
    return (*(const uint32_t *)a < *(const uint32_t *)b) - (*(const uint32_t *)a > *(const uint32_t *)b);
}

/* The shells before `end` whose boxes hold this one, the smallest first. */
static bool list_candidates(struct shell_nesting *nesting, uint32_t end, struct bounds box)
{
    nesting->candidates.count = 0;
    for (size_t at = 0; at < nesting->boxes.nodes.count;) {
        const struct bvh_build_node *node = &nesting->boxes.nodes.items[at];
        bool holds = mesh_box_holds(node->box, box);
        uint32_t other = node->count ? nesting->boxes.order[node->first] : end;
        at = holds ? at + 1 : node->skip;
        if (holds && other < end && !ARRAY_PUSH(nesting->candidates, other))
            return false;
    }
    if (nesting->candidates.count > 1)
        qsort(nesting->candidates.items, nesting->candidates.count, sizeof(uint32_t), falling);
    return load_budget_poll();
}

bool shell_nesting_find(struct shell_nesting *nesting, uint32_t index, const struct mesh_shell **around)
{
    const struct mesh_shell *shell = &nesting->shells->all.items[index];
    *around = NULL;
    if (index == 0)
        return true;
    /* The next larger comes first, which spares concentric shells the list of all that are around them. */
    if ((!nesting->surfaces && !index_shells(nesting)) || !try_shell(nesting, index - 1, shell, around))
        return false;
    if (!*around && !list_candidates(nesting, index - 1, shell->box))
        return false;
    for (size_t i = 0; !*around && i < nesting->candidates.count; i++)
        if (!try_shell(nesting, nesting->candidates.items[i], shell, around))
            return false;
    return true;
}

void shell_nesting_free(struct shell_nesting *nesting)
{
    for (size_t i = 0; nesting->surfaces && i < nesting->shells->all.count; i++)
        bvh_free(&nesting->surfaces[i].bvh);
    free(nesting->surfaces);
    bvh_free(&nesting->boxes);
    free(nesting->candidates.items);
}
