#include <cmath>

#include "formats/write/delimited.hpp"
#include "formats/one_hot.hpp"
#include "formats/infer/roles.hpp"
#include "formats/write/row_matching.hpp"
#include "formats/text/encoding.hpp"
#include "formats/read/text_table.hpp"
#include "formats/read/unsupported.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

Strings names_in(const Sheet& sheet) {
    Strings names;
    for (const auto& column : sheet.columns) names.push_back(column.name);
    return names;
}

/// The columns as latent-import reads them, for comparison with `ours`.
Original text_columns(const std::string& name, const Sheet& sheet, const store::Document& ours) {
    const Strings names = names_in(sheet);
    const auto shared = find_columns(ours.rows.names(), names);
    std::set<std::string> factors;
    for (const auto& feature :
         ours.data&& ours.stages.empty() ? ours.data->schema.columns : ours.fingerprints.columns) {
        for (const auto& factor : possible_factors(feature)) factors.insert(factor);
    }

    Original original{name, sheet.numbers->rows()};
    std::vector<Index> as_annotations;
    std::vector<Index> as_numbers;
    std::vector<Index> measured;
    for (Index j = 0; j < std::ssize(names); ++j) {
        const Sheet::Column& column = sheet.columns[j];
        original.columns.push_back({column.name, with_columns(sheet.numbers, {j})});
        const bool factor = factors.contains(column.name);
        if (factor || shared[j] >= 0 || !column.numeric || !column.fault.empty() ||
            is_identifier_name(column.name))
            as_annotations.push_back(j);
        if (!factor) as_numbers.push_back(j);
        if (is_measurement(column)) measured.push_back(j);
    }
    Annotations annotations;
    for (Index k = 0; const Rows& values : sheet.annotations(as_annotations)) {
        Annotation& column = original.columns[as_annotations[k++]];
        column.values = values;
        if (factors.contains(column.name)) annotations.add(column.name, values);
    }
    // Features are looked for by name among all columns, and by position among the usual ones.
    for (const auto& columns : {as_numbers, measured}) {
        store::Document& table = original.tables.emplace_back();
        table = {.name = name,
                 .rows = std::exchange(annotations, {}),
                 .import_options = ours.import_options};
        if (!columns.empty())
            table.data = {with_columns(sheet.numbers, columns), {take(names, columns)}};
    }
    return original;
}

struct Filling {
    Index row;
    Index column;
    double value;
};

/// What `data` has where the sheet has no number, in the order of the text. Nothing if the two
/// differ elsewhere in the columns that they share, as a reconstruction does.
std::vector<Filling> find_fillings(const Sheet& sheet, const Table& data) {
    std::vector<std::pair<Index, Index>> shared;
    for (Index j = 0; const Index own : find_columns(data.schema.columns, names_in(sheet))) {
        if (own >= 0) shared.emplace_back(j, own);
        ++j;
    }
    std::vector<Filling> fillings;
    const Index step = block_rows(std::max(sheet.numbers->columns(), data.schema.width()));
    for (Index first = 0; first < sheet.numbers->rows(); first += step) {
        const Index count = std::min(step, sheet.numbers->rows() - first);
        const Matrix<double> theirs = sheet.numbers->block(first, count).to_matrix();
        const Matrix<double> ours = data.values->block(first, count).to_matrix();
        for (Index i = 0; i < count; ++i) {
            for (const auto& [column, own] : shared) {
                const double value = ours(i, own);
                if (std::isnan(theirs(i, column)) && !std::isnan(value))
                    fillings.push_back({first + i, column, value});
                if (std::abs(value - theirs(i, column)) > 1e-6 * std::abs(value)) return {};
            }
        }
    }
    return fillings;
}

/// A number in the place of `cell`, with the sign of its column.
std::string spelled(double value, const std::string& sign, const Cell& cell, char separator,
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
        : put_(put), rest_(text), recoder_("UTF-8", encoding) {}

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
        put_(recoder_.take(text, last));
        pending_.clear();
    }

    store::Sink put_;
    std::string_view rest_;
    Recoder recoder_;
    std::string pending_;
};

void write_copy(Splicer& copy, const TextTable& table, const Sheet& sheet, const Parts& added,
                std::span<const Filling> fillings) {
    const Lines& lines = table.lines;
    const Decimal decimal = table.style.decimal;
    const char separator = character_of(lines.separator().value_or(
        decimal == Decimal::comma ? Separator::semicolon : Separator::comma));
    CellWriter cells(added, separator, decimal);
    if (const Line& header = table.frame.header; !header.empty()) {
        const int left_out = header.back().raw.data() ? 0 : 1;
        const char* end = lines.end_of(header[table.frame.width - 1 - left_out]);
        cells.append_header(copy.at(end).append(1 + left_out, separator));
    }
    auto signs = sheet.schema.signs;
    auto filling = fillings.begin();
    Index number = 0;
    table.frame.for_each_row(lines, [&](const Line& row) {
        for (; filling != fillings.end() && filling->row == number; ++filling) {
            const Cell& cell = row[filling->column];
            const std::string& sign = signs[sheet.columns[filling->column].name];
            copy.replace(cell.raw, spelled(filling->value, sign, cell, separator, decimal));
        }
        ++number;
        cells.append_next_row(copy.at(lines.end_of(row.back())) += separator);
    });
    copy.finish();
}

}  // namespace

void add_to_text(const store::Output& output, const IntoRequest& request) {
    const std::string name = request.original.location().describe();
    ReadOptions options = request.options.read;
    options.text.keep_totals = true;  // if the results have them, they were meant as rows
    Progress silent;
    within(name, [&] {
        refuse_unsupported_format(*request.original.file());
        refuse_unsupported_text(*request.original.file(), options.text);
    });
    const auto table =
        within(name, [&] { return TextTable(*request.original.file(), options, silent); });
    const Sheet sheet = within(name, [&] { return table.read(silent); });
    const store::Document& document = request.document;
    const Original original = within(name, [&] { return text_columns(name, sheet, document); });
    Addition addition = match_rows(original, request);

    const Strings names = names_in(sheet);
    std::set taken(names.begin(), names.end());
    for (Part& part : addition.parts)
        part.table.schema.columns = claim_names(part.table.schema.columns, taken);
    request.progress.note("adding " + listed(columns_of(addition.parts)));
    std::vector<Filling> fillings;
    if (const auto& data = document.data)
        fillings = find_fillings(sheet, {addition.order(data->values), data->schema});
    if (fillings.empty()) {
        note_unused_data(request);
    } else {
        request.progress.note("filling " + counted(std::ssize(fillings), "missing value"));
    }
    output.write_bytes([&](store::Sink put) {
        Splicer copy(put, table.text.whole(), options.text.encoding);
        write_copy(copy, table, sheet, addition.parts, fillings);
    });
}

}  // namespace latent::formats
