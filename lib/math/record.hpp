#pragma once

#include <map>
#include <string>
#include <variant>

#include "base/choice.hpp"
#include "math/array.hpp"

namespace latent {

/// Named arrays and single values: the form in which models and training state are saved. A slash
/// in a name makes a group. The getters check what they return, as a record may come from a file.
struct Record {
    using Value = std::variant<Index, double, std::string>;

    /// In a shape to be checked, an extent that can be anything.
    static constexpr Index any = -1;

    Index integer(const std::string& name) const;
    double number(const std::string& name) const;
    const std::string& text(const std::string& name) const;
    const Array& array(const std::string& name, const Shape& shape) const;
    /// Like array(), for finite numbers.
    std::vector<double> numbers(const std::string& name, const Shape& shape) const;
    /// An array of text that may be absent.
    Strings texts(const std::string& name) const;

    Matrix<double> matrix(const std::string& name, Index rows, Index columns) const;

    template <Choice Enum>
    Enum choice(const std::string& name) const {
        if (const auto value = parse_choice<Enum>(text(name))) return *value;
        throw Error("{} {} is not known to this version", name, in_quotes(text(name)));
    }

    /// Adds all of `part` under the group `name`.
    void put(const std::string& name, const Record& part);
    Record group(const std::string& name) const;
    /// Removes the group `name`.
    void erase(const std::string& name);

    /// A hash of every name, shape and value, in hexadecimal.
    std::string checksum() const;

    void serialize(auto& archive) { archive(values, arrays); }

    std::map<std::string, Value> values;
    std::map<std::string, Array> arrays;
};

}  // namespace latent
