// The Cluster of circlet-mpi.
#pragma once

#include <vector>

#include "base/shape.h"
#include "runtime/cluster.h"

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

  void sum(std::span<const std::span<float>> arrays) override;
  void sum(std::span<double> values) override;
  void maximum(std::span<float> values) override;
  Bytes from_leader(Bytes bytes) override;
  Ending end(int own_status) override;

 private:
  enum class Purpose { End, SumArrays, Sum, Maximum, FromLeader };

  // Notes the first process that has failed, and returns whether all have come to do the same.
  bool roll_call(Purpose purpose, Index elements, bool has_failed = false);
  void meet(Purpose purpose, Index elements = 0);
  void sum_through_bucket(std::span<const std::span<float>> arrays);

  int process_ = 0;
  int size_ = 1;
  int threads_ = 1;
  std::optional<int> failed_process_;
  std::vector<float> bucket_;
};

}  // namespace circlet::app
