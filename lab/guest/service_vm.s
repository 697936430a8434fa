# A whole service VM image in a boot sector. It writes a pattern and then zeros over BAR 2 of its device, reads each
# back, and gives its verdict on the second serial port, with the device's revision as its firmware version.
        .set DEVICE, 0x80010000         # the configuration address of 01:00.0
        .set COM2, 0x2f8

        .macro config register          # leaves %dx at the register's data port
        mov $DEVICE + \register, %eax
        mov $0xcf8, %dx
        out %eax, %dx
        mov $0xcfc, %dx
        .endm

        .code16
        cli
        cld
        xor %ax, %ax
        mov %ax, %ds
        lgdtl gdt_pointer
        mov %cr0, %eax
        or $1, %eax
        mov %eax, %cr0
        ljmpl $8, $flat

        .code32
flat:   mov $16, %ax
        mov %ax, %ds
        mov %ax, %es
        mov %ax, %ss
        mov $0x7c00, %esp

        config 0x08
        in %dx, %al
        add %al, revision
        config 0x18
        in %dx, %eax
        and $~0xf, %eax
        mov %eax, %ebx                  # where the BIOS has put BAR 2
        mov $-1, %eax
        out %eax, %dx
        in %dx, %eax
        and $~0xf, %eax
        neg %eax
        shr $2, %eax
        mov %eax, %ebp                  # its size, in double words
        mov %ebx, %eax
        out %eax, %dx

        mov $failure, %esi
        mov $0xa5c3e187, %eax
        call fill
        jne say
        xor %eax, %eax
        call fill
        jne say
        mov $success, %esi

say:    mov $COM2 + 5, %dx
1:      in %dx, %al                     # wait until the port takes a byte
        test $0x20, %al
        jz 1b
        mov $COM2, %dx
        lodsb
        out %al, %dx
        cmp $'\n', %al
        jne say
halt:   hlt
        jmp halt

fill:   mov %ebx, %edi
        mov %ebp, %ecx
        rep stosl
        mov %ebx, %edi
        mov %ebp, %ecx
        repe scasl
        ret

failure: .ascii "{\"scrubbed\": false, \"error\": \"it did not keep what was written\"}\n"
success: .ascii "{\"scrubbed\": true, \"verified\": \"read back\", \"firmware\": {\"version\": \"rev"
revision: .ascii "0\"}}\n"
        .balign 8
gdt:    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
        .word 23
        .long gdt

        .org 510
        .word 0xaa55
        .org 1 << 20                    # a disk with no whole cylinder does not boot
