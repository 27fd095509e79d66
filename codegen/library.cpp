#include "codegen/library.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/function.hpp"
#include "codegen/interface.hpp"
#include "codegen/literals.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

using Words = std::vector<std::string>;

template <class T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string with_arguments(const std::string& name, const Words& arguments) {
  return arguments.empty() ? name : name + "<" + listed(arguments) + ">";
}

bool has_pattern(const Kernel& kernel, Pattern pattern) {
  return kernel.launch != nullptr && kernel.launch->pattern == pattern;
}

class VariantWriter {
 public:
  VariantWriter(const Module& module, const Outline& outline, const Export& owner,
                const Variant& variant, Writer& out)
      : module_(module),
        outline_(outline),
        owner_(owner),
        variant_(variant),
        out_(out),
        interface_(module, outline, owner, variant),
        is_first_(&variant == owner.variants.data()) {}

  void write() {
    const Kernel& kernel = variant_.kernels[0];
    out_.at(module_[kernel.launcher].span);
    if (owner_.is_functor) return write_functor();
    if (kernel.launch != nullptr) {
      write_template(interface_.generic_names(false));
      out_.open("struct " + variant_.body_name + " {");
      write_fields();
      write_kernels();
      out_.close("};");
      out_.blank();
    }
    write_launchers(kernel);
  }

 private:
  void write_template(const Words& generics, const std::string& last = "") {
    Words parameters;
    for (const std::string& generic : generics) parameters.push_back("class " + generic);
    if (!last.empty()) parameters.push_back(last);
    if (!parameters.empty()) out_.line("template <" + listed(parameters) + ">");
  }

  void write_heading(const Words& comments, const std::string& name) {
    if (is_first_) {
      out_.comments(comments);
      if (!comments.empty()) out_.comment("");
    } else {
      out_.comment(name + ", for other types.");
    }
  }

  void write_fields() {
    // Kokkos deduces the type of a result only from an operator that is no template.
    std::set<std::string> value_types;
    for (const Kernel& kernel : variant_.kernels) {
      if (!has_pattern(kernel, Pattern::For))
        value_types.insert(outline_.value_type(*kernel.launch));
    }
    if (value_types.size() == 1) out_.line("using value_type = " + *value_types.begin() + ";");
    for (const Kernel& kernel : variant_.kernels) {
      if (!kernel.tag.empty()) out_.line("struct " + kernel.tag + " {};");
    }
    out_.blank();
    for (std::size_t i = 0; i < interface_.names.size(); ++i) {
      out_.line(interface_.stored_type(i) + " " + interface_.names[i] + ";");
    }
    out_.blank();
  }

  FunctionWriter writer_of(const Kernel& kernel) {
    return {module_, outline_, kernel.launcher, out_};
  }

  FunctionWriter::Home home_of(const Kernel& kernel) const {
    FunctionWriter::Home home{
        {}, interface_.names + interface_.generic_names(), kernel.tag, interface_.member_type, {}};
    for (const std::size_t i : kernel.arguments) {
      home.arguments.push_back(interface_.names[i]);
      home.generics.push_back(interface_.generics[i]);
    }
    return home;
  }

  void write_kernels() {
    for (const Kernel& kernel : variant_.kernels) {
      out_.at(module_[kernel.launcher].span);
      if (owner_.is_functor) write_launchers(kernel);
      writer_of(kernel).write_members(*kernel.launch, home_of(kernel));
    }
  }

  void write_functor() {
    write_heading(owner_.comments, owner_.name);
    if (is_first_)
      out_.comment(variant_.kernels.size() > 1
                       ? "A functor. Launch it through a member, or give Kokkos a policy with one "
                         "of its tags."
                       : "A functor. Launch it through its member, or hand it to Kokkos.");
    interface_.write_table(nullptr, true, out_);
    const Words generics = interface_.generic_names();
    write_template(generics, is_first_ && owner_.variants.size() > 1 ? "class = void" : "");
    const Words choice = {"std::enable_if_t<" + interface_.condition() + ">"};
    out_.open("struct " + with_arguments(owner_.name, is_first_ ? Words{} : generics + choice) +
              " {");
    write_fields();
    write_constructor();
    write_kernels();
    out_.close("};");
    out_.blank();
  }

  void write_constructor() {
    if (interface_.names.empty()) return;
    Words initialisers;
    for (const std::string& name : interface_.names) initialisers.push_back(call(name, {name}));
    out_.line(
        call((initialisers.size() == 1 ? "explicit " : "") + owner_.name, interface_.parameters()));
    const std::vector<Requirement> requirements = interface_.of_arguments();
    out_.indent(2);
    out_.line(": " + listed(initialisers) + (requirements.empty() ? " {}" : " {"));
    out_.indent(-2);
    if (!requirements.empty()) {
      out_.indent(1);
      interface_.write_checks(owner_.name, requirements, out_);
      out_.close("}");
    }
    out_.blank();
  }

  // ---- Launchers: free functions, or members of a functor, which has the arguments already ----

