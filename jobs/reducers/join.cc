#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/built_ins.h"
#include "jobs/reducers/common.h"
#include "jobs/reducers/join_columns.h"

namespace refold {
namespace {

// Each side's column has the number of its input.
constexpr JoinColumn::Source kLeft = JoinColumn::kLeft;
constexpr JoinColumn::Source kRight = JoinColumn::kRight;
constexpr JoinColumn::Source kKey = JoinColumn::kKey;

class Join : public Reducer {
 public:
  Join(const Options& options, const ReducerContext& context) {
    const std::span<const InputInfo> inputs = context.inputs;
    if (inputs.size() != 2) {
      options.Fail(
          fmt::format("join needs two inputs, but the spec has {}; to join a file with "
                      "itself, list it twice, and to join three, chain two jobs",
                      inputs.size()));
    }
    const size_t how = options["how"].Choice({"inner", "left", "full"});
    keeps_unmatched_ = {how >= 1, how == 2};
    columns_ = JoinColumns(options["columns"], inputs[kLeft], inputs[kRight]);
    std::vector<size_t>& key_cells = traits_.key_cells.emplace();
    for (const JoinColumn& column : columns_) {
      if (column.source == kKey) key_cells.push_back(traits_.header.size());
      traits_.header.push_back(column.name);
    }
    for (const size_t side : {kLeft, kRight}) {
      traits_.columns.push_back({.kind = Column::Kind::kList,
                                 .takes = Column::Takes::kTuple,
                                 .only_input = side,
                                 .name = side == kLeft ? "left" : "right"});
      cells_[side].resize(inputs[side].mapper.values.size());
    }
    cells_[kKey].resize(inputs[kLeft].mapper.key.size());
    traits_.store_rows = false;
  }

  ReducerTraits Traits() const override { return traits_; }

  bool HasRows(const Group& group) const override {
    return Matches(group) || WritesUnmatched(group, kLeft) || WritesUnmatched(group, kRight);
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    if (!HasRows(group)) return;
    LoadKey(group.key());
    if (Matches(group)) {
      WritePairs(group, out);
      return;
    }
    for (const JoinColumn::Source side : {kLeft, kRight}) {
      if (!WritesUnmatched(group, side)) continue;
      Load(side == kLeft ? kRight : kLeft, {});
      WriteEach(group, side, out);
    }
  }

 private:
  // A right side up to this size is read once; a larger one again for each left record.
  static constexpr size_t kMostKeptBytes = size_t{1} << 20;

  static bool Matches(const Group& group) {
    return group[kLeft].distinct > 0 && group[kRight].distinct > 0 && !HasNullPart(group.key());
  }

  bool WritesUnmatched(const Group& group, size_t side) const {
    return keeps_unmatched_[side] && group[side].distinct > 0;
  }

  void WritePairs(const Group& group, RowWriter& out) {
    const bool kept = KeepRight(group);
    std::string_view tuple;
    for (ListCursor left(group, kLeft); left.Next(tuple);) {
      Load(kLeft, tuple);
      if (!kept) {
        WriteEach(group, kRight, out);
        continue;
      }
      for (ByteReader right(kept_.view()); !right.done();) {
        Load(kRight, right.Sized());
        WriteRow(out);
      }
    }
  }

  bool KeepRight(const Group& group) {
    kept_.Clear();
    std::string_view tuple;
    for (ListCursor right(group, kRight); right.Next(tuple);) {
      if (kept_.size() + tuple.size() > kMostKeptBytes) return false;
      AppendSized(kept_, tuple);
    }
    return true;
  }

  // A row for each record of one side, with the cells of the other as they stand.
  void WriteEach(const Group& group, JoinColumn::Source side, RowWriter& out) {
    std::string_view tuple;
    for (ListCursor list(group, side); list.Next(tuple);) {
      Load(side, tuple);
      WriteRow(out);
    }
  }

  void LoadKey(std::string_view encoded) {
    key_cells_.Clear();
    while (!encoded.empty()) {
      part_.Clear();
      const Value::Kind kind = DecodePart(encoded, part_);
      AppendCell(key_cells_, {part_.view(), kind});
    }
    Load(kKey, key_cells_.view());
  }

  // Cells that `tuple` lacks are null.
  void Load(JoinColumn::Source source, std::string_view tuple) {
    ByteReader reader(tuple);
    for (Value& cell : cells_[source]) cell = reader.done() ? Value() : ReadCell(reader);
  }

  void WriteRow(RowWriter& out) const {
    for (const JoinColumn& column : columns_) out.Add(cells_[column.source][column.index]);
    out.EndRow();
  }

  ReducerTraits traits_;
  std::array<bool, 2> keeps_unmatched_{};
  std::vector<JoinColumn> columns_;
  std::array<std::vector<Value>, 3> cells_;  // of the row being written, by source
  Buffer key_cells_;
  Buffer part_;
  Buffer kept_;
};

}  // namespace

ReducerType JoinType() {
  return {{"join",
           "A row for each pair of records of two inputs that have the same key",
           {{"how", "inner, left or full", "inner"},
            {"columns",
             "The cells of a row, such as [id, left.name, {name: city, of: right.name}]; by "
             "default the key and both sides' values"}}},
          1,
          kConstruct<Join>};
}

}  // namespace refold
