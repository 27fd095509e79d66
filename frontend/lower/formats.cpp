#include "frontend/lower/formats.hpp"

#include <algorithm>

#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;

bool is_printable(const Type& type, bool in_kernel) {
  if (type.is(TypeKind::Number) || type.is(TypeKind::Text)) return true;
  if (in_kernel) return false;
  if (type.is(TypeKind::String)) return true;
  if (type.is(TypeKind::Array)) return !type.element().is_half();
  return (type.is(TypeKind::Tuple) || type.is(TypeKind::List)) &&
         std::ranges::all_of(type.parts(), [](const Type& item) {
           return !item.is(TypeKind::Array) && is_printable(item, false);
         });
}

Expr printable(Context& cx, const Value& value) {
  if (value.is("None")) return text_of(cx, "None", value.span);
  if (value.is(TypeKind::Object)) {
    const Class* type = cx.instance(value.as<Expr>()->type()).type;
    for (const char* method : {"__str__", "__repr__"}) {
      if (find_member(type, method))
        return printable(cx, call(cx, attribute(cx, value, method, value.span), {value.span}));
    }
  }
  if (value.as<Expr>() == nullptr || !is_printable(value.as<Expr>()->type(), cx.in_kernel()))
    cx.unsupported(value.span, fmt::format("printing {}", describe(value)));
  const Expr* source = unsigned_source(*value.as<Expr>());
  return source != nullptr ? *source : *value.as<Expr>();
}

/// Whether `letter` presents values of `type`, in a format of either kind.
bool presents(char letter, const Type& type, bool percent) {
  const auto among = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (letter == 's' || letter == 'r')
    return percent || (letter == 's' && !type.is(TypeKind::Number));
  if (!type.is(TypeKind::Number)) return percent && letter == 'c';
  if (ir::is_complex(type.scalar())) return !percent && among("eEfFgGn");
  if (among("eEfFgG") || (percent ? among("diu") : among("n%"))) return true;
  return !ir::is_float(type.scalar()) && among(percent ? "oxXc" : "bcdoxX");
}

void add_pieces(Context& cx, FormatBuilder& builder, const syntax::Expr& fstring,
                const Values& values, std::size_t& next) {
  for (const syntax::Expr& part : fstring.parts) {
    if (part.is(ExprKind::String)) {
      builder.add_text(part.text);
      continue;
    }
    const Value& value = values[next++];
    std::string spec;
    std::vector<Expr> nested;
    for (const syntax::Expr& piece : part.parts[1].parts) {
      const bool plain = piece.is(ExprKind::String)
                             ? piece.text.find_first_of("{}") == std::string::npos
                             : piece.text.empty() && !piece.parts[1].present();
      if (!plain || part.text == "a") cx.unsupported(piece.span, "this format");
      spec += piece.is(ExprKind::String) ? piece.text : "{}";
      if (piece.is(ExprKind::Field)) nested.push_back(printable(cx, values[next++]));
    }
    if (part.text == "a") cx.unsupported(part.span, "'!a'");
    builder.add_value(part.text.empty() ? as_formatted(cx, value) : value, part.text, spec, nested);
  }
}

}  // namespace

Value as_formatted(Context& cx, const Value& value) {
  const auto* number = value.as<Expr>();
  if (number == nullptr ||
      (!number->type().is(Scalar::Float32) && !number->type().is(Scalar::Complex64)))
    return value;
  return convert(
      cx, *number,
      Type::number(number->type().is(Scalar::Float32) ? Scalar::Float64 : Scalar::Complex128));
}

void FormatBuilder::add_text(std::string_view text) {
  if (!plain_.empty() && plain_.size() + text.size() > limits::constant_text)
    cx_.refuse(Diag::Limit, span_, "this string is longer than the limit of {} bytes",
               limits::constant_text);
  plain_ += text;
  for (const char c : text) format_.append(c == '{' || c == '}' ? 2 : 1, c);
}