  void open_launcher(const Kernel& kernel, const std::string& type, bool takes_result) {
    Words generics = {interface_.policy_type};
    Words parameters = {"const " + interface_.policy_type + "& " + interface_.policy};
    std::string choice;
    if (!owner_.is_functor) {
      generics = generics + interface_.generic_names();
      parameters = parameters + interface_.parameters();
      if (owner_.variants.size() > 1)
        choice = "std::enable_if_t<" + interface_.condition() + ", int> = 0";
    }
    if (takes_result) {
      generics.push_back(interface_.result_type);
      parameters.push_back(interface_.result_type + "&& " + interface_.result);
    }
    write_template(generics, choice);
    out_.open(call(type + " " + (owner_.is_functor ? kernel.name : owner_.name), parameters) +
              (owner_.is_functor ? " const {" : " {"));
  }

  void close_launcher() {
    out_.close("}");
    out_.blank();
  }

  std::string summary(const Kernel& kernel) const {
    if (kernel.launch == nullptr) return "Runs the program. Fence before reading what it writes.";
    if (has_pattern(kernel, Pattern::Scan)) return "Runs the scan, and returns its total.";
    const bool waits = outline_.needs_console(kernel.launcher);
    if (has_pattern(kernel, Pattern::For)) {
      if (outline_.throws(kernel.launcher))
        return "Launches, waits, and throws pk2cpp::Error if the kernel raises.";
      return waits ? "Launches, and waits for what the kernel prints or checks."
                   : "Launches without waiting, as Kokkos does.";
    }
    return fmt::format("Reduces into {}: a {}, or a rank-0 view of one{}.", interface_.result,
                       flat(outline_.value_type(*kernel.launch)),
                       waits ? "" : ", which is not waited for");
  }

  void write_launchers(const Kernel& kernel) {
    const std::string name = owner_.is_functor ? kernel.name : owner_.name;
    const bool reduces = has_pattern(kernel, Pattern::Reduce);
    const bool scans = has_pattern(kernel, Pattern::Scan);
    const std::string type = reduces || scans ? outline_.value_type(*kernel.launch) : "void";
    if (is_first_ || !owner_.is_functor) {
      write_heading(module_[kernel.launcher].comments, name);
      if (is_first_) out_.comment(summary(kernel));
      interface_.write_table(&kernel, !owner_.is_functor, out_);
    }

    std::vector<Requirement> requirements = {interface_.of_policy(kernel)};
    if (!owner_.is_functor) requirements = requirements + interface_.of_arguments();
    requirements = requirements + interface_.of_spaces(kernel);
    if (reduces) requirements.push_back(interface_.of_result(kernel));
    const Type given = kernel.launch == nullptr ? module_[kernel.launcher].result : Type{};
    open_launcher(kernel, scans ? type : outline_.type_name(given), reduces);
    interface_.write_checks(owner_.is_functor ? owner_.name + "::" + name : name, requirements,
                            out_);
    if (scans) out_.line(type + " " + interface_.result + "{};");
    out_.open("if constexpr (" + interface_.misfit + " == 0) {");
    write_launch(kernel);
    out_.close("}");
    if (scans) out_.line("return " + interface_.result + ";");
    if (!given.is(TypeKind::None)) out_.line("return {};");
    close_launcher();
    if (!reduces) return;

    if (is_first_) out_.comment("Waits for the result, and returns it.");
    open_launcher(kernel, type, false);
    out_.line(type + " " + interface_.result + "{};");
    const Words passed = owner_.is_functor ? Words{} : interface_.given();
    out_.line(call(owner_.is_functor ? name : outline_.namespace_name + "::" + name,
                   Words{interface_.policy} + passed + Words{interface_.result}) +
              ";");
    out_.line("return " + interface_.result + ";");
    close_launcher();
  }

