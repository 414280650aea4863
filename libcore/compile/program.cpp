#include "compile/program.h"

#include "compile/fuse_epilogues.h"
#include "graph/primitive.h"

namespace circlet {

Program schedule(Graph graph) {
  fuse_epilogues(graph);
  const std::vector<int> readers = count_readers(graph);
  Program program{std::move(graph)};
  const auto append = [&](Phase phase, auto wanted) {
    for (NodeId id = 0; id < program.graph.size(); ++id) {
      const Node& node = program.graph[id];
      const Phase runs = node.primitive->traits.is_variable ? Phase::Once : node.phase;
      if (readers[id] > 0 && runs == phase && wanted(node)) program.order.push_back(id);
    }
    return program.size();
  };
  const auto any = [](const Node&) { return true; };
  program.step_begin = append(Phase::Once, any);
  program.pass_begin = append(Phase::Step, any);
  program.backward_begin = append(Phase::Pass, [](const Node& node) { return !node.backward; });
  program.finish_begin = append(Phase::Pass, [](const Node& node) { return node.backward; });
  append(Phase::Finish, any);
  return program;
}

}  // namespace circlet
