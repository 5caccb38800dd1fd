/* Running ahead against the truth: the same thread, stepped one instruction at a time. */
#include "testing.h"

#include <stdio.h>

#ifdef __x86_64__

#include "record/process.h"
#include "record/x86_64/run_ahead.h"

#include <immintrin.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BURST = 400, BURSTS = 6, ITEMS = 64 };

/* A sanitizer's own code reads the clock and touches many pages. */
#define WORKLOAD __attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CALLS_LIBC false
#else
#define CALLS_LIBC true
#endif

static _Thread_local uint64_t seed = 1;
static volatile uint64_t kept;

WORKLOAD uint64_t next(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed >> 17;
}

/* Makes the path depend on a value. */
WORKLOAD void branch_on(uint64_t value)
{
    if (__builtin_parityll(value))
        kept += value;
}

WORKLOAD int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

WORKLOAD void scalar_code(void)
{
    uint64_t a = next();
    int64_t b = (int64_t)next() - (int64_t)a;
    switch (a % 7) {
    case 0:
        branch_on((uint64_t)(b / ((int64_t)(a & 0xff) + 1)));
        break;
    case 1:
        branch_on((uint64_t)((pc_uint128)a * a >> 60));
        break;
    case 2:
        branch_on(__builtin_bswap64(a) >> __builtin_ctzll(a | 64));
        break;
    case 3:
        branch_on(__builtin_mul_overflow(b, b, &b) ? 1 : (uint64_t)b);
        break;
    case 4:
        branch_on((uint64_t)((long double)a / 3.7L + (long double)(b & 0xffff)));
        break;
    case 5:
        branch_on((uint64_t)(sin((double)a) * 1000 + 1000));
        break;
    default:
        __asm__("addb %h1, %b0; adcq %1, %0; rclq $3, %0; jrcxz 1f; stc; sbbw %w1, %w0; 1:"
                : "+Q"(a)
                : "Q"(b), "c"(a & 1)
                : "cc");
        branch_on(a);
    }
}

WORKLOAD void library_code(void)
{
    static char text[400];
    int numbers[8];
    for (size_t i = 0; i < PC_COUNT_OF(numbers); i++)
        numbers[i] = (int)(next() % 1000);
    qsort(numbers, PC_COUNT_OF(numbers), sizeof *numbers, by_value);
    int length =
        snprintf(text, sizeof text, "%*d %g", numbers[0] % 200, numbers[3], numbers[5] / 7.0);
    memmove(text + 3, text, (size_t)length + 1);
    branch_on(strlen(text) + strcspn(text, "789") + (strstr(text, "5 ") != NULL));
}

WORKLOAD void sse_code(void)
{
    __m128i a = _mm_set_epi64x((long long)next(), (long long)next());
    __m128i mixed = _mm_madd_epi16(_mm_shuffle_epi32(a, 0x1b), a);
    __m128 roots = _mm_sqrt_ps(_mm_cvtepi32_ps(mixed));
    branch_on((uint64_t)_mm_movemask_epi8(mixed));
    if (_mm_cvtss_f32(roots) > 20000)
        branch_on((uint64_t)_mm_movemask_ps(_mm_cmpunord_ps(roots, roots)));
}

__attribute__((target("avx2,fma"))) WORKLOAD void avx_code(void)
{
    static int table[ITEMS];
    int *at = table + next() % (ITEMS - 8);
    __m256i mask = _mm256_set_epi64x((long long)next() << 20, 0, (long long)next() << 20, -1);
    __m256i old = _mm256_loadu_si256((const void *)at);
    _mm256_maskstore_epi32(at, mask, _mm256_add_epi32(_mm256_permute4x64_epi64(old, 0x4e), mask));
    __m256 real = _mm256_cvtepi32_ps(old);
    branch_on((uint64_t)_mm256_movemask_ps(_mm256_fmsub_ps(real, real, _mm256_set1_ps(1e17F))));
}

__attribute__((target("avx512f,avx512bw"))) WORKLOAD void avx512_code(void)
{
    static int table[ITEMS];
    int *at = table + next() % (ITEMS - 16);
    __m512i sum = _mm512_add_epi32(_mm512_loadu_si512(at), _mm512_set1_epi32((int)next()));
    __asm__("vmovdqa64 %0, %%zmm29; vpaddd %1%{1to16%}, %%zmm29, %%zmm20; vprold $5, %%zmm20, %0"
            : "+v"(sum)
            : "m"(table[5])
            : "xmm20", "xmm29");
    _mm512_mask_compressstoreu_epi32(at, (__mmask16)next(), sum);
    branch_on(_mm512_cmplt_epi8_mask(sum, _mm512_setzero_si512()));
}

WORKLOAD void vector_code(void)
{
    sse_code();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        avx_code();
    if (__builtin_cpu_supports("avx512bw"))
        avx512_code();
}

