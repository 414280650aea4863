#include "board.h"

#include <string.h>

int main(void);

// From board.ld.
extern uint32_t data_in_flash[], data_begin[], data_end[], bss_begin[], bss_end[], stack_begin[], stack_end[];

// Semihosting: the emulator, or a debugger, serves a request at this breakpoint.

enum { OPEN = 0x01, CLOSE = 0x02, PRINT = 0x04, WRITE = 0x05, READ = 0x06, SEEK = 0x0A, EXIT = 0x20 };
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_ENDED = 0x20026 };

static int ask_host(int request, const void* arguments) {
  register int r0 __asm__("r0") = request;
  register const void* r1 __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

__attribute__((noreturn)) static void quit(int status) {
  for (;;) ask_host(EXIT, (uintptr_t[]){APPLICATION_ENDED, (uintptr_t)status});
}

void board_print(const char* text) { ask_host(PRINT, text); }

void board_print_number(uint64_t number) {
  char digits[21] = {0};
  char* first = digits + sizeof digits - 1;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  board_print(first);
}

void board_fail(const char* what, const char* subject) {
  board_print(what);
  board_print(subject);
  board_print("\n");
  quit(1);
}

static int open_as(const char* path, uintptr_t mode) {
  const int file = ask_host(OPEN, (uintptr_t[]){(uintptr_t)path, mode, strlen(path)});
  if (file < 0) board_fail("cannot open ", path);
  return file;
}

int board_open(const char* path) { return open_as(path, MODE_READ); }

void board_close(int file) { ask_host(CLOSE, &file); }

// READ and WRITE give the number of bytes that are left over.
void board_read(int file, size_t offset, void* bytes, size_t count) {
  if (ask_host(SEEK, (uintptr_t[]){(uintptr_t)file, offset}) != 0 ||
      ask_host(READ, (uintptr_t[]){(uintptr_t)file, (uintptr_t)bytes, count}) != 0)
    board_fail("a file is too short", "");
}

void board_save(const char* path, const void* bytes, size_t count) {
  const int file = open_as(path, MODE_WRITE);
  if (ask_host(WRITE, (uintptr_t[]){(uintptr_t)file, (uintptr_t)bytes, count}) != 0) board_fail("cannot write ", path);
  board_close(file);
}

// Measuring. SysTick counts down at 25 MHz, and -icount shift=0 makes an instruction last a nanosecond.

#define SYSTICK_CONTROL (*(volatile uint32_t*)0xE000E010)
#define SYSTICK_RELOAD (*(volatile uint32_t*)0xE000E014)
#define SYSTICK_VALUE (*(volatile uint32_t*)0xE000E018)
#define TICKS_PER_ROUND (1u << 24)
#define INSTRUCTIONS_PER_TICK 40u
#define UNUSED_STACK 0xA5A5A5A5u

static volatile uint32_t rounds;

static void count_round(void) { ++rounds; }

uint64_t board_instructions(void) {
  uint32_t whole, left;
  do {
    whole = rounds;
    left = SYSTICK_VALUE;
  } while (whole != rounds || left == 0);  // at 0, the round may or may not have been counted
  return (((uint64_t)whole + 1) * TICKS_PER_ROUND - left) * INSTRUCTIONS_PER_TICK;
}

size_t board_stack_bytes(void) {
  const uint32_t* word = stack_begin;
  while (*word == UNUSED_STACK) ++word;
  return (size_t)(stack_end - word) * sizeof *word;
}

// Starting.

#define COPROCESSOR_ACCESS (*(volatile uint32_t*)0xE000ED88)

void reset(void) {
  COPROCESSOR_ACCESS |= 0xFu << 20;  // turns the FPU on
  __asm__ volatile("dsb; isb");
  memcpy(data_begin, data_in_flash, (size_t)(data_end - data_begin) * sizeof(uint32_t));
  memset(bss_begin, 0, (size_t)(bss_end - bss_begin) * sizeof(uint32_t));

  uint32_t* in_use;
  __asm__ volatile("mov %0, sp" : "=r"(in_use));
  for (volatile uint32_t* word = stack_begin; word < in_use; ++word) *word = UNUSED_STACK;

  SYSTICK_RELOAD = TICKS_PER_ROUND - 1;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = 7;  // on, with its interrupt, from the core's clock
  quit(main());
}

static void fault(void) { board_fail("the processor faulted", ""); }

// The other faults are off at reset, and so arrive as a hard fault.
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {stack_end, reset, fault, fault, {0}, count_round};
