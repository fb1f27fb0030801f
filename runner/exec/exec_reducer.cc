#include <algorithm>
#include <optional>

#include "jobs/reducers/common.h"
#include "runner/engine/stream_reducer.h"
#include "runner/exec/exec.h"
#include "runner/exec/key_fields.h"
#include "runner/exec/task.h"
#include "storage/base/append.h"

namespace refold {
namespace {

constexpr int64_t kMostPartitions = 10'000;

class ExecReducer final : public StreamReducer {
 public:
  ExecReducer(const Options& options, const ReducerContext& context)
      : script_("reducer", options, context),
        key_in_value_(options["key_in_value"].Flag(false)),
        keeps_tabs_(std::ranges::all_of(
            context.inputs, [](const InputInfo& input) { return input.mapper.verbatim_keys; })),
        partitions_(static_cast<size_t>(options["partitions"].Integer(1, 1, kMostPartitions))) {
    if (options["partition_by"].present())
      partitioner_.emplace(options["partition_by"], options["key_separator"].Text("\t"));
    traits_.columns = {
        {.kind = Column::Kind::kList, .takes = Column::Takes::kTuple, .name = "values"}};
    traits_.verbatim_rows = true;
    if (options["per_key"].Flag(false)) {
      traits_.feeding = ReducerTraits::Feeding::kChangedKeys;
      traits_.header = KeyNamesAnd(context, {"value"});
    } else {
      traits_.feeding = ReducerTraits::Feeding::kEverything;
      traits_.key = {{.name = "key", .nullable = false}};
      traits_.header = {"key", "value"};
    }
  }

  ReducerTraits Traits() const override { return traits_; }
  size_t partitions() const override { return partitions_; }

  void SpellKey(std::string_view key, Buffer& text) override {
    Value part;
    bool first = true;
    for (KeyReader parts(key); parts.Next(part); first = false) {
      if (!first) text.Append('\t');
      AppendField(text, part.text);
    }
  }

  void Feed(const Group& group, Spool& input) override {
    key_.Clear();
    if (!key_in_value_) SpellKey(group.key(), key_);
    std::string_view key = key_.view();
    size_t partition = PartitionOf(key);
    std::string_view tuple;
    for (ListCursor values(group, 0); values.Next(tuple);) {
      ByteReader cells(tuple);
      if (key_in_value_) {
        key = ReadCell(cells).text;
        partition = PartitionOf(key);
      }
      Buffer& line = input.Begin(partition);
      line.Append(key);
      line.Append(script_.input_separator);
      for (bool first = true; !cells.done(); first = false) {
        if (!first) line.Append('\t');
        AppendField(line, ReadCell(cells).text);
      }
      line.Append('\n');
    }
  }

  Counters Run(const Lines& input, size_t partition, const std::function<void()>& check_stop,
               const LineSink& sink) override {
    // Without lines, the script is not started.
    std::optional<Task> task;
    input([&](std::string_view lines) {
      if (!task)
        task.emplace(script_, TaskVariables(/*is_map=*/false, partition), sink, check_stop);
      task->Write(lines);
    });
    return task ? task->Finish() : Counters();
  }

  std::pair<std::string_view, std::string_view> Split(std::string_view line) const override {
    const KeyValue pair = script_.Split(line);
    return {pair.key, pair.value};
  }

 private:
  void AppendField(Buffer& out, std::string_view text) const {
    if (keeps_tabs_) return out.Append(text);
    AppendTsvEscaped(out, text);
  }

  size_t PartitionOf(std::string_view key) const {
    if (partitions_ == 1) return 0;
    return ((partitioner_ ? partitioner_->Hash(key) : DefaultHash(key)) & INT32_MAX) % partitions_;
  }

  Script script_;
  bool key_in_value_;
  bool keeps_tabs_;
  size_t partitions_;
  std::optional<KeyFields> partitioner_;
  ReducerTraits traits_;
  Buffer key_;
};

}  // namespace

ReducerType ExecReducerType() {
  return {{"exec", "What a script prints, given the sorted lines of key, tab and value",
           ScriptOptions({{"per_key",
                           "Your word that keys are independent, and that each line it prints "
                           "starts with its key",
                           "false"}})},
          1,
          kConstruct<ExecReducer>};
}

ReducerType StreamingReducerType() {
  ReducerType type = ExecReducerType();
  type.name = "streaming";
  type.options.insert(type.options.end(),
                      {{"input_separator", "Between the key and the value that it reads"},
                       {"separator", "Between the fields that it prints"},
                       {"key_fields", "How many of them are the key"},
                       {"key_in_value", "The mapper has an `order`"},
                       {"partitions", "How many processes share the keys"},
                       {"partition_by", "Key fields that choose the partition"},
                       {"key_separator", "Between those fields"}});
  return type;
}

}  // namespace refold
