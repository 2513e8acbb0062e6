#include "formats/read/fcs/events.hpp"

#include <cmath>
#include <cstring>

#include "formats/text/encoding.hpp"
#include "table/views.hpp"

namespace latent::formats::fcs {
namespace {

constexpr Index most_parameters = 10'000;  // spectral and imaging cytometers have hundreds

/// Only version 3.1 prescribes UTF-8.
std::string name_as_utf8(std::string_view name) {
    name = name.substr(0, name.find('\0'));
    return is_utf8(name) ? std::string(name) : transcode(name, "ISO-8859-1", "UTF-8");
}

bool is_big_endian(const DataSet& data_set) {
    const std::string order = replace_all(data_set.text("$BYTEORD"), " ", "");
    const bool little = std::string_view("1,2,3,4,5,6,7,8").starts_with(order);
    if (order.empty() || (!little && !std::string_view("8,7,6,5,4,3,2,1").ends_with(order)))
        throw Error("its byte order is {}; export it again as FCS 3.1", in_quotes(order));
    return !little;
}

/// Decodes a parameter into `column` of `out`, from bytes that lie `stride` apart. Eight bytes must
/// be readable at each place.
template <class T>
void decode_parameter(const Parameter& parameter, bool big_endian, const std::byte* bytes,
                      Index stride, MatrixView<T> out, Index column) {
    const auto unused_bits = static_cast<int>(64 - 8 * parameter.bytes);
    const bool swap = big_endian != (std::endian::native == std::endian::big);
    const std::uint64_t mask = parameter.mask & (~std::uint64_t{0} >> unused_bits);
    const int shift = big_endian ? unused_bits : 0;
    const auto fill = [&, factor = parameter.factor](auto value_of) {
        for (Index i = 0; i < out.rows; ++i) {
            std::uint64_t word = 0;
            std::memcpy(&word, bytes + i * stride, sizeof word);
            if (swap) word = __builtin_bswap64(word);
            out(i, column) = static_cast<T>(factor * value_of((word >> shift) & mask));
        }
    };
    if (const double slope = parameter.decades_per_unit; slope > 0) {
        fill([=](std::uint64_t word) { return std::pow(10, slope * static_cast<double>(word)); });
    } else if (parameter.is_integer) {
        fill([](std::uint64_t word) { return static_cast<double>(word); });
    } else if (parameter.bytes == 4) {
        fill([](std::uint64_t word) {
            return std::bit_cast<float>(static_cast<std::uint32_t>(word));
        });
    } else {
        fill([](std::uint64_t word) { return std::bit_cast<double>(word); });
    }
}

/// The first byte of the events, and their number.
std::pair<Index, Index> locate_events(const store::File& file, const DataSet& data_set,
                                      Index event_bytes) {
    // Version 2.0 need not say how many there are.
    const bool counted_in_text = !data_set.text("$TOT").empty();
    Index events = data_set.count("$TOT", 0);
    if (counted_in_text && events == 0) throw Error("the FCS file holds no events");
    const IndexRange data = data_set.data(events * event_bytes);
    if (!counted_in_text) events = std::max<Index>((data.count + 1) / event_bytes, 1);
    const Index bytes = events * event_bytes;
    if (data.count < bytes - 1 || data.count > bytes + event_bytes) {
        throw Error("the FCS file is damaged: its DATA segment has {}, for {} of {}",
                    counted(data.count, "byte"), counted(events, "event"),
                    counted(event_bytes, "byte"));
    }
    if (data.first + bytes > file.size()) throw Error("the FCS file is truncated");
    // A checksum of 8 bytes may end a data set.
    const Index end = data.first + bytes;
    if (!data_set.next(file) && (has_header(file, end) || has_header(file, end + 8)))
        throw Error(
            "another FCS file follows its end; to stack files, name them all to latent-import");
    return {data.first, events};
}

}  // namespace

Parameter::Parameter(const DataSet& data_set, Index number) {
    const auto key = [&](std::string_view suffix) { return fmt::format("$P{}{}", number, suffix); };
    channel = name_as_utf8(data_set.text(key("N")));
    marker = name_as_utf8(data_set.text(key("S")));

    std::string type = uppercase(data_set.text(key("DATATYPE")));  // since version 3.2
    if (type.empty()) type = uppercase(data_set.text("$DATATYPE"));
    is_integer = type == "I";
    if (!is_integer && type != "F" && type != "D")
        throw Error("its $DATATYPE is {}, not I, F or D; export it again as FCS 3.1",
                    in_quotes(type));
    const Index bits = data_set.count(key("B"));
    bytes = bits / 8;
    if (is_integer ? bits % 8 != 0 || bytes < 1 || bytes > 8 : bits != (type == "F" ? 32 : 64))
        throw Error("parameter {} has {} of type {}; export it again as FCS 3.1", number,
                    counted(bits, "bit"), type);

    const double range = is_integer ? data_set.number(key("R"), 0) : 0;
    if (range > 1 && range < 0x1p63) mask = std::bit_ceil(static_cast<std::uint64_t>(range)) - 1;
    // $PnE is the number of decades, and the value at 0. Only integers can be on a log scale.
    const Strings amplifier = split(data_set.text(key("E")), ',');
    const double decades = parse_double(trim(amplifier[0])).value_or(0);
    if (is_time()) {
        factor = parse_double(data_set.text("$TIMESTEP")).value_or(1);
    } else if (is_integer && decades > 0) {
        if (range < 1) throw Error("the FCS file is damaged: it lacks the range {}", key("R"));
        decades_per_unit = decades / range;
        if (amplifier.size() > 1) factor = parse_double(trim(amplifier[1])).value_or(1);
    } else if (const double gain = parse_double(data_set.text(key("G"))).value_or(1); gain > 0) {
        factor = 1 / gain;
    }
    if (!(factor > 0)) factor = 1;  // the standard reads 4,0 as 4,1
}

bool Parameter::is_time() const {
    return lowercase(channel) == "time";
}

std::vector<Parameter> parameters_of(const DataSet& data_set) {
    if (const auto mode = data_set.text("$MODE"); !mode.empty() && uppercase(mode) != "L")
        throw Error("it holds histograms, not events; export it in list mode");
    const Index count = data_set.count("$PAR");
    if (count == 0 || count > most_parameters)
        throw Error("it has {}; it may have 1 to {}", counted(count, "parameter"), most_parameters);
    std::vector<Parameter> parameters;
    for (Index number = 1; number <= count; ++number) parameters.emplace_back(data_set, number);
    return parameters;
}

Rows read_events(const std::shared_ptr<const store::File>& file, const DataSet& data_set,
                 const std::vector<Parameter>& parameters) {
    Index stride = 0;
    Type type = Type::float32;
    for (const Parameter& parameter : parameters) {
        stride += parameter.bytes;
        if (parameter.bytes > (parameter.is_integer ? 3 : 4)) type = Type::float64;
    }
    const bool big_endian = is_big_endian(data_set);
    const auto [start, events] = locate_events(*file, data_set, stride);
    const Index width = std::ssize(parameters);
    return lazy_rows(type, {events, width}, [=, start = start](Index first, Index count) {
        Array block(type, {count, width});
        constexpr Index cached_bytes = 1 << 16;  // as a piece is read once for each parameter
        const Index step = cached_bytes / stride + 1;
        std::vector<std::byte> bytes(std::min(step, count) * stride + sizeof(std::uint64_t));
        for (Index done = 0; done < count; done += step) {
            const Array piece = block.row_range(done, std::min(step, count - done));
            file->read(start + (first + done) * stride,
                       std::span(bytes).first(piece.rows() * stride));
            const auto decode = [&](auto out) {
                const std::byte* at = bytes.data();
                for (Index j = 0; j < width; at += parameters[j++].bytes)
                    decode_parameter(parameters[j], big_endian, at, stride, out, j);
            };
            type == Type::float32 ? decode(piece.matrix<float>()) : decode(piece.matrix<double>());
        }
        return block;
    });
}

}  // namespace latent::formats::fcs
