// Numbers, text, lists, arrays and whole programs. Expected values are CPython's and NumPy's.
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "fixture.hpp"

namespace {

using Complex = Kokkos::complex<double>;
using Integers = pk::List<Index>;
using Pair = pk::Tuple<Index, std::string>;

TEST(Numbers, DivisionRoundsDown) {
  EXPECT_EQ(pk::floordiv(-7, 2), -4);
  EXPECT_EQ(pk::mod(-7, 2), 1);
  EXPECT_EQ(pk::mod(7, -3), -2);
  EXPECT_EQ(pk::floordiv(7, 0), 0);
  EXPECT_EQ(pk::mod(7U, 0), 0U);
  EXPECT_EQ(pk::floordiv(INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(pk::mod(INT64_MIN, -1), 0);
  EXPECT_EQ(pk::floordiv(1.0, 0.1), 9.0);
  EXPECT_EQ(str(pk::mod(6.0, -3.0)), "-0.0");
}

TEST(Numbers, PowersAndShiftsWrap) {
  EXPECT_EQ(pk::power(2, 40), Index{1} << 40);
  EXPECT_EQ(pk::power(2, 64), 0);
  EXPECT_EQ(pk::power(Complex(0, 1), Complex(2)), Complex(-1));
  EXPECT_EQ(pk::real_power(-2, -3), -0.125);
  EXPECT_EQ(pk::shift_left(-1, 63), INT64_MIN);
  EXPECT_EQ(pk::shift_left(1U, 32), 0U);
  EXPECT_EQ(pk::shift_right(-5, 100), -1);
  EXPECT_STOPS(pk::power(2, -1), "negative power -1");
}

TEST(Numbers, LargeIntegersAreExact) {
  constexpr Index odd = (Index{1} << 53) + 1;
  EXPECT_EQ(pk::true_divide(odd, 3), 3002399751580331.0);
  EXPECT_EQ(pk::order(odd, 0x1p53), 1);
  EXPECT_EQ(pk::order(0x1p64, UINT64_MAX), 1);
  EXPECT_EQ(pk::order(Index{-1}, UINT64_MAX), -1);
  EXPECT_TRUE(std::isnan(pk::order(odd, std::nan(""))));
  EXPECT_EQ(pk::isqrt(INT64_MAX), 3037000499);
  EXPECT_EQ(pk::gcd(-12, 18), 6);
  EXPECT_EQ(pk::range_length(INT64_MAX, INT64_MIN, INT64_MIN), 2);
}

TEST(Numbers, RoundUsesTheExactValue) {
  EXPECT_EQ(pk::round(2.675, 2), 2.67);
  EXPECT_EQ(pk::round(0.125, 2), 0.12);
  EXPECT_EQ(pk::round(1.2345e-30, 32), 1.23e-30);
  EXPECT_EQ(pk::round(250.0, -2), 200.0);
  EXPECT_EQ(pk::round(-35, -1), -40);
  EXPECT_EQ(str(pk::round(-0.001, 1)), "-0.0");
}

TEST(Numbers, MinAndMaxKeepTheFirstOfEquals) {
  EXPECT_EQ(str(pk::min(0.0, -0.0)), "0.0");
  EXPECT_EQ(pk::max(1.0, std::nan(""), 0.5), 1.0);
  EXPECT_EQ(pk::min(Index{4}, 3, 9), 3);
}

TEST(Checks, PassValuesAtTheLimit) {
  EXPECT_EQ(pk::checked_add(INT64_MAX - 1, 1, ""), INT64_MAX);
  EXPECT_EQ(pk::checked_subtract(-1, INT64_MAX, ""), INT64_MIN);
  EXPECT_EQ(pk::checked_multiply(INT64_MIN / 2, 2, ""), INT64_MIN);
  EXPECT_EQ(pk::checked_power(-2, 63, ""), INT64_MIN);
  EXPECT_EQ(pk::checked_shift_left(-1, 63, ""), INT64_MIN);
  EXPECT_EQ(pk::checked_shift_left(0, 500, ""), 0);
  EXPECT_EQ(pk::checked_integer(-0x1p63, ""), -0x1p63);
  EXPECT_EQ(pk::checked_read(5, true, "x", ""), 5);
}

TEST(Checks, StopJustPastIt) {
  EXPECT_STOPS(pk::checked_add(INT64_MAX, 1, "a.py:3"),
               "a.py:3: error: integer overflow: 9223372036854775807 + 1");
  EXPECT_STOPS(pk::checked_subtract(0, INT64_MIN, ""), "overflow");
  EXPECT_STOPS(pk::checked_multiply(INT64_MIN, -1, ""), "overflow");
  EXPECT_STOPS(pk::checked_power(2, 63, ""), "2 ** 63");
  EXPECT_STOPS(pk::checked_shift_left(1, 63, ""), "1 << 63");
  EXPECT_STOPS(pk::checked_shift_right(1, -1, ""), "negative shift count");
  EXPECT_STOPS(pk::checked_floordiv(INT64_MIN, -1, ""), "overflow");
  EXPECT_STOPS(pk::checked_mod(5U, 0U, ""), "division by zero: 5 % 0");
  EXPECT_STOPS(pk::checked_negate(INT64_MIN, ""), "overflow");
  EXPECT_STOPS(pk::checked_abs(INT64_MIN, ""), "overflow");
  EXPECT_STOPS(pk::checked_divisor(0.0, ""), "division by zero");
  EXPECT_STOPS(pk::checked_integer(std::nan(""), ""), "cannot convert nan");
  EXPECT_STOPS(pk::checked_step(0, ""), "step");
  EXPECT_STOPS(pk::checked_read(0, false, "x", ""), "'x' is read before");
}

TEST(Format, WritesNumbersAsRepr) {
  EXPECT_EQ(pk::format("{} {} {} {} {}", 1.0, 1e16, 1e-5, 0.1 + 0.2, -HUGE_VAL),
            "1.0 1e+16 1e-05 0.30000000000000004 -inf");
  EXPECT_EQ(pk::format("{} {} {}", 0.1F, 1e6F, 999999.0F), "0.1 1e+06 999999.0");
  EXPECT_EQ(pk::format("{} {}", Complex(1, -2.5), Complex(0, 1)), "(1-2.5j) 1j");
  EXPECT_EQ(pk::format("{} {} {}", true, std::int8_t{65}, INT64_MIN),
            "True 65 -9223372036854775808");
}

TEST(Format, FollowsSpecifications) {
  EXPECT_EQ(pk::format("{:+09,d}|{:#_b}|{:#06X}|{:c}", 1234, 37, 255, 0x20ac),
            "+0,001,234|0b10_0101|0X00FF|€");
  EXPECT_EQ(pk::format("{:8.2f}|{:<9.1e}|{:g}|{:.1%}|{:z.0f}|{:.3}", 2.675, 12345.0, 1e-5, 0.25,
                       -0.1, 100.0),
            "    2.67|1.2e+04  |1e-05|25.0%|0|1e+02");
  EXPECT_EQ(pk::format("{:é^7.3}|{!r:>7}|{{}}", "añejo", "it's"), "ééañeéé| \"it's\"|{}");
  EXPECT_EQ(pk::format("{:{}.{}f}|{:>3}|{:.1f}", 3.14159, 7, 3, true, Complex(1, 2)),
            "  3.142|  1|1.0+2.0j");
  EXPECT_RAISES(pk::format("{:d}", 1.5), "ValueError: Unknown format code 'd'");
  EXPECT_RAISES(pk::format("{"), "ValueError");
  EXPECT_RAISES(pk::format("{}"), "IndexError");
}

TEST(Format, FollowsPercentFormats) {
  EXPECT_EQ(pk::sprintf("%d %ld %x %#o %5.3d", -2.9, 1e20, -255, 8, 7),
            "-2 100000000000000000000 -ff 0o10   007");
  EXPECT_EQ(pk::sprintf("%s %r %c%c %% %lf", 1.0, "a\n", 72, "i", 2), "1.0 'a\\n' Hi % 2.000000");
  EXPECT_EQ(pk::sprintf("%*d|%0*.*f", -3, 1, 6, 1, -2.5), "1  |-002.5");
  EXPECT_RAISES(pk::sprintf("%d %d", 1), "TypeError: not enough");
  EXPECT_RAISES(pk::sprintf("%d", 1, 2), "TypeError: not all");
  EXPECT_RAISES(pk::sprintf("%x", 1.0), "TypeError");
}

TEST(Format, WritesContainers) {
  const pk::List<Pair> pairs{Pair{1, "a"}};
  EXPECT_EQ(str(pairs), "[(1, 'a')]");
  EXPECT_EQ(pk::format("{} {}", pk::Tuple<double>{1.0}, pk::Tuple<>{}), "(1.0,) ()");
  EXPECT_EQ(str(pk::FixedList<bool, 2>::filled(true)), "[True, True]");
}

TEST(Strings, CountCharactersAndParse) {
  EXPECT_EQ(pk::len("añ€"), 3);
  EXPECT_EQ(pk::concatenate(pk::replicate("ab", 2), pk::join("-", {"x", "y"})), "ababx-y");
  EXPECT_TRUE(pk::contains("abc", "bc"));
  EXPECT_EQ(pk::parse<Index>(" -1_000\n"), -1000);
  EXPECT_EQ(pk::parse<double>("-.5E1"), -5.0);
  EXPECT_RAISES(pk::parse<Index>("1.0"), "invalid literal for int() with base 10: '1.0'");
  EXPECT_RAISES(pk::parse<Index>("9223372036854775808"), "OverflowError");
  EXPECT_RAISES(pk::parse<double>("0x10"), "ValueError");
}

TEST(Lists, AreSharedAndIndexedAsInPython) {
  const Integers list = pk::range_list(0, 5, 1);
  Integers alias;
  alias = list;
  alias[-1] = 9;
  alias.append(7);
  EXPECT_EQ(str(list), "[0, 1, 2, 3, 9, 7]");
  EXPECT_EQ(str(list.slice(pk::Slice(-2, pk::omitted, -2))), "[9, 2, 0]");
  EXPECT_EQ(str(pk::concatenate(pk::replicate(Integers{4}, 2), Integers{5})), "[4, 4, 5]");
  EXPECT_EQ(pk::format("{} {} {}", pk::sum<Index>(list), pk::least(list), pk::greatest(list)),
            "22 0 9");
  EXPECT_TRUE(pk::contains(list, 9.0));
  EXPECT_TRUE(pk::contains(pk::List<Pair>{Pair{1, "a"}}, Pair{1, "a"}));
  EXPECT_RAISES(list[6], "IndexError");
  EXPECT_RAISES(pk::least(Integers{}), "ValueError");
  EXPECT_RAISES(pk::replicate(list, INT64_MAX), "MemoryError");
}

using Arrays = WithKokkos;

pk::Array<Index, 2> counting(Index rows, Index columns) {
  return pk::reshape(pk::arange<Index>(0, rows * columns, 1), rows, -1);
}

TEST_F(Arrays, CheckExtentsAndIndices) {
  EXPECT_EQ(counting(2, 3)(-1, -2), 4);
  EXPECT_RAISES(counting(2, 3)(0, 3),
                "IndexError: index 3 is out of bounds for axis 1 with size 3");
  EXPECT_RAISES(pk::zeros<double>(2, -1), "negative dimensions");
  EXPECT_RAISES(pk::zeros<double>(INT64_MAX, INT64_MAX), "too big");
  EXPECT_RAISES(pk::zeros<double>(Index{1} << 55)(0), "MemoryError");
  EXPECT_RAISES(pk::zeros<double>(Index{1} << 55).fill<Space>(1), "MemoryError");
  EXPECT_RAISES(pk::reshape(counting(2, 3), 4, -1), "cannot reshape array of size 6");
}

TEST_F(Arrays, SlicesShareElements) {
  const auto grid = counting(3, 4);
  pk::subview(grid, pk::Slice(1, pk::omitted), pk::Slice(pk::omitted, pk::omitted, -2))
      .fill<Space>(-1);
  pk::transpose(grid).at(2, 0) = 20;
  EXPECT_EQ(str(grid), "[[ 0  1 20  3]\n [ 4 -1  6 -1]\n [ 8 -1 10 -1]]");
  EXPECT_EQ(str(pk::to_list<Index>(pk::subview(grid, pk::Slice(), 2))), "[20, 6, 10]");
}

TEST_F(Arrays, ContiguousSlicesKeepTheLayout) {
  const auto right = counting(3, 4);
  const auto left = pk::to_array<pk::Array<Index, 2, Kokkos::LayoutLeft>>(right);
  const pk::Array<Index, 2> rows = pk::subview(right, pk::Slice(1, 3), pk::Slice());
  const pk::Array<Index, 1, Kokkos::LayoutLeft> column = pk::subview(left, pk::Slice(1, 3), 2);
  EXPECT_EQ(pk::format("{} {}", rows(1, 1), column), "9 [ 6 10]");
  using Strided = pk::Array<Index, 1, Kokkos::LayoutStride>;
  static_assert(std::is_same_v<decltype(pk::subview(right, pk::Slice(), 0)), Strided>);
  static_assert(std::is_same_v<decltype(pk::subview(right, 0, pk::Slice(0, 4, 2))), Strided>);
  static_assert(!std::is_convertible_v<Strided, pk::Array<Index, 1>>);
}

TEST_F(Arrays, AssignmentConvertsBroadcastsAndMayOverlap) {
  const auto line = pk::arange<double>(0.5, 4.0, 1.0);
  pk::subview(line, pk::Slice(1, pk::omitted)).assign(pk::subview(line, pk::Slice(0, -1)));
  EXPECT_EQ(str(line), "[0.5 0.5 1.5 2.5]");
  const auto grid = pk::zeros<std::int32_t, Kokkos::LayoutLeft>(2, 4);
  grid.assign(line);
  EXPECT_EQ(str(grid), "[[0 0 1 2]\n [0 0 1 2]]");
  EXPECT_RAISES(line.assign(grid), "from shape (2, 4) into shape (4,)");
}

TEST_F(Arrays, EveryHolderSeesAResize) {
  const auto grid = counting(2, 2);
  const pk::Array<Index, 2, Kokkos::LayoutStride> holder = grid;
  const auto row = pk::subview(grid, 1, pk::Slice());
  holder.resize(1, 3);
  row.at(0) = 50;
  EXPECT_EQ(str(grid), "[[0 1 0]\n [2 3 0]]");
}

TEST_F(Arrays, ComeFromLists) {
  using Matrix = pk::Array<float, 2>;
  using Rows = pk::List<Integers>;
  EXPECT_EQ(str(pk::to_array<Matrix>(Rows{Integers{1, 2}, Integers{3, 4}})), "[[1. 2.]\n [3. 4.]]");
  EXPECT_EQ(str(pk::to_array<Matrix>(pk::transpose(counting(1, 2)))), "[[0.]\n [1.]]");
  EXPECT_RAISES(pk::to_array<Matrix>(Rows{Integers{1}, Integers{}}), "inhomogeneous");
}

TEST_F(Arrays, ReduceAsNumPy) {
  const auto tenths = pk::zeros<double>(1000);
  tenths.fill<Space>(0.1);
  EXPECT_EQ(pk::sum<double>(tenths), 100.00000000000001);
  EXPECT_EQ(pk::greatest(counting(2, 3)), 5);
  tenths.at(7) = std::nan("");
  EXPECT_TRUE(std::isnan(pk::least(tenths)));
}

TEST_F(Arrays, PrintAsNumPy) {
  EXPECT_EQ(str(pk::linspace(0, 1, 4)), "[0.         0.33333333 0.66666667 1.        ]");
  EXPECT_EQ(str(pk::linspace(-1.5, 2000, 2)), "[-1.5e+00  2.0e+03]");
  EXPECT_EQ(str(pk::arange<Index>(0, 1001, 1)), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(str(pk::reshape(counting(2, 2), 2, 1, 2)), "[[[0 1]]\n\n [[2 3]]]");
  EXPECT_EQ(pk::format("{!r}", pk::zeros<float>(2, 1)),
            "array([[0.],\n       [0.]], dtype=float32)");
  EXPECT_EQ(
      pk::format("{} {} {}", pk::zeros<double>(), pk::zeros<bool>(0, 2), pk::zeros<Complex>(1)),
      "0.0 [] [0.+0.j]");
}

void run_program(void (*top_level)(), std::initializer_list<const char*> spaces = {}) {
  char name[] = "program";
  char option[] = "--kokkos-help";
  char* arguments[] = {name, option, nullptr};
  std::exit(pk::run(2, arguments, top_level, spaces));
}

void exit_with_argument_length() {
  const pk::Timer timer;
  timer.reset();
  pk::exit(timer.seconds() >= 0 && pk::clock() > 0 ? pk::len(pk::argv()[1]) : 0);
}

void divide_by_zero() { pk::nonzero(0); }

void divide_by_zero_at_a_place() {
  pk::at("a.py:7");
  divide_by_zero();
}

void print_to_a_full_disk() {
  if (std::freopen("/dev/full", "w", stdout) != nullptr) pk::println("{}", std::string("lost"));
}

TEST(Program, KeepsItsArgumentsAndIsQuiet) {
  EXPECT_EXIT(run_program(exit_with_argument_length, {Space::name()}), testing::ExitedWithCode(13),
              testing::Eq(""));
}

TEST(Program, WarnsOfAnAbsentSpace) {
  EXPECT_EXIT(run_program([] {}, {"Abacus"}), testing::ExitedWithCode(0),
              std::string("no Abacus space, so the program falls back to ") + Space::name());
}

TEST(Program, ReportsErrors) {
  EXPECT_STOPS(run_program(divide_by_zero),
               "ZeroDivisionError: division by zero\nnote: translate with --checked");
  EXPECT_STOPS(run_program(divide_by_zero_at_a_place), "a.py:7: ZeroDivisionError");
  EXPECT_STOPS(run_program(print_to_a_full_disk), "cannot write to standard output");
}

}  // namespace
