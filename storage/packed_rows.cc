#include "storage/packed_rows.h"

#include <cstring>

#include "storage/base/archive.h"

namespace refold {
namespace {

using Length = uint32_t;

FileNameView ReadName(ByteReader& row) {
  return {static_cast<uint32_t>(row.Varint()), row.Sized()};
}

}  // namespace

PackedRow::PackedRow(std::string_view bytes) : sized_(new char[sizeof(Length) + bytes.size()]) {
  const auto length = static_cast<Length>(bytes.size());
  std::memcpy(sized_.get(), &length, sizeof length);
  bytes.copy(sized_.get() + sizeof length, length);
}

std::string_view PackedRow::bytes() const {
  Length length = 0;
  std::memcpy(&length, sized_.get(), sizeof length);
  return {sized_.get() + sizeof length, length};
}

PackedFile::PackedFile(const FileRow& row) : PackedRow(archive::Encode(row).view()) {}

FileNameView PackedFile::name() const {
  ByteReader row(bytes());
  return ReadName(row);
}

PackedFile::Status PackedFile::status() const {
  ByteReader row(bytes());
  ReadName(row);
  Status status;
  archive::Read(row, status.stat);
  archive::Read(row, status.stat_is_proof);
  archive::Read(row, status.state);
  return status;
}

FileRow PackedFile::Unpack() const { return archive::Decode<FileRow>(bytes()); }

PackedSegment::PackedSegment(const SegmentRow& row) : PackedRow(archive::Encode(row).view()) {}

SegmentRow PackedSegment::Unpack() const { return archive::Decode<SegmentRow>(bytes()); }

}  // namespace refold
