#include "nn/parameters.hpp"

namespace latent::nn {

Slot Parameters::add(std::string name, Index rows, Index columns, Shape shape) {
    element_count(shape);  // refuses an absurd size before it can overflow
    const Slot slot{std::ssize(values_), rows, columns};
    values_.resize(slot.end());
    entries_.push_back({std::move(name), slot, std::move(shape)});
    return slot;
}

Slot Parameters::add_matrix(std::string name, Index rows, Index columns) {
    return add(std::move(name), rows, columns, {rows, columns});
}

Slot Parameters::add_vector(std::string name, Index size) {
    return vectors_.emplace_back(add(std::move(name), 1, size, {size}));
}

void Parameters::save(Record& record) const {
    for (const auto& [name, slot, shape] : entries_)
        record.arrays[name] = Array::of((*this)[slot]).reshaped(shape);
}

void Parameters::load(const Record& record) {
    for (const auto& [name, slot, shape] : entries_) {
        const Array values =
            Array::of(record.numbers(name, shape)).reshaped({slot.rows, slot.columns});
        values.read(0, (*this)[slot]);
    }
}

}  // namespace latent::nn
