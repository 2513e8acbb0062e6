#include "math/array.hpp"

#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cassert>
#include <utility>

namespace latent {
namespace {

template <class Variant, std::size_t... I>
Variant alternative(std::size_t index, std::index_sequence<I...> /*all*/) {
    return std::array{Variant(std::in_place_index<I>)...}.at(index);
}

template <class T>
void read_as(const Array& array, Index first, MatrixView<T> out) {
    assert(out.columns == array.columns() && first >= 0 && first + out.rows <= array.rows());
    array.visit_numbers([&](auto values) {
        if (out.stride == out.columns) {
            std::copy_n(values.data + first * values.stride, out.rows * out.columns, out.data);
            return;
        }
        for (Index row = 0; row < out.rows; ++row)
            std::ranges::copy(values.row(first + row), out.row(row).begin());
    });
}

}  // namespace

Type integer_type(Index bytes, bool is_signed) {
    return static_cast<Type>(2 * std::countr_zero<std::size_t>(bytes) + (is_signed ? 1 : 0));
}

Index element_bytes(Type type) {
    constexpr std::array<Index, 11> sizes{1, 1, 2, 2, 4, 4, 8, 8, 4, 8, sizeof(std::string)};
    return sizes.at(static_cast<std::size_t>(type));
}

Index element_count(std::span<const Index> shape) {
    Index count = 1;
    for (const Index extent : shape) {
        if (extent < 0 || __builtin_mul_overflow(count, extent, &count) || count > Index{1} << 56)
            throw Error("an array of {} is too large", describe({shape.begin(), shape.end()}));
    }
    return count;
}

std::string describe(const Shape& shape) {
    return fmt::format("{}", fmt::join(shape, " x "));
}

Array::Array(Type type, Shape shape)
    : shape_(std::move(shape)),
      values_(alternative<Values>(static_cast<std::size_t>(type),
                                  std::make_index_sequence<std::variant_size_v<Values>>())) {
    const auto count = static_cast<std::size_t>(element_count(shape_));
    std::visit(
        [&]<class T>(std::span<T>& values) {
            values = {AlignedAllocator<T>().allocate(count), count};
            std::uninitialized_default_construct(values.begin(), values.end());
            owner_ = std::shared_ptr<void>(values.data(), [count](T* memory) {
                std::destroy_n(memory, count);
                AlignedAllocator<T>().deallocate(memory, count);
            });
        },
        values_);
}

std::span<std::byte> Array::bytes() const {
    std::span<std::byte> result;
    visit_numbers(
        [&](auto values) { result = std::as_writable_bytes(std::span(values.data, size())); });
    return result;
}

Array Array::row_range(Index first, Index count) const {
    assert(first >= 0 && count >= 0 && first + count <= rows());
    Array part = *this;
    part.shape_.at(0) = count;
    std::visit([&](auto& values) { values = values.subspan(first * columns(), count * columns()); },
               part.values_);
    return part;
}

Array Array::reshaped(Shape shape) const {
    if (element_count(shape) != size())
        throw Error("an array of {} cannot be read as {}", describe(shape_), describe(shape));
    Array result = *this;
    result.shape_ = std::move(shape);
    return result;
}

Array Array::converted(Type type) const {
    if (type == this->type()) return *this;
    Array result(type, shape_);
    const Index count = size();
    visit_numbers([&](auto from) {
        result.visit([&]<class T>(MatrixView<T> to) {
            if constexpr (std::is_arithmetic_v<T>) {
                std::copy_n(from.data, count, to.data);
            } else {
                for (Index i = 0; i < count; ++i) to.data[i] = fmt::to_string(+from.data[i]);
            }
        });
    });
    return result;
}

void Array::set_rows(Index first, const Array& source) const {
    assert(source.columns() == columns() && first >= 0 && first + source.rows() <= rows());
    visit([&]<class T>(MatrixView<T> values) {
        std::ranges::copy(source.as<T>(), values.data + first * values.stride);
    });
}

void Array::read(Index first, MatrixView<float> out) const {
    read_as(*this, first, out);
}

void Array::read(Index first, MatrixView<double> out) const {
    read_as(*this, first, out);
}

Matrix<double> Array::to_matrix() const {
    Matrix<double> result(rows(), columns());
    read(0, result.view());
    return result;
}

}  // namespace latent
