#include "preprocess/encoding/encoding.hpp"

#include <cmath>

#include "parallel/parallel_for.hpp"

namespace latent {
namespace {

constexpr Index encoded_rows_per_task = 256;

bool is_continuous_value(const ColumnEncoding& column, double value) {
    return !std::isnan(value) && !std::ranges::binary_search(column.atoms, value);
}

void mask_implied(std::span<const Implication> implications, std::span<double> codes) {
    if (implications.empty()) return;
    const std::vector<double> given(codes.begin(), codes.end());
    for (const auto& [part, source, level] : implications) {
        const bool implied = level == Implication::any_level
                                 ? !std::isnan(given[source])
                                 : given[source] == static_cast<double>(level);
        if (implied) codes[part] = NAN;
    }
}

std::vector<Implication> load_implications(const Record& record, Index parts) {
    if (!record.arrays.contains("encoding/implications")) return {};
    const auto numbers = record.array("encoding/implications", {Record::any, 3}).to_vector<Index>();
    std::vector<Implication> implications;
    for (std::size_t i = 0; i < numbers.size(); i += 3) {
        if (std::min(numbers[i], numbers[i + 1]) < 0 ||
            std::max(numbers[i], numbers[i + 1]) >= parts)
            throw Error("array encoding/implications names a column that is not there");
        implications.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
    }
    return implications;
}

}  // namespace

Index ColumnEncoding::level_of(double value) const {
    const Index count = std::ssize(atoms);
    const Index above = std::ranges::lower_bound(atoms, value) - atoms.begin();
    if (continuous) return above < count && atoms[above] == value ? above : count;
    const bool nearer_below =
        above == count || (above > 0 && value - atoms[above - 1] < atoms[above] - value);
    return nearer_below ? above - 1 : above;
}

bool Encoding::is_identity() const {
    return !projection && std::ranges::count(columns, ColumnEncoding()) == std::ssize(columns);
}

std::vector<Index> Encoding::continuous_columns() const {
    return indices_where(std::ssize(columns), [&](Index j) { return columns[j].continuous; });
}

std::vector<Index> Encoding::categorical_columns() const {
    return indices_where(std::ssize(columns), [&](Index j) { return !columns[j].atoms.empty(); });
}

Index Encoding::dimensions() const {
    return projection ? projection->components() : std::ssize(continuous_columns());
}

std::vector<Index> Encoding::levels() const {
    std::vector<Index> result;
    for (const Index j : categorical_columns()) result.push_back(columns[j].levels());
    return result;
}

Type Encoding::encoded_type(Type source) const {
    if (is_identity()) return source;
    return projection || fits_float32(source) ? Type::float32 : Type::float64;
}

Matrix<double> Encoding::continuous_parts(const Matrix<double>& rows) const {
    const auto continuous = continuous_columns();
    Matrix<double> parts(rows.rows(), std::ssize(continuous));
    parallel_ranges(rows.rows(), encoded_rows_per_task, [&](Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
            for (Index d = 0; d < parts.columns(); ++d) {
                const ColumnEncoding& column = columns[continuous[d]];
                const double value = rows(i, continuous[d]);
                parts(i, d) = is_continuous_value(column, value) ? column.transform(value) : NAN;
            }
        }
    });
    return parts;
}

Array Encoding::encode(const Array& rows, std::span<double> log_jacobians) const {
    if (is_identity()) return rows;
    const Matrix<double> values = rows.to_matrix();
    Matrix<double> gaussian = continuous_parts(values);
    if (projection) gaussian = projection->scores(gaussian, log_jacobians);

    const auto categorical = categorical_columns();
    const auto transformed_columns = indices_where(std::ssize(columns), [&](Index j) {
        return !log_jacobians.empty() && columns[j].continuous &&
               columns[j].transform != Transform();
    });
    const Array encoded(Type::float64, {rows.rows(), gaussian.columns() + std::ssize(categorical)});
    const auto out = encoded.matrix<double>();
    parallel_ranges(rows.rows(), encoded_rows_per_task, [&](Index first, Index count) {
        for (Index i = first; i < first + count; ++i) {
            auto next = std::ranges::copy(gaussian.row(i), out.row(i).begin()).out;
            for (const Index j : categorical) {
                const double value = values(i, j);
                *next++ =
                    std::isnan(value) ? value : static_cast<double>(columns[j].level_of(value));
            }
            mask_implied(implications, out.row(i).last(categorical.size()));
            for (const Index j : transformed_columns) {
                if (is_continuous_value(columns[j], values(i, j)))
                    log_jacobians[i] += columns[j].transform.log_derivative(values(i, j));
            }
        }
    });
    return encoded.converted(encoded_type(rows.type()));
}