WORKLOAD void string_code(void)
{
    static _Alignas(4096) unsigned char bytes[2 * 4096];
    unsigned char *to = bytes + 4080 + next() % 24; /* around the end of a page */
    const unsigned char *from = bytes + 4080 + next() % 24;
    uint64_t count = next() % 9;
    uint64_t value = next();
    bool is_below = false;
#define STRING(code)                                                                               \
    __asm__ volatile(code                                                                          \
                     : "+D"(to), "+S"(from), "+c"(count), "+a"(value), "=@ccb"(is_below)           \
                     :                                                                             \
                     : "memory")
    switch (next() % 7) {
    case 0: // NOLINT(bugprone-branch-clone): it does not read the instructions
        STRING("rep movsb; clc");
        break;
    case 1:
        STRING("rep movsq; movsw; clc");
        break;
    case 2:
        STRING("std; rep movsl; cld; clc");
        break;
    case 3:
        STRING("rep stosl; stosb; clc");
        break;
    case 4:
        STRING("clc; repe cmpsb; jl 1f; lodsl; 1:");
        break;
    case 5:
        STRING("lodsb; clc; repne scasb");
        break;
    default:
        STRING("cmpsw; jo 1f; jp 1f; lodsw; 1:");
    }
    branch_on(count + value + is_below + *to + *from);
}

WORKLOAD void atomic_code(void)
{
    static uint64_t counter;
    static _Alignas(16) pc_uint128 pair;
    uint64_t expected = __atomic_add_fetch(&counter, next(), __ATOMIC_SEQ_CST) ^ (next() & 1);
    branch_on(__atomic_compare_exchange_n(&counter, &expected, next(), false, __ATOMIC_SEQ_CST,
                                          __ATOMIC_SEQ_CST));
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    branch_on(__atomic_exchange_n(&counter, expected, __ATOMIC_SEQ_CST));
    branch_on(__atomic_fetch_or(&counter, next(), __ATOMIC_SEQ_CST));
    uint64_t low = next() & 1;
    uint64_t high = 0;
    __asm__ volatile("lock cmpxchg16b %2"
                     : "+a"(low), "+d"(high), "+m"(pair)
                     : "b"(next() & 1), "c"(0L)
                     : "cc");
    branch_on(low);
}

struct point {
    struct profconv_branch branch;
    uint64_t general[PC_GENERAL_REGISTERS];
};

struct trial {
    struct pc_runner *runner;
    pid_t pid;
    struct user_regs_struct registers;
    size_t count;
    struct point points[BURST];
};

static void note_point(void *data, const struct pc_taken_branch *taken)
{
    struct trial *trial = data;
    struct point *point = &trial->points[trial->count++];
    point->branch = taken->branch;
    memcpy(point->general, pc_runner_registers(trial->runner)->general, sizeof point->general);
}

static void wait_for_trap(struct trial *trial)
{
    int status = 0;
    assert_int_equal(waitpid(trial->pid, &status, 0), trial->pid);
    assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
    assert_int_equal(ptrace(PTRACE_GETREGS, trial->pid, NULL, &trial->registers), 0);
}

static struct trial *start_trial(void (*workload)(void))
{
    struct trial *trial = NULL;
    assert_ok(pc_new(&trial, 1));
    trial->pid = fork();
    if (trial->pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(1);
        for (int i = 0; i < 1000; i++) /* binds the symbols that it needs */
            library_code(), scalar_code();
        __asm__ volatile("int3");
        for (;;)
            workload();
    }
    assert_non_null(trial->runner = pc_runner_create());
    wait_for_trap(trial);
    assert_int_equal(ptrace(PTRACE_SETOPTIONS, trial->pid, NULL, (long)PTRACE_O_EXITKILL), 0);
    return trial;
}

static void end_trial(struct trial *trial)
{
    kill(trial->pid, SIGKILL);
    waitpid(trial->pid, NULL, 0);
    free(trial);
}

static void run_ahead(struct trial *trial)
{
    trial->count = 0;
    pc_run_ahead(trial->runner, trial->pid, &trial->registers, BURST, note_point, trial);
}

static struct profconv_branch step_to_branch(struct trial *trial)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (;;) {
        uint64_t from = trial->registers.rip;
        uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
        ZydisDecodedInstruction instruction;
        assert_true(pc_read_memory(trial->pid, from, code, sizeof code));
        assert_true(ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code, sizeof code, &instruction)));
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, trial->pid, NULL, NULL), 0);
        wait_for_trap(trial);
        uint64_t to = trial->registers.rip;
        /* A string instruction repeats in place. */
        if ((to != from && to != from + instruction.length) ||
            instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
            return (struct profconv_branch){from, to};
    }
}

static void assert_true_bursts(void (*workload)(void))
{
    struct trial *trial = start_trial(workload);
    for (int burst = 0; burst < BURSTS; burst++) {
        run_ahead(trial);
        for (size_t i = 0; i < trial->count; i++) {
            struct profconv_branch branch = step_to_branch(trial);
            const struct user_regs_struct *r = &trial->registers;
            const uint64_t general[] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
                                        r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
                                        r->r12, r->r13, r->r14, r->r15};
            assert_int_equal(trial->points[i].branch.from, branch.from);
            assert_int_equal(trial->points[i].branch.to, branch.to);
            assert_memory_equal(trial->points[i].general, general, sizeof general);
        }
        assert_int_equal(trial->count, BURST);
    }
    end_trial(trial);
}

