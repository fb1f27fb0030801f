#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "jobs/batch_mapper.h"
#include "runner/engine/collector.h"
#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"
#include "runner/input/format.h"
#include "storage/catalog_rows.h"

namespace refold {

// The text of a segment: one piece in memory, or a function that reads one piece after another and
// then nothing. Pieces are whole records, and padded.
struct SegmentText {
  // NOLINTNEXTLINE(google-explicit-constructor): most segments are just their text
  SegmentText(std::string_view text = {}) : whole(text) {}

  std::string_view whole;
  std::function<std::string_view()> next_piece;
};

// Maps segments on one thread. It needs no store: its runs go wherever the caller puts them.
class SegmentMapper final : private Emitter, private RecordSink {
 public:
  // Takes a function that writes one run's entries.
  using RunSink = std::function<void(const std::function<void(PageBuilder&)>& fill)>;
  // Sees each record, with the encoded keys that it gave or the reason why it is bad. With
  // one, emits are not collected.
  using Observer = std::function<void(const Record& record, std::span<const std::string_view> keys,
                                      std::string_view rejection)>;

  SegmentMapper(const Job& job, const Limits& limits, const Monitor* monitor = nullptr);

  Format& format(size_t input) { return *Instance(input).format; }
  // All that mapping depends on, besides the text and the layout. Throws to hold the file.
  std::string ContextOf(size_t input, const SourceFile& file);
  void set_observer(Observer observer) { observer_ = std::move(observer); }

  // Fills in the counts of `segment`. Returns what makes the file unusable, if anything; its line
  // is kNoLine if no record is to blame. Throws only if `runs` does.
  static constexpr uint64_t kNoLine = UINT64_MAX;
  std::optional<BadRecord> Map(size_t input, const SourceFile& file, std::string_view layout,
                               const SegmentText& text, SegmentRow& segment, const RunSink& runs);

 private:
  struct Input : MapperInstance {
    std::unique_ptr<Format> format;
    BatchMapper* batch_mapper = nullptr;  // if `mapper` is one
  };

  Input& Instance(size_t input);

  void Accept(std::span<const Record> records) override;
  void Refuse(const Record& record, std::string_view reason, std::string_view counter) override;
  void Emit(std::string_view key) override { Emit(key, std::span<const Value>()); }
  void Emit(std::string_view key, std::span<const Value> values) override;
  void Emit(const Key& key, std::span<const Value> values) override;
  void Count(std::string_view counter, int64_t amount) override;
  void Reject(std::string_view reason, std::string_view counter) override;
  void NextRecord() override;
  void CheckStop() const override;

  void MapPiece(std::string_view text, std::string_view layout, const SourceFile& file);
  void MapRecord(const Record& record);
  bool StageBatch();
  template <Padding kPadded, typename ValuesOf>
  bool StageColumn(size_t column, size_t first_emit, ValuesOf values_of);
  void EmitPadded(std::string_view key, bool encoded, std::span<const Value> values);
  void StageValues(std::span<const Value> values);
  void NoteLargeValue(size_t column, size_t bytes);
  void EndRecord();
  uint64_t LineInSegment() const;
  void SettleRecord();
  void ShowObserver();
  void FileStaged();
  void WriteRun();

  const Job& job_;
  const Limits& limits_;
  const Monitor* monitor_;
  std::vector<Input> inputs_;
  Collector collector_;
  Observer observer_;
  std::vector<std::string_view> observed_keys_;
  Buffer padded_key_;
  EmitBatch batch_;

  // The segment in hand.
  size_t input_number_ = 0;
  Input* input_ = nullptr;
  std::string_view text_;
  SegmentRow* segment_ = nullptr;
  const RunSink* runs_ = nullptr;
  uint64_t runs_written_ = 0;
  std::exception_ptr sink_failure_;

  // The record in hand.
  const Record no_record_{.line = kNoLine};
  const Record* record_ = &no_record_;
  uint64_t record_line_ = kNoLine;  // outlasts the record if the mapper throws
  size_t staged_before_ = 0;
  bool file_after_record_ = false;
  bool partly_filed_ = false;
  bool rejected_ = false;
  std::string rejection_;
  std::string rejection_counter_;
};

}  // namespace refold
