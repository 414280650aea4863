// All that the library knows of other processes.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace circlet {

// Thrown in the other processes when one has failed. That one reports why.
struct PeerFailed {};

// The processes that share each batch. This one is a process on its own; circlet-mpi brings another.
// Every process makes the same calls in the same order, and any of the collective ones may throw PeerFailed.
class Cluster {
 public:
  static Cluster& alone() {
    static Cluster cluster;
    return cluster;
  }
  virtual ~Cluster() = default;

  // This one's number, from 0; MPI's rank.
  virtual int process() const { return 0; }
  virtual int size() const { return 1; }
  // The first process writes the files.
  bool leads() const { return process() == 0; }
  // For each process, where its own CPUs would be too many.
  virtual std::optional<int> threads() const { return std::nullopt; }

  // Collective, in place, and with the same result in every process.
  virtual void sum(std::span<double> /*values*/) {}
  virtual void maximum(std::span<float> /*values*/) {}
  // Collective: what that process has passed.
  virtual Bytes from_process(int /*process*/, Bytes bytes) { return bytes; }
  Bytes from_leader(Bytes bytes) { return from_process(0, std::move(bytes)); }
  std::string text_of_leader(const std::string& own) {
    const Bytes bytes = from_leader(Bytes(std::vector(own.begin(), own.end())));
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  // Sums in place that go on while the process computes. After open_sums(), which is collective, a process starts all
  // the buckets and finishes them, even if it has failed since; none of those calls throws. They come from the thread
  // that made the cluster, and until the end a bucket's pieces are the cluster's.
  virtual void open_sums(std::size_t /*buckets*/, std::size_t /*most_floats*/) {}
  virtual void start_sum(std::span<const std::span<float>> /*bucket*/) {}
  // To call now and then; it does not wait.
  virtual void advance_sums() {}
  virtual void finish_sums() {}

  // For results that each process works out itself, and that other CPUs or threads could round otherwise.
  void follow_leader(std::span<std::byte> values) {
    if (size() > 1)
      std::ranges::copy(from_leader(Bytes(std::vector(values.begin(), values.end()))).span(), values.begin());
  }

  bool any(bool own) {
    float flag = own ? 1 : 0;
    maximum({&flag, 1});
    return flag > 0;
  }

  // The last collective call, which never throws. Of the processes that failed, the first gives the status.
  struct Ending {
    int status = 0;
    int process = 0;
  };
  virtual Ending end(int own_status) { return {own_status}; }
};

}  // namespace circlet
