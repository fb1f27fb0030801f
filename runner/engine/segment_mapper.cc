#include "runner/engine/segment_mapper.h"

#include <fmt/core.h>

#include <algorithm>

#include "refold/error.h"
#include "runner/engine/decimal_marks.h"
#include "runner/engine/large_values.h"
#include "runner/engine/null_fields.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kEmitsFiledAtOnce = 256;
// A record with more emits than this can no longer be taken back.
constexpr size_t kMostStagedEmits = size_t{1} << 16;
// Keeps the list chunks of a segment's runs apart.
constexpr int kChunkBitsPerRun = 28;

struct Unusable : std::exception {
  explicit Unusable(BadRecord bad) : record(std::move(bad)) {}
  BadRecord record;
};

class RecordCounter final : public RecordSink {
 public:
  explicit RecordCounter(uint64_t& records) : records_(records) {}

  void Accept(std::span<const Record> records) override { records_ += records.size(); }
  void Refuse(const Record& record, std::string_view reason,
              std::string_view /*counter*/) override {
    throw Unusable({record.line, std::string(reason)});
  }

 private:
  uint64_t& records_;
};

// `field "bytes": `, for a value that is a field of the record or a part of one.
std::string NameFieldOf(const Value& value, const Record& record, const FieldList& fields) {
  for (FieldId id = 0; id < record.fields.size(); ++id) {
    if (!StartsWithin(value.text, record[id].text)) continue;
    const FieldRef& field = fields.fields()[id];
    return fmt::format("field {}: ",
                       field.number != 0 ? std::to_string(field.number) : Quoted(field.name));
  }
  return "";
}

// For a value that should be a number. It is named if it is one of `fields`.
std::string WhyBad(const Value& value, const Record& record, const FormatSpec& format,
                   const FieldList* fields) {
  const bool may_be_header =
      record.line == 0 && !format.header && format.type <= FormatSpec::Type::kTsv;
  return (fields != nullptr ? NameFieldOf(value, record, *fields) : "") +
         WhyNotANumber(value.text, record.MarkOf(value)) +
         (may_be_header ? "; if the line is a header, set input.skip_rows: 1" : "");
}

}  // namespace

SegmentMapper::SegmentMapper(const Job& job, const Limits& limits, const Monitor* monitor)
    : job_(job),
      limits_(limits),
      monitor_(monitor),
      inputs_(job.inputs.size()),
      collector_(job.reducer.columns) {}

SegmentMapper::Input& SegmentMapper::Instance(size_t input) {
  Input& instance = inputs_[input];
  if (!instance.format) {
    static_cast<MapperInstance&>(instance) = job_.inputs[input].new_mapper();
    instance.readers.resize(job_.reducer.columns.size());
    instance.batch_mapper = dynamic_cast<BatchMapper*>(instance.mapper.get());
    instance.format = MakeFormat(job_.inputs[input].format, instance.fields);
  }
  return instance;
}

std::string SegmentMapper::ContextOf(size_t input, const SourceFile& file) {
  const Input& instance = Instance(input);
  const bool reads_path = std::ranges::any_of(instance.fields.fields(), [](const FieldRef& field) {
    return field.name == FieldRef::kFile;
  });
  return NumericKey(input).append(reads_path ? file.path : "").append(1, '\0') +
         instance.mapper->FileContext(file);
}

std::optional<BadRecord> SegmentMapper::Map(size_t input, const SourceFile& file,
                                            std::string_view layout, const SegmentText& text,
                                            SegmentRow& segment, const RunSink& runs) {
  input_number_ = input;
  input_ = &Instance(input);
  text_ = {};
  segment.lines = 0;
  segment_ = &segment;
  runs_ = &runs;
  runs_written_ = 0;
  record_ = &no_record_;
  record_line_ = kNoLine;
  staged_before_ = 0;
  partly_filed_ = false;
  rejected_ = false;
  collector_.Reset(input, segment.bytes);
  try {
    input_->mapper->BeginSegment(file, *this);
    EndRecord();
    if (text.next_piece) {
      for (std::string_view piece; !(piece = text.next_piece()).empty(); text_ = {}) {
        CheckStop();
        MapPiece(piece, layout, file);
      }
    } else {
      MapPiece(text.whole, layout, file);
    }
    input_->mapper->EndSegment(*this);
    EndRecord();
    collector_.File();
    WriteRun();
    return {};
  } catch (const Unusable& unusable) {
    return unusable.record;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    if (sink_failure_) std::rethrow_exception(std::exchange(sink_failure_, nullptr));
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (ours != nullptr && ours->kind() == Error::Kind::kInterrupted) throw;
    return BadRecord{LineInSegment(), error.what()};
  }
}

