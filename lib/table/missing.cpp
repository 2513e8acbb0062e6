#include "table/missing.hpp"

#include <cmath>

#include "table/views.hpp"

namespace latent {

bool MissingValues::is_missing_token(std::string_view text) const {
    // Case counts, since "none" is a likely level, and "Na" a likely label.
    static const Strings usual{"",     "?",   "NA",  "na",   "N/A",  "n/a", "#N/A",
                               "<NA>", "NaN", "nan", "NULL", "null", "None"};
    if (position(usual, text) || position(also, text)) return true;
    const auto number = also.empty() ? std::nullopt : parse_double(text);
    return number && std::ranges::count(numbers(), *number) > 0;
}

bool MissingValues::is_missing_text(std::string_view text) const {
    return is_missing_token(text) && !position(except, text);
}

std::vector<double> MissingValues::numbers() const {
    std::vector<double> found;
    for (const auto& word : also) {
        if (const auto number = parse_double(word)) found.push_back(*number);
    }
    return found;
}

Rows MissingValues::marked(const Rows& values) const {
    Type type = values->type();
    if (type != Type::text && numbers().empty()) return values;
    if (type != Type::text) type = fits_float32(type) ? Type::float32 : Type::float64;
    return transformed(
        values, type, values->columns(), [rule = *this, type](const Array& block, Index /*first*/) {
            Array result(type, block.shape());
            result.set_rows(0, block.converted(type));
            result.visit([&]<class T>(MatrixView<T> /*cells*/) {
                if constexpr (std::is_floating_point_v<T>) {
                    for (const double number : rule.numbers())
                        std::ranges::replace(result.as<T>(), static_cast<T>(number), T{NAN});
                } else if constexpr (!std::is_arithmetic_v<T>) {
                    for (auto& cell : result.as<T>()) {
                        if (rule.is_missing_text(cell)) cell.clear();
                    }
                }
            });
            return result;
        });
}

void MissingValues::save(Record& record) const {
    if (!also.empty()) record.arrays["missing"] = Array::of(also);
    if (!except.empty()) record.arrays["not_missing"] = Array::of(except);
}

MissingValues MissingValues::load(const Record& record) {
    return {record.texts("missing"), record.texts("not_missing")};
}

}  // namespace latent
