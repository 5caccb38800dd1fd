#include "pages/drawing.h"

#include "support/text/canonical_name.h"
#include "support/text/demangle.h"
#include "support/text/put_name.h"
#include "support/text/short_names.h"

enum { GRAY = 0, WARM_TONES = 6 };

void pc_drawing_deinit(struct pc_drawing *drawing)
{
    pc_call_tree_deinit(&drawing->tree);
    pc_buffer_deinit(&drawing->names);
    free(drawing->name_starts);
}

static struct profconv_error *spell_names(struct pc_drawing *drawing)
{
    const struct pc_names *names = &drawing->stacks->names;
    PC_BUFFER(spelled);
    PC_CLEANUP(pc_short_names_deinit) struct pc_short_names short_names = {0};
    PC_TRY(pc_short_names_init(&short_names, names, NULL));
    PC_TRY(pc_new(&drawing->name_starts, pc_names_count(names) + 1));
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        if (pc_has_unique_suffix(text))
            text = pc_text_of_name(pc_short_name(&short_names, pc_public_name(names, name)));
        spelled.used = 0;
        if (!text.bytes)
            pc_put_name(&spelled, names, name);
        else
            pc_put_demangled(&spelled, text.length ? text : pc_text_of("(unnamed)"));
        pc_put_printable(&drawing->names, pc_buffer_text(&spelled).bytes, spelled.used);
        drawing->name_starts[name + 1] = drawing->names.used;
    }
    PC_TRY(pc_sink_check(&spelled));
    return pc_sink_check(&drawing->names);
}

struct profconv_error *pc_drawing_init(const struct profconv_session *session,
                                       struct pc_drawing *drawing,
                                       const struct pc_call_stacks *stacks)
{
    *drawing = (struct pc_drawing){.stacks = stacks};
    if (stacks->unit_count == 0)
        return pc_error(EMPTY, "there is no stack to draw");
    PC_TRY(pc_call_tree_init(&drawing->tree, stacks, stacks->main_unit));
    if (!drawing->tree.total[PC_NO_CONTEXT])
        PC_TRY(pc_unless_forced(
            session, pc_error(EMPTY, "the stacks weigh nothing, so there is none to draw")));
    return spell_names(drawing);
}

unsigned pc_tone_of(const struct pc_drawing *drawing, pc_name function)
{
    if (pc_is_unknown_code(drawing->stacks, function))
        return GRAY;
    return 1 + (unsigned)(pc_text_hash(pc_drawn_name(drawing, function)) % WARM_TONES);
}
