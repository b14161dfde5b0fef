/* Holds the tracer to the point tests of inside.h.
 *
 * An answer is right if it is right for some ray or point a rounding error away: that is all that can be
 * asked at a tangent or in a face. Inside a solid, on a seam between its pieces, it leaves no choice. */
#pragma once

#include "tests/unit/gpu/rig.h"

/* Fails the test unless `got` is within `tolerance`, relative, of `want`. */
void verify_close(const char *what, double got, double want, double tolerance);
/* One ray's sum, by the probe and on every back end. */
void verify_sum(const struct rig *rig, struct test_ray ray, double want);

/* probe_solid() of the selection's volume, which has no daughters, against points along the line. */
void verify_spans(const struct rig *rig, struct test_ray line);
/* probe_ray() against points along the ray. */
void verify_track(const struct rig *rig, struct test_ray ray);
/* Every back end's image against probe_ray(), or against the point test for MEASURE_POINT. */
void verify_image(const struct rig *rig, struct camera camera, enum measure measure);

/* Random lines, lines along an axis, and lines through the points of a 10 mm grid. */
struct test_ray random_line(struct random *random, double reach);
/* Tracks of `rays` such lines, and images by each projection. */
void verify_all_round(const struct rig *rig, uint64_t seed, int rays);
/* Images along the axes and diagonals, whose rays pass through the points of a 10 mm grid. */
void verify_on_grid(const struct rig *rig);
