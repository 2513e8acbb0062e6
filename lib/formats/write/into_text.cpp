#include <cmath>
#include <utility>

#include "formats/infer/roles.hpp"
#include "formats/read/text_table.hpp"
#include "formats/read/unsupported.hpp"
#include "formats/text/encoding.hpp"
#include "formats/write/delimited.hpp"
#include "formats/write/into.hpp"
#include "table/categories.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// The columns as latent-import reads them, for comparison with `ours`.
OriginalFile text_columns(const std::string& name, const RawTable& raw,
                          const store::Document& ours) {
    const Strings& names = raw.schema.columns;
    const auto shared = find_columns(ours.rows.names(), names);
    std::set<std::string> categoricals;
    for (const auto& feature : fingerprinted_columns(ours)) {
        for (const auto& categorical : possible_categoricals(feature))
            categoricals.insert(categorical);
    }

    OriginalFile original{name, raw.numbers->rows()};
    std::vector<Index> as_annotations;
    std::vector<Index> as_numbers;
    std::vector<Index> features;
    for (Index j = 0; j < std::ssize(names); ++j) {
        const RawTable::Column& column = raw.columns[j];
        original.columns.push_back({column.name, with_columns(raw.numbers, {j})});
        const bool categorical = categoricals.contains(column.name);
        if (categorical || shared[j] >= 0 || !column.numeric || !column.parse_error.empty() ||
            is_identifier_name(column.name))
            as_annotations.push_back(j);
        if (!categorical) as_numbers.push_back(j);
        if (is_default_feature(column)) features.push_back(j);
    }
    Annotations annotations;
    for (Index k = 0; const Rows& values : raw.annotations(as_annotations)) {
        Annotation& column = original.columns[as_annotations[k++]];
        column.values = values;
        if (categoricals.contains(column.name)) annotations.add(column.name, values);
    }
    // Features are looked for by name among all columns, and by position among the usual ones.
    for (const auto& columns : {as_numbers, features}) {
        store::Document& table = original.tables.emplace_back();
        table = {.name = name,
                 .rows = std::exchange(annotations, {}),
                 .import_options = ours.import_options};
        if (!columns.empty())
            table.data = {with_columns(raw.numbers, columns), {take(names, columns)}};
    }
    return original;
}

struct ImputedCell {
    Index row;
    Index column;
    double value;
    std::string level{};  ///< of a category that is text, in place of the value
};

/// What `data` has where the table has no number, in the order of the text. Nothing if the two
/// differ elsewhere in the columns that they share, as a reconstruction does.
std::vector<ImputedCell> find_imputed_cells(const RawTable& raw, const Table& data) {
    std::vector<std::pair<Index, Index>> shared;
    for (Index j = 0; const Index own : find_columns(data.schema.columns, raw.schema.columns)) {
        if (own >= 0) shared.emplace_back(j, own);
        ++j;
    }
    constexpr double tolerance = 1e-6;  // relative; the data may have passed through float32
    std::vector<ImputedCell> imputed;
    const Index step = block_rows(std::max(raw.numbers->columns(), data.schema.width()));
    for (Index first = 0; first < raw.numbers->rows(); first += step) {
        const Index count = std::min(step, raw.numbers->rows() - first);
        const Matrix<double> theirs = raw.numbers->block(first, count).to_matrix();
        const Matrix<double> ours = data.values->block(first, count).to_matrix();
        for (Index i = 0; i < count; ++i) {
            for (const auto& [column, own] : shared) {
                const double value = ours(i, own);
                if (std::isnan(theirs(i, column)) && !std::isnan(value))
                    imputed.push_back({first + i, column, value});
                if (std::abs(value - theirs(i, column)) > tolerance * std::abs(value)) return {};
            }
        }
    }
    return imputed;
}

/// Adds what the categories of `document` have where those of the original are missing.
void add_imputed_levels(const OriginalFile& original, const Strings& names,
                        const IntoRequest& request, const RowOrder& order,
                        std::vector<ImputedCell>& imputed) {
    const Strings& features = request.document.feature_order;
    const auto places = find_columns(names, features);
    for (std::size_t j = 0; j < features.size(); ++j) {
        const Rows ours = reordered(request.document.rows.find(features[j]), order);
        if (!ours || places[j] < 0) continue;
        const Strings theirs =
            as_names(*request.options.missing.marked(original.columns[places[j]].values));
        for_each_name(*ours, [&](Index row, const std::string& level) {
            if (!theirs[row].empty() || level.empty()) return;
            const bool text = ours->type() == Type::text;
            imputed.push_back(
                {row, places[j], parse_double(level).value_or(NAN), text ? level : ""});
        });
    }
    std::ranges::sort(imputed, {},
                      [](const ImputedCell& cell) { return std::pair(cell.row, cell.column); });
}

/// Text in the place of `cell`.
std::string format_level(const std::string& level, const Cell& cell, char separator) {
    const std::string text =
        fmt::format("{}{}", looks_like_formula(level) ? "'" : "", replace_all(level, "\"", "\"\""));
    const bool plain = text.find_first_of(std::string("\"'#\r\n") + separator) == std::string::npos;
    return cell.quoted || plain ? text : '"' + text + '"';
}

