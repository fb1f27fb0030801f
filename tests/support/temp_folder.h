#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace refold {

// A fresh folder that is removed with everything in it. Names are relative to it.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  // These create any missing folders.
  void Write(std::string_view name, std::string_view bytes) const;
  void Append(std::string_view name, std::string_view bytes) const;
  void Rename(std::string_view from, std::string_view to) const;

  void Remove(std::string_view name) const;
  bool Exists(std::string_view name) const;
  std::string Read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace refold
