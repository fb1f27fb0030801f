#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <random>
#include <thread>

#include "runner/input/listing.h"
#include "runner/input/text_stream.h"
#include "tests/support/archives.h"
#include "tests/support/temp_folder.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Strings = std::vector<std::string>;

struct ListingTest : testing::Test {
  void Create(const Strings& names) {
    for (const std::string& name : names) folder.Write(name, "x\n");
  }

  Strings List(const std::string& path, const Strings& include = {}, const Strings& exclude = {}) {
    listing = ListInput(job, {.path = folder / path, .include = include, .exclude = exclude});
    Strings paths;
    for (const ListedFile& file : listing.files) paths.push_back(file.path);
    return paths;
  }

  TempFolder folder;
  Job job;
  Listing listing;
};

TEST_F(ListingTest, SortsAnyNamesBytewise) {
  Create({"in/a/b", "in/a.b", "in/B", "in/line\nbreak", "in/\xFF"});
  EXPECT_THAT(List("in"), ElementsAre("B", "a.b", "a/b", "line\nbreak", "\xFF"));
  EXPECT_THAT(listing.folders, ElementsAre("", "a"));
  EXPECT_EQ(listing.files[0].stat.size, 2);
  EXPECT_EQ(List("in/*").size(), 4);
}

TEST_F(ListingTest, LeavesOutHiddenAndTemporaryNamesUnlessAskedFor) {
  Create({"_in/a.log", "_in/.b.log", "_in/_c.log", "_in/d.tmp", "_in/e~", "_in/_work/f.log",
          "_in/g.part/h.log", "_in/.out.refold.tmp"});
  EXPECT_THAT(List("_in"), ElementsAre("a.log"));
  EXPECT_THAT(List("_in", {"*"}), ElementsAre("a.log"));
  EXPECT_THAT(List("_in/**/*.log"), ElementsAre("a.log"));
  EXPECT_THAT(List("_in", {"_*.log", "*.tmp", ".*.tmp"}), ElementsAre("_c.log", "d.tmp"));
  EXPECT_THAT(List("_in", {"_work/"}), ElementsAre("_work/f.log"));
  EXPECT_THAT(List("_in/.*"), ElementsAre(".b.log"));
  EXPECT_THAT(List("_in/d.tmp"), ElementsAre("d.tmp"));
}

TEST_F(ListingTest, MatchesGlobsAndFilters) {
  Create({"in/a.csv", "in/b.txt", "in/x/c.csv", "in/x/y/d.csv", "in/old/e.csv", "[1]/f[2].csv"});
  EXPECT_THAT(List("in/*.{csv,txt}"), ElementsAre("a.csv", "b.txt"));
  EXPECT_THAT(listing.folders, ElementsAre(""));
  EXPECT_THAT(List("in/*/?.csv"), ElementsAre("old/e.csv", "x/c.csv"));
  EXPECT_THAT(List("in/x*/"), ElementsAre("x/c.csv", "x/y/d.csv"));
  EXPECT_THAT(List("in/**/*.csv", {}, {"old"}), ElementsAre("a.csv", "x/c.csv", "x/y/d.csv"));
  EXPECT_THAT(List("in", {"*.csv"}, {"x/*.csv", "old/**"}), ElementsAre("a.csv", "x/y/d.csv"));
  EXPECT_THAT(listing.folders, ElementsAre("", "x", "x/y"));
  EXPECT_THAT(List("[1]/f[2].csv"), ElementsAre("f[2].csv"));
  EXPECT_THAT(List("[1]/*"), ElementsAre("f[2].csv"));
  EXPECT_EQ(RootOf({.path = folder / "in/**/y/*"}), folder / "in");
  EXPECT_EQ(RootOf({.path = "*.none"}), ".");
}

TEST_F(ListingTest, TellsAMissingRootFromNoMatches) {
  for (const char* path : {"gone", "gone/*.txt"}) {
    EXPECT_THAT(List(path), IsEmpty());
    EXPECT_FALSE(listing.device);
  }
  EXPECT_THAT(List("*.txt"), IsEmpty());
  EXPECT_TRUE(listing.device);
}