/// A number in the place of `cell`, with the sign of its column.
std::string format_number(double value, const std::string& sign, const Cell& cell, char separator,
                          Decimal decimal) {
    std::string digits =
        replace_all(fmt::format("{}", value), ".", decimal == Decimal::comma ? "," : ".");
    if (sign != no_sign)
        digits.insert(sign == "%" || decimal == Decimal::comma ? digits.size() : 0, sign);
    return cell.quoted || digits.find(separator) == std::string::npos ? digits : '"' + digits + '"';
}

/// Copies a text in its own encoding, and lets more be put in on the way.
class Splicer {
public:
    Splicer(store::Sink put, std::string_view text, std::string_view encoding)
        : put_(put), rest_(text), transcoder_("UTF-8", encoding) {}

    /// Copies up to `place`. What is appended to the result comes there.
    std::string& at(const char* place) {
        if (pending_.size() > 1 << 20) flush(false);
        pending_.append(rest_.data(), place);
        rest_.remove_prefix(place - rest_.data());
        return pending_;
    }

    /// Copies up to `part` of the text, and puts `other` in its place.
    void replace(std::string_view part, const std::string& other) {
        at(part.data()) += other;
        rest_.remove_prefix(part.size());
    }

    void finish() {
        pending_ += rest_;
        flush(true);
    }

private:
    void flush(bool last) {
        std::string_view text = pending_;
        put_(transcoder_.convert(text, last));
        pending_.clear();
    }

    store::Sink put_;
    std::string_view rest_;
    Transcoder transcoder_;
    std::string pending_;
};

void write_copy(Splicer& copy, const TextTable& table, const RawTable& raw, const Parts& added,
                std::span<const ImputedCell> imputed) {
    const Lines& lines = table.lines;
    const Decimal decimal = table.style.decimal;
    const char separator = character_of(lines.separator().value_or(
        decimal == Decimal::comma ? Separator::semicolon : Separator::comma));
    CellWriter cells(added, separator, decimal);
    if (const Line& header = table.layout.header; !header.empty()) {
        const int left_out = header.back().raw.data() ? 0 : 1;
        const char* end = lines.end_of(header[table.layout.width - 1 - left_out]);
        cells.append_header(copy.at(end).append(1 + left_out, separator));
    }
    auto signs = raw.schema.signs;
    auto next_imputed = imputed.begin();
    Index number = 0;
    table.layout.for_each_row(lines, [&](const Line& row) {
        for (; next_imputed != imputed.end() && next_imputed->row == number; ++next_imputed) {
            const Cell& cell = row[next_imputed->column];
            const std::string& sign = signs[raw.columns[next_imputed->column].name];
            copy.replace(cell.raw,
                         next_imputed->level.empty()
                             ? format_number(next_imputed->value, sign, cell, separator, decimal)
                             : format_level(next_imputed->level, cell, separator));
        }
        // Free text by itself needed no quotation marks, but does beside other cells.
        if (const Cell& cell = row[0]; table.text_column && !lines.separator() && !cell.quoted &&
                                       cell.raw.find(separator) != std::string_view::npos)
            copy.replace(cell.raw, quoted_cell(cell.raw));
        ++number;
        cells.append_next_row(copy.at(lines.end_of(row.back())) += separator);
    });
    copy.finish();
}

}  // namespace

void add_to_text(const store::Output& output, const IntoRequest& request) {
    const std::string name = request.original.location().describe();
    ReadOptions options = request.options;
    options.text.keep_totals = true;  // if the results have them, they were meant as rows
    Progress silent;
    const auto table = within(name, [&] {
        const store::File& file = *request.original.file();
        refuse_unsupported_format(file);
        refuse_unsupported_text(file, options.text);
        return TextTable(file, options, silent);
    });
    const RawTable raw = within(name, [&] { return table.read(silent); });
    const store::Document& document = request.document;
    OriginalFile original = within(name, [&] { return text_columns(name, raw, document); });
    if (table.text_column) {
        const Rows hashes = hashes_of_texts(*raw.annotations({*table.text_column})[0]);
        original.tables.push_back({name, Table{hashes, {{options.text_column}}}});
    }
    MatchedResults matched = match_rows(original, request);

    const Strings& names = raw.schema.columns;
    std::set taken(names.begin(), names.end());
    for (Part& part : matched.parts)
        part.table.schema.columns = claim_names(part.table.schema.columns, taken);
    request.progress.note("adding " + listed(columns_of(matched.parts)));
    std::vector<ImputedCell> imputed;
    if (const auto& data = document.data; data && data->schema.encoder.empty())
        imputed = find_imputed_cells(raw, {reordered(data->values, matched.order), data->schema});
    if (!document.reconstructed)
        add_imputed_levels(original, names, request, matched.order, imputed);
    if (imputed.empty()) {
        note_unused_data(request);
    } else {
        request.progress.note("filling " + counted(std::ssize(imputed), "missing value"));
    }
    output.write_bytes([&](store::Sink put) {
        Splicer copy(put, table.lines.text().whole(), options.text.encoding_or_utf8());
        write_copy(copy, table, raw, matched.parts, imputed);
    });
}

}  // namespace latent::formats
