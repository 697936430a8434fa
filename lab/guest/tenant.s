# A whole tenant in a 64 KiB firmware image. It prints, in hex, the first and the last 16 bytes of the
# device memory that it was given, then writes its secret (if it has one) over both, and halts.
        .set ROM, 0xffff0000
        .set MEMORY, 0xc0000000
        .set DEVICE, 0x80002800         # the configuration address of 00:05.0
        .set COM1, 0x3f8

        .macro config register          # leaves %dx at the register's data port
        mov $DEVICE + \register, %eax
        mov $0xcf8, %dx
        out %eax, %dx
        mov $0xcfc, %dx
        .endm

        .macro poke register, value
        config \register
        mov $\value, %eax
        out %eax, %dx
        .endm

        .macro print character
        mov $\character, %al
        out %al, %dx
        .endm

        .code16
start:  cli
        lgdtl %cs:gdt_pointer
        mov %cr0, %eax
        or $1, %eax
        mov %eax, %cr0
        ljmpl $8, $ROM + flat

        .code32
flat:   mov $16, %ax
        mov %ax, %ds
        mov %ax, %es
        mov %ax, %ss
        mov $0x8000, %esp

        poke 0x18, 0xffffffff           # BAR 2 answers with its size
        in %dx, %eax
        and $~0xf, %eax
        neg %eax
        lea MEMORY - 16(%eax), %ebp     # the last 16 bytes
        poke 0x18, MEMORY
        poke 0x1c, 0
        poke 0x04, 2                    # memory decoding on

        mov $COM1, %dx
        mov $MEMORY, %edi
        call visit
        mov %ebp, %edi
        call visit
        print '\n'
halt:   hlt
        jmp halt

visit:  xor %ecx, %ecx
1:      movzbl (%edi, %ecx), %ebx
        mov %ebx, %eax
        shr $4, %eax
        mov ROM + digits(%eax), %al
        out %al, %dx
        and $0xf, %ebx
        mov ROM + digits(%ebx), %al
        out %al, %dx
        inc %ecx
        cmp $16, %ecx
        jne 1b
        mov $ROM + secret, %esi
        cmpb $0, (%esi)
        je 2f
        rep movsb
2:      print ' '
        ret

secret: .ascii "<tenant  secret>"
digits: .ascii "0123456789abcdef"
        .balign 8
gdt:    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
        .word 23
        .long ROM + gdt

        .org 0xfff0                     # the reset vector
        .code16
        jmp start
        .org 0x10000