void SegmentMapper::MapPiece(std::string_view text, std::string_view layout,
                             const SourceFile& file) {
  text_ = text;
  const FormatSpec& format = job_.inputs[input_number_].format;
  if (format.raw_lines) {
    RecordCounter counter(segment_->records);
    segment_->lines += input_->format->Read(text, layout, file, counter);
    input_->mapper->MapText(text, *this);
  } else if (format.type == FormatSpec::Type::kJsonl) {
    NullCounter nulls(input_->fields, *this);
    segment_->lines += input_->format->Read(text, layout, file, nulls);
    nulls.AddTo(segment_->counters, input_number_, text.size());
  } else {
    segment_->lines += input_->format->Read(text, layout, file, *this);
  }
}

void SegmentMapper::CheckStop() const {
  if (monitor_ != nullptr) monitor_->CheckStop();
}

void SegmentMapper::Accept(std::span<const Record> records) {
  if (records.front().decimal_mark == Decimal::kEitherMark) CountEitherMark(segment_->counters);
  const auto is_large = [](const Record& record) { return record.text.size() > kLargeValueBytes; };
  const bool in_batches =
      input_->batch_mapper != nullptr && !observer_ && std::ranges::none_of(records, is_large);
  while (!records.empty()) {
    size_t taken = records.size();
    bool staged = false;
    if (in_batches) {
      batch_.text.Clear();
      taken = input_->batch_mapper->MapBatch(records, *this, batch_);
      staged = taken > 0 && !rejected_ && StageBatch() && !rejected_;
      if (!staged) collector_.KeepStaged(staged_before_);
      taken = std::exchange(rejected_, false) ? records.size() : std::max<size_t>(taken, 1);
    }
    if (staged) {
      segment_->records += taken;
      EndRecord();
    } else {
      for (const Record& record : records.first(taken)) MapRecord(record);
    }
    records = records.subspan(taken);
  }
}

void SegmentMapper::MapRecord(const Record& record) {
  record_ = &record;
  record_line_ = record.line;
  ++segment_->records;
  input_->mapper->Map(record, *this);
  EndRecord();
}

// `values_of(i, stage)` passes on what the column takes of the batch's emit `i`.
template <Padding kPadded, typename ValuesOf>
[[gnu::flatten]] bool SegmentMapper::StageColumn(size_t column, size_t first_emit,
                                                 ValuesOf values_of) {
  const auto stage_all = [&](auto& store) {
    const size_t emits = batch_.records.size();
    const char mark = emits > 0 ? batch_.records.front()->decimal_mark : '.';
    for (size_t i = 0; i < emits; ++i) {
      const auto stage = [&](std::span<const Value> values) {
        return store.template Stage<kPadded>(static_cast<uint32_t>(first_emit + i), values, mark);
      };
      if (!values_of(i, stage)) return false;
    }
    return true;
  };
  return std::visit(stage_all, collector_.store(column));
}

// False if a key or a value is bad.
bool SegmentMapper::StageBatch() {
  const size_t first = collector_.keys().staged();
  if (!collector_.keys().Stage(batch_.keys, batch_.keys_encoded)) return false;
  const Record* const* const records = batch_.records.data();
  return std::ranges::all_of(collector_.staged_columns(), [&](size_t column) {
    ColumnReader* const reader = input_->readers[column].get();
    if (reader == nullptr) {
      const size_t width = batch_.values.size() / std::max<size_t>(batch_.keys.size(), 1);
      return StageColumn<Padding::kPadded>(
          column, first, [width, values = batch_.values.data()](size_t i, auto stage) {
            return stage({values + i * width, width});
          });
    }
    if (const std::optional<FieldId> field = reader->PlainField()) {
      return StageColumn<Padding::kPadded>(column, first,
                                           [records, id = *field](size_t i, auto stage) {
                                             const Value& value = (*records[i])[id];
                                             return value.is_null() || stage({&value, 1});
                                           });
    }
    return StageColumn<Padding::kUnknown>(column, first, [&](size_t i, auto stage) {
      const Value value = reader->Read(*records[i], *this);
      return value.is_null() || stage({&value, 1});
    });
  });
}

void SegmentMapper::Refuse(const Record& record, std::string_view reason,
                           std::string_view counter) {
  record_ = &record;
  record_line_ = record.line;
  ++segment_->records;
  Reject(reason, counter);
  EndRecord();
}

void SegmentMapper::NextRecord() { EndRecord(); }

inline void SegmentMapper::EndRecord() {
  if (rejected_ || observer_) [[unlikely]] {
    SettleRecord();
  }
  if (collector_.keys().staged() >= kEmitsFiledAtOnce || file_after_record_) FileStaged();
  staged_before_ = collector_.keys().staged();
  partly_filed_ = false;
  record_ = &no_record_;
  record_line_ = kNoLine;
}

uint64_t SegmentMapper::LineInSegment() const {
  return record_line_ == kNoLine ? kNoLine : segment_->lines + record_line_;
}

