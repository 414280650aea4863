#include "runtime/profiler.h"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "graph/primitive.h"

namespace circlet {
namespace {

bool reads_data(const Node& node) {
  return node.as<prim::Input>() != nullptr || node.as<prim::InputCodes>() != nullptr ||
         node.as<prim::Target>() != nullptr;
}

}  // namespace

Profiler::Profiler(const Program& program, int threads)
    : program_(program), threads_(threads, {{}, std::vector<Total>(program.size()), {}}) {}

Profiler::Usage Profiler::usage_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return {static_cast<double>(cpu.tv_sec) + 1e-9 * static_cast<double>(cpu.tv_nsec), usage.ru_nvcsw};
}

void Profiler::started(int thread, int position) {
  if (reads_data(program_.at(position))) threads_[thread].usage = usage_of_this_thread();
  threads_[thread].start = std::chrono::steady_clock::now();
}

void Profiler::finished(int thread, int position, double samples) {
  Thread& own = threads_[thread];
  Total& sum = own.totals[position];
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - own.start).count();
  sum.seconds += seconds;
  sum.samples += samples;
  if (!reads_data(program_.at(position))) return;
  // A thread that only lost its core to another has not waited for data.
  if (const Usage now = usage_of_this_thread(); now.sleeps > own.usage.sleeps) {
    sum.waiting_seconds += std::max(0.0, seconds - (now.cpu_seconds - own.usage.cpu_seconds));
  }
}

Profiler::Total Profiler::total(int position) const {
  Total sum;
  for (const Thread& thread : threads_) {
    sum.seconds += thread.totals[position].seconds;
    sum.samples += thread.totals[position].samples;
    sum.waiting_seconds += thread.totals[position].waiting_seconds;
  }
  return sum;
}

std::vector<NodeProfile> profile_by_node(const Model& model, const Program& program, const Profiler& profiler) {
  std::vector<NodeProfile> nodes;
  for (int position = 0; position < program.size(); ++position) {
    const auto [seconds, samples, waiting_seconds] = profiler.total(position);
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

DataProfile profile_of_data(const Program& program, const Profiler& profiler) {
  DataProfile data;
  for (int position = 0; position < program.size(); ++position) {
    if (!reads_data(program.at(position))) continue;
    const Profiler::Total total = profiler.total(position);
    data.seconds += total.seconds;
    data.waiting_seconds += total.waiting_seconds;
  }
  return data;
}

}  // namespace circlet
