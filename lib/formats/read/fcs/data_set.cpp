#include "formats/read/fcs/data_set.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace latent::formats::fcs {
namespace {

/// The largest panels, with their spillover matrices, take under 1M.
constexpr Index most_text_bytes = 16 << 20;

}  // namespace

bool has_header(const store::File& file, Index offset) {
    static const Strings versions{"FCS2.0    ", "FCS3.0    ", "FCS3.1    ", "FCS3.2    "};
    return position(versions, file.peek(offset, 10)).has_value();
}

DataSet::DataSet(const store::File& file, Index offset) : offset_(offset) {
    // After the version come fields of 8 characters, for the first and last byte of each segment.
    const auto field = [&](Index number) {
        return parse_integer(trim(file.peek(offset + 10 + 8 * number, 8))).value_or(0);
    };
    const auto read_text = [&](IndexRange bytes) {
        if (bytes.count > most_text_bytes)
            throw Error("its keywords take over {}", describe_bytes(most_text_bytes));
        if (bytes.first <= offset || bytes.count < 2 || bytes.end() > file.size() + 1)
            throw Error("the FCS file is truncated or damaged: its TEXT segment is not there");
        return file.peek(bytes.first, bytes.count);
    };
    const std::string primary = read_text(segment(field(0), field(1)));
    add_keywords(primary);
    data_in_header_ = segment(field(2), field(3));
    // Some instruments keep other things in the supplemental segment.
    const IndexRange more = segment(count("$BEGINSTEXT", 0), count("$ENDSTEXT", 0));
    if (more.count > 1 && file.peek(more.first, 1) == primary.substr(0, 1))
        add_keywords(read_text(more));
}

// The first character is the delimiter, which is doubled within a value. Some instruments write
// empty values, against the standard, so one that is doubled after a keyword is not an escape.
void DataSet::add_keywords(std::string_view segment) {
    if (segment.empty()) return;
    const std::string_view delimiter = segment.substr(0, 1);
    const std::string doubled(2, segment[0]);
    for (std::size_t at = 1; at < segment.size();) {
        const auto middle = segment.find(delimiter, at);
        if (middle == std::string_view::npos) return;
        auto end = segment.find(delimiter, middle + 1);
        while (end > middle + 1 && end < segment.size() && segment.substr(end, 2) == doubled)
            end = segment.find(delimiter, end + 2);
        end = std::min(end, segment.size());
        keywords_.emplace(
            uppercase(trim(segment.substr(at, middle - at))),
            trim(replace_all(segment.substr(middle + 1, end - middle - 1), doubled, delimiter)));
        at = end + 1;
    }
}

std::string_view DataSet::text(const std::string& keyword) const {
    const auto found = keywords_.find(keyword);
    return found == keywords_.end() ? std::string_view() : found->second;
}

double DataSet::number(const std::string& keyword, std::optional<double> fallback) const {
    const std::string_view value = text(keyword);
    const auto parsed = value.empty() ? fallback : parse_double(value);
    if (parsed && std::isfinite(*parsed)) return *parsed;
    if (value.empty()) throw Error("the FCS file is damaged: it lacks {}", keyword);
    throw Error("the FCS file is damaged: {} is {}", keyword, in_quotes(value));
}

Index DataSet::count(const std::string& keyword, std::optional<Index> fallback) const {
    constexpr double most = 1e13;  // times the bytes of an event, it fits an Index
    const double value = number(keyword, fallback);
    if (value >= 0 && value <= most && value == std::floor(value)) return static_cast<Index>(value);
    throw Error("the FCS file is damaged: {} is {}", keyword, in_quotes(text(keyword)));
}

// The header has zeros if the segment ends beyond 99,999,999. Where the two disagree, the one with
// the right length is believed.
IndexRange DataSet::data(Index expected_bytes) const {
    const IndexRange in_text = segment(count("$BEGINDATA", 0), count("$ENDDATA", 0));
    const auto misfit = [&](IndexRange bytes) {
        return std::pair(bytes.first <= offset_, std::abs(bytes.count - expected_bytes));
    };
    const IndexRange best = std::ranges::min(data_in_header_, in_text, {}, misfit);
    if (best.first <= offset_) throw Error("the FCS file is damaged: it has no DATA segment");
    return best;
}

std::optional<Index> DataSet::next(const store::File& file) const {
    const Index next = offset_ + count("$NEXTDATA", 0);
    return next > offset_ && has_header(file, next) ? std::optional(next) : std::nullopt;
}

}  // namespace latent::formats::fcs
