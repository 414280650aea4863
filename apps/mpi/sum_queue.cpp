#include "sum_queue.h"

#include <algorithm>

namespace circlet::app {

void SumQueue::reserve(std::size_t buckets, std::size_t floats_each) {
  buckets_.reserve(buckets);
  for (Message& message : messages_) {
    message.own.resize(std::max(message.own.size(), floats_each));
    message.total.resize(message.own.size());
  }
}

void SumQueue::push(Bucket bucket) {
  buckets_.push_back(bucket);
  send_waiting();
}

void SumQueue::send_waiting() {
  for (; sent_ < std::min(buckets_.size(), received_ + messages_.size()); ++sent_) {
    Message& message = message_of(sent_);
    float* end = message.own.data();
    for (const std::span<float> piece : buckets_[sent_]) end = std::ranges::copy(piece, end).out;
    MPI_Iallreduce(message.own.data(), message.total.data(), static_cast<int>(end - message.own.data()), MPI_FLOAT,
                   MPI_SUM, MPI_COMM_WORLD, &message.request);
  }
}

void SumQueue::receive_oldest() {
  const float* next = message_of(received_).total.data();
  for (const std::span<float> piece : buckets_[received_]) {
    std::copy_n(next, piece.size(), piece.begin());
    next += piece.size();
  }
  ++received_;
  send_waiting();
}

void SumQueue::advance() {
  while (received_ < sent_) {
    int is_done = 0;
    MPI_Test(&message_of(received_).request, &is_done, MPI_STATUS_IGNORE);
    if (is_done == 0) return;
    receive_oldest();
  }
}

void SumQueue::finish() {
  while (received_ < sent_) {
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): send_waiting() has made the request
    MPI_Wait(&message_of(received_).request, MPI_STATUS_IGNORE);
    receive_oldest();
  }
  buckets_.clear();
  sent_ = received_ = 0;
}

}  // namespace circlet::app
