#include "formats/read/fcs/spillover.hpp"

#include <Eigen/LU>

#include "math/eigen.hpp"
#include "table/views.hpp"

namespace latent::formats::fcs {
namespace {

constexpr Index most_spillover_channels = 1000;  // whose matrix is inverted in about a second

/// Row i is what the dye of channel i adds to each channel.
struct Spillover {
    Strings channels;
    Eigen::MatrixXd matrix;
};

/// The keyword has the number of channels, their names, and the matrix row by row. Before version
/// 3.1 it had no standard name.
std::optional<Spillover> find_spillover(const DataSet& data_set) {
    for (const char* keyword : {"$SPILLOVER", "SPILL", "SPILLOVER", "$SPILL"}) {
        Strings cells = split(data_set.text(keyword), ',');
        for (std::string& cell : cells) cell = std::string(trim(cell));
        const Index n = parse_integer(cells[0]).value_or(0);
        if (n < 1 || n > most_spillover_channels || std::ssize(cells) != 1 + n + n * n) continue;
        Spillover found{{cells.begin() + 1, cells.begin() + 1 + n}, Eigen::MatrixXd(n, n)};
        for (Index i = 0; i < n * n; ++i)
            found.matrix(i / n, i % n) = parse_double(cells[1 + n + i]).value_or(NAN);
        if (found.matrix.allFinite()) return found;
    }
    return {};
}

/// Accuri's instruments give a channel's number in place of its name.
std::vector<Index> spillover_columns(const Strings& channels,
                                     const std::vector<Parameter>& parameters) {
    std::vector<Index> columns;
    for (const auto& name : channels) {
        Index column =
            std::ranges::find(parameters, name, &Parameter::channel) - parameters.begin();
        if (column == std::ssize(parameters))
            column = std::max<Index>(parse_integer(name).value_or(0), 0) - 1;
        if (column < 0 || column >= std::ssize(parameters))
            throw Error(
                "its spillover matrix names the channel {}, which it lacks; if it was "
                "exported after compensation, leave out --compensate",
                in_quotes(name));
        if (std::ranges::count(columns, column) > 0)
            throw Error("its spillover matrix names the channel {} twice", in_quotes(name));
        columns.push_back(column);
    }
    return columns;
}

}  // namespace

bool has_spillover(const DataSet& data_set) {
    const auto spillover = find_spillover(data_set);
    return spillover && !spillover->matrix.isIdentity();
}

Rows compensated(const Rows& events, const DataSet& data_set,
                 const std::vector<Parameter>& parameters) {
    const auto spillover = find_spillover(data_set);
    if (!spillover)
        throw Error(
            "it has no spillover matrix that can be read; leave out --compensate, or export "
            "it with its matrix as FCS 3.1");
    const auto columns = spillover_columns(spillover->channels, parameters);
    const Eigen::FullPivLU<Eigen::MatrixXd> factors(spillover->matrix);
    if (!factors.isInvertible())
        throw Error("its spillover matrix is singular, so it has no inverse");
    const Eigen::MatrixXd inverse = factors.inverse();
    const auto compensate = [=](const Array& block, Index /*first*/) {
        Matrix<double> values = block.to_matrix();
        auto observed = as_eigen(values)(Eigen::all, columns);
        observed = (Eigen::MatrixXd(observed) * inverse).eval();
        return Array::of(values.view()).converted(block.type());
    };
    return transformed(events, events->type(), events->columns(), compensate);
}

}  // namespace latent::formats::fcs
