#include "runner/input/table_layout.h"

#include <unicode/unistr.h>

#include "refold/buffer.h"

namespace refold {

// Layout: sized delimiter | quoting | number of fields | each column + 1 | sized header names
std::string TableLayout::Encode() const {
  Buffer out;
  AppendSized(out, dialect.delimiter);
  AppendVarint(out, dialect.quoting ? 1 : 0);
  AppendVarint(out, columns.size());
  for (const size_t column : columns) AppendVarint(out, column + 1);
  for (const std::string& name : header) AppendSized(out, name);
  return std::string(out.view());
}

TableLayout TableLayout::Decode(std::string_view encoded) {
  ByteReader in(encoded);
  TableLayout layout;
  layout.dialect.delimiter = in.Sized();
  layout.dialect.quoting = in.Varint() != 0;
  for (uint64_t left = in.Varint(); left > 0; --left) layout.columns.push_back(in.Varint() - 1);
  while (!in.done()) layout.header.emplace_back(in.Sized());
  return layout;
}

std::string NameForComparison(std::string_view name) {
  auto text = icu::UnicodeString::fromUTF8({name.data(), static_cast<int32_t>(name.size())});
  text.findAndReplace(u'\u00A0', u' ').findAndReplace(u'\uFEFF', u' ');  // no-break space, BOM
  std::string folded;
  return text.trim().foldCase().toUTF8String(folded);
}

}  // namespace refold
