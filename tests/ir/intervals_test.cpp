// Intervals hold every value that their expressions can take.
#include "ir/analysis/intervals.hpp"

#include <gmock/gmock.h>

#include "tests/codegen/kernel.hpp"

namespace pk2cpp::ir {
namespace {

struct Bounds : testing::Test, Kernel {
  Expr between(Integer low, Integer high) {
    const Expr any = parameter("any", int_type());
    return smaller(larger(any, integer(low, {})), integer(high, {}));
  }
};

TEST_F(Bounds, OfEachOperator) {
  using enum BinaryOp;
  const std::vector<Interval> ranges = {{-9, -2}, {-5, 6}, {0, 0}, {0, 7}, {3, 12}};
  for (const BinaryOp op :
       {Add, Subtract, Multiply, FloorDivide, Modulo, ShiftRight, BitAnd, BitOr, BitXor}) {
    for (const Interval& left : ranges) {
      for (const Interval& right : ranges) {
        const Expr both = binary(op, between(left.low, left.high), between(right.low, right.high));
        const Interval found = Intervals(module, nullptr).of(both);
        for (Integer a = left.low; a <= left.high; ++a) {
          for (Integer b = right.low; b <= right.high; ++b) {
            const Integer value = compute(op, a, b).value_or(found.low);
            EXPECT_TRUE((Interval{value, value}.lies_in(found)))
                << to_string(a) << ' ' << name_of(op) << ' ' << to_string(b);
          }
        }
      }
    }
  }
}

TEST_F(Bounds, OfVariablesThatALoopChanges) {
  Block body;
  Builder out(module, &body);
  const Expr middle = out.temporary("middle", integer(0, {}));
  const Expr count = out.temporary("count", integer(0, {}));
  const Expr halfway = binary(BinaryOp::FloorDivide,
                              binary(BinaryOp::Add, middle, between(0, 1000)), integer(2, {}));
  out.emit(While{boolean(true, {}),
                 {{Assign{middle, halfway}, {}},
                  {Assign{count, binary(BinaryOp::Add, count, integer(1, {}))}, {}}}},
           {});
  const Intervals intervals(with(body), nullptr);
  EXPECT_TRUE((Interval{0, 999}.lies_in(intervals.of(middle))));
  EXPECT_TRUE(intervals.of(middle).lies_in(Interval::of(Scalar::Int32)));
  EXPECT_TRUE(intervals.of(count).high == INT64_MAX);
}

}  // namespace
}  // namespace pk2cpp::ir
