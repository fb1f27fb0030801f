#include "storage/results.h"

#include "storage/base/archive.h"

namespace refold {
namespace {

constexpr size_t kPieceBytes = sizeof(uint32_t);

}  // namespace

ResultRowKey ResultRowKey::Parse(std::string_view row_key) {
  if (row_key.size() <= kPieceBytes + 1) ThrowDamaged("a result has no key");
  ResultRowKey parsed{row_key.substr(0, row_key.size() - kPieceBytes - 1)};
  for (const char byte : row_key.substr(row_key.size() - kPieceBytes)) {
    parsed.piece = parsed.piece << 8 | static_cast<uint8_t>(byte);
  }
  return parsed;
}

ResultEditor::ResultEditor(const Snapshot& snapshot, TableWriter& writer)
    : rows_(snapshot.Open(Family::kResults)), writer_(writer) {}

const std::string& ResultEditor::RowKey(uint64_t piece) {
  row_key_.resize(prefix_size_);
  for (int shift = 24; shift >= 0; shift -= 8) row_key_ += static_cast<char>(piece >> shift);
  return row_key_;
}

Counters ResultEditor::Begin(std::string_view key,
                             const std::function<void(std::string_view)>& old_rows) {
  row_key_ = key;
  row_key_ += '\0';
  prefix_size_ = row_key_.size();
  old_pieces_ = 0;
  new_pieces_ = 0;
  had_counters_ = false;
  if (!past_last_row_ && (!rows_.valid() || rows_.key() < row_key_)) rows_.Seek(row_key_);
  Counters counters;
  for (; rows_.valid() && rows_.key().starts_with(row_key_); rows_.Next()) {
    if (ResultRowKey::Parse(rows_.key()).is_counters()) {
      counters = archive::Decode<Counters>(rows_.value());
      had_counters_ = true;
    } else {
      old_rows(rows_.value());
      ++old_pieces_;
    }
  }
  past_last_row_ = !rows_.valid();
  return counters;
}

void ResultEditor::AddRows(std::string_view packed) { writer_.Put(RowKey(new_pieces_++), packed); }

void ResultEditor::End(const Counters& counters) {
  for (uint64_t piece = new_pieces_; piece < old_pieces_; ++piece) writer_.Delete(RowKey(piece));
  if (!counters.empty()) {
    writer_.Put(RowKey(ResultRowKey::kCounters), archive::Encode(counters).view());
  } else if (had_counters_) {
    writer_.Delete(RowKey(ResultRowKey::kCounters));
  }
}

}  // namespace refold
