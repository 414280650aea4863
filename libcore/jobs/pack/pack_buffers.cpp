#include "jobs/pack/pack_buffers.h"

#include <utility>

#include "base/diagnostic.h"
#include "io/mapped_file.h"
#include "jobs/pack/buffer_list.h"

namespace circlet {

Plan pack_buffers(const std::string& path, const SearchEffort& effort) {
  constexpr std::int64_t alignment = 1;
  std::vector<PlannedBuffer> buffers = read_buffer_list(path, map_file(path));
  std::vector<Interval> intervals;
  intervals.reserve(buffers.size());
  for (const PlannedBuffer& buffer : buffers) intervals.push_back({buffer.bytes, buffer.first, buffer.last});

  const Allocation allocation = improve(intervals, allocate(intervals, alignment), alignment, effort);
  if (const auto fault = find_allocation_fault(intervals, allocation, alignment)) {
    fail(Code::Internal, "the packing of {} is unsound: {}", path, *fault);
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) buffers[i].offset = allocation.offsets[i];
  Plan plan;
  plan.arenas.push_back({.name = "buffers",
                         .bytes = allocation.bytes,
                         .lower_bound_bytes = allocation.lower_bound,
                         .buffers = std::move(buffers)});
  return plan;
}

}  // namespace circlet
