// The firmware of measure_board.py: one call of an exported model, and what it took.
#include "board.h"
#include "model.h"
#include "sample.h"  // inputs, and either outputs or, with TRAINS, targets

static unsigned char arena[MODEL_ARENA_BYTES] __attribute__((aligned(16)));

int main(void) {
  model_init(arena);
  const uint64_t start = board_instructions();
#ifdef TRAINS
  float loss;
  const int status = model_train(arena, inputs, targets, 0.01f, &loss);
#else
  const int status = model_predict(arena, inputs, outputs);
#endif
  const uint64_t instructions = board_instructions() - start;
  if (status != 0) board_fail("the call failed", "");
  board_print_number(instructions);
  board_print(" ");
  board_print_number(board_stack_bytes());
  board_print("\n");
  return 0;
}