void SegmentMapper::SettleRecord() {
  if (rejected_) collector_.KeepStaged(staged_before_);
  ShowObserver();
  if (!std::exchange(rejected_, false)) return;
  if (!job_.skip_bad_records || partly_filed_) throw Unusable({LineInSegment(), rejection_});
  if (segment_->skipped++ == 0) segment_->first_skipped = {LineInSegment(), rejection_};
  if (!rejection_counter_.empty()) Count(rejection_counter_, 1);
}

void SegmentMapper::ShowObserver() {
  if (!observer_) return;
  observed_keys_.clear();
  for (size_t i = staged_before_; i < collector_.keys().staged(); ++i) {
    observed_keys_.push_back(collector_.keys().staged_key(i));
  }
  if (record_ != &no_record_ || !observed_keys_.empty() || rejected_) {
    observer_(*record_, observed_keys_, rejected_ ? std::string_view(rejection_) : "");
  }
  collector_.KeepStaged(staged_before_);
}

void SegmentMapper::Emit(std::string_view key, std::span<const Value> values) {
  // Only the segment's own text is known to be padded.
  if (!StartsWithin(key, text_) && key.size() <= kMaxKeyBytes) {
    padded_key_.Clear();
    padded_key_.Append(key);
    key = padded_key_.view();
  }
  EmitPadded(key, /*encoded=*/false, values);
}

void SegmentMapper::Emit(const Key& key, std::span<const Value> values) {
  if (key.encoded().empty()) [[unlikely]] {
    throw Error("the mapper emitted a key with no parts");
  }
  EmitPadded(key.encoded(), /*encoded=*/true, values);
}

inline void SegmentMapper::EmitPadded(std::string_view key, bool encoded,
                                      std::span<const Value> values) {
  if (!collector_.keys().Stage({&key, 1}, encoded)) [[unlikely]] {
    return Reject(fmt::format("a key of {} is past the limit of {}; choose a shorter key",
                              Counted(key.size() - (encoded ? kTextFramingBytes : 0), "byte"),
                              FormatBytes(kMaxKeyBytes)),
                  {});
  }
  if (!collector_.staged_columns().empty()) StageValues(values);
  if (collector_.keys().staged() - staged_before_ < kMostStagedEmits) [[likely]] {
    return;
  }
  if (rejected_) return collector_.KeepStaged(staged_before_);
  ShowObserver();
  FileStaged();
  staged_before_ = 0;
  partly_filed_ = true;
}

void SegmentMapper::StageValues(std::span<const Value> values) {
  const auto emit = static_cast<uint32_t>(collector_.keys().staged() - 1);
  for (const size_t column : collector_.staged_columns()) {
    Value read;
    ColumnReader* const reader = input_->readers[column].get();
    if (reader != nullptr) {
      read = reader->Read(*record_, *this);
      if (read.is_null()) continue;
    }
    const std::span<const Value> taken = reader != nullptr ? std::span(&read, 1) : values;
    size_t bytes = 0;
    for (const Value& value : taken) bytes += value.text.size();
    if (bytes > kLargeValueBytes) [[unlikely]] {
      NoteLargeValue(column, bytes);
    }
    const auto stage = [&](auto& store) {
      return store.template Stage<Padding::kUnknown>(emit, taken, record_->decimal_mark);
    };
    if (!std::visit(stage, collector_.store(column))) [[unlikely]] {
      return Reject(WhyBad(taken[0], *record_, job_.inputs[input_number_].format,
                           reader != nullptr ? &input_->fields : nullptr),
                    {});
    }
  }
}

void SegmentMapper::NoteLargeValue(size_t column, size_t bytes) {
  if (job_.reducer.columns[column].kind == Column::Kind::kTotal || observer_) return;
  limits_.CheckValueBytes(bytes);
  CountLargeValue(segment_->counters, bytes);
  file_after_record_ = true;
}

void SegmentMapper::Count(std::string_view counter, int64_t amount) {
  auto found = segment_->counters.find(counter);
  if (found == segment_->counters.end()) found = segment_->counters.emplace(counter, 0).first;
  found->second += amount;
}

void SegmentMapper::Reject(std::string_view reason, std::string_view counter) {
  if (std::exchange(rejected_, true)) return;
  rejection_ = reason;
  rejection_counter_ = counter;
}

void SegmentMapper::FileStaged() {
  file_after_record_ = false;
  collector_.File();
  if (collector_.memory_bytes() < limits_.collector_bytes) return;
  WriteRun();
  collector_.Reset(input_number_, segment_->bytes);
}

void SegmentMapper::WriteRun() {
  if (collector_.empty()) return;
  try {
    (*runs_)([&](PageBuilder& pages) {
      collector_.Write(pages,
                       {segment_->id, runs_written_ << kChunkBitsPerRun, limits_.list_chunk_bytes});
    });
    ++runs_written_;
  } catch (...) {
    // It passes through the mapper, but is not the file's fault.
    sink_failure_ = std::current_exception();
    throw;
  }
}

}  // namespace refold
