#pragma once

#include <algorithm>
#include <vector>

namespace refold {

// Some ordered sources, of which the one with the least `key()` is in front.
template <typename Source>
class LeastFirst {
 public:
  bool empty() const { return heap_.empty(); }
  Source& front() const { return *heap_.front(); }

  void Clear() { heap_.clear(); }
  void Add(Source& source) {
    heap_.push_back(&source);
    std::ranges::push_heap(heap_, IsAbove);
  }
  // `advance` moves the front source on, and returns false at its end.
  void AdvanceFront(const auto& advance) {
    std::ranges::pop_heap(heap_, IsAbove);
    Source& source = *heap_.back();
    heap_.pop_back();
    if (advance(source)) Add(source);
  }

 private:
  static bool IsAbove(const Source* a, const Source* b) { return a->key() > b->key(); }

  std::vector<Source*> heap_;
};

}  // namespace refold
