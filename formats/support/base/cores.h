/* How many threads the process can keep running. */
#ifndef PC_SUPPORT_BASE_CORES_H
#define PC_SUPPORT_BASE_CORES_H

#include <stdint.h>

/* The cores that it may run on, or fewer under a container's quota of processor time. */
uint32_t pc_usable_cores(void);

/* The tightest quota on the groups that the file `membership` names, in the form of
 * /proc/self/cgroup, and on their parents up to `root`. In cores, rounded up; UINT32_MAX for none.
 */
uint32_t pc_quota_of_cores(const char *membership, const char *root);

#endif
