/* A profiling agent: it samples its own instruction pointer, pushes the samples into the library,
 * and prints the profile. No recording is ever written. Build it with -g. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <profconv/profconv.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct profconv_error *failure = (call);                                                   \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

enum { SAMPLE_COUNT = 50 };

static uint64_t sampled[SAMPLE_COUNT];
static volatile sig_atomic_t sample_count;

/* The library allocates, so a signal handler only notes the address. */
static void on_timer(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
    uint64_t ip = registers->pc;
#else
    uint64_t ip = (uint64_t)registers->gregs[REG_RIP];
#endif
    if (sample_count < SAMPLE_COUNT)
        sampled[sample_count++] = ip;
}

__attribute__((noinline)) static void work_until_sampled(void)
{
    for (volatile unsigned state = 1; sample_count < SAMPLE_COUNT;)
        state = state * 5 + 1;
}

/* The first object that the loader lists is the program itself. */
static int find_code(struct dl_phdr_info *program, size_t size, void *data)
{
    (void)size;
    struct profconv_mapping *mapping = data;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            mapping->start = program->dlpi_addr + segment->p_vaddr;
            mapping->length = segment->p_filesz;
            mapping->offset = segment->p_offset;
        }
    }
    return 1;
}

struct agent {
    struct profconv_session *session;
    struct profconv_binary *binary;
    struct profconv_unwinder *unwinder;
    struct profconv_feed *feed;
    struct profconv_profile *counts, *profile;
    struct profconv_sink *output;
};

static struct profconv_error *push_samples(struct agent *agent)
{
    struct profconv_mapped_file file = {.path = profconv_binary_path(agent->binary)};
    struct profconv_mapping mapping = {.file = &file, .pid = getpid(), .executable = true};
    dl_iterate_phdr(find_code, &mapping);

    TRY(profconv_feed_create(agent->session, profconv_unwinder_consumer(agent->unwinder),
                             &agent->feed));
    TRY(profconv_feed_mapping(agent->feed, &mapping));
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        /* An agent with branch records or call stacks would point to them here. */
        struct profconv_sample sample = {.ip = sampled[i], .weight = 1, .pid = mapping.pid};
        TRY(profconv_feed_sample(agent->feed, &sample));
    }
    return profconv_feed_finish(agent->feed);
}

static struct profconv_error *print_profile(struct agent *agent)
{
    TRY(profconv_session_create(NULL, &agent->session));
    TRY(profconv_binary_open(agent->session, "/proc/self/exe", NULL, &agent->binary));
    const struct profconv_binary *binaries[] = {agent->binary};
    TRY(profconv_unwinder_create(agent->session, binaries, 1, NULL, &agent->unwinder));
    TRY(push_samples(agent));
    TRY(profconv_unwinder_finish(agent->unwinder));

    agent->counts = profconv_unwinder_take_counts(agent->unwinder, 0);
    TRY(profconv_symbolize(agent->session, agent->binary, agent->counts, NULL, &agent->profile));
    TRY(profconv_refine(agent->session, agent->profile, agent->binary, agent->counts, NULL));

    struct profconv_write_options options;
    PROFCONV_INIT(options);
    options.text = true;
    TRY(profconv_sink_open_file("-", &agent->output));
    TRY(profconv_profile_write(agent->session, agent->profile, &options, agent->output));
    return profconv_sink_commit(agent->output);
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct itimerval every_millisecond = {{0, 1000}, {0, 1000}};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &every_millisecond, NULL);
    work_until_sampled();

    struct agent agent = {0};
    struct profconv_error *error = print_profile(&agent);
    int status = error != NULL;
    if (error)
        (void)fprintf(stderr, "%s\n", profconv_error_message(error));
    profconv_error_destroy(error);
    profconv_sink_close(agent.output);
    profconv_profile_destroy(agent.profile);
    profconv_profile_destroy(agent.counts);
    profconv_feed_destroy(agent.feed);
    profconv_unwinder_destroy(agent.unwinder);
    profconv_binary_close(agent.binary);
    profconv_session_destroy(agent.session);
    return status;
}
