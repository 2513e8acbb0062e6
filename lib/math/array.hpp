#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "math/matrix.hpp"

namespace latent {

enum class Type {
    uint8,
    int8,
    uint16,
    int16,
    uint32,
    int32,
    uint64,
    int64,
    float32,
    float64,
    text
};

inline Strings names(Type /*tag*/) {
    return {"uint8",  "int8",  "uint16",  "int16",   "uint32", "int32",
            "uint64", "int64", "float32", "float64", "text"};
}

/// The integer type of that many bytes: 1, 2, 4 or 8.
Type integer_type(Index bytes, bool is_signed);
Index element_bytes(Type type);

/// Whether float32 holds every value of the type exactly.
constexpr bool fits_float32(Type type) {
    return type <= Type::int16 || type == Type::float32;
}

using Shape = std::vector<Index>;

/// The product of the extents; an Error if that is too large to allocate.
Index element_count(std::span<const Index> shape);

/// "150 x 4"
std::string describe(const Shape& shape);

/// Numbers of any type, or text, in row order. Copies and slices share their elements, so an array
/// is filled once and from then on only read.
class Array {
public:
    Array() = default;

    /// Numbers start uninitialised.
    Array(Type type, Shape shape);

    /// A copy of `values`, with one dimension.
    template <class Values>
    static Array of(const Values& values) {
        Array array(type_of<typename Values::value_type>(), {std::ssize(values)});
        std::ranges::copy(values, array.as<typename Values::value_type>().begin());
        return array;
    }

    template <class T>
    static Array of(MatrixView<T> matrix) {
        using Element = std::remove_const_t<T>;
        Array array(type_of<Element>(), {matrix.rows, matrix.columns});
        for (Index row = 0; row < matrix.rows; ++row)
            std::ranges::copy(matrix.row(row), array.matrix<Element>().row(row).begin());
        return array;
    }

    Type type() const { return static_cast<Type>(values_.index()); }
    const Shape& shape() const { return shape_; }
    Index size() const { return rows() * columns(); }
    Index rows() const { return shape_.empty() ? 1 : shape_[0]; }
    /// All dimensions but the first, taken together.
    Index columns() const {
        return shape_.empty() ? 1 : element_count(std::span(shape_).subspan(1));
    }

    template <class T>
    std::span<T> as() const {
        return std::get<std::span<T>>(values_);
    }
    template <class T>
    MatrixView<T> matrix() const {
        return {as<T>().data(), rows(), columns()};
    }
    /// The memory of an array of numbers.
    std::span<std::byte> bytes() const;

    /// Calls `work` with a MatrixView of the elements in their own type.
    template <class Work>
    void visit(const Work& work) const {
        std::visit(
            [&]<class T>(std::span<T> values) {
                work(MatrixView<T>{values.data(), rows(), columns()});
            },
            values_);
    }

    /// Like visit(), but text is an Error.
    template <class Work>
    void visit_numbers(const Work& work) const {
        visit([&]<class T>(MatrixView<T> values) {
            if constexpr (std::is_arithmetic_v<T>) {
                work(values);
            } else {
                throw Error("found text where numbers are needed");
            }
        });
    }

    Array row_range(Index first, Index count) const;
    Array reshaped(Shape shape) const;
    /// The same values in another type. Numbers become the shortest text that reads back exactly.
    Array converted(Type type) const;
    /// Copies `source`, of the same type, into this array from row `first` on.
    void set_rows(Index first, const Array& source) const;

    /// Converts `out.rows` rows, from row `first` on.
    void read(Index first, MatrixView<float> out) const;
    void read(Index first, MatrixView<double> out) const;

    template <class T>
    std::vector<T> to_vector() const {
        const Array same = converted(type_of<T>());
        return {same.as<T>().begin(), same.as<T>().end()};
    }
    Matrix<double> to_matrix() const;

private:
    template <class... T>
    using Spans = std::variant<std::span<T>...>;
    using Values = Spans<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t,
                         std::int32_t, std::uint64_t, std::int64_t, float, double, std::string>;

    template <class T>
    static constexpr Type type_of() {
        return static_cast<Type>(Values(std::span<T>()).index());
    }

    Shape shape_{0};
    Values values_;
    std::shared_ptr<void> owner_;
};

}  // namespace latent
