#pragma once

#include <string>
#include <vector>

#include "math/record.hpp"
#include "nn/aligned_matrix.hpp"

namespace latent::nn {

/// The place of one named array in a flat buffer. Values, gradients and the optimiser's moments all
/// share one layout. Rows start on cache lines.
struct Slot {
    Index offset = 0;
    Index rows = 0;
    Index columns = 0;

    Index stride() const { return round_up(columns, floats_per_cache_line); }
    Index end() const { return offset + rows * stride(); }

    MatrixView<float> in(std::span<float> buffer) const {
        return {&buffer[offset], rows, columns, stride()};
    }
    MatrixView<const float> in(std::span<const float> buffer) const {
        return {&buffer[offset], rows, columns, stride()};
    }
};

/// Everything that training adjusts, in one flat buffer.
class Parameters {
public:
    /// New parameters are zero.
    Slot add_matrix(std::string name, Index rows, Index columns);
    Slot add_vector(std::string name, Index size);

    MatrixView<float> operator[](const Slot& slot) { return slot.in(values()); }
    MatrixView<const float> operator[](const Slot& slot) const { return slot.in(values()); }
    std::span<float> values() { return values_; }
    std::span<const float> values() const { return values_; }
    const std::vector<Slot>& vectors() const { return vectors_; }

    void save(Record& record) const;
    void load(const Record& record);

private:
    struct Entry {
        std::string name;
        Slot slot;
        Shape shape;
    };

    Slot add(std::string name, Index rows, Index columns, Shape shape);

    std::vector<Entry> entries_;
    std::vector<Slot> vectors_;
    Buffer<float> values_;
};

}  // namespace latent::nn
