#include "table/selection.hpp"

#include <numeric>

namespace latent {
namespace {

class SelectedColumns : public RowSource {
public:
    SelectedColumns(Rows source, std::vector<Index> columns)
        : RowSource(source->type(), {source->rows(), std::ssize(columns)}),
          source_(std::move(source)),
          selected_(std::move(columns)) {}

    Array block(Index first, Index count) const override {
        Array result(type(), {count, columns()});
        const Index step = block_rows(source_->columns());
        for (Index done = 0; done < count; done += step) {
            const Array wide = source_->block(first + done, std::min(step, count - done));
            wide.visit([&]<class T>(MatrixView<T> from) {
                const auto to = result.matrix<T>().row_range(done, from.rows);
                for (Index i = 0; i < to.rows; ++i) {
                    for (Index j = 0; j < to.columns; ++j) to(i, j) = from(i, selected_[j]);
                }
            });
        }
        return result;
    }

private:
    Rows source_;
    std::vector<Index> selected_;
};

class SelectedRows : public RowSource {
public:
    SelectedRows(Shape shape, Rows source, std::vector<Index> rows)
        : RowSource(source->type(), std::move(shape)),
          source_(std::move(source)),
          selected_(std::move(rows)) {}

    // Whole stretches are read, since a file gives them far faster than single rows.
    Array block(Index first, Index count) const override {
        Array result(type(), {count, columns()});
        const auto wanted = std::span(selected_).subspan(first, count);
        std::vector<Index> offsets;
        for (Index done = 0; done < count; done += std::ssize(offsets)) {
            const Index start = wanted[done];
            const Index end = start + block_rows(columns());
            offsets.clear();
            for (Index i = done; i < count && wanted[i] < end; ++i)
                offsets.push_back(wanted[i] - start);
            rows_of(source_->block(start, offsets.back() + 1))
                ->gather(offsets, result.row_range(done, std::ssize(offsets)));
        }
        return result;
    }

private:
    Rows source_;
    std::vector<Index> selected_;
};

Type common_type(Type a, Type b) {
    if (a == b) return a;
    if (a == Type::text || b == Type::text) return Type::text;
    if (a < Type::float32 && b < Type::float32 && a != Type::uint64 && b != Type::uint64) {
        return Type::int64;
    }
    return fits_float32(a) && fits_float32(b) ? Type::float32 : Type::float64;
}

class StackedRows : public RowSource {
public:
    StackedRows(Type type, Shape shape, std::vector<Rows> parts)
        : RowSource(type, std::move(shape)), parts_(std::move(parts)) {}

    Array block(Index first, Index count) const override {
        Array result(type(), {count, columns()});
        Index start = 0;
        for (const auto& part : parts_) {
            const Index from = std::max(first, start);
            const Index to = std::min(first + count, start + part->rows());
            if (from < to) {
                result.set_rows(from - first,
                                part->block(from - start, to - from).converted(type()));
            }
            start += part->rows();
        }
        return result;
    }

private:
    std::vector<Rows> parts_;
};

}  // namespace

Rows with_columns(const Rows& source, std::vector<Index> columns) {
    if (columns == first_indices(source->columns())) return source;
    return std::make_shared<SelectedColumns>(source, std::move(columns));
}

Rows with_rows(const Rows& source, std::vector<Index> rows) {
    if (!source || std::ssize(rows) == source->rows()) return source;
    Shape shape = source->shape();
    shape[0] = std::ssize(rows);
    return std::make_shared<SelectedRows>(std::move(shape), source, std::move(rows));
}

Rows stacked(std::vector<Rows> parts) {
    if (parts.size() == 1) return parts[0];
    Type type = parts.at(0)->type();
    Shape shape = parts[0]->shape();
    shape[0] = 0;
    for (const auto& part : parts) {
        type = common_type(type, part->type());
        shape[0] += part->rows();
    }
    return std::make_shared<StackedRows>(type, std::move(shape), std::move(parts));
}

Array transposed(const Array& array) {
    const Shape& shape = array.shape();
    Array result(array.type(), {shape.rbegin(), shape.rend()});
    array.visit([&]<class T>(MatrixView<T> from) {
        const auto to = result.as<T>();
        for (Index i = 0; i < std::ssize(to); ++i) {
            Index target = 0;
            Index rest = i;
            for (auto extent = shape.rbegin(); extent != shape.rend(); rest /= *extent++) {
                target = target * *extent + rest % *extent;
            }
            to[target] = from.data[i];
        }
    });
    return result;
}

std::vector<Index> first_indices(Index count) {
    std::vector<Index> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

}  // namespace latent
