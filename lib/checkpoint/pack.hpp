#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "math/record.hpp"

namespace latent {

template <class Archive>
void serialize(Archive& archive, Array& array) {
    Type type = array.type();
    Shape shape = array.shape();
    archive(type, shape);
    if constexpr (Archive::is_loading::value) array = Array(type, shape);
    if (type == Type::text) {
        for (std::string& text : array.as<std::string>()) archive(text);
    } else {
        archive(cereal::binary_data(array.bytes().data(), array.bytes().size()));
    }
}

/// Serialisation, for a checkpoint or another rank. A type opts in by listing its members in a
/// serialize(). Only the build that packed the bytes can unpack them.
template <class... T>
std::string pack(const T&... values) {
    std::ostringstream bytes;
    cereal::BinaryOutputArchive{bytes}(values...);
    return std::move(bytes).str();
}

template <class... T>
void unpack(const std::string& packed, T&... values) {
    std::istringstream bytes(packed);
    cereal::BinaryInputArchive{bytes}(values...);
}

}  // namespace latent
