#include "record/x86_64/run_ahead.h"

#ifdef __x86_64__

#include "record/process.h"
#include "record/x86_64/string_instructions.h"

#include <signal.h>
#include <ucontext.h>

/* These bound the time for which a thread is held. Usual code stays far below them. */
enum { INSTRUCTIONS_PER_BRANCH = 40, LEAST_INSTRUCTIONS = 4000 };
enum { BRANCHES_PER_PAGE = 8, LEAST_PAGES = 48 };

static void on_fault(int number, siginfo_t *info, void *context)
{
    struct pc_runner *runner = ((ucontext_t *)context)->uc_stack.ss_sp;
    if (info->si_code <= 0)
        return; /* sent to the program's whole process group */
    if (runner->is_running)
        siglongjmp(runner->recovery, 1);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

struct pc_runner *pc_runner_create(void)
{
    static const int faults[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS};
    struct pc_runner *runner = pc_map_zeros(sizeof *runner);
    if (!runner || !pc_instruction_cache_init(&runner->cache))
        return NULL;
    /* A stub may have loaded the program's stack pointer. */
    if (sigaltstack(&(stack_t){.ss_sp = runner, .ss_size = sizeof runner->signal_stack}, NULL) != 0)
        return NULL;
    struct sigaction action = {.sa_sigaction = on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < PC_COUNT_OF(faults); i++) {
        sigaction(faults[i], &action, NULL);
        sigaddset(&caught, faults[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &caught, NULL);
    return runner;
}

struct burst {
    struct pc_runner *runner;
    struct pc_registers *registers;
    struct pc_page_copies *memory;
    const struct pc_instruction_ahead *last;
    uint64_t code_page;
    const uint8_t *code; /* its copy */
};

static const struct pc_instruction_ahead *fetch(struct burst *burst, uint64_t address)
{
    struct pc_code_window window = {0};
    if (!burst->code || address / PC_PAGE_SIZE != burst->code_page) {
        burst->code_page = address / PC_PAGE_SIZE;
        burst->code = pc_copy_of(burst->memory, burst->code_page * PC_PAGE_SIZE);
        if (!burst->code)
            return NULL;
    }
    size_t size = sizeof window;
    if (pc_left_in_page(address) >= size)
        memcpy(&window, burst->code + address % PC_PAGE_SIZE, sizeof window);
    else if (!pc_load(burst->memory, address, &window, size))
        size = pc_left_in_page(address);
    if (burst->last && PC_SAME_BYTES(burst->last[1].window, window))
        burst->last++;
    else
        burst->last = pc_find_instruction(&burst->runner->cache, &window);
    return burst->last->length <= size ? burst->last : NULL;
}

static uint64_t sum_of(const struct pc_instruction_ahead *instruction, const uint64_t *general)
{
    uint64_t offset = general[instruction->base] +
                      general[instruction->index] * instruction->scale +
                      (uint64_t)instruction->displacement;
    return general[instruction->segment] +
           (instruction->has_short_address ? (uint32_t)offset : offset);
}

static bool read_word(const struct burst *burst, const struct pc_instruction_ahead *instruction,
                      uint64_t *ret)
{
    *ret = sum_of(instruction, burst->registers->general);
    return !instruction->in_memory || pc_load(burst->memory, *ret, ret, sizeof *ret);
}

static bool push(const struct burst *burst, uint64_t word)
{
    return pc_store(burst->memory, burst->registers->general[PC_RSP] -= sizeof word, &word,
                    sizeof word);
}

static bool pop(const struct burst *burst, uint64_t *ret)
{
    uint64_t address = burst->registers->general[PC_RSP];
    burst->registers->general[PC_RSP] += sizeof *ret;
    return pc_load(burst->memory, address, ret, sizeof *ret);
}

static bool run_stub(const struct burst *burst, const struct pc_instruction_ahead *instruction)
{
    if (!instruction->in_memory) {
        instruction->stub();
        return true;
    }
    /* What is only written is loaded too, since a mask may leave parts of it as they are. */
    uint8_t *operand = burst->runner->cache.stubs.operand;
    uint64_t address = sum_of(instruction, burst->registers->general);
    if (!pc_load(burst->memory, address, operand, instruction->size))
        return false;
    instruction->stub();
    return !instruction->is_written || pc_store(burst->memory, address, operand, instruction->size);
}

/* An odd condition is the opposite of the one before it. */
static bool holds(unsigned condition, unsigned flags)
{
    enum { LESS = 1 << 1 };
    static const unsigned any_of[] = {PC_OVERFLOW, PC_CARRY,  PC_ZERO_FLAG, PC_CARRY | PC_ZERO_FLAG,
                                      PC_SIGN,     PC_PARITY, LESS,         LESS | PC_ZERO_FLAG};
    flags |= !(flags & PC_SIGN) != !(flags & PC_OVERFLOW) ? LESS : 0;
    return ((flags & any_of[condition / 2]) != 0) != (condition & 1);
}

enum outcome { ENDS_BURST, GOES_ON, BRANCHES };

static enum outcome if_done(bool is_done, enum outcome outcome)
{
    return is_done ? outcome : ENDS_BURST;
}

static enum outcome jump_if(const struct burst *burst,
                            const struct pc_instruction_ahead *instruction, bool is_taken)
{
    uint64_t *ip = &burst->registers->general[PC_RIP];
    return is_taken ? if_done(read_word(burst, instruction, ip), BRANCHES) : GOES_ON;
}

/* The instruction pointer is already past the instruction. */
static enum outcome execute(const struct burst *burst,
                            const struct pc_instruction_ahead *instruction)
{
    struct pc_registers *registers = burst->registers;
    uint64_t *general = registers->general;
    uint64_t word = 0;
    switch ((enum pc_operation)instruction->operation) {
    case PC_END_BURST:
        return ENDS_BURST;
    case PC_RUN_STUB:
        return if_done(run_stub(burst, instruction), GOES_ON);
    case PC_DO_NOTHING:
        return GOES_ON;
    case PC_LOAD_ADDRESS:
        general[instruction->destination] = sum_of(instruction, general);
        return GOES_ON;
    case PC_PUSH:
        return if_done(read_word(burst, instruction, &word) && push(burst, word), GOES_ON);
    case PC_POP:
        if (!instruction->in_memory)
            return if_done(pop(burst, &general[instruction->base]), GOES_ON);
        return if_done(pop(burst, &word) && pc_store(burst->memory, sum_of(instruction, general),
                                                     &word, sizeof word),
                       GOES_ON);
    case PC_LEAVE:
        general[PC_RSP] = general[PC_RBP];
        return if_done(pop(burst, &general[PC_RBP]), GOES_ON);
    case PC_JUMP:
        return jump_if(burst, instruction, true);
    case PC_JUMP_IF:
        return jump_if(burst, instruction, holds(instruction->condition, registers->flags));
    case PC_JUMP_IF_NO_COUNT:
        return jump_if(burst, instruction, general[PC_RCX] == 0);
    case PC_CALL:
        word = general[PC_RIP];
        return if_done(read_word(burst, instruction, &general[PC_RIP]) && push(burst, word),
                       BRANCHES);
    case PC_RETURN:
        return if_done(pop(burst, &general[PC_RIP]), BRANCHES);
    case PC_SET_DIRECTION:
        registers->counts_down = instruction->condition;
        return GOES_ON;
    case PC_CLEAR_VECTORS:
        for (size_t i = 0; i < 16; i++)
            memset(registers->vectors[i] + instruction->size, 0,
                   (size_t)PC_VECTOR_SIZE - instruction->size);
        return GOES_ON;
    default:
        return if_done(pc_run_string_instruction(instruction, registers, burst->memory), GOES_ON);
    }
}

static void follow(struct pc_runner *runner, unsigned limit, pc_branch_fn *visit, void *data)
{
    struct burst burst = {runner, pc_runner_registers(runner), &runner->memory, .last = NULL};
    uint64_t *ip = &burst.registers->general[PC_RIP];
    unsigned since_branch = 0;
    for (size_t left = LEAST_INSTRUCTIONS + (size_t)limit * INSTRUCTIONS_PER_BRANCH; left && limit;
         left--) {
        uint64_t address = *ip;
        const struct pc_instruction_ahead *instruction = fetch(&burst, address);
        if (!instruction)
            return;
        *ip += instruction->length;
        enum outcome outcome = execute(&burst, instruction);
        if (outcome == ENDS_BURST)
            return;
        if (outcome == GOES_ON) {
            since_branch++;
            continue;
        }
        visit(data, &(struct pc_taken_branch){{address, *ip},
                                              instruction->operation,
                                              address + instruction->length,
                                              since_branch});
        since_branch = 0;
        limit--;
    }
}

void pc_run_ahead(struct pc_runner *runner, pid_t tid, const struct user_regs_struct *registers,
                  unsigned limit, pc_branch_fn *visit, void *data)
{
    static const uint32_t usual_mxcsr = 0x1f80;
    struct pc_registers *copy = pc_runner_registers(runner);
    if (!pc_read_registers(tid, registers, &runner->cache.stubs.layout, copy))
        return;
    pc_page_copies_reset(&runner->memory, tid, LEAST_PAGES + limit / BRANCHES_PER_PAGE);
    if (sigsetjmp(runner->recovery, 1) == 0) {
        runner->is_running = true;
        __asm__ volatile("fxrstor64 %0"
                         :
                         : "m"(pc_runner_registers(runner)->extended)
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                           "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory");
        follow(runner, limit, visit, data);
    }
    runner->is_running = false;
    __asm__ volatile("fninit; ldmxcsr %0" : : "m"(usual_mxcsr) : "memory");
}

#endif
