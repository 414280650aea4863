#include "mpi_cluster.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/diagnostic.h"
#include "runtime/cpu_count.h"

namespace circlet::app {
namespace {

// MPI counts in ints, and takes scratch in proportion to a message.
constexpr std::size_t most_in_message = std::size_t{1} << 22;

template <class T, class Send>
void in_messages(std::span<T> values, Send send) {
  for (std::size_t first = 0; first < values.size(); first += most_in_message) {
    send(values.data() + first, static_cast<int>(std::min(most_in_message, values.size() - first)));
  }
}

template <class T>
void all_reduce(std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  in_messages(values,
              [&](T* data, int count) { MPI_Allreduce(MPI_IN_PLACE, data, count, type, operation, MPI_COMM_WORLD); });
}

// The processes of a machine divide each CPU that they have in common, and their quota.
int threads_of_this_process() {
  MPI_Comm machine = MPI_COMM_NULL;
  int neighbours = 1;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &neighbours);
  const std::vector<int> allowed = allowed_cpus();
  int cpus = allowed.back() + 1;
  MPI_Allreduce(MPI_IN_PLACE, &cpus, 1, MPI_INT, MPI_MAX, machine);
  std::vector<int> claims(cpus);
  for (const int cpu : allowed) claims[cpu] = 1;
  MPI_Allreduce(MPI_IN_PLACE, claims.data(), cpus, MPI_INT, MPI_SUM, machine);
  MPI_Comm_free(&machine);
  return share_of_cpus(allowed, claims, cpu_quota(), neighbours);
}

}  // namespace

MpiCluster::MpiCluster() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &process_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  // The shares of a batch are equal, so more threads elsewhere would only wait.
  threads_ = threads_of_this_process();
  all_reduce(std::span(&threads_, 1), MPI_INT, MPI_MIN);
}

MpiCluster::~MpiCluster() { MPI_Finalize(); }

bool MpiCluster::roll_call(Purpose purpose, Index elements, bool has_failed) {
  const Index errand = elements * 8 + static_cast<Index>(purpose);
  std::array<Index, 3> least{has_failed ? process_ : size_, errand, -errand};
  all_reduce(std::span<Index>(least), MPI_INT64_T, MPI_MIN);
  if (least[0] < size_) failed_process_ = static_cast<int>(least[0]);
  return least[1] == -least[2];
}

void MpiCluster::meet(Purpose purpose, Index elements) {
  const bool agree = roll_call(purpose, elements);
  if (failed_process_) throw PeerFailed{};
  if (!agree) fail(Code::RanksDiffer, "the ranks are out of step; expected the same settings in each");
}

void MpiCluster::open_sums(std::size_t buckets, std::size_t most_floats) {
  sums_.reserve(buckets, most_floats);
  meet(Purpose::OpenSums, static_cast<Index>(buckets * most_floats));
}

void MpiCluster::sum(std::span<double> values) {
  meet(Purpose::Sum, std::ssize(values));
  all_reduce(values, MPI_DOUBLE, MPI_SUM);
}

void MpiCluster::maximum(std::span<float> values) {
  meet(Purpose::Maximum, std::ssize(values));
  all_reduce(values, MPI_FLOAT, MPI_MAX);
}

Bytes MpiCluster::from_process(int owner, Bytes bytes) {
  meet(Purpose::FromProcess, owner);
  const bool owns = owner == process_;
  Index size = std::ssize(bytes);
  MPI_Bcast(&size, 1, MPI_INT64_T, owner, MPI_COMM_WORLD);
  std::vector<std::byte> received(owns ? 0 : size);
  meet(Purpose::FromProcess, size);  // in case that ran out of memory
  const std::span shared(owns ? const_cast<std::byte*>(bytes.data()) : received.data(), size);
  in_messages(shared, [&](std::byte* data, int count) { MPI_Bcast(data, count, MPI_BYTE, owner, MPI_COMM_WORLD); });
  return owns ? std::move(bytes) : Bytes(std::move(received));
}

Cluster::Ending MpiCluster::end(int own_status) {
  // Processes that were not yet at their end fail of that, and answer the next call.
  for (bool all_ended = false; !failed_process_ && !all_ended;) all_ended = roll_call(Purpose::End, 0, own_status != 0);
  Ending ending{own_status, failed_process_.value_or(0)};
  MPI_Bcast(&ending.status, 1, MPI_INT, ending.process, MPI_COMM_WORLD);
  return ending;
}

}  // namespace circlet::app
