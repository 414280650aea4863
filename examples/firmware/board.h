// QEMU's mps2-an386, a Cortex-M4F. Its console and its files are the host's, through semihosting.
#pragma once

#include <stddef.h>
#include <stdint.h>

void board_print(const char* text);
void board_print_number(uint64_t number);
// Prints both, and ends the emulator with status 1.
__attribute__((noreturn)) void board_fail(const char* what, const char* subject);

// These end the program where they fail.
int board_open(const char* path);
void board_read(int file, size_t offset, void* bytes, size_t count);
void board_close(int file);
void board_save(const char* path, const void* bytes, size_t count);

// Since the start, to within 40. It needs QEMU's -icount shift=0.
uint64_t board_instructions(void);
// The most that the stack has held.
size_t board_stack_bytes(void);
