#include "math/record.hpp"

#include <xxhash.h>

#include <cmath>

namespace latent {
namespace {

template <class T>
const T& value_of(const Record& record, const std::string& name) {
    const auto found = record.values.find(name);
    if (found == record.values.end() || !std::holds_alternative<T>(found->second))
        throw Error("attribute {} is missing or has the wrong type", name);
    return std::get<T>(found->second);
}

template <class Map>
Map entries_under(const Map& entries, const std::string& prefix) {
    Map result;
    for (const auto& [name, entry] : entries) {
        if (name.starts_with(prefix)) result[name.substr(prefix.size())] = entry;
    }
    return result;
}

}  // namespace

Index Record::integer(const std::string& name) const {
    return value_of<Index>(*this, name);
}

double Record::number(const std::string& name) const {
    return value_of<double>(*this, name);
}

const std::string& Record::text(const std::string& name) const {
    return value_of<std::string>(*this, name);
}

const Array& Record::array(const std::string& name, const Shape& shape) const {
    const auto found = arrays.find(name);
    if (found == arrays.end()) throw Error("array {} is missing", name);
    const auto fits = [](Index wanted, Index extent) { return wanted == any || wanted == extent; };
    if (!std::ranges::equal(shape, found->second.shape(), fits)) {
        throw Error("array {} is {} but must be {}", name, describe(found->second.shape()),
                    replace_all(describe(shape), "-1", "N"));
    }
    return found->second;
}

std::vector<double> Record::numbers(const std::string& name, const Shape& shape) const {
    auto result = array(name, shape).to_vector<double>();
    if (!std::ranges::all_of(result, [](double value) { return std::isfinite(value); }))
        throw Error("array {} holds a value that is not finite", name);
    return result;
}

Strings Record::texts(const std::string& name) const {
    return arrays.contains(name) ? array(name, {any}).to_vector<std::string>() : Strings();
}

Matrix<double> Record::matrix(const std::string& name, Index rows, Index columns) const {
    return copy_of<double>(
        MatrixView<const double>{numbers(name, {rows, columns}).data(), rows, columns});
}

void Record::put(const std::string& name, const Record& part) {
    const std::string prefix = name + '/';
    for (const auto& [key, value] : part.values) values[prefix + key] = value;
    for (const auto& [key, array] : part.arrays) arrays[prefix + key] = array;
}

void Record::erase(const std::string& name) {
    const auto is_under = [&](const auto& entry) { return entry.first.starts_with(name + '/'); };
    std::erase_if(values, is_under);
    std::erase_if(arrays, is_under);
}

Record Record::group(const std::string& name) const {
    return {entries_under(values, name + '/'), entries_under(arrays, name + '/')};
}

std::string Record::checksum() const {
    XXH64_hash_t hash = 0;
    const auto add = [&](const auto& item) {
        if constexpr (requires { item.data(); }) {
            hash = XXH64(item.data(), item.size() * sizeof *item.data(), hash);
        } else {
            hash = XXH64(&item, sizeof item, hash);
        }
    };
    for (const auto& [name, value] : values) {
        add(name);
        std::visit(add, value);
    }
    for (const auto& [name, array] : arrays) {
        add(name);
        add(name_of(array.type()));
        add(array.shape());
        if (array.type() == Type::text) {
            std::ranges::for_each(array.as<std::string>(), add);
        } else {
            add(array.bytes());
        }
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace latent
