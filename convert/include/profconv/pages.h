/* The HTML that is more than one profile in one file. For that, write the format "html".
 * Both functions take that format's settings in `options`, which may be NULL. */
#ifndef PROFCONV_PAGES_H
#define PROFCONV_PAGES_H

#include <profconv/format.h>

/* Writes a page on how two profiles differ. Each holds stacks or samples. The similarity is that of
 * their stacks, and `ret_similarity` may be NULL. The caller commits the sink. */
PROFCONV_API struct profconv_error *
profconv_overlap_page(const struct profconv_session *session, const struct profconv_profile *base,
                      const struct profconv_profile *test,
                      const struct profconv_write_options *options, struct profconv_sink *sink,
                      double *ret_similarity);

/* Writes FOLDER/coverage/PATH.html for each source file, and then FOLDER/index.html. */
PROFCONV_API struct profconv_error *
profconv_coverage_pages(const struct profconv_session *session,
                        const struct profconv_profile *profile,
                        const struct profconv_write_options *options, const char *folder);

#endif
