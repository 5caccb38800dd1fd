#include "support/text/canonical_name.h"

struct pc_text pc_without_numbered_suffix(struct pc_text name, const char *marker)
{
    const char *dot = name.length ? memrchr(name.bytes, '.', name.length) : NULL;
    if (!dot || !pc_text_ends_with(pc_text_between(name.bytes, dot + 1), marker))
        return name;
    return pc_text_between(name.bytes, dot + 1 - strlen(marker));
}

struct pc_text pc_canonical_name(struct pc_text name)
{
    return pc_without_numbered_suffix(pc_without_numbered_suffix(name, ".llvm."), ".part.");
}

struct pc_text pc_gcc_source_name(struct pc_text name)
{
    static const char *const markers[] = {".isra.", ".constprop.", ".part.", ".lto_priv.",
                                          ".cold."};
    for (size_t before = 0; before != name.length;) {
        before = name.length;
        name.length -= pc_text_ends_with(name, ".cold") ? strlen(".cold") : 0;
        for (size_t i = 0; i < PC_COUNT_OF(markers); i++)
            name = pc_without_numbered_suffix(name, markers[i]);
    }
    return name;
}

bool pc_has_unique_suffixes(const struct pc_names *names)
{
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (pc_has_unique_suffix(pc_name_text(names, name)))
            return true;
    }
    return false;
}
