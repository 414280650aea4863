#include "backends/c/source_file.h"

#include <fmt/ranges.h>

#include <utility>

#include "backends/c/spelling.h"
#include "graph/primitive.h"

namespace circlet::c {
namespace {

constexpr int most_nodes_in_step = 16;
constexpr std::array<std::string_view, Tasks> list_names{"first_steps", "predicting_steps", "training_steps",
                                                         "updating_steps"};

constexpr std::string_view source_opening = R"(
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-function" /* some routines serve only one kind of CPU */
#endif

/* A value's place in the arena. */
#define AT(type, offset) ((type*)(void*)((unsigned char*)arena + (offset)))
/* Passes a failure on. */
#define CHECK(expression) do { const int failure = (expression); if (failure != 0) return failure; } while (0)
)";

constexpr std::string_view step_runner = R"(
typedef int (*ModelStep)(void* arena, ModelCall* call);

static int run_model_steps(const ModelStep* step, void* arena, ModelCall* call) {
  for (; *step != NULL; ++step) CHECK((*step)(arena, call));
  return 0;
}
)";

// By node. An effect belongs to the tasks that want it, and any other node to those of its readers.
std::vector<std::bitset<Tasks>> tasks_of_nodes(const Program& program) {
  std::vector<std::bitset<Tasks>> tasks(program.graph.size());
  for (int position = program.size() - 1; position >= 0; --position) {
    const Node& node = program.at(position);
    std::bitset<Tasks>& own = tasks[program.order[position]];
    if (node.primitive->traits.is_variable) {
      own.reset().set(Start);
      continue;
    }
    if (node.primitive->traits.has_effect) own.set(node.as<prim::Output>() || node.as<prim::Carry>() ? Predict : Train);
    if (node.adds_onto != no_node && program.graph[node.adds_onto].primitive->traits.is_variable) own.set(Train);
    Node::for_each_operand(node, [&](NodeId operand) { tasks[operand] |= own; });
    if (position >= program.finish_begin) own.reset().set(Finish);
  }
  return tasks;
}

std::string indented(const std::vector<std::string>& lines) {
  std::string text;
  std::size_t depth = 1;
  for (const std::string& line : lines) {
    if (line.starts_with('}') && depth > 1) --depth;
    text += std::string(2 * depth, ' ') + line + "\n";
    if (line.ends_with('{')) ++depth;
  }
  return text;
}

}  // namespace

SourceFile::SourceFile(FileScope& scope, const CBackend& backend) : scope_(scope), backend_(backend) {
  const Program& program = scope.compiled.program;
  const std::vector<TaskSet> tasks = tasks_of_nodes(program);
  std::string title, body;
  TaskSet open_tasks;
  int nodes = 0;
  for (const NodeId id : program.order) {
    const Node& node = program.graph[id];
    const Traits& traits = node.primitive->traits;
    if (traits.is_alias || (node.count() == 0 && !traits.has_effect) || follows_from_constants(node)) continue;
    if (backend.reads_in_place(node) || tasks[id].none()) continue;
    const std::string block = block_of(id);
    if (block.empty()) continue;
    std::string origin = origin_of(scope.model, node);
    if (node.backward && !origin.empty() && !traits.is_variable) origin += ", backward";
    if (origin != title || tasks[id] != open_tasks || nodes == most_nodes_in_step) {
      add_step(std::exchange(title, origin), std::exchange(open_tasks, tasks[id]), std::exchange(body, {}));
      nodes = 0;
    }
    body += block;
    ++nodes;
    for (int task = 0; task < Tasks; ++task) multiply_adds_[task] += tasks[id][task] ? traits.macs : 0;
  }
  add_step(title, open_tasks, body);
}

std::string SourceFile::block_of(NodeId id) const {
  NodeSite site(scope_, id);
  const Node& node = site.node;
  const std::string_view work = node.primitive->traits.name;
  if (site.accumulates() && node.adds_onto == no_node)
    site.line(fmt::format("if (call->training.starts_batch) memset({}, 0, {});", site.out(), node.bytes()));
  if (!backend_.write(site)) {
    if (node.place.op < 0) fail(Code::UnsupportedOperator, "the primitive '{}' has no form in C", work);
    const Message remedy =
        node.backward ? compose("train only the layers after it") : compose("cut the model ahead of it with @output");
    throw Error(
        Code::UnsupportedOperator,
        compose("{} needs the primitive '{}', which has no form in C; {}", origin_of(scope_.model, node), work, remedy),
        node.place);
  }
  std::vector<std::string>& lines = site.lines;
  if (lines.empty()) return "";
  const std::string comment = node.count() > 0 ? fmt::format("/* {}: [{}] */", work, fmt::join(node.shape, ", "))
                                               : fmt::format("/* {} */", work);
  const bool needs_scope = lines.size() > 1;
  lines.insert(lines.begin(), needs_scope ? comment + " {" : comment);
  if (needs_scope) lines.emplace_back("}");
  return indented(lines);
}

void SourceFile::add_step(const std::string& title, TaskSet tasks, const std::string& body) {
  if (body.empty()) return;
  const std::string name = fmt::format("step_{}", steps_++);
  functions_ += title.empty() ? "\n" : fmt::format("\n/* {} */\n", comment_text(title));
  functions_ += fmt::format("static int {}(void* arena, ModelCall* call) {{\n", name);
  if (body.find("AT(") == std::string::npos) functions_ += "  (void)arena;\n";
  if (body.find("call->") == std::string::npos) functions_ += "  (void)call;\n";
  functions_ += body + "  return 0;\n}\n";
  for (int task = 0; task < Tasks; ++task) {
    if (tasks[task]) lists_[task].push_back(name);
  }
}

void SourceFile::run(Task task, Site& site) {
  constexpr std::size_t steps_in_line = 10;
  functions_ += fmt::format("\nstatic const ModelStep {}[] = {{", list_names[task]);
  for (std::size_t i = 0; i < lists_[task].size(); ++i)
    functions_ += (i % steps_in_line == 0 ? "\n  " : " ") + lists_[task][i] + ",";
  functions_ += "\n  NULL\n};\n";
  const std::string running = fmt::format("run_model_steps({}, arena, call)", list_names[task]);
  site.line(task == Start ? running + ";" : "CHECK(" + running + ");");
}

void SourceFile::define(const std::string& signature, const std::string& members, const NodeSite& body) {
  functions_ += "\n" + signature + " {\n";
  if (!members.empty()) functions_ += fmt::format("  ModelCall call[1] = {{{{{}}}}};\n", members);
  functions_ += indented(body.lines) + (signature.starts_with("void ") ? "}\n" : "  return 0;\n}\n");
}

std::string SourceFile::text(std::string_view header_file) const {
  const bool trains = !lists_[Train].empty();
  return fmt::format(
      "/* Written by circlet export. The header says how to use it. */\n#include \"{}\"\n{}\n"
      "/* ---- Routines */\n\n{}/* ---- Constants */\n\n{}\n/* ---- The model */\n\n"
      "typedef struct {{\n  const void* const* inputs;\n  void* const* outputs;\n{}}} ModelCall;\n{}{}",
      header_file, source_opening, scope_.routines.text(), scope_.flash.text(),
      trains ? "  const void* const* targets;\n  TrainCall training;\n" : "", step_runner, functions_);
}

}  // namespace circlet::c
