#include "io/files/output_file.hpp"

#include <array>

#include "tests/io/scratch.hpp"

namespace mvfield::io {
namespace {

using Output = Scratch;

TEST_F(Output, ReplacesTheOldFileOnlyOnCommit) {
  OutputFile file(save("a", "old"));
  file.append({"n", "ew"});
  EXPECT_EQ(load("a"), "old");
  EXPECT_EQ(load("a.partial"), "new");
  file.commit();
  EXPECT_EQ(load("a"), "new");
  EXPECT_FALSE(exists("a.partial"));
}

TEST_F(Output, FollowsALinkAndKeepsTheMode) {
  namespace fs = std::filesystem;
  fs::permissions(save("a", "old"), fs::perms::owner_read | fs::perms::group_read);
  fs::create_symlink("a", path("link"));
  fs::create_symlink("new", path("dangling"));
  for (const char* name : {"link", "dangling"}) {
    OutputFile file(path(name));
    file.append({name});
    file.commit();
    EXPECT_TRUE(fs::is_symlink(path(name)));
  }
  EXPECT_EQ(load("a"), "link");
  EXPECT_EQ(load("new"), "dangling");
  EXPECT_EQ(fs::status(path("a")).permissions(), fs::perms::owner_read | fs::perms::group_read);
}

TEST_F(Output, NoticesANumberedFileThatAnotherRunWrote) {
  NumberedFiles files(path("f%d"), "pair");
  files.add(std::array<std::int64_t, 1>{1}, {"ours"});
  OutputFile(path("f1")).append({"theirs"});
  EXPECT_THAT(error_of([&] { files.finish(); }), testing::HasSubstr("another run"));
}

TEST_F(Output, WritesADeviceInPlace) {
  std::filesystem::create_symlink("/dev/null", path("sink"));
  OutputFile file(path("sink"));
  file.append({"bytes"});
  file.commit();
  EXPECT_TRUE(std::filesystem::is_symlink(path("sink")));
}

TEST_F(Output, NamesAFolderThatIsMissingOrInTheWay) {
  EXPECT_THAT(error_of([&] { OutputFile(path("no/a")).close(); }),
              testing::HasSubstr("cannot create"));
  EXPECT_THAT(error_of([&] { OutputFile(path("")).close(); }), testing::HasSubstr("is a folder"));
}

TEST_F(Output, NumbersFilesAndRenamesThemTogether) {
  NumberedFiles files(path("100%_%03d.flo"), "pair");
  files.add(std::array<std::int64_t, 1>{7}, {"a"});
  files.add(std::array<std::int64_t, 2>{8, 1234}, {"b"});
  EXPECT_FALSE(exists("100%_007.flo"));
  files.commit();
  EXPECT_EQ(load("100%_007.flo"), "a");
  EXPECT_EQ(load("100%_008_1234.flo"), "b");
}

TEST_F(Output, APlainNameTakesExactlyOneItem) {
  NumberedFiles files(path("a.flo"), "pair");
  EXPECT_THROW(files.finish(), Error);
  files.add({}, {"a"});
  EXPECT_NO_THROW(files.finish());
  EXPECT_THROW(files.add({}, {"b"}), InvalidArgument);
}

}  // namespace
}  // namespace mvfield::io
