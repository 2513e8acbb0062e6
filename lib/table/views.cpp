#include "table/views.hpp"

#include <cassert>

namespace latent {
namespace {

class LazyRows : public RowSource {
public:
    struct Traits {
        bool sparse = false;
        bool sharded = false;
        Rows prefetched{};  ///< a source with the same rows, from which the blocks are made
    };

    LazyRows(Type type, Shape shape, BlockMaker make, Traits traits)
        : RowSource(type, std::move(shape)), make_(std::move(make)), traits_(std::move(traits)) {}

    Array block(Index first, Index count) const override { return make_(first, count); }

    void prefetch(IndexRange rows) const override {
        if (traits_.prefetched) traits_.prefetched->prefetch(rows);
    }

    bool is_sharded() const override { return traits_.sharded; }
    bool is_sparse() const override { return traits_.sparse; }

private:
    BlockMaker make_;
    Traits traits_;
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
        return gathered(*source_, lookup_(indices_in({first, count})));
    }

    void gather(std::span<const Index> rows, const Array& out) const override {
        source_->gather(lookup_(rows), out);
    }

    SparseBlock nonzeros(std::span<const Index> rows) const override {
        return source_->nonzeros(lookup_(rows));
    }

    bool is_sparse() const override { return source_->is_sparse(); }

private:
    Rows source_;
    Lookup lookup_;
};

/// Some columns of a sparse source.
class SparseColumns : public SparseSource {
public:
    SparseColumns(Rows source, std::vector<Index> chosen)
        : SparseSource(source->type(), {source->rows(), std::ssize(chosen)}),
          source_(std::move(source)),
          chosen_(std::move(chosen)) {}

    SparseBlock nonzeros(std::span<const Index> rows) const override {
        // A column may be chosen twice, so its places form a list that ends in −1.
        std::vector<Index> first_place(source_->columns(), -1);
        std::vector<Index> next_place(columns());
        for (Index j = 0; j < columns(); ++j)
            next_place[j] = std::exchange(first_place[chosen_[j]], j);
        const SparseBlock wide = source_->nonzeros(rows);
        SparseBuilder narrow(type());
        for (Index i = 0; i < wide.rows(); ++i) {
            for (Index at = wide.starts[i]; at < wide.starts[i + 1]; ++at) {
                for (Index j = first_place[wide.columns[at]]; j >= 0; j = next_place[j])
                    narrow.add(j, at);
            }
            narrow.end_row(wide.values);
        }
        return narrow.finish();
    }

private:
    Rows source_;
    std::vector<Index> chosen_;
};

Rows selected_rows(const Rows& source, Index count, SelectedRows::Lookup lookup) {
    if (!source || count == source->rows()) return source;
    Shape shape = source->shape();
    shape[0] = count;
    return std::make_shared<SelectedRows>(std::move(shape), source, std::move(lookup));
}

Type common_type(Type a, Type b) {
    if (a == b) return a;
    if (a == Type::text || b == Type::text) return Type::text;
    if (a < Type::float32 && b < Type::float32 && a != Type::uint64 && b != Type::uint64)
        return Type::int64;
    return fits_float32(a) && fits_float32(b) ? Type::float32 : Type::float64;
}

}  // namespace

Rows lazy_rows(Type type, Shape shape, BlockMaker make, bool sparse) {
    return std::make_shared<LazyRows>(type, std::move(shape), std::move(make),
                                      LazyRows::Traits{sparse});
}

Rows with_columns(const Rows& source, std::vector<Index> columns) {
    assert(std::ranges::all_of(columns, [&](Index j) { return j >= 0 && j < source->columns(); }));
    const Index width = std::ssize(columns);
    if (width == source->columns() && columns == first_indices(width)) return source;
    if (source->is_sparse()) return std::make_shared<SparseColumns>(source, std::move(columns));
    auto make = [source, columns = std::move(columns)](Index first, Index count) {
        Array result(source->type(), {count, std::ssize(columns)});
        const Index step = block_rows(source->columns());
        for (Index done = 0; done < count; done += step) {
            const Array wide = source->block(first + done, std::min(step, count - done));
            wide.visit([&]<class T>(MatrixView<T> from) {
                const auto to = result.matrix<T>().row_range(done, from.rows);
                for (Index i = 0; i < to.rows; ++i) {
                    for (Index j = 0; j < to.columns; ++j) to(i, j) = from(i, columns[j]);
                }
            });
        }
        return result;
    };
    return std::make_shared<LazyRows>(source->type(), Shape{source->rows(), width}, std::move(make),
                                      LazyRows::Traits{.prefetched = source});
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
    auto make = [source, change = std::move(change)](Index first, Index count) {
        return change(source->block(first, count), first);
    };
    return std::make_shared<LazyRows>(
        type, columns == source->columns() ? source->shape() : Shape{source->rows(), columns},
        std::move(make), LazyRows::Traits{source->is_sparse(), source->is_sharded(), source});
}

Rows side_by_side(const std::vector<Rows>& parts) {
    Type type = parts.at(0)->type();
    Index columns = 0;
    for (const auto& part : parts) {
        type = common_type(type, part->type());
        assert(part->rows() == parts[0]->rows());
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

Rows stacked(const std::vector<Rows>& parts) {
    if (parts.size() == 1) return parts[0];
    Type type = parts.at(0)->type();
    Shape shape = parts[0]->shape();
    shape[0] = 0;
    for (const auto& part : parts) {
        type = common_type(type, part->type());
        assert(part->columns() == parts[0]->columns());
        shape[0] += part->rows();
    }
    const auto make = [parts, type](Index first, Index count) {
        Array result(type, {count, parts[0]->columns()});
        for (Index start = 0; const auto& part : parts) {
            const Index from = std::max(first, start);
            const Index to = std::min(first + count, start + part->rows());
            if (from < to)
                result.set_rows(from - first, part->block(from - start, to - from).converted(type));
            start += part->rows();
        }
        return result;
    };
    return lazy_rows(type, shape, make, std::ranges::all_of(parts, &RowSource::is_sparse));
}

Array transposed(const Array& array) {
    const Shape& shape = array.shape();
    Array result(array.type(), {shape.rbegin(), shape.rend()});
    array.visit([&]<class T>(MatrixView<T> from) {
        const auto to = result.as<T>();
        for (Index i = 0; i < std::ssize(to); ++i) {
            Index target = 0;
            Index rest = i;
            for (auto extent = shape.rbegin(); extent != shape.rend(); rest /= *extent++)
                target = target * *extent + rest % *extent;
            to[target] = from.data[i];
        }
    });
    return result;
}

}  // namespace latent
