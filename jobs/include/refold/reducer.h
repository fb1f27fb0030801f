#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "refold/group.h"
#include "refold/mapper.h"
#include "refold/record.h"
#include "refold/rows.h"

namespace refold {

// Gives a column its value straight from the record, in place of the emitted one.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;
  // Null passes over the record. The value need only last until the next call.
  virtual Value Read(const Record& record, Emitter& rejections) = 0;
  // The field, if Read does nothing but return it. It then need not be called.
  virtual std::optional<FieldId> PlainField() const { return {}; }
};

// One thing that is kept per key. Each emit adds to every column.
struct Column {
  enum class Kind : uint8_t {
    kTotal,  // a count and, of numbers, their exact sum
    kBag,    // each distinct value with its count, in order
    kList,   // the values in input order
  };
  // What the column takes from an emit. A null is passed over, except within a tuple.
  enum class Takes : uint8_t {
    kNothing,  // a total that counts emits, or whatever `reader` does not pass over
    kNumber,   // the first value, which must be a number, or the record is bad
    kText,     // the first value; in a bag, one of the number kind sorts as a number
    kTuple,    // for a list: all values, as cells (see ReadCell and RowWriter::AddCells)
  };
  // A bag that is only asked for its least or greatest value keeps one value per segment.
  enum class Keeps : uint8_t { kAll, kLeast, kGreatest };

  Kind kind = Kind::kTotal;
  Takes takes = Takes::kNothing;
  Keeps keeps = Keeps::kAll;
  std::optional<size_t> only_input;
  // Called once per thread and input.
  std::function<std::unique_ptr<ColumnReader>(FieldList&)> reader;
  // For `refold inspect`: what the column is for, and how to show text that is packed in some way.
  std::string name;
  std::function<std::string(std::string_view)> show;
};

struct ReducerTraits {
  enum class Ranking : uint8_t { kNone, kAscending, kDescending };
  enum class Feeding : uint8_t { kOneKey, kChangedKeys, kEverything };

  std::vector<Column> columns;
  // The names of the cells of a row.
  std::vector<std::string> header;
  // If false, rows are not stored but made again on every read: right where that costs no more
  // than reading them, and Reduce cannot fail.
  bool store_rows = true;
  // Rows end in a number of occurrences. Export writes each that often, after its position.
  Ranking ranking = Ranking::kNone;
  // Between cells in tsv output.
  char separator = '\t';
  // Rows are lines, which tsv output writes as they came.
  bool verbatim_rows = false;
  // How much it is given before it answers. Only refold's own reducers can take more than one key.
  Feeding feeding = Feeding::kOneKey;
  // The key of its rows, if that is not the mapper's.
  std::vector<FieldInfo> key;
  // The cells that hold the key, from 0, if they are not the first. Those are never rounded.
  std::optional<std::vector<size_t>> key_cells;
  // A promise that HasRows is always true, which saves asking it.
  bool every_key_has_rows = false;
};

// Counters of one key. They are stored with its rows, so they need `store_rows`.
class ReduceCounters {
 public:
  virtual void Count(std::string_view counter, int64_t amount = 1) = 0;

 protected:
  ~ReduceCounters() = default;
};

// Turns one group into rows, which must depend on nothing else. Each thread has its own. Throwing
// an Error fails the update, and nothing is committed.
class Reducer {
 public:
  virtual ~Reducer() = default;

  virtual ReducerTraits Traits() const = 0;
  virtual void Reduce(const Group& group, RowWriter& out, ReduceCounters& counters) = 0;

  // Where rows are not stored: whether Reduce would write any.
  virtual bool HasRows(const Group& /*group*/) const { return true; }
};

}  // namespace refold
