#pragma once

#include "formats/read/matlab/variable.hpp"

/// MATLAB's .mat files, of versions 4, 5 and 7.3. An array has the shape that MATLAB shows.
namespace latent::formats::matlab {

bool is_mat(const store::File& file);

class File {
public:
    explicit File(const store::Input& input);

    Strings names() const;
    bool has(const std::string& name) const { return position(names(), name).has_value(); }

    /// Real numbers, or a cell array of texts. Anything else is an Error that says what it is.
    Rows read(const std::string& name) const;

    /// The name of the only array of numbers.
    std::string only_table() const;

private:
    Variables variables_;
};

}  // namespace latent::formats::matlab
