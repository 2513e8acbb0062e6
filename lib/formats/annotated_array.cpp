#include "formats/annotated_array.hpp"

#include <mutex>

#include "formats/infer/raw_table.hpp"
#include "formats/read/hdf5/coded_values.hpp"
#include "formats/text/encoding.hpp"
#include "store/hdf5/sparse.hpp"
#include "table/views.hpp"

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

/// The number, from 1, of the first text that is not UTF-8; or 0.
Index first_not_utf8(const RowSource& texts) {
    if (texts.type() != Type::text) return 0;
    Transcoder transcoder("UTF-8", "UTF-8");
    Index found = 0;
    for_each_block(texts, [&](Index first, const Array& block) {
        Index number = first * texts.columns();
        for (std::string_view text : block.as<std::string>()) {
            ++number;
            try {
                if (found == 0) transcoder.convert(text, true);
            } catch (const Error&) {
                found = number;
            }
        }
    });
    return found;
}

}  // namespace

void AnnotatedArray::require_utf8(const Strings& dropped) const {
    for (const auto& [what, texts] :
         {std::pair("the name of column", rows_of(Array::of(schema.columns))),
          std::pair("the name of annotation", rows_of(Array::of(rows.names()))),
          std::pair("value", values)}) {
        if (const Index number = first_not_utf8(*texts))
            throw Error("{} {} is not UTF-8 text; save it as UTF-8", what, number);
    }
    for (const auto& [name, texts] : rows) {
        if (const Index row = position(dropped, name) ? 0 : first_not_utf8(*texts)) {
            throw Error(
                "row {} of {} is not UTF-8 text; save it as UTF-8, or leave it out with "
                "latent-import --drop",
                row, in_quotes(name));
        }
    }
}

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

AnnotatedArray AnnotatedArray::transposed() const {
    AnnotatedArray result{transposed_rows(values)};
    if (values->shape().size() != 2) return result;
    if (const Rows names = rows.find("name")) result.schema.columns = as_names(*names);
    if (!are_unnamed(schema.columns)) result.rows.add("name", rows_of(Array::of(schema.columns)));
    return result;
}

AnnotatedArray from_data_frame(const std::vector<FrameBlock>& blocks) {
    AnnotatedArray contents{.values = nullptr, .infer_roles = true};
    std::vector<Rows> numbers;
    for (const auto& [names, values, annotations] : blocks) {
        if (values->rows() != blocks[0].values->rows() || values->columns() != std::ssize(names))
            throw Error("it is damaged: its columns differ in length, or do not fit their names");
        const bool all_numbers = !annotations && type_with_missing(*values) != Type::text;
        std::vector<Index> numeric;
        for (Index j = 0; j < values->columns(); ++j) {
            const Rows column = all_numbers ? nullptr : with_columns(values, {j});
            if (column && (annotations || type_with_missing(*column) == Type::text)) {
                contents.rows.add(names[j], column);
            } else {
                numeric.push_back(j);
                contents.schema.columns.push_back(names[j]);
            }
        }
        if (!numeric.empty()) numbers.push_back(with_columns(values, numeric));
    }
    if (numbers.empty()) throw Error("it holds no numbers, only {}", listed(contents.rows.names()));
    contents.values = side_by_side(numbers);
    return contents;
}

AnnotatedArray from_data_frame(const Annotations& frame) {
    std::vector<FrameBlock> blocks;
    for (const auto& [name, values] : frame) {
        Strings names;
        for (Index j = 1; j <= values->columns(); ++j)
            names.push_back(values->columns() == 1 ? name : fmt::format("{}_{}", name, j));
        blocks.push_back({names, values});
    }
    return from_data_frame(blocks);
}

Rows transposed_rows(const Rows& array) {
    if (const auto* view = dynamic_cast<const TransposedRows*>(array.get())) return view->source();
    if (Rows sparse = store::sparse_transpose(array)) return sparse;
    return std::make_shared<TransposedRows>(array);
}

}  // namespace latent::formats
