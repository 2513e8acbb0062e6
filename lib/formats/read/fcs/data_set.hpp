#pragma once

#include <map>

#include "base/text.hpp"
#include "store/io/file.hpp"

/// The Flow Cytometry Standard (Spidlen et al. 2010).
namespace latent::formats::fcs {

/// Whether a data set starts at that place.
bool has_header(const store::File& file, Index offset);

/// The HEADER and TEXT segments of one data set.
class DataSet {
public:
    DataSet(const store::File& file, Index offset);

    /// The value of a keyword, which is given in capitals; empty if it is absent.
    std::string_view text(const std::string& keyword) const;
    /// An Error if it is no number, or is absent and has no `fallback`.
    double number(const std::string& keyword, std::optional<double> fallback = {}) const;
    /// The same for a whole number that is not negative.
    Index count(const std::string& keyword, std::optional<Index> fallback = {}) const;

    /// The bytes of the DATA segment, as it is declared: perhaps one too many or too few.
    IndexRange data(Index expected_bytes) const;

    /// Where the next data set starts, if there is one.
    std::optional<Index> next(const store::File& file) const;

private:
    /// From the places of its first and last bytes within the data set.
    IndexRange segment(Index first, Index last) const {
        return {offset_ + first, last - first + 1};
    }
    void add_keywords(std::string_view segment);

    Index offset_;
    IndexRange data_in_header_{};
    std::map<std::string, std::string> keywords_;
};

}  // namespace latent::formats::fcs
