# A kernel with one site of each kind that Linux rewrites, and the tables that list them. It is never
# run. Comments give offsets from _stext. FEATURE is the size of that field in an alternative.
        .macro function name, offset
        .org \offset
        .type \name, @function
\name:
        .endm

        .text
        .globl _stext
_stext:
        function outer, 0x100
.Lfentry:
        call __fentry__                 # 100
        nop                             # 105
.Llabel:
        jmp 1f                          # 106, a jump label
.Lnop_label:
        .byte 0x66, 0x90                # 108, another
.Lretpoline:
        cs; call __x86_indirect_thunk   # 10a, line 21
.Lstatic:
        call __SCT__work                # 110
.Lalternative:
        nop; .fill 6, 1, 0x90           # 115, line 25
1:      nop                             # 11c
        jmp outer                       # 11d
        .size outer, . - outer

        function inner, 0x200
        nop                             # 200
.Lparavirt:
        call *0(%rip)                   # 201
        cs                              # 207
.Lreturn:
        {disp32} jmp __x86_return_thunk
        .size inner, . - inner

        function __fentry__, 0x300
        ret
        function __x86_return_thunk, 0x310
        ret
        .size __x86_return_thunk, 1
        function __x86_indirect_thunk, 0x320
        ret
        function __SCT__work, 0x330
        ret
        function escape, 0x340
        jmp *%rax
        .size escape, . - escape

        .section .rodata
        .quad 0
__start_mcount_loc:
        .quad .Lfentry
__stop_mcount_loc:
__return_sites:
        .long .Lreturn - .
__return_sites_end:
__retpoline_sites:
        .long .Lretpoline - .
__retpoline_sites_end:
__start___jump_table:
        .long .Llabel - ., 1b - ., 0, 0
        .long .Lnop_label - ., 1b - ., 0, 0
__stop___jump_table:
__start_static_call_sites:
        .long .Lstatic - ., 0
__stop_static_call_sites:
__alt_instructions:
        .irp size, 5, 7                 # one nested in the other
        .long .Lalternative - ., 0
        .fill FEATURE, 1, 0x55
        .byte \size, 5
        .endr
__alt_instructions_end:
__parainstructions:
        .quad .Lparavirt
        .byte 0, 6, 0, 0, 0, 0, 0, 0
__parainstructions_end:
