// The classes by which a memory plan is reported.
#pragma once

#include <array>
#include <string_view>

namespace circlet {

// What a piece of tensor memory is for, in onert's vocabulary.
enum class TensorClass {
  Trainable,
  Frozen,
  Optimizer,
  Gradient,  // of a parameter
  Activation,
  Backprop,            // an activation's gradient
  DisposableBackprop,  // one consumer's share of it
  LayerScope,          // an operator's scratch, or what it saves for its backward step
};

inline constexpr std::array<std::string_view, 8> tensor_class_names = {
    "trainable", "frozen", "optimizer", "gradient", "activation", "backprop", "disposable_backprop", "layer_scope"};

inline std::string_view name_of(TensorClass kind) { return tensor_class_names[static_cast<int>(kind)]; }

}  // namespace circlet
