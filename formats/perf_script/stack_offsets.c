#include "perf_script/stack_offsets.h"

enum {
    MOST_VOTERS = 32,        /* of the samples of each chunk */
    NEAR = 16 << 10,         /* from a branch's target to a frame in the same function */
    LONGEST_CALL = 7,        /* bytes */
    MOST_REGIONS = 8192,     /* that are searched in one space */
    MOST_CANDIDATES = 65536, /* that are remembered */
};

/* What speaks for a candidate. Each outweighs all below it. */
enum evidence {
    IN_FILE_OF_CALLEE = 1 << 0,
    FOLLOWS_CALL = 1 << 1,
    MAY_FOLLOW_CALL = 1 << 2,
    IN_BRANCH_RECORDS = 1 << 3,
    IN_NAMED_FILE = 1 << 4,
};

void pc_rebaser_deinit(struct pc_rebaser *rebaser)
{
    free(rebaser->file_regions.items);
    pc_offsets_deinit(&rebaser->offsets);
    free(rebaser->candidates.items);
}

/* perf prints true addresses for the kernel and for memory that no file backs. */
static bool is_printed_as_offset(const struct profconv_mapping *mapping)
{
    return mapping && mapping->pid != PROFCONV_KERNEL && !pc_is_anonymous(mapping->file);
}

static bool is_true_address(const struct profconv_address_space *space, uint64_t frame)
{
    const struct profconv_mapping *mapping = profconv_address_space_find(space, frame).mapping;
    return frame >> 63 || (mapping && !is_printed_as_offset(mapping));
}

static uint64_t address_of(const struct profconv_mapping *mapping, uint64_t offset)
{
    return offset - mapping->offset + mapping->start;
}

static bool holds_offset(struct profconv_region region, uint64_t offset)
{
    uint64_t address = address_of(region.mapping, offset);
    return address >= region.first && address <= region.last;
}

static struct profconv_error *list_file_regions(struct pc_rebaser *rebaser,
                                                const struct profconv_address_space *space)
{
    if (space == rebaser->listed_space)
        return NULL;
    rebaser->listed_space = space;
    rebaser->file_regions.count = 0;
    struct profconv_region region = {.last = UINT64_MAX};
    for (int i = 0; i == 0 || (i < MOST_REGIONS && region.last < UINT64_MAX); i++) {
        region = profconv_address_space_find(space, region.last + 1);
        if (is_printed_as_offset(region.mapping))
            PC_TRY(pc_vector_push(&rebaser->file_regions, region));
    }
    return NULL;
}

static bool is_near(uint64_t a, uint64_t b)
{
    return pc_max(a, b) - pc_min(a, b) < NEAR;
}

/* Adds 1 if `value` could be an offset, and -1 if it could be an address. */
static struct profconv_error *vote(struct pc_rebaser *rebaser,
                                   const struct profconv_address_space *space, uint64_t value,
                                   int64_t *votes)
{
    bool may_be_offset = false;
    PC_TRY(list_file_regions(rebaser, space));
    for (size_t i = 0; i < rebaser->file_regions.count; i++)
        may_be_offset |= holds_offset(rebaser->file_regions.items[i], value);
    *votes += may_be_offset - (profconv_address_space_find(space, value).mapping != NULL);
    return NULL;
}

/* `frame` is the sample's first that lies in a file, and so is near its newest branch. */
static struct profconv_error *vote_on_stack(struct pc_rebaser *rebaser,
                                            const struct profconv_sample *sample, uint64_t frame,
                                            int64_t *votes)
{
    if (sample->branch_count) {
        uint64_t target = sample->branches[0].to;
        const struct profconv_mapping *mapping =
            profconv_address_space_find(sample->space, target).mapping;
        if (is_printed_as_offset(mapping) || is_near(frame, target)) {
            *votes += is_near(frame, target) ? -1 : is_near(address_of(mapping, frame), target);
            return NULL;
        }
    }
    return vote(rebaser, sample->space, frame, votes);
}

static struct profconv_error *vote_on_branches(struct pc_rebaser *rebaser,
                                               const struct profconv_sample *sample, int64_t *votes)
{
    if (sample->branch_count == 0 || is_true_address(sample->space, sample->branches[0].to))
        return NULL;
    if (!profconv_address_space_find(sample->space, sample->branches[0].to).mapping)
        return vote(rebaser, sample->space, sample->branches[0].to, votes);
    --*votes;
    return NULL;
}

struct profconv_error *pc_rebaser_judge(struct pc_rebaser *rebaser, const struct pc_draft *draft,
                                        struct pc_offset_evidence *evidence)
{
    for (size_t i = 0; i < pc_min(draft->samples.count, MOST_VOTERS); i++)
        PC_TRY(vote_on_branches(rebaser, &draft->samples.items[i], &evidence->in_branches));

    int64_t votes = 0;
    for (size_t i = 0, voters = 0; i < draft->samples.count && voters < MOST_VOTERS; i++) {
        const struct profconv_sample *sample = &draft->samples.items[i];
        uint32_t depth = 0;
        while (depth < sample->stack_depth && is_true_address(sample->space, sample->stack[depth]))
            depth++;
        if (depth == sample->stack_depth)
            continue;
        PC_TRY(vote_on_stack(rebaser, sample, sample->stack[depth], &votes));
        voters++;
    }
    if (votes)
        evidence->in_stacks = votes > 0;
    return NULL;
}