TEST_F(ListingTest, LeavesOutTheJobsOwnFiles) {
  Create({"a", "job.yaml", "out.tsv", "state/db"});
  fs::create_symlink("out.tsv", folder / "link");
  job = {
      .spec_path = folder / "job.yaml", .state = folder / "state/", .output = {folder / "out.tsv"}};
  EXPECT_THAT(List(""), ElementsAre("a"));
  EXPECT_TRUE(listing.covers_output);
  EXPECT_THAT(List("out.tsv"), IsEmpty());
  EXPECT_TRUE(listing.covers_output);
  List("a*");
  EXPECT_FALSE(listing.covers_output);
}

TEST_F(ListingTest, FollowsLinksButEntersAFolderOnce) {
  Create({"in/v2/a", "elsewhere/b"});
  for (const auto& [target, link] :
       std::vector<std::pair<std::string, std::string>>{{"v2", "in/current"},
                                                        {"..", "in/v2/up"},
                                                        {"../elsewhere", "in/far"},
                                                        {"v2/a", "in/file"},
                                                        {"nothing", "in/dangling"},
                                                        {"self", "in/self"}}) {
    fs::create_symlink(target, folder / link);
  }
  ASSERT_EQ(mkfifo((folder / "in/fifo").c_str(), 0600), 0);
  EXPECT_THAT(List("in"), ElementsAre("far/b", "file", "v2/a"));
  EXPECT_TRUE(listing.settled);
  EXPECT_THAT(listing.unreadable, IsEmpty());
  EXPECT_THAT(List("in/fifo"), IsEmpty());
  EXPECT_THAT(listing.unreadable.at(0).problem, HasSubstr("not a regular file"));
}

TEST_F(ListingTest, LeavesOutAnArchiveBesideItsSource) {
  Create({"a", "a.gz", "a.zst", "b.gz"});
  EXPECT_THAT(List(""), ElementsAre("a", "b.gz"));
  EXPECT_THAT(listing.notices, ElementsAre(HasSubstr("a.gz"), HasSubstr("a.zst")));
  EXPECT_THAT(List("*.gz"), ElementsAre("a.gz", "b.gz"));
}

TEST_F(ListingTest, ReportsAFolderThatItCannotRead) {
  Create({"a", "locked/b"});
  fs::permissions(folder / "locked", fs::perms::none);
  fs::permissions(folder.path(), fs::perms::all);
  const auto user = static_cast<uid_t>(setfsuid(65534));  // root could read it anyway
  EXPECT_THAT(List(""), ElementsAre("a"));
  setfsuid(user);
  fs::permissions(folder / "locked", fs::perms::owner_all);
  ASSERT_EQ(listing.unreadable.size(), 1);
  EXPECT_EQ(listing.unreadable[0].path, "locked");
  EXPECT_THAT(listing.unreadable[0].problem, HasSubstr("Permission denied"));
}

TEST_F(ListingTest, NeitherLosesNorDoublesAFileOnTheMove) {
  for (int i = 0; i < 40; ++i) Create({"m/" + std::to_string(i)});
  Create({"a/keep", "z/keep", "a/0"});
  const std::jthread mover([&](const std::stop_token& stop) {
    const auto name = [](int i) { return (i % 2 == 0 ? "a/" : "z/") + std::to_string(i); };
    for (int i = 0; !stop.stop_requested(); ++i) {
      folder.Rename(name(i), name(i + 1));
      std::this_thread::sleep_for(std::chrono::microseconds(300));
    }
  });
  for (int round = 0; round < 50; ++round) ASSERT_EQ(List("").size(), 43);
}

class TextStreamTest : public testing::Test {
 protected:
  std::unique_ptr<TextStream> Open(const std::string& name, const std::string& bytes,
                                   const std::string& encoding = "utf-8") {
    folder_.Write(name, bytes + "written after the stat");
    file_ = File(folder_ / name, O_RDONLY);
    return OpenText(file_, bytes.size(), name, encoding);
  }

  // The text, read `step` bytes at a time, or else the error.
  std::string Text(const std::string& name, const std::string& bytes,
                   const std::string& encoding = "utf-8", size_t step = 3) try {
    const std::unique_ptr<TextStream> stream = Open(name, bytes, encoding);
    std::string text;
    std::string piece(step, 0);
    for (size_t got = step; got == step; text.append(piece, 0, got)) {
      got = stream->Read(piece.data(), step);
    }
    return text;
  } catch (const TruncatedArchive&) {
    return "truncated";
  } catch (const Error& error) {
    return error.what();
  }

 private:
  TempFolder folder_;
  File file_;
};

