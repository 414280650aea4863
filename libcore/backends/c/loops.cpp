#include "backends/c/loops.h"

#include <fmt/format.h>

#include <cstdlib>

#include "backends/c/spelling.h"

namespace circlet::c {
namespace {

std::string loop_counter(std::size_t depth) {
  constexpr std::string_view letters = "ijklmn";
  return depth < letters.size() ? std::string(1, letters[depth]) : fmt::format("i{}", depth);
}

}  // namespace

void Loops::name_output() { site_.line(fmt::format("{}* y = {};", type_name(site_.node.storage()), site_.out())); }

void Loops::name_input(std::string_view name, int position) {
  site_.line(fmt::format("const {}* {} = {};", type_name(site_.input(position).storage()), name, site_.in(position)));
}

void Loops::for_each(std::initializer_list<Strided> operands, const std::function<void()>& body) {
  if (element_count(operands.begin()->shape) == 0) return;
  const kernels::Loop loop = Nest(operands).for_samples(1, {});
  const kernels::Loop::PerOperand outer_offset = offset_;
  for (std::size_t operand = 0; operand < offset_.size(); ++operand) offset_[operand] += loop.offset[operand];
  for (int axis = 0; axis < loop.rank; ++axis) {
    site_.line(fmt::format("for (ptrdiff_t {0} = 0; {0} < {1}; ++{0}) {{", loop_counter(open_.size()),
                           loop.axes[axis].extent));
    open_.push_back(loop.axes[axis]);
  }
  body();
  for (int axis = 0; axis < loop.rank; ++axis) {
    open_.pop_back();
    site_.line("}");
  }
  offset_ = outer_offset;
}

std::string Loops::index(int operand) const {
  std::string sum = offset_[operand] != 0 ? std::to_string(offset_[operand]) : "";
  for (std::size_t depth = 0; depth < open_.size(); ++depth) {
    const Index stride = open_[depth].stride[operand];
    if (stride == 0) continue;
    if (stride < 0 || !sum.empty()) sum += stride < 0 ? " - " : " + ";
    sum += loop_counter(depth);
    if (std::abs(stride) != 1) sum += fmt::format(" * {}", std::abs(stride));
  }
  return sum.empty() ? "0" : sum;
}

std::string Loops::at(std::string_view pointer, int operand) const {
  return fmt::format("{}[{}]", pointer, index(operand));
}

}  // namespace circlet::c
