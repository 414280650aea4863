// Sorts more records than memory holds.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "io/records.h"

namespace circlet {

// Takes records in any order, and gives them back by rising `key`, equal ones as they came. It sorts runs of them in
// memory, and merges those.
template <class T, Index RunLength = (Index{1} << 20) / Index{sizeof(T)}>
class RecordSorter {
 public:
  explicit RecordSorter(std::string copy_of) : spool_(std::move(copy_of)) {}

  void add(const T& record) {
    pending_.push_back(record);
    if (std::ssize(pending_) == RunLength) end_run();
  }

  // Call it once, between adding and taking.
  void sort() {
    end_run();
    pending_.shrink_to_fit();
    records_ = Records<T>(spool_);
    for (Index start = 0; start < records_.size(); start += RunLength) {
      heads_.push_back({records_[start], start});
      std::ranges::push_heap(heads_, comes_later);
    }
  }

  bool empty() const { return heads_.empty(); }
  const T& front() const { return heads_.front().record; }
  T take() {
    std::ranges::pop_heap(heads_, comes_later);
    const auto [record, position] = heads_.back();
    heads_.pop_back();
    if (const Index next = position + 1; next % RunLength != 0 && next < records_.size()) {
      heads_.push_back({records_[next], next});
      std::ranges::push_heap(heads_, comes_later);
    }
    return record;
  }

 private:
  struct Head {
    T record;
    Index position;
  };

  static bool comes_later(const Head& a, const Head& b) {
    return a.record.key != b.record.key ? a.record.key > b.record.key : a.position > b.position;
  }

  void end_run() {
    std::ranges::stable_sort(pending_, {}, &T::key);
    spool_.append(std::as_bytes(std::span(pending_)));
    pending_.clear();
  }

  Spool spool_;
  std::vector<T> pending_;
  Records<T> records_;
  std::vector<Head> heads_;  // one a run
};

}  // namespace circlet