static struct profconv_error *find_candidates(struct pc_rebaser *rebaser, struct pc_offset_key key,
                                              struct pc_offset_entry **ret)
{
    *ret = pc_offsets_find(&rebaser->offsets, key);
    if (*ret)
        return NULL;
    if (rebaser->offsets.count + rebaser->candidates.count > MOST_CANDIDATES) {
        pc_offsets_clear(&rebaser->offsets);
        rebaser->candidates.count = 0;
    }
    PC_TRY(pc_offsets_add(&rebaser->offsets, key, ret));
    (*ret)->first = rebaser->candidates.count;
    if (is_true_address(key.space, key.offset))
        return NULL;

    const struct profconv_trace_consumer *consumer = rebaser->consumer;
    PC_TRY(list_file_regions(rebaser, key.space));
    for (size_t i = 0; i < rebaser->file_regions.count; i++) {
        struct profconv_region region = rebaser->file_regions.items[i];
        if (!holds_offset(region, key.offset))
            continue;
        struct pc_frame_candidate candidate = {
            region.mapping, address_of(region.mapping, key.offset), PROFCONV_UNKNOWN};
        if (consumer->follows_call)
            PC_TRY(consumer->follows_call(consumer->data, rebaser->worker, region.mapping,
                                          candidate.address, &candidate.follows_call));
        PC_TRY(pc_vector_push(&rebaser->candidates, candidate));
        (*ret)->count++;
    }
    return NULL;
}

/* One frame, and what is known around it. */
struct frame {
    const struct profconv_sample *sample;
    struct pc_text detail;
    bool is_leaf; /* outside the kernel, and so not a return address */
    struct pc_frame_candidate callee;
};

/* The records do not say which branch is a call. One that leads to the callee's function is. */
static bool is_in_branch_records(const struct frame *frame, uint64_t address)
{
    const struct profconv_sample *sample = frame->sample;
    if (frame->is_leaf)
        return sample->branch_count && is_near(address, sample->branches[0].to);
    bool is_found = false;
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        is_found |= address - sample->branches[i].from - 1 < LONGEST_CALL &&
                    frame->callee.address - sample->branches[i].to < NEAR;
    }
    return is_found;
}

static unsigned evidence_for(const struct frame *frame, const struct pc_frame_candidate *candidate)
{
    unsigned evidence = 0;
    if (pc_text_find(frame->detail, candidate->mapping->file->path))
        evidence |= IN_NAMED_FILE;
    if (frame->is_leaf || candidate->follows_call != PROFCONV_NO) {
        evidence |= MAY_FOLLOW_CALL;
        evidence |= is_in_branch_records(frame, candidate->address) ? IN_BRANCH_RECORDS : 0;
    }
    if (!frame->is_leaf && candidate->follows_call == PROFCONV_YES)
        evidence |= FOLLOWS_CALL;
    if (frame->callee.mapping && frame->callee.mapping->file == candidate->mapping->file)
        evidence |= IN_FILE_OF_CALLEE;
    return evidence;
}

/* Among equals, the file that was mapped first, which is the program itself. */
static const struct pc_frame_candidate *choose(const struct frame *frame,
                                               const struct pc_frame_candidate *candidates,
                                               size_t count, bool *ret_is_guess)
{
    const struct pc_frame_candidate *best = candidates;
    unsigned most = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        unsigned evidence = evidence_for(frame, &candidates[i]);
        bool is_earlier = candidates[i].mapping->file->index < best->mapping->file->index;
        if (evidence > most || (evidence == most && is_earlier)) {
            best = &candidates[i];
            most = evidence;
        }
    }
    *ret_is_guess = count > 1 && most < IN_BRANCH_RECORDS;
    return best;
}

/* `next` only moves forward, as frames are visited in order. */
static struct pc_text detail_of(const struct pc_parsed_chunk *parsed, size_t frame, size_t *next)
{
    const struct pc_frame_detail *details = parsed->frame_details.items;
    while (*next < parsed->frame_details.count && details[*next].frame < frame)
        ++*next;
    bool has_detail = *next < parsed->frame_details.count && details[*next].frame == frame;
    return has_detail ? details[*next].text : (struct pc_text){0};
}

struct profconv_error *pc_rebase_stacks(struct pc_rebaser *rebaser, struct pc_parsed_chunk *parsed)
{
    struct pc_draft *draft = &parsed->draft;
    size_t next_detail = 0;
    for (size_t i = 0; i < draft->samples.count; i++) {
        struct profconv_sample *sample = &draft->samples.items[i];
        struct frame frame = {.sample = sample, .is_leaf = true};
        for (uint32_t depth = 0; depth < sample->stack_depth; depth++) {
            size_t index = (size_t)(sample->stack - draft->frames.items) + depth;
            uint64_t *value = &draft->frames.items[index];
            struct pc_offset_entry *entry = NULL;
            PC_TRY(find_candidates(rebaser, (struct pc_offset_key){sample->space, *value}, &entry));
            if (entry->count) {
                frame.detail = detail_of(parsed, index, &next_detail);
                bool is_guess = false;
                const struct pc_frame_candidate *chosen = choose(
                    &frame, &rebaser->candidates.items[entry->first], entry->count, &is_guess);
                rebaser->guessed_frames += is_guess;
                *value = chosen->address;
                frame.callee = *chosen;
            }
            frame.is_leaf &= *value >> 63;
        }
        if (sample->stack_depth)
            sample->ip = sample->stack[0];
    }
    return NULL;
}
