#!/usr/bin/env bash
# Compiles the given C files into firmware.elf in the current folder, and runs that on the emulated board.
set -euo pipefail
here=$(dirname "$0")

arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -O2 -Wall -Wextra \
  -nostartfiles --specs=nano.specs -T "$here/board.ld" -I "$here" -I . "$here/board.c" "$@" -lm -o firmware.elf

# The board's console is QEMU's standard error.
qemu-system-arm -M mps2-an386 -display none -serial none -monitor none -nic none -semihosting -icount shift=0 \
  -kernel firmware.elf 2>&1 | sed -u '/warning: nic .* has no peer/d'
