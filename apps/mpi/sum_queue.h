// All-reduces that go on while the process computes.
#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace circlet::app {

// Sums buckets over MPI_COMM_WORLD in the order in which they come. A few travel at once, each in buffers of its own,
// so memory does not grow with the model. MPI moves them on only within its calls.
class SumQueue {
 public:
  using Bucket = std::span<const std::span<float>>;

  // Ahead of a step, so that nothing else here allocates or throws.
  void reserve(std::size_t buckets, std::size_t floats_each);
  void push(Bucket bucket);
  // Does what it can without waiting.
  void advance();
  void finish();

 private:
  struct Message {
    std::vector<float> own, total;  // apart, since Open MPI has only its slowest algorithm for sums in place
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void send_waiting();
  void receive_oldest();
  Message& message_of(std::size_t bucket) { return messages_[bucket % messages_.size()]; }

  std::vector<Bucket> buckets_;
  std::size_t sent_ = 0, received_ = 0;
  std::array<Message, 3> messages_;
};

}  // namespace circlet::app
