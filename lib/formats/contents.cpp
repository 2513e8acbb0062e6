#include "formats/contents.hpp"

#include <mutex>

#include "formats/sheet.hpp"
#include "store/sparse.hpp"
#include "table/selection.hpp"

namespace latent::formats {
namespace {

class TransposedRows : public RowSource {
public:
    explicit TransposedRows(const Rows& source)
        : RowSource(source->type(), {source->shape().rbegin(), source->shape().rend()}),
          source_(source) {}

    Array block(Index first, Index count) const override {
        const std::scoped_lock lock(mutex_);
        if (!turned_) turned_ = rows_of(transposed(source_->all()));
        return turned_->block(first, count);
    }

    const Rows& source() const { return source_; }

private:
    Rows source_;
    mutable std::mutex mutex_;
    mutable Rows turned_;
};

}  // namespace

Table Contents::table() const {
    Table result = table_of(values);
    for (const auto& entry : rows) {
        if (entry.values->rows() != values->rows() || entry.values->columns() != 1) {
            throw Error("it is damaged: {} is {}, and there are {}", in_quotes(entry.name),
                        describe(entry.values->shape()), counted(values->rows(), "row"));
        }
    }
    if (!schema.image_shape.empty()) result.schema.image_shape = schema.image_shape;
    result.schema.signs = schema.signs;
    result.schema.repeats = schema.repeats;
    if (schema.columns.empty() || schema.columns == result.schema.columns) return result;
    if (schema.width() != values->columns()) {
        throw Error("it is damaged: it has {} for {}", counted(schema.width(), "name"),
                    counted(values->columns(), "column"));
    }
    result.schema.columns = distinct_names(schema.columns);
    if (schema.repeats.empty())
        result.schema.repeats = repeats_among(schema.columns, result.schema.columns);
    return result;
}

Contents Contents::transposed() const {
    Contents result{transposed_rows(values)};
    if (values->shape().size() != 2) return result;
    if (const Rows names = rows.find("name")) result.schema.columns = as_names(*names);
    if (!are_unnamed(schema.columns)) result.rows.add("name", rows_of(Array::of(schema.columns)));
    return result;
}

Contents frame_contents(const Annotations& frame) {
    Contents contents{.values = nullptr, .mixed = true};
    std::vector<Rows> numbers;
    for (const auto& [name, values] : frame) {
        if (values->rows() != frame.begin()->values->rows())
            throw Error("it is damaged: its columns differ in length");
        if (values->type() == Type::text) {
            contents.rows.add(name, values);
            continue;
        }
        numbers.push_back(values);
        for (Index j = 1; j <= values->columns(); ++j)
            contents.schema.columns.push_back(
                values->columns() == 1 ? name : fmt::format("{}_{}", name, j));
    }
    if (numbers.empty()) throw Error("it holds no numbers, only {}", listed(frame.names()));
    contents.values = side_by_side(numbers);
    return contents;
}

Rows transposed_rows(const Rows& array) {
    if (const auto* turned = dynamic_cast<const TransposedRows*>(array.get()))
        return turned->source();
    if (Rows sparse = store::sparse_transpose(array)) return sparse;
    return std::make_shared<TransposedRows>(array);
}

}  // namespace latent::formats
