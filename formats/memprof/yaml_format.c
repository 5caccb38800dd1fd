/* The descriptor of memprof-yaml. */
#include "memprof/yaml.h"
#include "registry.h"

static struct profconv_error *write_yaml(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink)
{
    (void)options;
    pc_heap_warn_of_histograms(session, from->heap);
    return pc_memprof_yaml_print(session, from->heap, PC_YAML_FOR_EDITING, sink);
}

const struct profconv_format pc_format_memprof_yaml = {
    .size = sizeof(struct profconv_format),
    .name = "memprof-yaml",
    .description = "heap profile as YAML",
    .extensions = (const char *const[]){".yaml", ".yml", NULL},
    .kinds = PROFCONV_HEAP,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = pc_memprof_yaml_probe,
    .read = pc_memprof_yaml_read,
    .write = write_yaml,
};
