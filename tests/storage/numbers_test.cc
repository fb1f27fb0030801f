#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "refold/decimal.h"
#include "refold/key.h"
#include "storage/base/printed_number.h"

namespace refold {
namespace {

using testing::HasSubstr;

Decimal Number(std::string_view text) {
  Decimal number;
  EXPECT_TRUE(Decimal::Parse(text, number)) << text;
  return number;
}

std::string Printed(double value) {
  std::string text(Decimal::kMaxChars, '\0');
  return {text.data(), PrintDouble(text.data(), value)};
}

TEST(Decimal, PrintsOneForm) {
  for (const auto& [text, printed] :
       std::vector<std::pair<std::string, std::string>>{{"+5", "5"},
                                                        {"007", "7"},
                                                        {"-0", "0"},
                                                        {"1.50", "1.5"},
                                                        {" -.05\t", "-0.05"},
                                                        {"5.", "5"},
                                                        {"1e3", "1000"},
                                                        {"1200E-2", "12"},
                                                        {"0.0e9999", "0"},
                                                        {"123456789012.345", "123456789012.345"}}) {
    EXPECT_EQ(Number(text).ToString(), printed);
  }
}

TEST(Decimal, ReadsAndPrintsEveryLength) {
  for (size_t digits = 1; digits <= Decimal::kMaxDigits; ++digits) {
    for (const std::string& text : {std::string(digits, '9'), '1' + std::string(digits - 1, '0'),
                                    "0." + std::string(digits, '7')}) {
      EXPECT_EQ(Number(text).ToString(), text);
      EXPECT_EQ(Number('-' + text).ToString(), '-' + text);
    }
  }
}

// A blank after it keeps any text from being read as a short number.
TEST(Decimal, ReadsShortNumbersAsAnyOther) {
  std::mt19937 random(1);
  for (int round = 0; round < 200'000; ++round) {
    std::string text = random() % 3 == 0 ? "-" : "";
    for (size_t n = random() % 19; n > 0; --n) {
      text += random() % 9 == 0 ? "..,,?-/:\xAE"[random() % 9] : "0012345679"[random() % 10];
    }
    const char mark = ".,?"[random() % 3];
    Decimal quick;
    Decimal general;
    const bool is_number = Decimal::Parse(text + ' ', general, mark);
    ASSERT_EQ(Decimal::Parse(text, quick, mark), is_number) << text << " with " << mark;
    if (!is_number) continue;
    ASSERT_EQ(quick.ToString(), general.ToString()) << text << " with " << mark;
  }
}

TEST(Decimal, RefusesWithTheCause) {
  Decimal number;
  for (const char* text : {"", "-", ".", "1.2.3", "1e", "NaN", "0x10", "1 2", "--1"}) {
    EXPECT_FALSE(Decimal::Parse(text, number)) << text;
  }
  EXPECT_TRUE(Decimal::Parse(std::string(38, '9'), number));
  EXPECT_FALSE(Decimal::Parse(std::string(39, '9'), number));
  EXPECT_THAT(WhyNotANumber("1e38"), HasSubstr("38 digits"));
  EXPECT_THAT(WhyNotANumber("1,5"), HasSubstr("input.decimal"));
  EXPECT_THAT(WhyNotANumber("1,234.5"), HasSubstr("thousands"));
}

TEST(Decimal, RoundsHalvesAwayFromZero) {
  EXPECT_EQ(RoundNumber("2.345", 2), "2.35");
  EXPECT_EQ(RoundNumber("-99.5", 0), "-100");
  EXPECT_EQ(RoundNumber("-0.004", 2), "0.00");
  EXPECT_EQ(RoundNumber("7", 1), "7.0");
}

TEST(PrintedNumber, MayHaveAnExponentOrManyDigits) {
  EXPECT_EQ(WithoutExponent("-2.5e-07"), "-0.00000025");
  EXPECT_EQ(WithoutExponent("0.0125E+2"), "1.25");
  EXPECT_EQ(WithoutExponent("0e3"), "0");
  EXPECT_LT(WithoutExponent("1e-99999999999999999999").size(), 2000);
  EXPECT_EQ(RoundNumber("1e2", 2), "100.00");
  EXPECT_EQ(RoundNumber("1e-05", 2), "0.00");
  std::array<char, Decimal::kMaxChars> text{};
  EXPECT_EQ(std::string(text.data(), PrintDouble(text.data(), 1e38)),
            WithoutExponent("1e38") + ".0");

  const std::array ascending = {
      "-1e300", "-1e2",   "-2.5", "-1e-9",
      "0",      "2.5E-3", "1.50", "1.50000000000000000000000000000000000000001",
      "99",     "1e2",    "1e300"};
  for (size_t i = 1; i < ascending.size(); ++i) {
    EXPECT_TRUE(std::is_lt(ComparePrinted(ascending[i - 1], ascending[i]))) << ascending[i];
  }
  EXPECT_TRUE(std::is_eq(ComparePrinted("-0.0", "0")));
}

TEST(Sum, IsExactAndNeverOverflows) {
  Sum sum;
  sum.Add(Number("0.1"));
  sum.Add(Number("0.2"));
  EXPECT_EQ(sum.ToString(), "0.3");
  for (int i = 0; i < 10; ++i) sum.Add(Number(std::string(38, '9')));
  EXPECT_EQ(sum.ToString(), std::string(38, '9') + "0.3");

  Buffer encoded;
  sum.Encode(encoded);
  Sum twice;
  twice.AddEncoded(encoded.view(), -2);
  EXPECT_EQ(twice.ToString(), "-1" + std::string(37, '9') + "80.6");
  sum.AddEncoded(encoded.view(), -1);
  encoded.Clear();
  sum.Encode(encoded);
  EXPECT_TRUE(encoded.empty());
}

TEST(Sum, DividesToTheNearestDouble) {
  Sum sum;
  sum.Add(Number("248"));
  EXPECT_EQ(Printed(sum.DividedBy(3)), "82.66666666666667");
  EXPECT_EQ(Printed(sum.DividedBy(4)), "62.0");
  sum.Clear();
  // Just above a tie between two doubles.
  sum.Add(Number("9007199254740993.00000000000000000001"));
  EXPECT_EQ(Printed(sum.DividedBy(1)), "9007199254740994.0");
  EXPECT_EQ(Printed(1e23), "100000000000000000000000.0");
}

TEST(Sum, RoundsOnceBelowTheNormalDoubles) {
  for (int tenths = 10; tenths < 100; ++tenths) {
    for (const int exponent : {307, 308, 309}) {
      const std::string text = "-" + std::to_string(tenths) + "e-" + std::to_string(exponent);
      Sum sum;
      sum.Add(Number(text));
      EXPECT_EQ(sum.DividedBy(1), std::strtod(text.c_str(), nullptr)) << text;
    }
  }
}

TEST(Key, NumbersSortNumericallyAndReadBack) {
  std::mt19937 random(1);
  const auto any = [&] {
    std::string text = random() % 2 == 0 ? "-" : "";
    for (size_t digits = 1 + random() % (random() % 2 == 0 ? 3 : 38); digits > 0; --digits) {
      text += static_cast<char>('0' + random() % 10);
    }
    return Number(text + "e-" + std::to_string(random() % (random() % 2 == 0 ? 3 : 45)));
  };
  for (int i = 0; i < 20'000; ++i) {
    const Decimal a = any();
    const Decimal b = any();
    Key key_a;
    Key key_b;
    ASSERT_EQ(key_a.AddNumber(a).encoded() <=> key_b.AddNumber(b).encoded(), a <=> b);
    KeyReader reader(key_a.encoded());
    Value part;
    ASSERT_TRUE(reader.Next(part));
    ASSERT_EQ(part.text, a.ToString());
  }
}

TEST(Key, TextSortsPartByPartWhateverItHolds) {
  using namespace std::string_literals;
  const std::vector<std::string> ascending = {"", "\0"s, "\0\1"s, "\1", "\2", "a", "a\0"s, "ab"};
  std::string previous;
  for (const std::string& text : ascending) {
    Key key;
    key.AddText(text).AddText("z");
    EXPECT_LT(previous, key.encoded());
    previous = key.encoded();
    KeyReader reader(key.encoded());
    Value part;
    ASSERT_TRUE(reader.Next(part));
    EXPECT_EQ(part.text, text);
  }
}

}  // namespace
}  // namespace refold
