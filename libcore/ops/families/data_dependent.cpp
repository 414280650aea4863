// Operators whose outputs' sizes depend on the data. They are checked as far as can be known, and do not run.
#include "ops/checks.h"
#include "ops/registry.h"

namespace circlet {
namespace {

void require_rank_if_declared(const Operand& output, int rank) {
  if (output.rank() > 0 || output.tensor.has_rank) require_rank(output, rank);
}

void configure_where(Op& op) {
  require(is_numeric(op.input(0).type()), Code::TypeMismatch, "{} is {}; expected bools or numbers",
          op.input(0).label(), to_string(op.input(0).type()));
  require_type(op.output(), {TensorType::Int64});
  require_rank_if_declared(op.output(), 2);
}

void configure_unique(Op& op) {
  require_same_type(op.output(0), op.input(0));
  require_index_type(op.output(1));
  const auto declared =
      static_cast<TensorType>(op.options().integer("idx_out_type", static_cast<Index>(op.output(1).type())));
  require_type(op.output(1), {declared});
  require_rank(op.input(0), 1);
  require_rank_if_declared(op.output(0), 1);
  op.set_shape(op.input(0).shape, 1);
}

// Boxes, scores, the most to select, and thresholds. V5 also gives the selected scores, before the count.
void configure_suppression(Op& op) {
  const int count = op.output_count() - 1;
  for (int i = 0; i < op.input_count(); ++i)
    require_type(op.input(i), {i == 2 ? TensorType::Int32 : TensorType::Float32});
  for (int i = 0; i <= count; ++i)
    require_type(op.output(i), {i == 0 || i == count ? TensorType::Int32 : TensorType::Float32});
  require_rank(op.input(0), 2);
  require_shape(op.input(0), {op.input(0).shape[0], 4});
  require_shape(op.input(1), {op.input(0).shape[0]});
  for (int i = 2; i < op.input_count(); ++i) require_element_count(op.input(i), 1);
  op.set_shape({}, count);

  const std::optional<Shape> most = op.try_constant(2);
  if (most) require(most->at(0) >= 0, Code::BadOption, "max_output_size is {}; expected 0 or more", most->at(0));
  for (int i = 0; i < count; ++i) {
    require_rank_if_declared(op.output(i), 1);
    if (most) op.set_shape(*most, i);
  }
}

}  // namespace

Family data_dependent_operators() {
  return {
      {.type = "WHERE", .configure = configure_where, .refusal = Code::DataDependentShape},
      {.type = "UNIQUE", .outputs = 2, .configure = configure_unique, .refusal = Code::DataDependentShape},
      {.type = "NON_MAX_SUPPRESSION_V4",
       .inputs = 5,
       .outputs = 2,
       .configure = configure_suppression,
       .refusal = Code::DataDependentShape},
      {.type = "NON_MAX_SUPPRESSION_V5",
       .inputs = 6,
       .outputs = 3,
       .configure = configure_suppression,
       .refusal = Code::DataDependentShape},
  };
}

}  // namespace circlet
