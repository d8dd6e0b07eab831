#include "features/redact/known_words.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace warpt {
namespace {

TEST(KnownWords, AWordIsFoundWithinAnotherAndKeepsItsValue) {
  const KnownWordsWith<int> known{{"node1", 1}, {"node10", 2}, {"node100", 3}, {"de1", 4}};
  const KnownWordsWith<int> expected{{"node1", 1}, {"node10", 2}, {"de1", 4}};
  EXPECT_EQ(found_in("on node109", known), expected);
  EXPECT_TRUE(found_in("on node2", known).empty());
}

TEST(KnownWords, TheLookUpFindsWhatASearchForEachWouldFind) {
  std::mt19937 random(1);
  const auto text_of_up_to = [&random](std::size_t size) {
    std::string text(random() % (size + 1), ' ');
    for (char& c : text) c = "ab\xe9"[random() % 3];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string text = text_of_up_to(12);
    KnownWords known, expected;
    for (int i = 0; i < round % 20; ++i) {
      const std::string word = text_of_up_to(5);
      known.insert(word);
      if (!word.empty() && text.find(word) != text.npos) expected.insert(word);
    }
    ASSERT_EQ(found_in(text, known), expected) << text;
  }
}

}  // namespace
}  // namespace warpt
