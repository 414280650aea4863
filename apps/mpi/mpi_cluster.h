// The Cluster of circlet-mpi.
#pragma once

#include "base/cluster.h"
#include "base/shape.h"
#include "sum_queue.h"

namespace circlet::app {

// MPI_COMM_WORLD, from MPI_Init to MPI_Finalize. Each collective call starts with a roll call, which a process that has
// failed answers from end(). So no process waits for ever, and none is killed with its files half written.
class MpiCluster : public Cluster {
 public:
  MpiCluster();
  ~MpiCluster() override;
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  int process() const override { return process_; }
  int size() const override { return size_; }
  std::optional<int> threads() const override { return threads_; }

  void sum(std::span<double> values) override;
  void maximum(std::span<float> values) override;
  Bytes from_process(int owner, Bytes bytes) override;
  void open_sums(std::size_t buckets, std::size_t most_floats) override;
  void start_sum(std::span<const std::span<float>> bucket) override { sums_.push(bucket); }
  void advance_sums() override { sums_.advance(); }
  void finish_sums() override { sums_.finish(); }
  Ending end(int own_status) override;

 private:
  enum class Purpose { End, OpenSums, Sum, Maximum, FromProcess };

  // Notes the first process that has failed, and returns whether all have come to do the same.
  bool roll_call(Purpose purpose, Index elements, bool has_failed = false);
  void meet(Purpose purpose, Index elements = 0);

  int process_ = 0;
  int size_ = 1;
  int threads_ = 1;
  std::optional<int> failed_process_;
  SumQueue sums_;
};

}  // namespace circlet::app
