/* What the two flame graphs, of SVG and of HTML, have in common. */
#ifndef PC_PAGES_DRAWING_H
#define PC_PAGES_DRAWING_H

#include "model/call_stacks/call_tree.h"

/* Zeroed it is empty. */
struct pc_drawing {
    const struct pc_call_stacks *stacks;
    struct pc_call_tree tree; /* in the main unit */
    struct profconv_sink names;
    size_t *name_starts; /* a function's name runs from its entry to the next */
};

/* Refuses stacks that weigh nothing. Needs pc_drawing_deinit even after an error. */
struct profconv_error *pc_drawing_init(const struct profconv_session *session,
                                       struct pc_drawing *drawing,
                                       const struct pc_call_stacks *stacks);
void pc_drawing_deinit(struct pc_drawing *drawing);

/* Demangled and printable. */
static inline struct pc_text pc_drawn_name(const struct pc_drawing *drawing, pc_name function)
{
    const char *names = pc_buffer_text(&drawing->names).bytes;
    return pc_text_between(names + drawing->name_starts[function],
                           names + drawing->name_starts[function + 1]);
}

/* The N of the class "tone-N" in colors.css. A function has the same in every picture. */
unsigned pc_tone_of(const struct pc_drawing *drawing, pc_name function);

#endif
