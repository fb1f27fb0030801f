#include "runner/engine/sample.h"

#include "runner/engine/file_reader.h"

namespace refold {
namespace {

constexpr size_t kSampledSegmentBytes = size_t{16} << 10;

// Notes what a mapper emits, and passes it on.
class SpyMapper final : public Mapper, private Emitter {
 public:
  SpyMapper(std::unique_ptr<Mapper> mapper, std::vector<SampledEmit>& emits)
      : mapper_(std::move(mapper)), emits_(emits) {}

  std::string FileContext(const SourceFile& file) const override {
    return mapper_->FileContext(file);
  }
  void BeginSegment(const SourceFile& file, Emitter& out) override {
    out_ = &out;
    mapper_->BeginSegment(file, *this);
  }
  void Map(const Record& record, Emitter& /*out*/) override { mapper_->Map(record, *this); }
  void MapText(std::string_view text, Emitter& /*out*/) override { mapper_->MapText(text, *this); }
  void EndSegment(Emitter& /*out*/) override { mapper_->EndSegment(*this); }

 private:
  void Emit(std::string_view key) override { Emit(key, std::span<const Value>()); }
  void Emit(std::string_view key, std::span<const Value> values) override {
    Emit(Key().AddText(key), values);
  }
  void Emit(const Key& key, std::span<const Value> values) override {
    SampledEmit& emit = emits_.emplace_back();
    Value part;
    for (KeyReader parts(key.encoded()); parts.Next(part);) {
      emit.key.push_back({std::string(part.text), part.kind});
    }
    for (const Value& value : values) {
      emit.values.push_back(
          {std::string(value.text), value.is_null() ? value.kind : Value::Kind::kText});
    }
    out_->Emit(key, values);
  }
  void Count(std::string_view counter, int64_t amount) override { out_->Count(counter, amount); }
  void Reject(std::string_view reason, std::string_view counter) override {
    out_->Reject(reason, counter);
  }
  void NextRecord() override { out_->NextRecord(); }

  std::unique_ptr<Mapper> mapper_;
  std::vector<SampledEmit>& emits_;
  Emitter* out_ = nullptr;
};

class Sampler {
 public:
  Sampler(const Job& job, const Limits& limits)
      : job_(job), fails_on_bad_record_(!job.skip_bad_records), limits_(limits) {
    job_.skip_bad_records = true;
    limits_.segment_bytes = kSampledSegmentBytes;
    for (InputSpec& input : job_.inputs) {
      input.mapper.whole_files = false;
      input.new_mapper = [this, make = input.new_mapper] {
        MapperInstance instance = make();
        instance.mapper = std::make_unique<SpyMapper>(std::move(instance.mapper), emits_);
        return instance;
      };
    }
  }

  Sample Take(uint64_t count) {
    const Sources sources = OpenSources(job_);
    const Catalog empty;
    const FileReader::Setting setting{job_, sources, empty, limits_};
    for (uint32_t input = 0; input < sources.size(); ++input) {
      left_ = count;
      InputMark mark;
      Listing listing;
      try {
        listing = sources[input]->List(empty, mark);
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::kFailure) throw;
        // An earlier job that has not run yet is no fault of this spec.
        if (!job_.inputs[input].upstream) throw;
        sample_.notices.emplace_back(error.what());
      }
      sample_.files += listing.files.size();
      sample_.notices.insert(sample_.notices.end(), listing.notices.begin(), listing.notices.end());
      for (const UnreadablePath& unreadable : listing.unreadable) {
        Add({.path = sources[input]->Describe(unreadable.path).full_path,
             .problem = unreadable.problem},
            true);
      }
      for (size_t i = 0; i < listing.files.size() && left_ > 0; ++i) {
        SampleFile(setting, {{input, listing.files[i].path}, listing.files[i].stat});
      }
    }
    return std::move(sample_);
  }

 private:
  void Add(SampledRecord record, bool holds) {
    if (left_ == 0) return;
    --left_;
    sample_.would_hold = sample_.would_hold || holds;
    sample_.records.push_back(std::move(record));
  }

  void SampleFile(const FileReader::Setting& setting, const PlannedFile& file) {
    Reading reading;
    FileReader reader(setting, file, reading);
    const std::string& path = reader.source_file().full_path;
    uint64_t lines = 0;
    const auto line_of = [&](uint64_t line) {
      return line == SegmentMapper::kNoLine ? 0 : reading.preamble_lines + lines + line + 1;
    };
    SegmentMapper mapper(job_, limits_);
    mapper.set_observer([&](const Record& record, auto /*keys*/, std::string_view rejection) {
      Add({path, line_of(record.line), std::string(record.text), std::exchange(emits_, {}),
           std::string(rejection)},
          fails_on_bad_record_ && !rejection.empty());
    });
    for (Buffer window; left_ > 0 && !reader.done();) {
      std::optional<Cutter::Cut> cut = reader.Next(mapper, window);
      if (!cut) break;
      const auto failure = mapper.Map(file.name.input, reader.source_file(), reader.layout(),
                                      cut->text, cut->segment, [](const auto&) {});
      if (failure) {
        // A script's failure shows only after all that it printed.
        if (failure->line == SegmentMapper::kNoLine) left_ = 1;
        return Add({.path = path, .line = line_of(failure->line), .problem = failure->reason},
                   true);
      }
      lines += cut->segment.lines;
    }
    if (!reading.problem.empty()) {
      Add({.path = path,
           .line = reading.problem_has_line ? line_of(0) : 0,
           .problem = reading.problem},
          true);
    }
  }

  Job job_;
  bool fails_on_bad_record_;
  Limits limits_;
  std::vector<SampledEmit> emits_;
  uint64_t left_ = 0;
  Sample sample_;
};

}  // namespace

Sample SampleRecords(const Job& job, const Limits& limits, uint64_t count) {
  return Sampler(job, limits).Take(count);
}

}  // namespace refold
