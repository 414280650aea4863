#include "runtime/profiler.h"

#include "graph/primitive.h"

namespace circlet {

Profiler::Profiler(const Program& program, int threads) : threads_(threads, {{}, std::vector<Total>(program.size())}) {}

void Profiler::started(int thread, int /*position*/) { threads_[thread].start = std::chrono::steady_clock::now(); }

void Profiler::finished(int thread, int position, double samples) {
  Total& sum = threads_[thread].totals[position];
  sum.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - threads_[thread].start).count();
  sum.samples += samples;
}

Profiler::Total Profiler::total(int position) const {
  Total sum;
  for (const Thread& thread : threads_) {
    sum.seconds += thread.totals[position].seconds;
    sum.samples += thread.totals[position].samples;
  }
  return sum;
}

std::vector<NodeProfile> profile_by_node(const Model& model, const Program& program, const Profiler& profiler) {
  std::vector<NodeProfile> nodes;
  for (int position = 0; position < program.size(); ++position) {
    const auto [seconds, samples] = profiler.total(position);
    if (samples == 0) continue;
    const Node& node = program.at(position);
    const Place& place = node.place;
    const std::string_view in_pass = node.backward ? "backward" : "forward";
    nodes.push_back({place.op < 0 ? "" : operator_label(model, place.subgraph, place.op), node.primitive->traits.name,
                     node.phase == Phase::Finish ? "update" : in_pass, seconds,
                     2 * samples * static_cast<double>(node.primitive->traits.macs)});
  }
  return nodes;
}

}  // namespace circlet
