// What the generated functions do around a program's nodes in order to train. Each appends statements to a site, of any
// node. `arena` is a C expression for the arena's start.
//
//   NAME_init:         emit_state_start; each variable's first values; emit_state_seal
//   NAME_check_state:  emit_state_check
//   NAME_train:        TrainCall call;                 its type is Site::routine("TrainCall")
//                      emit_call_start
//                      emit_target_check               with the site of each Target
//                      if (call.starts_batch) { zero the sums over samples }
//                      the nodes of the Step and Pass phases
//                      if (call.ends_batch) { the nodes of the Finish phase }
//                      emit_call_end
//                      return 0;
//
// A call that fails has to leave the state as it was, so no node that writes to it may come before one that can fail.
// With one call to a batch, no sum needs to be in the state, and an Update may run as soon as its gradient is there.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "backends/c/site.h"
#include "backends/c/state_layout.h"

namespace circlet::c {

void emit_state_start(const StateLayout& layout, const std::string& arena, Site& site);
// Also ends any other call that changes the state, as a stream's does.
void emit_state_seal(const StateLayout& layout, const std::string& arena, Site& site);
// Fails the call unless the state is whole, and this program's.
void emit_state_check(const StateLayout& layout, const std::string& arena, Site& site);

// `rate` and `loss` are the function's parameters of those names.
void emit_call_start(const std::string& arena, const std::string& rate, Site& site);
void emit_target_check(Site& target);
void emit_call_end(const StateLayout& layout, const std::string& arena, const std::string& loss, Site& site);

// What those functions return, for the header: a name without its prefix, and a comment. They count from 1.
struct Failure {
  std::string_view name, meaning;
};
inline constexpr std::array<Failure, 6> failures{{
    {"BAD_INDEX", "an input or an index within the model is out of range"},
    {"BAD_TARGET", "a label, a probability or a box is out of range"},
    {"BAD_RATE", "the learning rate is negative or not finite"},
    {"BAD_LOSS", "the loss is not finite"},
    {"DAMAGED_STATE", "the state's checksum is wrong"},
    {"FOREIGN_STATE", "the state is of another model, or of other export flags"},
}};

}  // namespace circlet::c
