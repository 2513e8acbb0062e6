#pragma once

#include "formats/read/fcs/data_set.hpp"
#include "table/row_source.hpp"

namespace latent::formats::fcs {

/// One of the values of an event: how it is stored, and how it is brought to a linear scale.
struct Parameter {
    /// `number` counts from 1.
    Parameter(const DataSet& data_set, Index number);

    bool is_time() const;

    std::string channel;  ///< $PnN
    std::string marker;   ///< $PnS; perhaps empty
    Index bytes;
    bool is_integer;
    std::uint64_t mask = ~std::uint64_t{0};  ///< the bits above the range may hold flags
    double decades_per_unit = 0;             ///< of a logarithmic amplifier
    double factor = 1;
};

std::vector<Parameter> parameters_of(const DataSet& data_set);

/// The events in the DATA segment, each decoded when it is read.  → [events × parameters]
Rows read_events(const std::shared_ptr<const store::File>& file, const DataSet& data_set,
                 const std::vector<Parameter>& parameters);

}  // namespace latent::formats::fcs
