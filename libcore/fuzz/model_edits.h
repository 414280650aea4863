// Mutations of a model that keep it readable, for the fuzzer.
#pragma once

#include <cstdint>
#include <span>

#include "model/model.h"

namespace circlet::fuzz {

inline constexpr std::size_t edit_bytes = 6;

// Changes one field of the model for each `edit_bytes` of the script: a size, a type, an operand, an option, an element
// of a constant. Most changes to a file's bytes stop at the verifier; these reach the operators and the planner.
void apply_edits(Model& model, std::span<const std::uint8_t> script);

}  // namespace circlet::fuzz
