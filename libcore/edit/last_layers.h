// Adding operators at the end of a model, and taking them away. The output keeps its tensor, and so its name and type.
#pragma once

#include "select/entry.h"

namespace circlet {

// What a head's results go through.
enum class Ending { Nothing, Softmax, Logistic };
Ending ending_of(const Model& model, const Entry& entry);

// Adds a dense layer of two units, all zeros, behind a mean over the output's positions if it has several.
void append_dense_layer(Model& model, const Entry& entry);

// Replaces, adds or removes the activation behind a plain head.
void set_ending(Model& model, const Entry& entry, Ending ending);

}  // namespace circlet
