// Access paths, and views of records and small lists through every step that follows the frontend.
#include "ir/access_path.hpp"

#include <gmock/gmock.h>

#include "codegen/entry.hpp"
#include "driver/pipeline.hpp"
#include "ir/analysis/dependences.hpp"
#include "ir/analysis/written_views.hpp"
#include "ir/printer.hpp"
#include "ir/remarks.hpp"
#include "ir/transforms/lanes.hpp"
#include "ir/transforms/shared_elements.hpp"
#include "runtime/compile.hpp"
#include "tests/codegen/kernel.hpp"

namespace pk2cpp::ir {
namespace {

using enum BinaryOp;
using testing::HasSubstr;

struct Records : testing::Test, Kernel {
  explicit Records(const Type& type = RangePolicyType{}) : Kernel(type) {
    module.records = {{"Cell", {{"x", int_type()}, {"ids", triple}}}};
  }

  Type triple = FixedListType{int_type(), 3};
  Type cell = StructType{RecordId{0}};
  Expr cells = parameter("cells", ViewType{cell, 1});
  Expr triples = parameter("triples", ViewType{triple, 1});

  Expr x_of(const Expr& record) const { return field(module, record, 0); }
  Expr ids_of(const Expr& record) const { return field(module, record, 1); }

  static Expr slice(std::vector<Expr> bounds = {}) {
    return intrinsic(Builtin::Slice, {}, {}, std::move(bounds));
  }
  static Expr subview(std::vector<Expr> operands, int rank) {
    const Type type = ViewType{operands[0].type().element(), rank};
    return intrinsic(Builtin::Subview, type, {}, std::move(operands));
  }

  bool is_written(const Expr& view) const { return module[id_of(view)].written; }

