#pragma once

#include <memory>
#include <string_view>

#include "storage/catalog_rows.h"

// The catalog's rows as they are stored, which takes a quarter of the memory of their structs.
namespace refold {

// Bytes that never change, at the cost of one pointer.
class PackedRow {
 public:
  PackedRow() = default;
  explicit PackedRow(std::string_view bytes);

  explicit operator bool() const { return sized_ != nullptr; }
  std::string_view bytes() const;

 private:
  std::unique_ptr<char[]> sized_;  // NOLINT(*-c-arrays): the length is in its first bytes
};

// A FileName that is kept elsewhere.
struct FileNameView {
  uint32_t input = 0;
  std::string_view path;

  static FileNameView Of(const FileName& name) { return {name.input, name.path}; }
  FileName Copy() const { return {input, std::string(path)}; }
  auto operator<=>(const FileNameView&) const = default;
};

class PackedFile : public PackedRow {
 public:
  // The fields that tell whether it must be read again.
  struct Status {
    FileStat stat;
    bool stat_is_proof = false;
    FileRow::State state = FileRow::State::kCurrent;
  };

  using PackedRow::PackedRow;
  explicit PackedFile(const FileRow& row);

  FileNameView name() const;
  Status status() const;
  FileRow Unpack() const;
};

class PackedSegment : public PackedRow {
 public:
  using PackedRow::PackedRow;
  explicit PackedSegment(const SegmentRow& row);

  SegmentRow Unpack() const;
};

}  // namespace refold
