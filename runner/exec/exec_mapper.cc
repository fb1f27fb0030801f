#include <array>
#include <optional>

#include "refold/error.h"
#include "runner/exec/combiner.h"
#include "runner/exec/exec.h"
#include "runner/exec/key_fields.h"
#include "runner/input/lines.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kWriteBytes = size_t{128} << 10;

class ExecMapper final : public Mapper {
 public:
  ExecMapper(const Options& options, const MapperContext& context)
      : script_("mapper", options, context),
        per_line_(options["per_line"].Flag(false)),
        tells_file_name_(options["file_name"].Flag(true)),
        file_as_uri_(options["file_as_uri"].Flag(false)) {
    if (options["join_with"].present()) join_with_ = options["join_with"].Text();
    if (options["order"].present())
      order_.emplace(options["order"], options["key_separator"].Text("\t"));
    if (options["combiner"].present()) combiner_.emplace(options["combiner"], context);
  }

  MapperTraits Traits() const override {
    return {.key = {{.name = "key", .nullable = false}},
            .values = {{.name = "value", .nullable = false}},
            .verbatim_keys = true,
            .takes_text = true,
            .whole_files = !per_line_,
            .reads_full_path = tells_file_name_};
  }

  // We cannot know whether a script reads the name, so under another name it must run again.
  std::string FileContext(const SourceFile& file) const override {
    for (const std::string_view suffix : {".bz2", ".deflate", ".lz4", ".snappy"}) {
      if (file_as_uri_ && file.path.ends_with(suffix)) {
        throw Error("only .gz and .zst files are decompressed; unpack it, or compress it so");
      }
    }
    if (!tells_file_name_) return {};
    if (file_as_uri_) return "file:" + file.full_path;
    return std::filesystem::path(file.full_path).lexically_proximate(script_.folder);
  }

  void BeginSegment(const SourceFile& file, Emitter& out) override {
    out_ = &out;
    file_ = file.full_path;
    pending_.Clear();
    if (combiner_) combiner_->Clear();
    variables_ = TaskVariables(/*is_map=*/true, 0);
    if (tells_file_name_) {
      variables_["mapreduce_map_input_file"] = variables_["map_input_file"] = FileContext(file);
    }
    variables_["mapreduce_map_input_start"] = variables_["map_input_start"] = "0";
    task_.emplace(
        script_, variables_, [this](std::string_view line) { Take(script_.Split(line)); },
        [this] { out_->CheckStop(); });
  }

  void Map(const Record& record, Emitter& /*out*/) override { AddLine(record.text); }

  // A script sees every line end in LF.
  void MapText(std::string_view text, Emitter& /*out*/) override {
    if (text.find('\r') == std::string_view::npos && text.ends_with('\n')) {
      WritePending();
      return Write(text);
    }
    ByteScanner endings(text, kLineEndings);
    for (size_t start = 0; start < text.size();) {
      endings.SkipTo(start);
      const size_t end = endings.Next();
      AddLine(text.substr(start, end - start));
      start = AfterLineEnding(text, end);
    }
  }

  void EndSegment(Emitter& /*out*/) override {
    WritePending();
    if (task_) Count(task_->Finish());
    task_.reset();
    Combine();
  }

 private:
  void AddLine(std::string_view line) {
    pending_.Append(line);
    pending_.Append('\n');
    if (pending_.size() >= kWriteBytes) WritePending();
  }

  void WritePending() {
    Write(pending_.view());
    pending_.Clear();
  }

  void Write(std::string_view text) {
    // Whatever happens now is not the fault of the record in hand.
    out_->NextRecord();
    if (task_) task_->Write(text);
  }

  std::string_view OrderOf(std::string_view key) {
    if (!order_) return key;
    scratch_.Clear();
    order_->AppendOrder(key, scratch_);
    return scratch_.view();
  }

  void Take(KeyValue pair) {
    if (!combiner_) return Emit(pair);
    combiner_->Add(OrderOf(pair.key), pair);
    if (combiner_->is_full()) Combine();
  }

  void Combine() {
    if (!combiner_) return;
    Count(combiner_->Flush(
        variables_, [this](KeyValue pair) { Emit(pair); }, [this] { out_->CheckStop(); }));
  }

  void Emit(KeyValue pair) {
    if (join_with_) {
      scratch_.Clear();
      scratch_.Append(pair.key);
      scratch_.Append(*join_with_);
      scratch_.Append(pair.value);
      out_->Emit(file_, scratch_.view());
    } else if (order_) {
      out_->Emit(OrderOf(pair.key), std::array{Value::Text(pair.key), Value::Text(pair.value)});
    } else {
      out_->Emit(pair.key, pair.value);
    }
    out_->NextRecord();
  }

  void Count(const Counters& counters) {
    for (const auto& [name, amount] : counters) out_->Count(name, amount);
  }

  Script script_;
  bool per_line_;
  bool tells_file_name_;
  bool file_as_uri_;
  std::optional<std::string> join_with_;
  std::optional<KeyFields> order_;
  std::optional<Combiner> combiner_;
  Buffer scratch_;

  // The segment in hand.
  Emitter* out_ = nullptr;
  std::string file_;
  Variables variables_;
  Buffer pending_;
  std::optional<Task> task_;
};

}  // namespace

MapperType ExecMapperType() {
  return {
      {"exec", "What a script prints, split at the first tab; one process per file",
       ScriptOptions(
           {{"per_line", "Your word that lines are independent of each other", "false"},
            {"file_name", "Tell it mapreduce_map_input_file; without that, a rename maps nothing",
             "true"}})},
      1,
      kConstruct<ExecMapper>};
}

MapperType StreamingMapperType() {
  MapperType type = ExecMapperType();
  type.name = "streaming";
  type.options.insert(
      type.options.end(),
      {{"separator", "Between the fields that it prints"},
       {"key_fields", "How many of them are the key"},
       {"file_as_uri", "Name and accept files as Hadoop does"},
       {"order", "Key fields to sort by; the key then only sorts, and the first value holds it"},
       {"key_separator", "Between those fields"},
       {"combiner", "A script to pass the sorted output through"},
       {"join_with", "Emit each pair as one value, joined so, with the file's path as the key"}});
  return type;
}

}  // namespace refold
