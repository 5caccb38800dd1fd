/* record [-n SAMPLES] [-s SAMPLES_PER_STOP] [-g] -o FILE -- PROGRAM...
 *
 * Stands in for `perf record -b [-g]` on an x86-64 machine without branch-record hardware. It stops
 * the program's first thread now and then, and steps it one instruction at a time. Stepping is
 * slow, so one stop may give many samples, a few branches apart. A program that ends is run again.
 */
#include "recording_file.h"

#include <Zydis/Zydis.h>
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUN_MICROSECONDS = 500, BRANCHES_BETWEEN_SAMPLES = 3, MAX_STEPS_PER_BRANCH = 1000 };

struct recorder {
    struct recording_file file;
    long samples_left, samples_per_stop;
    ZydisDecoder decoder;
    pid_t pid;
    struct user_regs_struct registers;
    struct sample sample;
};

static size_t read_memory(pid_t pid, uint64_t address, void *buffer, size_t size)
{
    struct iovec ours = {buffer, size};
    struct iovec theirs = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t got = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

/* False once the program has ended. */
static bool wait_for_stop(struct recorder *self)
{
    int status = 0;
    if (waitpid(self->pid, &status, 0) < 0)
        err(1, "waitpid");
    if (WIFSTOPPED(status))
        return ptrace(PTRACE_GETREGS, self->pid, NULL, &self->registers) == 0;
    if (status != 0)
        errx(1, "the program failed");
    self->pid = 0;
    return false;
}

/* Whether the instruction at `from` jumped, given where the program is now. */
static bool has_jumped(const struct recorder *self, uint64_t from)
{
    uint64_t distance = self->registers.rip - from;
    if (distance == 0 || distance > ZYDIS_MAX_INSTRUCTION_LENGTH)
        return distance != 0; /* a string instruction repeats in place */
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = read_memory(self->pid, from, code, sizeof code);
    ZydisDecodedInstruction instruction;
    return ZYAN_SUCCESS(
               ZydisDecoderDecodeInstruction(&self->decoder, NULL, code, size, &instruction)) &&
           (instruction.length != distance || instruction.meta.category == ZYDIS_CATEGORY_CALL ||
            instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR);
}

static bool step_to_next_branch(struct recorder *self)
{
    for (int steps = 0; steps < MAX_STEPS_PER_BRANCH; steps++) {
        uint64_t from = self->registers.rip;
        if (ptrace(PTRACE_SINGLESTEP, self->pid, NULL, NULL) != 0 || !wait_for_stop(self))
            return false;
        if (!has_jumped(self, from))
            continue;
        struct perf_branch_entry *branches = self->sample.branches;
        memmove(branches + 1, branches, (BRANCH_DEPTH - 1) * sizeof *branches);
        branches[0] =
            (struct perf_branch_entry){.from = from, .to = self->registers.rip, .predicted = 1};
        return true;
    }
    return false;
}

static void take_sample(struct recorder *self)
{
    struct sample *sample = &self->sample;
    sample->frames[0] = self->registers.rip;
    sample->frame_count = 1;
    uint64_t frame[2] = {self->registers.rbp}; /* the caller's frame, and the return address */
    size_t size = sizeof frame;
    while (self->file.has_stacks && sample->frame_count < MAX_FRAMES &&
           read_memory(self->pid, frame[0], frame, size) == size)
        sample->frames[sample->frame_count++] = frame[1];
    recording_file_add_sample(&self->file, sample);
    self->samples_left--;
}

static void sample_one_stop(struct recorder *self)
{
    for (long taken = 0; taken < self->samples_per_stop && self->samples_left; taken++) {
        for (int due = taken ? BRANCHES_BETWEEN_SAMPLES : BRANCH_DEPTH; due; due--) {
            if (!step_to_next_branch(self))
                return;
        }
        take_sample(self);
    }
}

static bool run_for(struct recorder *self, useconds_t microseconds)
{
    ptrace(PTRACE_CONT, self->pid, NULL, NULL);
    usleep(microseconds);
    kill(self->pid, SIGSTOP);
    return wait_for_stop(self);
}

static void record_one_run(struct recorder *self, char **program)
{
    enum { LOADING_MICROSECONDS = 10000 };
    self->pid = fork();
    if (self->pid == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
        execvp(program[0], program);
    if (self->pid <= 0)
        err(1, "cannot trace %s", program[0]);
    self->file.pid = (uint32_t)self->pid;
    if (!wait_for_stop(self) || !run_for(self, LOADING_MICROSECONDS))
        errx(1, "the program ends too soon to be sampled");
    recording_file_add_mappings(&self->file);
    do
        sample_one_stop(self);
    while (self->samples_left && self->pid && run_for(self, RUN_MICROSECONDS));
    if (self->pid && kill(self->pid, SIGKILL) == 0)
        waitpid(self->pid, NULL, 0);
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
int main(int argc, char **argv)
{
    struct recorder recorder = {.samples_left = 1000, .samples_per_stop = 1};
    const char *path = NULL;
    for (int option = 0; (option = getopt(argc, argv, "n:s:go:")) != -1;) {
        if (option == 'n')
            recorder.samples_left = strtol(optarg, NULL, 10);
        else if (option == 's')
            recorder.samples_per_stop = strtol(optarg, NULL, 10);
        else if (option == 'g')
            recorder.file.has_stacks = true;
        else if (option == 'o')
            path = optarg;
        else
            return 2;
    }
    if (!path || optind == argc || recorder.samples_left < 1 || recorder.samples_per_stop < 1)
        errx(2, "usage: record [-n SAMPLES] [-s SAMPLES_PER_STOP] [-g] -o FILE -- PROGRAM...");
    ZydisDecoderInit(&recorder.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    recording_file_open(&recorder.file, path);
    while (recorder.samples_left)
        record_one_run(&recorder, argv + optind);
    recording_file_close(&recorder.file);
    return 0;
}
// NOLINTEND(concurrency-mt-unsafe)