  Words converted_arguments() const {
    Words arguments = interface_.names;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (variant_.arguments[i].type.is(TypeKind::Number) && !interface_.generics[i].empty())
        arguments[i] = call("static_cast<" + interface_.stored_type(i) + ">", {arguments[i]});
    }
    return arguments;
  }

  std::string kernel_object(const Kernel& kernel) const {
    if (!owner_.is_functor) {
      return with_arguments(variant_.body_name, interface_.generic_names(false)) + "{" +
             listed(converted_arguments()) + "}";
    }
    if (kernel.tag.empty()) return "*this";
    const Words reducer =
        has_pattern(kernel, Pattern::For) ? Words{} : Words{outline_.reducer(*kernel.launch)};
    return call(with_arguments("pk::tagged", Words{kernel.tag} + reducer), {"*this"});
  }

  /// It serves every caller, so it takes the views as the kernel's own struct would hold them.
  void write_general(const Kernel& kernel, FunctionWriter::Home home, const std::string& result) {
    for (std::size_t i = 0; !owner_.is_functor && i < home.arguments.size(); ++i) {
      if (variant_.arguments[i].type.is(TypeKind::View))
        home.arguments[i] = call(interface_.stored_type(i), {home.arguments[i]});
    }
    FunctionWriter writer = writer_of(kernel);
    writer.move_in(home);
    writer.write_general(result);
  }

  void write_launch(const Kernel& kernel) {
    if (kernel.launch == nullptr) {
      const bool returns = !module_[kernel.launcher].result.is(TypeKind::None);
      out_.line((returns ? "return " : "") +
                call(outline_.namespace_name + "::" + variant_.body_name,
                     Words{interface_.policy} + converted_arguments()) +
                ";");
      return;
    }
    const Parallel& launch = *kernel.launch;
    const Type& kind = launch.domain[0].type();
    FunctionWriter::Home home = home_of(kernel);
    if (!owner_.is_functor) home.arguments = converted_arguments();
    interface_.write_columns(out_);
    home.policy = interface_.policy;
    home.policy_type = interface_.policy_type;
    if (kind.is(TypeKind::RangePolicy)) {
      home.policy = call("pk::policy_of<Space>", {interface_.policy});
      if (launch.schedule != Schedule::AsWritten || !module_[kernel.launcher].preamble().empty()) {
        out_.line(assignment("const auto " + interface_.range, "=", home.policy) + ";");
        home.policy = interface_.range;
        home.policy_type = "decltype(" + interface_.range + ")";
      }
    }
    const std::string& policy = home.policy;
    FunctionWriter writer = writer_of(kernel);
    writer.move_in(home);
    const std::string result = launch.pattern == Pattern::For ? "" : interface_.result;
    writer.write_check();
    const bool throws = outline_.throws(kernel.launcher);
    if (throws) out_.line(call("pk::recoverable::Guard " + interface_.guard, {policy}) + ";");
    write_general(kernel, home, launch.pattern == Pattern::Scan ? "" : result);
    writer.write_versions(result, interface_.result_type);
    const bool only_sums = std::ranges::all_of(
        launch.accumulators, [](const Accumulator& each) { return each.reducer == Reducer::Sum; });
    if (kind.is(TypeKind::TeamPolicy) && !only_sums)
      out_.line(call("pk::require_whole_shuffles", {policy}) + ";");

    constexpr std::array functions = {"Kokkos::parallel_for", "pk::launch_reduction",
                                      "Kokkos::parallel_scan"};
    std::string body = kernel_object(kernel);
    if (throws) body = call(interface_.guard + ".around", {body});
    if (launch.schedule == Schedule::Brief && body != "*this") {
      out_.line(assignment("const auto " + interface_.body, "=", body) + ";");
      body = interface_.body;
    }
    const bool console = outline_.needs_console(kernel.launcher);
    if (console) out_.line(call("pk::open_console", {policy}) + ";");
    writer.write_launch(
        launch,
        {launch.schedule == Schedule::OnePass ? "pk::scan_in_one_pass"
                                              : functions[static_cast<std::size_t>(launch.pattern)],
         string_literal(owner_.is_functor ? owner_.name + "::" + kernel.name : launch.label),
         policy, body, result},
        interface_.walk);
    if (console) out_.line(call("pk::flush_console", {policy}) + ";");
    if (throws) out_.line(interface_.guard + ".raise_any();");
  }

  const Module& module_;
  const Outline& outline_;
  const Export& owner_;
  const Variant& variant_;
  Writer& out_;
  Interface interface_;
  bool is_first_;
};

}  // namespace

void write_export(const Module& module, const Outline& outline, const Export& owner, Writer& out) {
  for (const Variant& variant : owner.variants)
    VariantWriter(module, outline, owner, variant, out).write();
}

void write_instances(const Module& module, const Outline& outline, const Export& owner,
                     Writer& out) {
  const auto value = [&](const Type& type, bool has_static_extents = false) {
    if (!type.is(TypeKind::View)) return "pk_any<" + outline.type_name(type) + ">()";
    std::string axes;
    for (int axis = 0; axis < type.rank(); ++axis) {
      const int length = has_static_extents ? type.extents().at(axis) : 0;
      axes += length != 0 ? fmt::format("[{}]", length) : axes.ends_with(']') ? "[1]" : "*";
    }
    return fmt::format("pk_any<Kokkos::View<{}{}, Space>>()", outline.type_name(type.element()),
                       axes);
  };
  const std::string name = "::" + outline.namespace_name + "::" + owner.name;
  for (const Variant& variant : owner.variants) {
    Words arguments;
    for (const Argument& argument : variant.arguments) {
      if (!argument.column) arguments.push_back(value(argument.type, argument.has_static_extents));
    }
    for (const Kernel& kernel : variant.kernels) {
      const Words policy = {value(module[module[kernel.launcher].parameters[0]].type)};
      out.line((owner.is_functor ? call(name + "{" + listed(arguments) + "}." + kernel.name, policy)
                                 : call(name, policy + arguments)) +
               ";");
    }
  }
}

}  // namespace pk2cpp::codegen
