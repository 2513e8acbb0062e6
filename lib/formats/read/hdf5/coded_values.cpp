#include "formats/read/hdf5/coded_values.hpp"

#include <cmath>

#include "table/views.hpp"

namespace latent::formats {
namespace {

/// Whether float64 may have rounded this integer.
bool is_inexact(double value) {
    return std::abs(value) >= 0x1p53;
}

template <class Test>
bool any_number(const RowSource& values, const Test& test) {
    bool found = false;
    for_each_block(values, [&](Index /*first*/, const Array& block) {
        found = found || std::ranges::any_of(block.to_vector<double>(), test);
    });
    return found;
}

/// The elements of `values` at `places`, where a negative place is a missing value.
Array picked_or_missing(const Array& values, const std::vector<Index>& places, const Shape& shape) {
    Array result(values.type(), shape);
    values.visit([&]<class T>(MatrixView<T> from) {
        for (std::size_t i = 0; i < places.size(); ++i) {
            if (places[i] >= 0) {
                result.as<T>()[i] = from.data[places[i]];
            } else if constexpr (std::is_floating_point_v<T>) {
                result.as<T>()[i] = NAN;
            }
        }
    });
    return result;
}

/// `values` as `type`, and missing where `is_missing` is true of them as a T.
template <class T, class Test>
Rows missing_where(const Rows& values, Type type, const Test& is_missing) {
    return transformed(values, type, values->columns(), [=](const Array& block, Index /*first*/) {
        std::vector<Index> places;
        for (const T& value : block.to_vector<T>())
            places.push_back(is_missing(value) ? -1 : std::ssize(places));
        return picked_or_missing(block.converted(type), places, block.shape());
    });
}

}  // namespace

Type type_with_missing(const RowSource& values) {
    if (values.type() >= Type::float32) return values.type();
    if (values.type() < Type::uint64) return Type::float64;
    return any_number(values, is_inexact) ? Type::text : Type::float64;
}

Rows with_missing(const Rows& numbers, std::vector<double> sentinels) {
    std::erase_if(sentinels, [](double sentinel) { return std::isnan(sentinel); });
    if (sentinels.empty() || numbers->type() == Type::text) return numbers;
    const auto is_sentinel = [sentinels](double value) {
        return std::ranges::count(sentinels, value) > 0;
    };
    if (!any_number(*numbers, is_sentinel)) return numbers;
    Type type = numbers->type();
    const auto would_round = [&](double value) { return is_inexact(value) && !is_sentinel(value); };
    if (type < Type::float32) type = any_number(*numbers, would_round) ? Type::text : Type::float64;
    return missing_where<double>(numbers, type, is_sentinel);
}

Rows with_missing(const Rows& texts, const std::string& sentinel) {
    return missing_where<std::string>(
        texts, Type::text, [sentinel](const std::string& text) { return text == sentinel; });
}

Rows with_r_missing(const Rows& values) {
    if (values->type() != Type::int32 && values->type() != Type::int64) return values;
    return with_missing(values, std::vector{values->type() == Type::int32 ? -0x1p31 : -0x1p63});
}

Rows masked_values(const Rows& values, const Rows& mask) {
    if (values->shape().size() != 1 || mask->shape() != values->shape())
        throw Error("it is damaged: its mask does not fit its values");
    const Type type = type_with_missing(*values);
    return transformed(values, type, 1, [mask, type](const Array& block, Index first) {
        auto places = mask->block(first, block.rows()).to_vector<Index>();
        for (Index i = 0; i < block.rows(); ++i) places[i] = places[i] == 0 ? i : -1;
        return picked_or_missing(block.converted(type), places, block.shape());
    });
}

Rows category_values(const Rows& codes, const Rows& categories, const std::string& label,
                     const std::string& path) {
    if (codes->columns() != 1) throw Error("it is damaged: it has several codes for a row");
    const Array levels = categories->all().converted(type_with_missing(*categories));
    return transformed(codes, levels.type(), 1, [=](const Array& block, Index /*first*/) {
        const auto places = block.to_vector<Index>();
        if (std::ranges::any_of(places, [&](Index at) { return at >= levels.size(); }))
            throw Error("{}: it is damaged: a code lies beyond {}", label, path);
        return picked_or_missing(levels, places, block.shape());
    });
}

Rows enumerated_values(const Rows& codes, const std::map<Index, std::string>& names) {
    std::vector<double> missing;
    bool boolean = true;
    for (const auto& [code, name] : names) {
        if (name == "NA") {  // R's booleans have three values
            missing.push_back(static_cast<double>(code));
        } else if (uppercase(name) != (code == 0 ? "FALSE" : "TRUE")) {
            boolean = false;
        }
    }
    if (boolean) return with_missing(codes, missing);
    return transformed(
        codes, Type::text, codes->columns(), [names](const Array& block, Index /*first*/) {
            Array texts(Type::text, block.shape());
            std::ranges::transform(
                block.to_vector<Index>(), texts.as<std::string>().begin(),
                [&](Index code) { return names.contains(code) ? names.at(code) : std::string(); });
            return texts;
        });
}

}  // namespace latent::formats
