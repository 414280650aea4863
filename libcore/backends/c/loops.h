// `for` loops over strided operands, with literal extents and strides, written straight into a node's block.
#pragma once

#include <functional>
#include <initializer_list>

#include "backends/c/site.h"
#include "graph/nest.h"

namespace circlet::c {

class Loops {
 public:
  explicit Loops(Site& site) : site_(site) {}

  // These declare pointers. The output is `y`.
  void name_output();
  void name_input(std::string_view name, int position);

  // body() writes the statements for one element; it is not called if there is none. The operands have one shape.
  // Called from a body, this adds inner loops over the same operands.
  void for_each(std::initializer_list<Strided> operands, const std::function<void()>& body);

  // Within a body: an operand's index, such as "3 + i * 8 + j", and its element, "x[3 + i * 8 + j]".
  std::string index(int operand) const;
  std::string at(std::string_view pointer, int operand) const;

 private:
  Site& site_;
  std::vector<kernels::Loop::Axis> open_;  // the outermost first
  kernels::Loop::PerOperand offset_{};
};

}  // namespace circlet::c
