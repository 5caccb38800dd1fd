/* A trace as text that tests can compare. */
#ifndef TRACE_LISTING_H
#define TRACE_LISTING_H

#include "testing.h"

#include <profconv/format.h>

/* A consumer that appends one line for each sample:
 *
 *     pid 7 x3 /app+1010 [/app+1010 /lib+20] /app+1000>/app+1008 99>/app+1000
 *
 * These are its process if known, its weight if not 1, its address, stack and branches. An address
 * is a file and an offset where it is mapped. Lost and unreadable samples get lines of their own.
 */
struct profconv_trace_consumer listing_consumer(struct profconv_sink *listing);

/* Empties `listing` and reads a trace into it. `options` may be NULL. */
struct profconv_error *list_trace(const struct profconv_session *session, struct pc_text bytes,
                                  const struct profconv_read_options *options,
                                  struct profconv_sink *listing);

/* Reads a trace without fail, and checks its listing and, in part, its messages. "" is for none. */
void assert_trace(struct pc_text bytes, const char *listing, const char *message);

#endif