TEST_F(TextStreamTest, SkipsPlainTextWithoutReadingIt) {
  const auto stream = Open("a", "\xEF\xBB\xBF" + std::string(1000, '.') + "end");
  std::string out(8, 0);
  EXPECT_EQ(stream->Skip(1000), 1000);
  EXPECT_EQ(out.substr(0, stream->Read(out.data(), out.size())), "end");
  EXPECT_EQ(stream->Skip(1), 0);
  EXPECT_EQ(stream->bytes_read(), 7);
}

TEST_F(TextStreamTest, DecodesByBomOrElseAsTold) {
  EXPECT_EQ(Text("a", ""), "");
  EXPECT_EQ(Text("a", "\xD5\xC5\xC8\xFD 90", "gbk"), "张三 90");
  EXPECT_EQ(Text("a", "\xEF\xBB\xBFé", "gbk"), "é");
  EXPECT_EQ(Text("a", "\xFF\xFE\xE9\0\x3D\xD8\x00\xDE"s), "é😀");
  EXPECT_EQ(Text("a", "\xFE\xFF\0\xE9"s), "é");
  EXPECT_EQ(Text("a", "\xFF\xFE\0\0\xE9\0\0\0"s), "é");
  EXPECT_EQ(Text("a.gz", Gzip("\0\0\xFE\xFF\0\0\0\xE9"s)), "é");
  EXPECT_EQ(Text("a", "caf\xE9"), "caf\xE9");
  EXPECT_EQ(Text("a", "a\x81\nb\n\xD5", "gbk"), "a\xFF\nb\n\xFF");
  EXPECT_EQ(Text("a", "\x3D\xD8\n\0x"s, "utf-16le"), "\xFF\n\xFF");
  EXPECT_TRUE(IsKnownEncoding("Latin1"));
  EXPECT_FALSE(IsKnownEncoding("klingon") || IsKnownEncoding(""));
}

TEST_F(TextStreamTest, CarriesCharactersAndFramesAcrossPieces) {
  std::mt19937 random(1);
  std::string gbk;
  std::string text;
  while (gbk.size() < 400'000) {
    const std::string letter(1, static_cast<char>('!' + random() % 90));
    gbk += letter + "\xD5\xC5";
    text += letter + "张";
  }
  EXPECT_TRUE(Text("a.gz", Gzip(gbk) + Gzip(gbk), "gbk", 70'001) == text + text);
  EXPECT_TRUE(Text("a.zst", Zstd(gbk) + Zstd(gbk), "gbk", 70'001) == text + text);
  EXPECT_EQ(Open("a.zst", Zstd(gbk), "gbk")->Skip(1 << 30), text.size());
}

TEST_F(TextStreamTest, ReadsAGzipMemberWhereverAPieceEnds) {
  std::string named = Gzip("two\n");
  named[3] = 8;  // FNAME
  named.insert(10, "a.log\0"s);
  const std::string first = Gzip("one\n");
  for (size_t before = 0; before <= named.size(); ++before) {
    const std::string padding((128 << 10) - first.size() - before, '\0');
    ASSERT_EQ(Text("a.gz", (first + padding).append(named).append(Gzip("")) + '\0'), "one\ntwo\n")
        << before;
  }
}

TEST_F(TextStreamTest, TellsATruncatedArchiveFromACorruptOne) {
  const std::string text = "some text, some text, and some more text\n";
  for (const auto& [name, archive] : {std::pair("a.gz", Gzip(text)), {"a.zst", Zstd(text)}}) {
    for (size_t size = 0; size < archive.size(); ++size) {
      ASSERT_EQ(Text(name, archive.substr(0, size)), "truncated") << name << size;
      ASSERT_EQ(Text(name, archive + archive.substr(0, size)), size == 0 ? text : "truncated");
    }
    EXPECT_THAT(Text(name, archive + "trailing text"), HasSubstr("corrupt"));
    EXPECT_THAT(Text(name, text), HasSubstr("off its name"));
  }
  std::string flipped = Gzip(text);
  flipped[flipped.size() - 6] ^= 1;
  EXPECT_THAT(Text("a.gz", flipped), HasSubstr("checksum"));
  EXPECT_THAT(Text("a.zst", "\x28\xB5\x2F\xFD\x00\x90\x01\x00\x00"s), HasSubstr("128 MiB"));
}

}  // namespace
}  // namespace refold