  std::string warnings() {
    Diagnostics diagnostics;
    mark_written_views(module, module.functions[0]);
    Remarks remarks;
    LaunchConditions conditions(module, nullptr);
    protect_shared_elements(module, conditions, nullptr, diagnostics, remarks);
    return diagnostics.render(sources);
  }
};

TEST_F(Records, APathIsARootAndItsSteps) {
  const Expr id = at(ids_of(at(cells, index)), number(2));
  const AccessPath path(id);
  EXPECT_EQ(path.root_symbol(), id_of(cells));
  EXPECT_EQ(path.direct_view(), id_of(cells));
  ASSERT_EQ(path.steps().size(), 3U);
  EXPECT_EQ(path.view_element(), path.steps()[0]);
  EXPECT_TRUE(path.position().at(0)->is(id_of(index)));
  EXPECT_FALSE(root_variable(id));
  EXPECT_TRUE(is_store(assign(id, index)));
}

TEST_F(Records, APartOfALocalIsNoStore) {
  const Expr copy = local("copy", cell);
  const Expr id = at(ids_of(copy), index);
  EXPECT_EQ(AccessPath(id).view_element(), nullptr);
  EXPECT_EQ(root_variable(id), id_of(copy));
  EXPECT_FALSE(is_store(assign(id, index)));
  EXPECT_FALSE(root_variable(x_of(local("shared", ObjectType{RecordId{0}}))));
}

TEST_F(Records, RowsAndSlicesLeadToTheirRoot) {
  const Expr grid = parameter("grid", ViewType{cell, 3});
  const Expr plane = subview({grid, slice(), number(7), slice({number(1), number(5)})}, 2);
  const Expr x = x_of(at(subview({plane, index, slice()}, 1), number(0)));
  const AccessPath path(x);
  EXPECT_EQ(path.root_symbol(), id_of(grid));
  EXPECT_TRUE(path.view().is(id_of(grid)));
  EXPECT_FALSE(path.direct_view());
  const std::vector<std::optional<Expr>> position = path.position();
  ASSERT_EQ(position.size(), 3U);
  EXPECT_TRUE(position[0].value().is(id_of(index)));
  EXPECT_EQ(integer_value(position[1].value()), 7);
  EXPECT_FALSE(position[2]);

  mark_written_views(module, with({assign(x, index)}).functions[0]);
  EXPECT_TRUE(is_written(grid));
}

TEST_F(Records, AStoreToAPartIsAStoreToTheView) {
  const Expr which = at(at(triples, index), number(0));
  const Stmt store = assign(at(ids_of(at(cells, index)), which), index);
  const Effects effects = effects_of(store, module);
  EXPECT_FALSE(effects.opaque);
  EXPECT_TRUE(effects.writes(id_of(cells)));
  EXPECT_TRUE(effects.touches(id_of(triples)));
  EXPECT_FALSE(effects.writes(id_of(triples)));
  EXPECT_TRUE(effects.assigned.empty());

  mark_written_views(module, with({store}).functions[0]);
  EXPECT_TRUE(is_written(cells));
  EXPECT_FALSE(is_written(triples));
}

TEST_F(Records, AReferenceToAnElementMayWriteItsView) {
  const SymbolId target = id_of(local("target", cell));
  module[target].reference = true;
  const Expr copy = local("copy", triple);
  with({{Evaluate{{Call{FunctionId{1}, Effect::Writes}, {}, {}, {at(cells, index)}}}, {}},
        {Declare{id_of(copy), at(triples, index)}, {}},
        assign(at(copy, number(0)), index)});
  module.functions.push_back({"change", FunctionKind::Device, {}, {target}});
  mark_written_views(module, module.functions[0]);
  EXPECT_TRUE(is_written(cells));
  EXPECT_FALSE(is_written(triples));
}

TEST_F(Records, DependencesSeeStoresToParts) {
  const Expr j = local("j");
  const auto is_parallel = [&](const Expr& value, Aliasing aliasing) {
    const Stmt loop =
        loop_over(id_of(j), number(1), number(9), {assign(x_of(at(cells, j)), value)}, {});
    return Assumptions(module, aliasing).carried(loop).is_parallel();
  };
  EXPECT_TRUE(is_parallel(x_of(at(cells, j)), Aliasing::Excluded));
  EXPECT_FALSE(is_parallel(x_of(at(cells, binary(Subtract, j, number(1)))), Aliasing::Excluded));
  EXPECT_TRUE(is_parallel(at(at(triples, j), number(0)), Aliasing::Excluded));
  EXPECT_FALSE(is_parallel(at(at(triples, j), number(0)), Aliasing::Possible));
}

TEST_F(Records, IterationsRaceOnAPart) {
  with({assign(x_of(at(cells, number(0))), index)});
  EXPECT_THAT(warnings(), HasSubstr("write the same element of 'cells'"));
  with({assign(x_of(at(cells, index)), index), assign(at(at(triples, number(0)), index), index)});
  EXPECT_EQ(warnings(), "");
}

TEST_F(Records, AnArrayHoldsOnlyPlainValues) {
  EXPECT_THAT(print(with({})), HasSubstr("triples.3: View1D[list[int] of 3]"));
  EXPECT_NO_THROW(verify(module));
  EXPECT_THROW(
      verify(with({{Evaluate{atomic(AtomicOp::Add, at(cells, index), {zero(cell, {})})}, {}}})),
      std::logic_error);
  module.records[0].fields.push_back({"handle", Type::view(Scalar::Int64, 1)});
  EXPECT_THROW(verify(with({})), std::logic_error);
}

TEST_F(Records, TheHostStoresToAPartThroughTheElement) {
  const Expr array = local("array", ArrayType{cell, 1, Layout::Right});
  module.functions = {{"run",
                       FunctionKind::Host,
                       {},
                       {id_of(array)},
                       {},
                       {assign(x_of(at(array, number(0))), x_of(at(array, number(1))))}}};
  module.entry = FunctionId{0};
  EXPECT_THAT(cpp(),
              HasSubstr("void run(pk::Array<Cell, 1> array) {\n  array.at(0).x = array(1).x;"));
}

TEST_F(Records, AnEntryNamesTheElementsOfItsViews) {
  with({}).hosted = true;
  const std::string entry = codegen::emit_entry(module, FunctionId{0}, Space::Serial,
                                                {{{id_of(cells), 0}, {id_of(triples), 0}}});
  EXPECT_THAT(entry, HasSubstr("using namespace lib;"));
  EXPECT_THAT(entry, HasSubstr("hosted::view<Cell, 1, 0>"));
}

struct TeamRecords : Records {
  TeamRecords() : Records(TeamPolicyType{}) {}
};

TEST_F(TeamRecords, OneLaneStoresToThePartItselfAndNotToACopy) {
  const Expr one = intrinsic(Builtin::TeamScratch, Type::view(Scalar::Int64, 1), {},
                             {index, number(0), number(1)});
  guard_lanes(with({assign(x_of(at(cells, at(one, number(0)))), number(1))}));
  EXPECT_THAT(cpp(), HasSubstr("[&] {\n      cells(value).x = 1;"));
}

TEST_F(Records, TheGeneratedCppRuns) {
  const Expr own = at(cells, index);
  with({assign(x_of(own), binary(Add, x_of(own), index)),
        assign(at(at(triples, index), number(2)), x_of(own)),
        assign(ids_of(own), at(triples, index)),
        {Evaluate{atomic(AtomicOp::Add, at(at(triples, number(4)), number(0)), {index})}, {}}});
  mark_written_views(module, module.functions[0]);
  Diagnostics diagnostics;
  Remarks remarks;
  run_passes(module, {}, sources, diagnostics, remarks);

  std::string source = cpp();
  constexpr std::string_view pragma = "#pragma once";  // Compilers warn of it in a main file.
  source.erase(source.find(pragma), pragma.size());
  source += R"(
#include <cstdio>
int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  using Host = Kokkos::DefaultHostExecutionSpace;
  const Kokkos::View<lib::Cell*, Host> cells("cells", 4);
  const Kokkos::View<pk2cpp::FixedList<std::int64_t, 3>*, Host> triples("triples", 5);
  for (int i = 0; i < 4; ++i) cells(i).x = 10;
  lib::kernel(Kokkos::RangePolicy<Host>(0, 4), cells, triples);
  Kokkos::fence();
  for (int i = 0; i < 4; ++i) std::printf("%d %d %d, ", int(cells(i).x), int(triples(i)[2]), int(cells(i).ids[2]));
  std::printf("%d", int(triples(4)[0]));
}
)";
  const runtime::Cache cache(PK2CPP_BINARY_DIR "/tests/cache");
  runtime::Compilation compilation{"", source};
  compilation.options.extra_flags = {"-Wall", "-Wextra", "-Werror"};
  const runtime::Outcome outcome = runtime::run(
      {{runtime::compile(compilation, runtime::find_toolchain(PK2CPP_BINARY_DIR, cache), cache)},
       {"OMP_PROC_BIND=false"}});
  EXPECT_EQ(outcome.out, "10 10 10, 11 11 11, 12 12 12, 13 13 13, 6") << outcome.err;
}

}  // namespace
}  // namespace pk2cpp::ir
