#include "tests/support/temp_folder.h"

#include <fcntl.h>

#include <cstdlib>

#include "refold/error.h"
#include "storage/base/file.h"

namespace refold {
namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string name = (fs::temp_directory_path() / "refold-test-XXXXXX").string();
  REFOLD_CHECK(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TempFolder::Write(std::string_view name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  File(path_ / name, O_WRONLY | O_CREAT | O_TRUNC).Write(bytes);
}

void TempFolder::Append(std::string_view name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  File(path_ / name, O_WRONLY | O_CREAT | O_APPEND).Write(bytes);
}

void TempFolder::Rename(std::string_view from, std::string_view to) const {
  fs::create_directories((path_ / to).parent_path());
  fs::rename(path_ / from, path_ / to);
}

void TempFolder::Remove(std::string_view name) const { fs::remove_all(path_ / name); }

bool TempFolder::Exists(std::string_view name) const { return fs::exists(path_ / name); }

std::string TempFolder::Read(std::string_view name) const {
  return File(path_ / name, O_RDONLY).ReadAll();
}

}  // namespace refold
