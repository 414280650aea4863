#include "jobs/c_export/training_functions.h"

#include <fmt/ranges.h>

#include "backends/c/spelling.h"
#include "backends/c/training_calls.h"
#include "graph/primitive.h"
#include "jobs/c_export/c_header.h"

namespace circlet {
namespace {

std::string train_signature(std::string_view prefix) {
  return fmt::format(
      "int {}_train(void* arena, const void* const* inputs, const void* const* targets, float learning_rate,\n"
      "    float* loss)",
      prefix);
}

std::string check_signature(std::string_view prefix) {
  return fmt::format("int {}_check_state(const void* arena)", prefix);
}

// One node for each, although a plan may stage it twice.
std::map<int, NodeId> targets_by_output(const Program& program) {
  std::map<int, NodeId> targets;
  for (const NodeId id : program.order) {
    if (const auto* target = program.graph[id].as<prim::Target>()) targets.emplace(target->name.output, id);
  }
  return targets;
}

std::string target_meaning(const Program& program, const Node& target) {
  const prim::Loss* loss = nullptr;
  const TargetName& name = target.as<prim::Target>()->name;
  for (const NodeId id : program.order) {
    const auto* term = program.graph[id].as<prim::Loss>();
    if (term != nullptr && term->output == name.output) loss = term;
  }
  if (loss == nullptr) return fmt::format("float [{}], the {}", fmt::join(target.shape, ", "), name.part);
  if (loss->kind == kernels::Loss::CrossEntropy) {
    return fmt::format("int32_t [{}], each a class from 0 to {}, or negative to leave it out",
                       target.count() / target.shape.back(), target.shape.back() - 1);
  }
  return fmt::format("float [{}], {}", fmt::join(target.shape, ", "),
                     kernels::classifies(loss->kind) ? "probabilities from 0 to 1" : "the wanted values, not codes");
}

}  // namespace

void define_training(const CTraining& training, const std::string& prefix, c::SourceFile& source) {
  c::NodeSite check = source.site();
  c::emit_state_check(training.state, "arena", check);
  source.define(check_signature(prefix), "", check);

  c::NodeSite body = source.site();
  c::emit_call_start("arena", "learning_rate", body);
  for (const auto& [output, id] : targets_by_output(training.program.compiled.program)) {
    c::NodeSite target = source.site(id);
    c::emit_target_check(target);
    body.lines.insert(body.lines.end(), target.lines.begin(), target.lines.end());
  }
  source.run(c::Train, body);
  const Program& program = training.program.compiled.program;
  if (program.finish_begin < program.size()) {
    body.line("if (call->training.ends_batch) {");
    source.run(c::Finish, body);
    body.line("}");
  }
  c::emit_call_end(training.state, "arena", "loss", body);
  source.define(train_signature(prefix), ".inputs = inputs, .targets = targets", body);
}

std::string declare_training(const CTraining& training, const std::string& prefix) {
  const Program& program = training.program.compiled.program;
  const Index calls = training.rule.calls_per_step;
  std::vector<std::string> lines{
      fmt::format("Learns from one run. The weights move after every {}, at that call's rate.",
                  calls == 1 ? "call" : fmt::format("{} calls", calls)),
      "It gives this run's loss, unless `loss` is NULL. Returns 0, or a failure, which leaves the state as it was."};
  for (const auto& [output, id] : targets_by_output(program))
    lines.push_back(fmt::format("  targets[{}]: {}", output, target_meaning(program, program.graph[id])));
  std::string text = "\n" + c_comment(lines) + train_signature(prefix) + ";\n\n";
  text += c_comment({"Copy the state out to save it, and back to resume; then this returns 0 if it is whole and fits.",
                     "circlet export takes a saved state as a checkpoint, and puts it into the model."});
  text += check_signature(prefix) + ";\n\n";
  int number = 0;
  for (const auto& [name, meaning] : c::failures)
    text += fmt::format("#define {}_{} {} /* {} */\n", c::in_capitals(prefix), name, ++number, meaning);
  return text;
}

}  // namespace circlet
