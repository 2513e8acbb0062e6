// FCS files of flow and mass cytometry. Events become rows, and markers name the columns.

#include "formats/input_format.hpp"
#include "formats/read/fcs/spillover.hpp"

namespace latent::formats {
namespace {

bool is_fcs(const ReadRequest& request) {
    return fcs::has_header(request.file(), 0);
}

/// That which FILE:NUMBER names, or the first.
fcs::DataSet choose_data_set(const ReadRequest& request) {
    const Index wanted = request.array().empty() ? 1 : parse_integer(request.array()).value_or(0);
    if (wanted < 1) throw Error("the data sets of an FCS file are named by numbers, from 1");
    fcs::DataSet data_set(request.file(), 0);
    for (Index number = 1; number < wanted; ++number) {
        const auto next = data_set.next(request.file());
        if (!next) throw Error("it holds only {}", counted(number, "data set"));
        data_set = {request.file(), *next};
    }
    if (request.array().empty() && data_set.next(request.file())) {
        request.progress.warn(
            fmt::format("{0} holds several data sets; reading the first, and the next is {0}:2",
                        request.name()));
    }
    return data_set;
}

/// A marker that several channels share is followed by the name of each: "CD3 (FL1-A)".
Strings marker_names(const std::vector<fcs::Parameter>& parameters) {
    const auto plain = [](const fcs::Parameter& parameter) {
        return parameter.marker.empty() || parameter.is_time() ? parameter.channel
                                                               : parameter.marker;
    };
    std::map<std::string, Index> uses;
    for (const auto& parameter : parameters) ++uses[plain(parameter)];
    Strings names;
    for (const auto& parameter : parameters) {
        const std::string name = plain(parameter);
        const bool shared =
            uses[name] > 1 && name != parameter.channel && !parameter.channel.empty();
        names.push_back(shared ? fmt::format("{} ({})", name, parameter.channel) : name);
    }
    return unique_columns(names).columns;
}

/// Whether a channel tells of the acquisition, not of the cell: clocks and counters, also those of
/// Miltenyi (HDR-T), and the shape of a mass cytometer's pulse.
bool describes_acquisition(const fcs::Parameter& parameter) {
    static const Strings known{"time",   "event #", "event count", "event_length", "cell_length",
                               "center", "offset",  "width",       "residual"};
    const std::string channel = lowercase(parameter.channel);
    return position(known, channel) || channel.starts_with("hdr-") || channel.starts_with("time ");
}

AnnotatedArray read_fcs(const ReadRequest& request) {
    const fcs::DataSet data_set = choose_data_set(request);
    const auto parameters = fcs::parameters_of(data_set);
    AnnotatedArray contents{.values = fcs::read_events(request.input.file(), data_set, parameters),
                            .schema = {marker_names(parameters)},
                            .infer_roles = true,
                            .is_sample = true};
    if (request.options.compensate) {
        contents.values = fcs::compensated(contents.values, data_set, parameters);
    } else if (fcs::has_spillover(data_set)) {
        request.progress.note(
            fmt::format("{}: its spillover matrix is not applied; see latent-import --compensate",
                        request.name()));
    }
    for (std::size_t j = 0; j < parameters.size(); ++j) {
        if (describes_acquisition(parameters[j]))
            contents.set_aside.push_back(contents.schema.columns[j]);
    }
    return contents;
}

}  // namespace

const InputFormat fcs_input{.matches = is_fcs, .read = read_fcs, .has_named_arrays = true};

}  // namespace latent::formats
