// The HTTP API and the change feed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/running_daemon.h"

namespace refold {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string ManyWords(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{:0100}\n", i);
  return text;
}

size_t Occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

std::string StreamRequest(std::string_view query, std::string_view header = "") {
  return fmt::format("GET /v1/jobs/job/changes{} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", query,
                     header);
}

TEST(Api, AnswersOrSaysWhyNot) {
  const Workspace w;
  w.Write("in/a", "a a a/b é|+ \"q\" 100%\n");
  w.Write("pairs/a", "x 1\nx 2\nx 2\ny 1\n");
  w.Write(
      "pairs.yaml",
      "input: pairs\nmapper: {type: fields, key: [1, {field: 2, as: number}]}\nreducer: count\n");
  const RunningDaemon daemon(w, {"."});
  ASSERT_TRUE(daemon.AwaitLog("job: generation 1") && daemon.AwaitLog("pairs: generation 1"));
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"job/keys/a", 200, R"({"generation":1,"key":"a","rows":[{"key":"a","count":2}]})"},
      {"job/keys/a%2Fb", 200, R"("key":"a/b")"},
      {"job/keys/a/b", 200, R"("key":"a/b")"},
      {"job/keys/é|+", 200, R"("key":"é|+")"},
      {"job/keys/%22q%22", 200, R"("key":"\"q\"")"},
      {"job/keys/100%", 400, "%25"},
      {"job/keys/absent", 404, R"("error":"key not found")"},
      {"job/keys?prefix=a&after=a&limit=", 200, R"("keys":[{"key":"a/b",)"},
      {"job/keys?prefix=&after=&limit=", 200, R"("next":null)"},
      {"job/keys?limit=-1", 400, "whole number"},
      {"job/keys?prefx=a", 400, "prefix"},
      {"job/changes?since=x", 400, "whole number"},
      {"pairs/keys/x/2.0", 200, R"("key":["x",2])"},
      {"pairs/keys/x", 200, R"("key":["x"])"},
      {"pairs/keys/x/two", 400, "is a number"},
      {"pairs/keys?after=x&after=1", 200, R"("keys":[{"key":["x",2],)"},
      {"jbo", 404, "job, pairs"},
      {"job/nothing", 404, R"("error")"},
      {"job/catch-up", 405, "socket"},
      {"", 200, R"("name":"pairs")"},
      {"job/keys/" + std::string(40'000, 'k'), 431, "limit"}};
  for (const auto& [target, status, part] : cases) {
    const HttpAnswer answer = daemon.Get("/v1/jobs/" + target);
    EXPECT_EQ(answer.status, status) << target.substr(0, 80);
    EXPECT_THAT(answer.body, HasSubstr(part));
  }
  EXPECT_EQ(daemon.Ask("POST /v1/jobs/job/catch-up").status, 405);
  EXPECT_EQ(daemon.Ask("HEAD /healthz").body, "");
  EXPECT_EQ(daemon.Ask("GET /", "Host: localhost\r\nContent-Length: 99999\r\n").status, 413);
  EXPECT_EQ(daemon.Ask("this is not http").status, 400);
  EXPECT_THAT(daemon.Get("/metrics").body,
              testing::AllOf(HasSubstr("\nrefold_keys{job=\"pairs\"} 3\n"),
                             HasSubstr("\nrefold_bytes_mapped_total{job=\"pairs\"} 16\n"),
                             HasSubstr("_seconds_bucket{job=\"job\",le=\"+Inf\"} 1\n")));
}

TEST(Api, ChecksTheHostAndTheToken) {
  const Workspace w;
  w.Write("token", "secret\r\n");
  const RunningDaemon daemon(w, {"job.yaml", "--token-file", "token", "--allow-host", "Mine.test"});
  const std::vector<std::tuple<std::string, std::string, int>> cases = {
      {"localhost:1", "Bearer secret", 200},  {"mine.test", "bearer secret", 200},
      {"[::1]:1", "Basic dTpzZWNyZXQ=", 200}, {"127.0.0.1", "Bearer secretsecret", 401},
      {"localhost", "Bearer ", 401},          {"localhost", "", 401},
      {"other.test", "Bearer secret", 403},   {"localhost.other.test", "Bearer secret", 403}};
  for (const auto& [host, token, status] : cases) {
    const std::string headers = fmt::format("Host: {}\r\nAuthorization: {}\r\n", host, token);
    EXPECT_EQ(daemon.Ask("GET /v1/jobs", headers).status, status) << headers;
  }
}

TEST(Api, HangsUpOnAClientThatNeverFinishesItsRequest) {
  const Workspace w;
  const RunningDaemon daemon(w);
  TcpClient client(daemon.port());
  client.Send("GET /healthz HTTP/1.1\r\n");
  EXPECT_EQ(client.ReadAll(), "");
}

TEST(Api, PagesGiveEachKeyOnceAndPassOverAHugeOne) {
  const Workspace w("input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat\n");
  std::string text;
  for (int i = 0; i < 25; ++i) text += fmt::format("k{} v\n", i);
  for (int i = 0; i < 900; ++i) text += "k1x " + std::string(10'000, 'v') + '\n';
  w.Write("in/a", text);
  const RunningDaemon daemon(w);
  ASSERT_TRUE(daemon.AwaitLog("generation 1"));
  EXPECT_EQ(daemon.Get("/v1/jobs/job/keys/k1x").status, 422);
  std::string pages;
  for (std::string target = "/v1/jobs/job/keys?prefix=k&limit=7"; !target.empty();) {
    const std::string page = daemon.Get(target).body;
    pages += page;
    const size_t next = page.find("/v1/");
    target = next == std::string::npos ? "" : page.substr(next, page.find('"', next) - next);
  }
  EXPECT_EQ(Occurrences(pages, R"("generation")"), 4);
  EXPECT_EQ(Occurrences(pages, R"("rows":[)"), 25);
  EXPECT_EQ(Occurrences(pages, R"("rows":null)"), 1);
}

TEST(Api, StreamsChangesPastAStalledClientAndResumes) {
  const Workspace w;
  const RunningDaemon daemon(w);
  ASSERT_TRUE(daemon.AwaitLog("generation 1"));
  TcpClient stalled(daemon.port());
  stalled.Send(StreamRequest(""));
  EXPECT_THAT(stalled.ReadUntil("id: 1\n"), HasSubstr("text/event-stream"));
  TcpClient(daemon.port()).Send(StreamRequest("?since=0"));
  // Far more than the sockets' buffers take.
  w.Write("many", ManyWords(40'000));
  w.Rename("many", "in/many");
  ASSERT_TRUE(daemon.AwaitLog("generation 2"));
  w.Write("one", "one\n");
  w.Rename("one", "in/one");
  ASSERT_TRUE(daemon.AwaitLog("generation 3"));
  EXPECT_EQ(Occurrences(stalled.ReadUntil("id: 3\n"), "\ndata: "), 40'001);

  TcpClient resumed(daemon.port());
  resumed.Send(StreamRequest("?since=0", "Last-Event-ID: 2\r\n"));
  EXPECT_THAT(resumed.ReadUntil("id: 3\n\n"),
              testing::EndsWith("id: 2\n\ndata: "
                                R"({"generation":3,"key":"one","old":null,)"
                                R"("new":[{"key":"one","count":1}]})"
                                "\n\nid: 3\n\n"));
  w.Remove("job.yaml");
  EXPECT_THAT(resumed.ReadAll(), Not(HasSubstr("reset")));
}

TEST(Changes, DefaultsToTheLastUpdateAndResetsWhereItCannotKnow) {
  Workspace w;
  w.options.limits.feed.generations = 3;
  const auto changes = [&](const std::string& since) {
    return w.Refold({"changes", "job.yaml", "--since", since}).out;
  };
  w.Write("in/a", "one\n");
  w.Run();
  EXPECT_EQ(w.Refold({"changes", "job.yaml"}).out, "{\"generation\":1,\"reset\":true}\n");
  for (int i = 0; i < 3; ++i) {
    w.Append("in/a", "one\n");
    w.Run();
  }
  w.Remove("in/a");
  w.Run();
  EXPECT_EQ(w.Refold({"changes", "job.yaml"}).out,
            R"({"generation":5,"key":"one","old":[{"key":"one","count":4}],"new":null})"
            "\n");
  EXPECT_EQ(Occurrences(changes("2"), "\n"), 3);
  EXPECT_EQ(changes("5"), "");
  EXPECT_EQ(changes("1"), "{\"generation\":5,\"reset\":true}\n");
  EXPECT_EQ(changes("6"), "{\"generation\":5,\"reset\":true}\n");
}

TEST(Changes, FollowsAnyWriterAndHonoursWhere) {
  const Workspace w(
      "input: in\nmapper: words\nreducer: count\noutput: {where: {count: {ge: 2}}}\n");
  w.Write("in/a", "one two\n");
  w.Run();
  Program follower(w.path(), {"changes", "job.yaml", "--follow", "--since", "1"});
  w.Append("in/a", "one three\n");
  w.Run();
  std::string expected =
      R"({"generation":2,"key":"one","old":null,"new":[{"key":"one","count":2}]})"
      "\n";
  EXPECT_TRUE(Eventually([&] { return follower.out() == expected; })) << follower.out();
  const RunningDaemon daemon(w);
  EXPECT_TRUE(daemon.AwaitLog("generation 2"));
  EXPECT_EQ(w.Refold({"run", "job.yaml", "--rebuild"}).status, 0);
  expected += "{\"generation\":3,\"reset\":true}\n";
  EXPECT_TRUE(Eventually([&] { return follower.out() == expected; })) << follower.out();
  follower.Signal(SIGINT);
  EXPECT_EQ(follower.Wait().status, 0);
}

}  // namespace
}  // namespace refold
