#pragma once

#include <string>
#include <vector>

#include "math/record.hpp"

namespace latent::nn {

constexpr Index floats_per_cache_line = 16;

/// A buffer whose rows start on cache lines, so threads that divide its columns share none.
class AlignedMatrix {
public:
    /// Allocates only in order to grow. The view is never null, even without rows.
    MatrixView<float> reshape(Index rows, Index columns) {
        padded_.reshape(std::max<Index>(rows, 1), round_up(columns, floats_per_cache_line));
        return padded_.view().row_range(0, rows).column_range(0, columns);
    }

private:
    Matrix<float> padded_;
};

/// The place of one named array in a flat buffer. Values, gradients and the optimiser's moments all
/// share one layout. Rows start on cache lines.
struct Slot {
    Index offset = 0;
    Index rows = 0;
    Index columns = 0;

    Index stride() const { return round_up(columns, floats_per_cache_line); }

    template <class T>
    MatrixView<T> in(std::span<T> buffer) const {
        return {&buffer[offset], rows, columns, stride()};
    }
};

/// Everything that training adjusts, in one flat buffer.
class Parameters {
public:
    /// A new vector or matrix, of zeros.
    Slot add(std::string name, const Shape& shape) {
        element_count(shape);  // refuses an absurd size before it can overflow
        const bool is_vector = shape.size() == 1;
        const Slot slot{std::ssize(values_), is_vector ? 1 : shape[0], shape.back()};
        values_.resize(slot.offset + slot.rows * slot.stride());
        entries_.push_back({std::move(name), slot, shape});
        if (is_vector) vectors_.push_back(slot);
        return slot;
    }

    MatrixView<float> operator[](const Slot& slot) { return slot.in(values()); }
    MatrixView<const float> operator[](const Slot& slot) const { return slot.in(values()); }
    std::span<float> values() { return values_; }
    std::span<const float> values() const { return values_; }
    const std::vector<Slot>& vectors() const { return vectors_; }

    void save(Record& record) const {
        for (const auto& [name, slot, shape] : entries_)
            record.arrays[name] = Array::of((*this)[slot]).reshaped(shape);
    }
    void load(const Record& record) {
        for (const auto& [name, slot, shape] : entries_) {
            const Array values = Array::of(record.numbers(name, shape));
            values.reshaped({slot.rows, slot.columns}).read(0, (*this)[slot]);
        }
    }

private:
    struct Entry {
        std::string name;
        Slot slot;
        Shape shape;
    };

    std::vector<Entry> entries_;
    std::vector<Slot> vectors_;
    Buffer<float> values_;
};

}  // namespace latent::nn