void FormatBuilder::add_value(const Value& value, std::string_view conversion,
                              std::string_view spec, const std::vector<Expr>& nested) {
  const auto* expr = value.as<Expr>();
  if (spec.empty() && conversion != "r" && expr != nullptr) {
    if (expr->as<ir::Constant>() != nullptr && cx_.known_text(value))
      return add_text(*cx_.known_text(value));
    if (expr->is(Builtin::Format) && cx_.known_text((*expr)[0])) {
      format_ += *cx_.known_text((*expr)[0]);
      values_.insert(values_.end(), expr->operands().begin() + 1, expr->operands().end());
      return;
    }
  }
  if (spec.empty() && cx_.in_kernel() &&
      (value.is(TypeKind::Tuple) || value.is(TypeKind::FixedList))) {
    const Values items = *items_of(cx_, value);
    const bool list = value.is(TypeKind::FixedList);
    if (is_kernel_array(value))
      cx_.unsupported(value.span, "printing an array, other than by its items or as tuple(array),");
    add_text(list ? "[" : "(");
    for (const Value& item : items) {
      if (&item != items.data()) add_text(", ");
      add_value(item, item.is(TypeKind::Text) ? "r" : "");
    }
    return add_text(list ? "]" : (items.size() == 1 ? ",)" : ")"));
  }
  const Expr shown = printable(cx_, value);
  const char letter = spec.empty() ? ' ' : spec.back();
  const Type type = conversion.empty() ? shown.type() : Type(ir::TextType{});
  const bool scalar =
      type.is(TypeKind::Number) || type.is(TypeKind::Text) || type.is(TypeKind::String);
  if ((!spec.empty() && !scalar) ||
      ((std::isalpha(static_cast<unsigned char>(letter)) != 0 || letter == '%') &&
       !presents(letter, type, false))) {
    cx_.refuse(Diag::BadFormat, value.span, "the format '{}' does not apply to {}", spec,
               ir::to_string(type));
  }
  if (conversion == "r" && shown.type().is(TypeKind::Array))
    cx_.unsupported(value.span, "the repr() of an array");
  format_ += fmt::format("{{{}{}{}{}}}", conversion.empty() ? "" : "!", conversion,
                         spec.empty() ? "" : ":", spec);
  values_.push_back(shown);
  values_.insert(values_.end(), nested.begin(), nested.end());
}

void FormatBuilder::add_field(const Expr& text) {
  format_ += "{}";
  values_.push_back(text);
}

Expr FormatBuilder::finish(Builtin builtin) const {
  if (builtin == Builtin::Format && values_.empty()) return text_of(cx_, plain_, span_);
  // Text ends at a null character, so only then is a host's format a String.
  const bool has_null = format_.find('\0') != std::string::npos;
  if (has_null && cx_.in_kernel()) cx_.unsupported(span_, "a null character in a string");
  std::vector<Expr> operands = {
      {ir::Constant{format_}, has_null ? Type(ir::StringType{}) : ir::TextType{}, span_}};
  operands.insert(operands.end(), values_.begin(), values_.end());
  return ir::intrinsic(builtin, builtin == Builtin::Format ? Type(ir::StringType{}) : Type{}, span_,
                       std::move(operands));
}

Expr lower_fstring(Context& cx, const syntax::Expr& expr) {
  std::vector<Lowering> fields;
  const auto add = [&](const syntax::Expr& field) {
    fields.emplace_back([&] { return lower(cx, field.parts[0]); });
  };
  for (const syntax::Expr& part : expr.parts) {
    if (!part.is(ExprKind::Field)) continue;
    add(part);
    for (const syntax::Expr& piece : part.parts[1].parts) {
      if (piece.is(ExprKind::Field)) add(piece);
    }
  }
  FormatBuilder builder(cx, expr.span);
  std::size_t next = 0;
  add_pieces(cx, builder, expr, in_order(cx, fields), next);
  return builder.finish(Builtin::Format);
}

std::vector<Expr> percent_operands(Context& cx, const Value& format, const Values& values) {
  const std::optional<std::string> text = cx.known_text(format);
  if (!text && (cx.in_kernel() || !format.is(TypeKind::String)))
    cx.refuse(Diag::NotConstant, format.span, "a format must be a string constant here");
  std::vector<Expr> operands = {*format.as<Expr>()};
  for (const Value& value : values) operands.push_back(printable(cx, value));
  if (!text) return operands;

  std::string letters;
  for (std::size_t i = text->find('%'); i != std::string::npos; i = text->find('%', i + 1)) {
    const std::size_t end = text->find_first_not_of("-+ #0123456789.*lhL", i + 1);
    if (end == std::string::npos ||
        std::string_view("diouxXeEfFgGcsr%").find((*text)[end]) == std::string_view::npos) {
      cx.refuse(Diag::BadFormat, format.span, "'{}' is not a conversion that Python's % knows",
                text->substr(i, end == std::string::npos ? end : end + 1 - i));
    }
    for (; i < end; ++i) letters += (*text)[i] == '*' ? "x" : "";
    if ((*text)[end] != '%') letters += (*text)[end];
  }
  if (letters.size() != values.size())
    cx.refuse(Diag::BadFormat, format.span, "this format takes {} values, but is given {}",
              letters.size(), values.size());
  for (std::size_t i = 0; i < letters.size(); ++i) {
    if (!presents(letters[i], operands[i + 1].type(), true))
      cx.refuse(Diag::BadFormat, values[i].span, "'%{}' does not apply to {}", letters[i],
                describe(values[i]));
  }
  return operands;
}

}  // namespace pk2cpp::frontend
