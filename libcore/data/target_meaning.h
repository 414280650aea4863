// What the numbers of a target stand for, once its shape has been matched to an output.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/target.h"

namespace circlet {

// Turns labels that are names, such as 10010 and 10020, into class numbers. They are names if the model has them among
// `class_names`. If it has none, they are if they lie far apart and are as many as its classes, and become its names.
// An ignored label then becomes -1.
void number_named_labels(Target& target, const TargetUse& use, std::vector<std::string>& class_names,
                         IgnoredLabels& ignored);

// Tells masks of 0 and 255, labels of 0 and 1, a quantized output's codes and plain values apart, and
// notes whether any labels are ignored.
void settle_meaning(Target& target, const Port& output, const TargetUse& use, const IgnoredLabels& ignored);

// Of ignored labels that are likely a slip: all of them, or the -1 of two classes that are -1 and 1.
void warn_of_ignored_labels(const Target& target, const Warn& warn);
// For a user who has named a label to ignore.
void warn_unless_labelled(std::span<const Target> targets, const Warn& warn);

}  // namespace circlet
