#include "formats/options.hpp"

namespace latent::formats {

LineRange LineRange::parse(std::string_view text) {
    const Strings ends = split(replace_all(text, "..", " "), ' ');
    const auto first = parse_integer(ends[0]);
    const auto last = parse_integer(ends.back());
    if (first && ends.size() == 1) return *first < 0 ? LineRange{*first, -1} : LineRange{1, *first};
    if (ends.size() == 2 && first > 0 && last >= first) return {first.value(), last.value()};
    throw UsageError("--skip takes N for the first lines, -N for the last, or FIRST..LAST, not {}",
                     in_quotes(text));
}

void ReadOptions::save(Record& record) const {
    if (text.separator) record.values["separator"] = name_of(*text.separator);
    if (text.decimal) record.values["decimal"] = name_of(*text.decimal);
    if (text.header) record.values["header"] = name_of(*text.header);
    if (!text.encoding.empty()) record.values["encoding"] = text.encoding;
    if (!text.skip.empty()) record.arrays["skip"] = Array::of(text.skip);
    if (!text_column.empty()) record.values["text_column"] = text_column;
    missing.save(record);
}

ReadOptions ReadOptions::load(const Record& record) {
    ReadOptions options{.text = {.skip = record.texts("skip")},
                        .missing = MissingValues::load(record)};
    TextOptions& text = options.text;
    if (record.values.contains("separator")) text.separator = record.choice<Separator>("separator");
    if (record.values.contains("decimal")) text.decimal = record.choice<Decimal>("decimal");
    if (record.values.contains("header")) text.header = record.choice<Header>("header");
    if (record.values.contains("encoding")) text.encoding = record.text("encoding");
    if (record.values.contains("text_column")) options.text_column = record.text("text_column");
    return options;
}

void ReadOptions::refuse_text_options(std::string_view input) const {
    if (text != TextOptions{.encoding = encoding_is_used ? text.encoding : ""})
        throw UsageError("{} is not a text table, so the options for text cannot apply", input);
}

void ReadOptions::refuse_image_options(std::string_view input) const {
    if (images != ImageOptions())
        throw UsageError("{} is not a folder of images, so --resize and --grey cannot apply",
                         input);
}

void ReadOptions::refuse_feature_types(std::string_view input) const {
    if (!feature_types.empty())
        throw UsageError("{} has no feature types of Cell Ranger, so --feature-type cannot apply",
                         input);
}

void ReadOptions::refuse_compensation(std::string_view input) const {
    if (compensate) throw UsageError("{} is not an FCS file, so --compensate cannot apply", input);
}

}  // namespace latent::formats