Matrix<double> Encoding::decode(const Matrix<double>& encoded) const {
    const Index first_level = dimensions();
    const Matrix<double> gaussian =
        projection ? projection->rows(encoded.view().column_range(0, first_level)) : encoded;
    Matrix<double> rows(encoded.rows(), std::ssize(columns));
    for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = 0, d = 0, c = first_level; j < rows.columns(); ++j) {
            const ColumnEncoding& column = columns[j];
            if (column.continuous) rows(i, j) = column.transform.inverse(gaussian(i, d++));
            if (column.atoms.empty()) continue;
            const auto level = static_cast<std::size_t>(encoded(i, c++));
            if (level < column.atoms.size()) rows(i, j) = column.atoms[level];
        }
    }
    return rows;
}

void Encoding::save(Record& record) const {
    if (is_identity()) return;
    Strings transforms;
    std::vector<double> atoms;
    for (Index j = 0; j < std::ssize(columns); ++j) {
        transforms.push_back(columns[j].continuous ? columns[j].transform.name() : "discrete");
        for (const double atom : columns[j].atoms)
            atoms.insert(atoms.end(), {static_cast<double>(j), atom});
    }
    record.arrays["encoding/transforms"] = Array::of(transforms);
    if (!atoms.empty())
        record.arrays["encoding/atoms"] = Array::of(atoms).reshaped({std::ssize(atoms) / 2, 2});
    std::vector<Index> implied;
    for (const auto& [part, source, level] : implications)
        implied.insert(implied.end(), {part, source, level});
    if (!implied.empty())
        record.arrays["encoding/implications"] =
            Array::of(implied).reshaped({std::ssize(implications), 3});
    if (projection) record.put("encoding/projection", projection->save());
}

Encoding Encoding::load(const Record& record, Index width) {
    Encoding encoding{std::vector<ColumnEncoding>(width)};
    if (!record.arrays.contains("encoding/transforms")) return encoding;
    if (record.arrays.contains("encoding/atoms")) {
        const auto atoms = record.numbers("encoding/atoms", {Record::any, 2});
        for (std::size_t i = 0; i < atoms.size(); i += 2) {
            if (atoms[i] < 0 || atoms[i] >= static_cast<double>(width))
                throw Error("array encoding/atoms names a column that is not there");
            auto& own = encoding.columns[static_cast<Index>(atoms[i])].atoms;
            if (!own.empty() && own.back() >= atoms[i + 1])
                throw Error("array encoding/atoms is out of order");
            own.push_back(atoms[i + 1]);
        }
    }
    const auto transforms = record.array("encoding/transforms", {width}).to_vector<std::string>();
    for (Index j = 0; j < width; ++j) {
        ColumnEncoding& column = encoding.columns[j];
        column.continuous = transforms[j] != "discrete" || column.atoms.empty();
        if (!column.continuous) continue;
        const auto transform = Transform::parse(transforms[j]);
        if (!transform)
            throw Error("transform {} is not known to this version", in_quotes(transforms[j]));
        column.transform = *transform;
    }
    encoding.implications = load_implications(record, std::ssize(encoding.levels()));
    if (record.arrays.contains("encoding/projection/axes")) {
        encoding.projection = Projection::load(record.group("encoding/projection"),
                                               std::ssize(encoding.continuous_columns()));
    }
    return encoding;
}

}  // namespace latent
