// States that an earlier build wrote: see make-stored-state. If this fails, the format has changed,
// and users' states would be misread.
#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace refold {
namespace {

struct StoredJob {
  std::string spec;
  std::string stored;
  std::string lime_in_feed;
  std::string updated;
};

void ExpectToReadAndUpdate(const StoredJob& job) {
  SCOPED_TRACE(job.spec);
  const Workspace workspace;
  std::filesystem::copy(REFOLD_SOURCE_DIR "/tests/data/stored-state", workspace.path(),
                        std::filesystem::copy_options::recursive);
  EXPECT_EQ(workspace.Output(job.spec), job.stored);
  const std::string feed = workspace.Refold({"changes", job.spec, "--since", "1"}).out;
  EXPECT_EQ(std::ranges::count(feed, '\n'), 3);
  EXPECT_THAT(feed, testing::ContainsRegex("lime.*null.*" + job.lime_in_feed));

  // This takes one stored run back, and finds the other again.
  workspace.Remove("in/a.txt");
  workspace.Write("in/c.txt", "pear 10\n");
  const UpdateReport report = workspace.Run(job.spec);
  EXPECT_EQ(report.rebuilt_because, "");
  EXPECT_EQ(report.generation, 3);
  EXPECT_EQ(report.bytes_mapped, 8);
  EXPECT_EQ(workspace.Output(job.spec), job.updated);
}

TEST(StoredState, IsReadAndUpdatedWithoutARebuild) {
  ExpectToReadAndUpdate({"totals.yaml", "fig\t-1\nlime\t3\npear\t6\nplum\t9\n", "3",
                         "lime\t3\npear\t10.5\nplum\t7\n"});
  ExpectToReadAndUpdate({"lists.yaml", "fig\t-1\nlime\t3\npear\t1.5,4,0.5\nplum\t2,7\n", "3",
                         "lime\t3\npear\t0.5,10\nplum\t7\n"});
  ExpectToReadAndUpdate({"bags.yaml",
                         "fig\t-1\t1\t-1\nlime\t3\t1\t3\npear\t4\t3\t1.5\nplum\t7\t2\t2\n",
                         "3.*1.*3", "lime\t3\t1\t3\npear\t10\t2\t0.5\nplum\t7\t1\t7\n"});
}

}  // namespace
}  // namespace refold
