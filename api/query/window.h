/* The window and the size of an image, where the request leaves them open. */
#pragma once

#include "gpu/job.h"

/* Sets the window of a parallel or cone-beam camera so that it shows a box, with a small margin. */
void window_around(struct camera *camera, struct bounds box);
/* Fills in the width, the height or both, where they are 0, for a ratio of width to height. */
void window_complete_size(double size[2], double ratio);
/* Widens the window until the camera's pixels are square and its edges are round numbers. */
void window_square_pixels(struct camera *camera);
