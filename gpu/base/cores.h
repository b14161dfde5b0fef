/* How many threads can work at once. */
#pragma once

/* The cores that this process may run on, or fewer under a container's or a service's CPU quota. */
unsigned cores_available(void);
/* The tightest quota on the control groups in `membership` (as /proc/self/cgroup) and on those above them,
 * which are under `root`. In cores, rounded up; UINT_MAX if there is none. */
unsigned cores_quota(const char *membership, const char *root);
