#include "runner/exec/combiner.h"

namespace refold {
namespace {

constexpr size_t kBufferBytes = size_t{16} << 20;
constexpr size_t kSortingBytesPerLine = 40;
constexpr size_t kWriteBytes = size_t{128} << 10;

}  // namespace

void Combiner::Add(std::string_view order, KeyValue pair) {
  const size_t offset = bytes_.size();
  AppendTextPart(bytes_, order);
  const size_t start = bytes_.size();
  bytes_.Append(pair.key);
  bytes_.Append(script_.input_separator);
  bytes_.Append(pair.value);
  bytes_.Append('\n');
  lines_.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(start - offset),
                    static_cast<uint32_t>(bytes_.size() - start)});
}

bool Combiner::is_full() const {
  return bytes_.size() + lines_.size() * kSortingBytesPerLine >= kBufferBytes;
}

void Combiner::Clear() {
  bytes_.Clear();
  lines_.clear();
}

Counters Combiner::Flush(const Variables& variables, const std::function<void(KeyValue)>& sink,
                         const std::function<void()>& check_stop) {
  if (lines_.empty()) return {};
  Task task(
      script_, variables, [&](std::string_view line) { sink(script_.Split(line)); }, check_stop);
  std::vector<std::string_view> orders;
  orders.reserve(lines_.size());
  for (const Line& line : lines_) {
    orders.push_back(bytes_.view().substr(line.offset, line.order_size));
  }
  Buffer text;
  for (const KeySorter::Place place : sorter_.Sort(orders)) {
    const Line& line = lines_[place.index];
    text.Append(bytes_.view().substr(line.offset + line.order_size, line.size));
    if (text.size() < kWriteBytes) continue;
    task.Write(text.view());
    text.Clear();
  }
  task.Write(text.view());
  Clear();
  return task.Finish();
}

}  // namespace refold
