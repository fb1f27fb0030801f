#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace refold {

// A piece of a job spec: a scalar, a list or a mapping, with the place where it was written.
// Whatever is wrong with it throws a usage Error that starts with that place.
class Options {
 public:
  enum class Kind : uint8_t { kAbsent, kScalar, kList, kMapping };

  Options() = default;
  static Options Scalar(std::string text, std::string place = {});
  // A scalar that is text even if it looks like a number.
  static Options QuotedScalar(std::string text, std::string place = {});
  // Absent, but keeps its spelling ("NULL", "~") for a setting that needs it as text.
  static Options Null(std::string spelling, std::string place = {});
  static Options List(std::vector<Options> items, std::string place = {});
  static Options Mapping(std::string place = {});
  // Adds or replaces an entry of a mapping.
  Options& Set(std::string key, Options value, std::string key_place = {});

  Kind kind() const { return kind_; }
  bool present() const { return kind_ != Kind::kAbsent; }
  bool quoted() const { return quoted_; }
  // "file:line:column", or a flag of the command line.
  const std::string& place() const { return place_; }

  // The entry of a mapping; absent if there is none.
  const Options& operator[](std::string_view key) const;
  const Options& Required(std::string_view key) const;
  // The items of a list or the entries of a mapping. A scalar is a list of itself.
  std::span<const Options> items() const;
  // For an entry of a mapping.
  const std::string& key() const { return key_; }
  const std::string& key_place() const { return key_place_; }

  const std::string& Text() const;
  std::string Text(std::string_view if_absent) const;
  bool Flag(bool if_absent) const;
  int64_t Integer(int64_t if_absent, int64_t least, int64_t most) const;
  // "250ms", "5s", "10m", "1h", "7d".
  std::chrono::milliseconds Duration(std::chrono::milliseconds if_absent) const;
  // The index of the choice that it names, in any case; 0 if absent. `choices` are in lower case.
  size_t Choice(std::initializer_list<std::string_view> choices) const;

  // Requires a mapping, if anything, with no other keys. `owner` is for the message.
  void CheckKeys(std::string_view owner, std::span<const std::string> known) const;
  // The same for all ways to write it that differ in layout, order of keys or needless quotes.
  std::string Canonical() const;

  [[noreturn]] void Fail(const std::string& message) const;

 private:
  Options(Kind kind, std::string text, std::string place);
  [[noreturn]] void Expected(std::string_view what) const;

  Kind kind_ = Kind::kAbsent;
  bool quoted_ = false;
  std::string place_;
  std::string key_;
  std::string key_place_;
  std::string text_;
  std::vector<Options> items_;
};

}  // namespace refold
