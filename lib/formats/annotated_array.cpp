#include "formats/annotated_array.hpp"

#include <mutex>

#include "store/hdf5/sparse.hpp"

namespace latent::formats {
namespace {

class TransposedRows : public RowSource {
public:
    explicit TransposedRows(const Rows& source)
        : RowSource(source->type(), {source->shape().rbegin(), source->shape().rend()}),
          source_(source) {}

    Array block(Index first, Index count) const override {
        const std::scoped_lock lock(mutex_);
        if (!transposed_) transposed_ = rows_of(transposed(source_->all()));
        return transposed_->block(first, count);
    }

    const Rows& source() const { return source_; }

private:
    Rows source_;
    mutable std::mutex mutex_;
    mutable Rows transposed_;
};

/// The first dimension counts the rows, and [N×H×W] and [N×H×W×C] are images.
Table table_of(const Rows& array) {
    const Shape& shape = array->shape();
    if (array->type() == Type::text) throw Error("the array holds text, not numbers");
    if (element_count(shape) == 0) throw Error("the array is empty: {}", describe(shape));
    if (array->columns() > most_columns) {
        throw Error("the array is {}, and the limit is {}", describe(shape),
                    counted(most_columns, "column"));
    }
    Table table{array, {unnamed_columns(array->columns())}};
    if (shape.size() == 3) table.schema.image_shape = {shape[1], shape[2], 1};
    if (shape.size() == 4 && shape[3] <= 4) {
        table.schema.image_shape = {shape[1], shape[2], shape[3]};
    } else if (shape.size() == 4 && shape[1] == 1) {
        table.schema.image_shape = {shape[2], shape[3], 1};
    }
    return table;
}

}  // namespace

Table AnnotatedArray::table() const {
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
    result.schema.encoder = schema.encoder;
    if (schema.columns.empty() || schema.columns == result.schema.columns) return result;
    if (schema.width() != values->columns()) {
        throw Error("it is damaged: it has {} for {}", counted(schema.width(), "name"),
                    counted(values->columns(), "column"));
    }
    const Schema unique = unique_columns(schema.columns);
    result.schema.columns = unique.columns;
    if (schema.repeats.empty()) result.schema.repeats = unique.repeats;
    return result;
}

AnnotatedArray AnnotatedArray::transposed() const {
    AnnotatedArray result{transposed_rows(values)};
    if (values->shape().size() != 2) return result;
    if (const Rows names = rows.find("name")) result.schema.columns = as_names(*names);
    if (!are_unnamed(schema.columns)) result.rows.add("name", rows_of(Array::of(schema.columns)));
    return result;
}

Rows transposed_rows(const Rows& array) {
    if (const auto* view = dynamic_cast<const TransposedRows*>(array.get())) return view->source();
    if (array->is_sparse()) return store::sparse_transpose(*array);
    return std::make_shared<TransposedRows>(array);
}

}  // namespace latent::formats
