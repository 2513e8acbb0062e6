#include "table/views.hpp"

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

    void prefetch(IndexRange rows) const override { source_->prefetch(rows); }
    bool is_sparse() const override { return source_->is_sparse(); }

private:
    Rows source_;
    std::vector<Index> selected_;
};

class SelectedRows : public RowSource {
public:
    /// From positions in the selection to rows of the source.
    using Lookup = std::function<std::vector<Index>(std::span<const Index>)>;

    SelectedRows(Shape shape, Rows source, Lookup lookup)
        : RowSource(source->type(), std::move(shape)),
          source_(std::move(source)),
          lookup_(std::move(lookup)) {}

    Array block(Index first, Index count) const override {
        std::vector<Index> positions(count);
        std::iota(positions.begin(), positions.end(), first);
        return gathered(*source_, lookup_(positions));
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        source_->gather(lookup_(rows), out);
    }

    bool is_sparse() const override { return source_->is_sparse(); }

private:
    Rows source_;
    Lookup lookup_;
};

Rows selected_rows(const Rows& source, Index count, SelectedRows::Lookup lookup) {
    if (!source || count == source->rows()) return source;
    Shape shape = source->shape();
    shape[0] = count;
    return std::make_shared<SelectedRows>(std::move(shape), source, std::move(lookup));
}

class TransformedRows : public RowSource {
public:
    TransformedRows(Rows source, Type type, Index columns,
                    std::function<Array(const Array&, Index)> change)
        : RowSource(type, columns == source->columns() ? source->shape()
                                                       : Shape{source->rows(), columns}),
          source_(std::move(source)),
          change_(std::move(change)) {}

    Array block(Index first, Index count) const override {
        return change_(source_->block(first, count), first);
    }

    void prefetch(IndexRange rows) const override { source_->prefetch(rows); }
    bool is_divided() const override { return source_->is_divided(); }
    bool is_sparse() const override { return source_->is_sparse(); }

private:
    Rows source_;
    std::function<Array(const Array&, Index)> change_;
};

class MarkedSparse : public RowSource {
public:
    explicit MarkedSparse(Rows source)
        : RowSource(source->type(), source->shape()), source_(std::move(source)) {}

    Array block(Index first, Index count) const override { return source_->block(first, count); }
    bool is_sparse() const override { return true; }

private:
    Rows source_;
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

    bool is_sparse() const override { return std::ranges::all_of(parts_, &RowSource::is_sparse); }

private:
    std::vector<Rows> parts_;
};

}  // namespace

Rows with_columns(const Rows& source, std::vector<Index> columns) {
    if (columns == first_indices(source->columns())) return source;
    return std::make_shared<SelectedColumns>(source, std::move(columns));
}

Rows with_rows(const Rows& source, std::vector<Index> rows) {
    const Index count = std::ssize(rows);
    return selected_rows(source, count, [rows = std::move(rows)](std::span<const Index> positions) {
        return take(rows, positions);
    });
}

Rows with_rows(const Rows& source, const RowSet& rows) {
    return selected_rows(source, rows.size(),
                         [rows](std::span<const Index> positions) { return rows.at(positions); });
}

Rows transformed(const Rows& source, Type type, Index columns,
                 std::function<Array(const Array&, Index)> change) {
    return std::make_shared<TransformedRows>(source, type, columns, std::move(change));
}

Rows marked_sparse(const Rows& source) {
    return std::make_shared<MarkedSparse>(source);
}

Rows side_by_side(const std::vector<Rows>& parts) {
    Type type = parts.at(0)->type();
    Index columns = 0;
    for (const auto& part : parts) {
        type = common_type(type, part->type());
        columns += part->columns();
    }
    return transformed(parts[0], type, columns, [=](const Array& leftmost, Index first) {
        Array result(type, {leftmost.rows(), columns});
        for (Index column = 0; const auto& part : parts) {
            const Array piece = column == 0 ? leftmost : part->block(first, result.rows());
            piece.converted(type).visit([&]<class T>(MatrixView<T> from) {
                const auto to = result.matrix<T>();
                for (Index i = 0; i < from.rows; ++i)
                    std::ranges::copy(from.row(i), &to(i, column));
            });
            column += part->columns();
        }
        return result;
    });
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
