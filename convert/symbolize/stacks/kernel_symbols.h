/* The kernel's functions where there is no vmlinux, from its own list of symbols. */
#ifndef PC_SYMBOLIZE_STACKS_KERNEL_SYMBOLS_H
#define PC_SYMBOLIZE_STACKS_KERNEL_SYMBOLS_H

#include "symbolize/stacks/symbol_names.h"
#include "unwind/targets.h"

/* Fills zeroed `names` by the addresses of the recording, from the list that perf has kept for the
 * kernel's build ID, or else from /proc/kallsyms if that very build is running. It stays empty
 * where neither can be read. */
struct profconv_error *pc_kernel_symbols_read(const struct profconv_session *session,
                                              const struct pc_file *kernel,
                                              struct pc_symbol_names *names);

#endif