TEST(scalar_bursts_are_true)
{
    assert_true_bursts(scalar_code);
}

TEST(vector_bursts_are_true)
{
    assert_true_bursts(vector_code);
}

TEST(string_bursts_are_true)
{
    assert_true_bursts(string_code);
}

TEST(atomic_bursts_are_true)
{
    assert_true_bursts(atomic_code);
}

TEST(bursts_in_the_c_library_are_true)
{
    if (!CALLS_LIBC)
        skip();
    assert_true_bursts(library_code);
}

static uint8_t *shared; /* a page of code, and then one of data */

/* Runs ahead through CODE and a jump back to it, with the data in RDI and zeros elsewhere. */
static size_t branches_after(struct trial *trial, const char *code, size_t size)
{
    memcpy(shared, code, size);
    memcpy(shared + size, (uint8_t[]){0xeb, (uint8_t)(-2 - (int)size)}, 2);
    trial->registers = (struct user_regs_struct){.rip = (uintptr_t)shared,
                                                 .rdi = (uintptr_t)shared + PC_PAGE_SIZE,
                                                 .rsp = (uintptr_t)shared + PC_PAGE_SIZE + 256};
    run_ahead(trial);
    return trial->count;
}

#define BRANCHES_AFTER(code) branches_after(trial, code, sizeof(code) - 1)

TEST(only_harmless_instructions_run_and_no_memory_changes)
{
    shared =
        mmap(NULL, 2 * PC_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct trial *trial = start_trial(scalar_code);
    assert_int_equal(BRANCHES_AFTER("\x0f\x05"), 0);                 /* syscall */
    assert_int_equal(BRANCHES_AFTER("\xcd\x80"), 0);                 /* int 0x80 */
    assert_int_equal(BRANCHES_AFTER("\xcc"), 0);                     /* int3 */
    assert_int_equal(BRANCHES_AFTER("\x0f\xa2"), 0);                 /* cpuid */
    assert_int_equal(BRANCHES_AFTER("\x0f\x31"), 0);                 /* rdtsc */
    assert_int_equal(BRANCHES_AFTER("\x0f\xc7\xf0"), 0);             /* rdrand eax */
    assert_int_equal(BRANCHES_AFTER("\x0f\x01\xef"), 0);             /* wrpkru */
    assert_int_equal(BRANCHES_AFTER("\xf3\x48\x0f\xae\xd0"), 0);     /* wrfsbase rax */
    assert_int_equal(BRANCHES_AFTER("\x8e\xe0"), 0);                 /* mov fs, eax */
    assert_int_equal(BRANCHES_AFTER("\x9d"), 0);                     /* popf */
    assert_int_equal(BRANCHES_AFTER("\xec"), 0);                     /* in al, dx */
    assert_int_equal(BRANCHES_AFTER("\xf3\x90"), 0);                 /* pause */
    assert_int_equal(BRANCHES_AFTER("\x0f\xae\x07"), 0);             /* fxsave [rdi] */
    assert_int_equal(BRANCHES_AFTER("\x48\x0f\xab\x07"), 0);         /* bts [rdi], rax */
    assert_int_equal(BRANCHES_AFTER("\x66\x0f\xf7\xc1"), 0);         /* maskmovdqu */
    assert_int_equal(BRANCHES_AFTER("\xc4\xe2\x69\x90\x04\x0f"), 0); /* vpgatherdd */
    assert_int_equal(BRANCHES_AFTER("\xff\x2f"), 0);                 /* jmp far [rdi] */
    assert_int_equal(BRANCHES_AFTER("\x06"), 0);                     /* none */

    assert_int_equal(BRANCHES_AFTER("\x8b\x00"), 0);         /* mov eax, [rax] */
    assert_int_equal(BRANCHES_AFTER("\xf7\xf1"), 0);         /* div ecx */
    assert_int_equal(BRANCHES_AFTER("\x31\xe4\xf7\xf4"), 0); /* xor esp, esp; div esp */

    /* Each is generated at the same address, and after faults. */
    assert_int_equal(BRANCHES_AFTER("\xf0\xff\x07"), BURST); /* lock inc dword [rdi] */
    assert_int_equal(BRANCHES_AFTER("\x57\x8f\x07"), BURST); /* push rdi; pop [rdi] */
    assert_int_equal(BRANCHES_AFTER("\xb0\x01\xaa"), BURST); /* mov al, 1; stosb */
    for (size_t i = PC_PAGE_SIZE; i < 2 * PC_PAGE_SIZE; i++)
        assert_int_equal(shared[i], 0);
    end_trial(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_bursts_are_true),
        cmocka_unit_test(vector_bursts_are_true),
        cmocka_unit_test(string_bursts_are_true),
        cmocka_unit_test(atomic_bursts_are_true),
        cmocka_unit_test(bursts_in_the_c_library_are_true),
        cmocka_unit_test(only_harmless_instructions_run_and_no_memory_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return puts("nothing is run ahead on this processor") < 0;
}

#endif
