// What the numbers of a target stand for, once its shape has been matched to an output.
#pragma once

#include <string>
#include <vector>

#include "data/target.h"

namespace circlet {

// Turns labels that are names, such as 10010 and 10020, into class numbers. They are names if the model has them among
// `class_names`. If it has none, they are if they lie far apart and are as many as its classes, and become its names.
void number_named_labels(Target& target, const TargetUse& use, std::vector<std::string>& class_names);

// Tells masks of 0 and 255, labels of 0 and 1, a quantized output's codes and plain values apart.
void settle_meaning(Target& target, const Port& output, const TargetUse& use);

}  // namespace circlet
